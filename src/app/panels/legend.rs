//! The legend. A click selects an entry's rows, and a label's menu renames, merges or recolours it.

use egui::{Align, Button, Layout, Rect, RichText, Sense, Ui, vec2};

use crate::app::command::{Command, DocumentCommand};
use crate::app::map::combine_by;
use crate::app::style;
use crate::figure::{ColourBar, Legend, LegendEntry, palette};
use crate::session::LabelEdit;
use crate::util::text::format_count;

const LINE_HEIGHT: f32 = 22.0;
const SWATCHES: usize = 20;

#[derive(Default)]
pub struct LegendPanel {
    /// In the menu that is open.
    new_name: String,
    takes_focus: bool,
}

impl LegendPanel {
    /// `place` is the label column's, if it is of one.
    pub fn ui(&mut self, ui: &mut Ui, legend: &Legend, place: Option<usize>, commands: &mut Vec<Command>) {
        ui.spacing_mut().item_spacing.y = 0.0;
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            LINE_HEIGHT,
            legend.entries.len(),
            |ui, lines| {
                for (line, entry) in lines.clone().zip(&legend.entries[lines]) {
                    let size = vec2(ui.available_width(), LINE_HEIGHT);
                    ui.push_id(line, |ui| {
                        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                            let spacing = ui.spacing_mut();
                            (spacing.interact_size.y, spacing.item_spacing.x, spacing.button_padding) =
                                (LINE_HEIGHT, 0.0, vec2(4.0, 0.0));
                            match place {
                                Some(_) if entry.is_value => {
                                    self.edit_button_ui(ui, legend, entry, place, commands)
                                }
                                Some(_) => ui.add_space(LINE_HEIGHT),
                                None => {}
                            }
                            entry_ui(ui, line, entry, commands);
                        })
                    });
                }
            },
        );
    }

    fn edit_button_ui(
        &mut self,
        ui: &mut Ui,
        legend: &Legend,
        entry: &LegendEntry,
        place: Option<usize>,
        commands: &mut Vec<Command>,
    ) {
        let button = Button::new("…").frame_when_inactive(false).min_size(egui::Vec2::splat(LINE_HEIGHT));
        let button = style::form_menu_ui(ui, button, |ui| {
            if let Some(edit) = self.menu_ui(ui, legend, entry) {
                if !matches!(edit, LabelEdit::Recolour(..)) {
                    ui.close();
                }
                commands.push(DocumentCommand::EditLabels(place, edit).into());
            }
        });
        if button
            .accessible_name(format!("Edit {}", entry.name))
            .on_hover_text("Rename, merge or recolour")
            .clicked()
        {
            (self.new_name, self.takes_focus) = (String::new(), true);
        }
    }

    fn menu_ui(&mut self, ui: &mut Ui, legend: &Legend, entry: &LegendEntry) -> Option<LabelEdit> {
        let (mut edit, renamed) =
            (None, |new: &str| Some(LabelEdit::Rename { old: entry.name.clone(), new: new.into() }));
        ui.set_width(236.0);
        (ui.spacing_mut().item_spacing, ui.spacing_mut().interact_size.y) = (vec2(4.0, 5.0), 20.0);
        let hint = format!("New name for {}", entry.name);
        let field =
            ui.add(style::text_field(&mut self.new_name, &hint, f32::INFINITY)).accessible_name("New name");
        if style::was_entered(&field) && !self.new_name.trim().is_empty() {
            edit = renamed(&self.new_name);
        } else if self.takes_focus {
            field.request_focus();
            self.takes_focus = !field.has_focus() || ui.is_sizing_pass();
        }
        ui.horizontal_wrapped(|ui| {
            for (index, colour) in (0..SWATCHES).map(palette::category).enumerate() {
                let swatch = Button::new("").fill(style::colour(colour)).min_size(egui::Vec2::splat(20.0));
                if ui.add(swatch).accessible_name(format!("Colour {}", index + 1)).clicked() {
                    edit = Some(LabelEdit::Recolour(entry.name.clone(), colour));
                }
            }
        });
        ui.collapsing("Any colour", |ui| {
            let mut colour = style::colour(entry.colour);
            ui.spacing_mut().slider_width = 210.0;
            if egui::color_picker::color_picker_color32(ui, &mut colour, egui::color_picker::Alpha::Opaque) {
                edit = Some(LabelEdit::Recolour(entry.name.clone(), [colour.r(), colour.g(), colour.b()]));
            }
        });
        ui.collapsing("Merge into", |ui| {
            egui::ScrollArea::vertical().max_height(220.0).min_scrolled_height(220.0).show(ui, |ui| {
                for other in legend.entries.iter().filter(|other| other.is_value && other.name != entry.name)
                {
                    if ui.button(&other.name).accessible_name(format!("Merge into {}", other.name)).clicked()
                    {
                        edit = renamed(&other.name);
                    }
                }
            })
        });
        if ui.button("Remove this label").clicked() {
            edit = renamed("");
        }
        edit
    }
}

fn entry_ui(ui: &mut Ui, line: usize, entry: &LegendEntry, commands: &mut Vec<Command>) {
    let (area, response) = style::list_line_ui(ui, LINE_HEIGHT, &entry.name, false);
    ui.painter().circle_filled(area.left_center() + vec2(9.0, 0.0), 5.0, style::colour(entry.colour));
    let count = style::paint_line(
        ui,
        area.shrink2(vec2(4.0, 0.0)),
        Align::Max,
        RichText::new(format_count(entry.count)).small().weak(),
    );
    style::paint_line(
        ui,
        area.with_min_x(area.left() + 21.0).with_max_x(count.left() - 6.0),
        Align::Min,
        RichText::new(&entry.name),
    );
    if response
        .on_hover_text(format!("{}\nClick to select. Shift adds, Alt subtracts.", entry.name))
        .clicked()
    {
        commands.push(
            DocumentCommand::SelectLegendEntry(
                line,
                combine_by(ui.input(|input| input.modifiers)).unwrap_or_default(),
            )
            .into(),
        );
    }
}

pub fn bar_ui(ui: &mut Ui, ColourBar { ramp, ticks }: &ColourBar) {
    const STEPS: usize = 32;
    let area = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover()).0;
    let (bar, below) = area.split_top_bottom_at_y(area.top() + 14.0);
    let mut mesh = egui::Mesh::default();
    for step in 0..STEPS {
        let [left, right] = [step, step + 1].map(|step| step as f32 / STEPS as f32);
        let part = Rect::from_x_y_ranges(
            egui::lerp(bar.x_range(), left)..=egui::lerp(bar.x_range(), right),
            bar.y_range(),
        );
        mesh.add_colored_rect(part, style::colour(ramp.colour_at(f64::from(left + right) / 2.0)));
    }
    ui.painter().add(mesh);
    let has_room = ticks.iter().all(|tick| tick.len() <= 11);
    for (tick, side) in ticks.iter().zip([Align::Min, Align::Center, Align::Max]) {
        if has_room || side != Align::Center {
            style::paint_line(ui, below, side, RichText::new(tick).small());
        }
    }
}
