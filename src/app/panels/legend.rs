//! The legend of the map's colours. A click on an entry selects its rows. If the map is coloured by a label column,
//! each label also has a menu that renames, merges or recolours it.

use egui::color_picker::{Alpha, color_picker_color32};
use egui::{Align, Button, Mesh, Rect, RichText, ScrollArea, Sense, Ui, Vec2, lerp, vec2};

use crate::app::command::{Command, DocumentCommand};
use crate::app::map::click_operation;
use crate::app::style;
use crate::figure::{ColourBar, Legend, LegendEntry, palette};
use crate::session::LabelEdit;
use crate::util::text::truncate_line;

const LINE_HEIGHT: f32 = 22.0;
/// The room at the left of an entry, for its colour.
const SWATCH_WIDTH: f32 = 21.0;
const MAX_NAME_CHARS: usize = 200;
/// How many of the palette's colours a label's menu offers.
const SWATCH_COUNT: usize = 20;
/// A colour bar is drawn as this many rectangles.
const COLOUR_BAR_STEPS: usize = 32;
/// If any tick label of a colour bar is longer than this, the middle one is left out to make room.
const MAX_TICK_LENGTH: usize = 11;

/// The state of the label menu that is open.
#[derive(Default)]
pub struct LegendPanel {
    /// The text of the field that renames the label.
    new_name: String,
    /// Whether the field that renames the label has yet to take the keyboard focus.
    wants_focus: bool,
}

impl LegendPanel {
    /// Lists the legend's entries. `label_index` is the index of the label column that colours the map, if one does.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        legend: &Legend,
        label_index: Option<usize>,
        max_height: f32,
        commands: &mut Vec<Command>,
    ) {
        let list = ScrollArea::vertical().id_salt("legend").auto_shrink([false, true]).max_height(max_height);
        list.min_scrolled_height(max_height).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let button_width = if label_index.is_some() { LINE_HEIGHT } else { 0.0 };
            for (index, entry) in legend.entries.iter().enumerate() {
                let Some(area) = entry_ui(ui, index, entry, button_width, commands) else { continue };
                if let Some(label_index) = label_index.filter(|_| entry.is_value) {
                    let button_area = Rect::from_min_size(area.right_top(), Vec2::splat(LINE_HEIGHT));
                    let mut ui = ui.new_child(egui::UiBuilder::new().id_salt(index).max_rect(button_area));
                    ui.spacing_mut().interact_size.y = LINE_HEIGHT;
                    ui.spacing_mut().button_padding = vec2(4.0, 0.0);
                    self.edit_button_ui(&mut ui, legend, entry, label_index, commands);
                }
            }
        });
    }

    fn edit_button_ui(
        &mut self,
        ui: &mut Ui,
        legend: &Legend,
        entry: &LegendEntry,
        label_index: usize,
        commands: &mut Vec<Command>,
    ) {
        let button = Button::new("…").frame_when_inactive(false).min_size(Vec2::splat(LINE_HEIGHT));
        let response = style::form_menu_ui(ui, button, |ui| {
            if let Some(edit) = self.edit_menu_ui(ui, legend, entry) {
                if !matches!(edit, LabelEdit::Recolour(..)) {
                    ui.close();
                }
                commands.push(DocumentCommand::EditLabels(Some(label_index), edit).into());
            }
        });
        let response = response.accessible_name(format!("Edit {}", entry.name));
        if response.on_hover_text("Rename, merge or recolour").clicked() {
            self.new_name.clear();
            self.wants_focus = true;
        }
    }

    /// Shows a label's menu, and returns the edit that the user made in this frame.
    fn edit_menu_ui(&mut self, ui: &mut Ui, legend: &Legend, entry: &LegendEntry) -> Option<LabelEdit> {
        let rename_to = |new: &str| LabelEdit::Rename { old: entry.name.clone(), new: new.into() };
        let mut edit = None;
        ui.set_width(236.0);
        ui.spacing_mut().item_spacing = vec2(4.0, 5.0);
        ui.spacing_mut().interact_size.y = 20.0;
        let hint = format!("New name for {}", entry.name);
        let name_field =
            ui.add(style::text_field(&mut self.new_name, &hint, f32::INFINITY)).accessible_name("New name");
        if style::enter_pressed_in(&name_field) && !self.new_name.trim().is_empty() {
            edit = Some(rename_to(&self.new_name));
        } else if self.wants_focus {
            // egui first lays a new menu out unseen, to measure it, so the focus is requested until it has held.
            name_field.request_focus();
            self.wants_focus = !name_field.has_focus() || ui.is_sizing_pass();
        }
        ui.horizontal_wrapped(|ui| {
            for index in 0..SWATCH_COUNT {
                let colour = palette::category(index);
                let swatch = Button::new("").fill(style::colour(colour)).min_size(Vec2::splat(20.0));
                if ui.add(swatch).accessible_name(format!("Colour {}", index + 1)).clicked() {
                    edit = Some(LabelEdit::Recolour(entry.name.clone(), colour));
                }
            }
        });
        ui.collapsing("Any colour", |ui| {
            let mut colour = style::colour(entry.colour);
            ui.spacing_mut().slider_width = 210.0;
            if color_picker_color32(ui, &mut colour, Alpha::Opaque) {
                edit = Some(LabelEdit::Recolour(entry.name.clone(), [colour.r(), colour.g(), colour.b()]));
            }
        });
        ui.collapsing("Merge into", |ui| {
            ScrollArea::vertical().max_height(220.0).min_scrolled_height(220.0).show(ui, |ui| {
                let other_labels =
                    legend.entries.iter().filter(|other| other.is_value && other.name != entry.name);
                for LegendEntry { name, .. } in other_labels {
                    if ui.button(name).accessible_name(format!("Merge into {name}")).clicked() {
                        edit = Some(rename_to(name));
                    }
                }
            })
        });
        if ui.button("Remove this label").clicked() {
            edit = Some(rename_to(""));
        }
        edit
    }
}

/// Shows the colour, name and row count of the legend entry with this index, with `margin` left free at its right.
/// A long name is wrapped, and has the count below it. Returns the entry's area, if that is in view.
fn entry_ui(
    ui: &mut Ui,
    index: usize,
    entry: &LegendEntry,
    margin: f32,
    commands: &mut Vec<Command>,
) -> Option<Rect> {
    let width = ui.available_width() - margin;
    let text_width = width - SWATCH_WIDTH - 4.0;
    let name = style::wrapped_text(ui, RichText::new(truncate_line(&entry.name, MAX_NAME_CHARS)), text_width);
    let details = style::wrapped_text(ui, RichText::new(entry.details()).small().weak(), text_width);
    let is_one_line = name.rows.len() == 1 && name.size().x + 10.0 + details.size().x <= text_width;
    let height = if is_one_line { LINE_HEIGHT } else { name.size().y + details.size().y + 7.0 };
    let (_, area) = ui.allocate_space(vec2(width, height));
    if !ui.is_rect_visible(area) {
        return None;
    }
    let mut line_ui = ui.new_child(egui::UiBuilder::new().id_salt(("entry", index)).max_rect(area));
    let (_, response) = style::list_row_ui(&mut line_ui, height, &entry.name, false);
    let painter = ui.painter();
    painter.circle_filled(area.min + vec2(9.0, LINE_HEIGHT / 2.0), 5.0, style::colour(entry.colour));
    let name_corner = area.min + vec2(SWATCH_WIDTH, 3.0);
    let details_corner = if is_one_line {
        area.right_center() - vec2(details.size().x + 4.0, details.size().y / 2.0)
    } else {
        name_corner + vec2(0.0, name.size().y)
    };
    painter.galley(name_corner, name, ui.visuals().text_color());
    painter.galley(details_corner, details, ui.visuals().text_color());
    let help = format!("{}\nClick to select. Shift adds, Alt subtracts.", entry.name);
    if response.on_hover_text(help).clicked() {
        let operation = click_operation(ui);
        commands.push(DocumentCommand::SelectLegendEntry(index, operation).into());
    }
    Some(area)
}

/// Draws the colour bar of a numeric colouring, with its tick labels below.
pub fn colour_bar_ui(ui: &mut Ui, ColourBar { ramp, ticks }: &ColourBar) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover());
    let (bar, tick_area) = area.split_top_bottom_at_y(area.top() + 14.0);
    let mut mesh = Mesh::default();
    for step in 0..COLOUR_BAR_STEPS {
        let [left, right] = [step, step + 1].map(|edge| edge as f32 / COLOUR_BAR_STEPS as f32);
        let step_area =
            Rect::from_x_y_ranges(lerp(bar.x_range(), left)..=lerp(bar.x_range(), right), bar.y_range());
        mesh.add_colored_rect(step_area, style::colour(ramp.colour_at(f64::from(left + right) / 2.0)));
    }
    ui.painter().add(mesh);
    let shows_middle_tick = area.width() > 150.0 && ticks.iter().all(|tick| tick.len() <= MAX_TICK_LENGTH);
    for (tick, align) in ticks.iter().zip([Align::Min, Align::Center, Align::Max]) {
        if shows_middle_tick || align != Align::Center {
            style::paint_text(ui, tick_area, align, RichText::new(tick).small());
        }
    }
}
