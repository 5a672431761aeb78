//! The legend of the map's colours. A click on an entry selects its rows. If the map is coloured by a label column,
//! each label also has a menu that renames, merges or recolours it.

use egui::color_picker::{Alpha, color_picker_color32};
use egui::{Align, Button, Layout, Mesh, Rect, RichText, ScrollArea, Sense, Ui, Vec2, lerp, vec2};

use crate::app::command::{Command, DocumentCommand};
use crate::app::map::set_operation_for;
use crate::app::style;
use crate::figure::{ColourBar, Legend, LegendEntry, palette};
use crate::session::LabelEdit;
use crate::util::text::format_count;

const LINE_HEIGHT: f32 = 22.0;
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
        commands: &mut Vec<Command>,
    ) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical().auto_shrink(false);
        list.show_rows(ui, LINE_HEIGHT, legend.entries.len(), |ui, lines| {
            for index in lines {
                let entry = &legend.entries[index];
                let size = vec2(ui.available_width(), LINE_HEIGHT);
                ui.push_id(index, |ui| {
                    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                        let spacing = ui.spacing_mut();
                        spacing.interact_size.y = LINE_HEIGHT;
                        spacing.item_spacing.x = 0.0;
                        spacing.button_padding = vec2(4.0, 0.0);
                        match label_index {
                            Some(label_index) if entry.is_value => {
                                self.edit_button_ui(ui, legend, entry, label_index, commands)
                            }
                            Some(_) => ui.add_space(LINE_HEIGHT),
                            None => {}
                        }
                        entry_ui(ui, index, entry, commands);
                    })
                });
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

/// Shows the colour, name and row count of the legend entry with this index.
fn entry_ui(ui: &mut Ui, index: usize, entry: &LegendEntry, commands: &mut Vec<Command>) {
    let (area, response) = style::list_row_ui(ui, LINE_HEIGHT, &entry.name, false);
    ui.painter().circle_filled(area.left_center() + vec2(9.0, 0.0), 5.0, style::colour(entry.colour));
    let count_text = RichText::new(format_count(entry.count)).small().weak();
    let count_area = style::paint_text(ui, area.shrink2(vec2(4.0, 0.0)), Align::Max, count_text);
    let name_area = area.with_min_x(area.left() + 21.0).with_max_x(count_area.left() - 6.0);
    style::paint_text(ui, name_area, Align::Min, RichText::new(&entry.name));
    let help = format!("{}\nClick to select. Shift adds, Alt subtracts.", entry.name);
    if response.on_hover_text(help).clicked() {
        let operation = set_operation_for(ui.input(|input| input.modifiers)).unwrap_or_default();
        commands.push(DocumentCommand::SelectLegendEntry(index, operation).into());
    }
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
    let shows_middle_tick = ticks.iter().all(|tick| tick.len() <= MAX_TICK_LENGTH);
    for (tick, align) in ticks.iter().zip([Align::Min, Align::Center, Align::Max]) {
        if shows_middle_tick || align != Align::Center {
            style::paint_text(ui, tick_area, align, RichText::new(tick).small());
        }
    }
}
