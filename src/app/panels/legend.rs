//! The right-hand panel: the selection, what the colours stand for, and their legend.

use egui::{Color32, Rect, RichText, Sense, Ui, vec2};

use super::field_picker;
use crate::app::command::Command;
use crate::app::session::Session;
use crate::app::style;
use crate::figure::LegendEntry;
use crate::figure::palette::{self, Rgb};
use crate::text::{counted, grouped};

pub fn ui(ui: &mut Ui, session: &Session, search: &mut String, commands: &mut Vec<Command>) {
    style::section_ui(ui, "Selection");
    // A fixed height, so that selecting does not shift the legend.
    ui.allocate_ui(vec2(ui.available_width(), 52.0), |ui| {
        ui.set_min_height(52.0);
        match session.selection.count() {
            0 => style::hint_ui(ui, "Pick Lasso, or hold Shift, and draw around points. Shift adds to the selection, and Alt subtracts."),
            count => {
                ui.label(RichText::new(format!("{} selected", counted(count, "row"))).strong());
                Command::ClearSelection.button_ui(ui, commands);
            }
        }
    });

    style::section_ui(ui, "Colour");
    let mut field = session.coloured_by;
    field_picker::ui(ui, "Colour by", &session.table, &mut field, search, ui.available_width());
    if field != session.coloured_by {
        commands.push(Command::ColourBy(field));
    }
    if session.is_colouring() {
        ui.spinner();
    } else if let Some(colouring) = &session.colouring {
        if let Some(ends) = &colouring.legend.bar {
            bar_ui(ui, ends);
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (2.0, 20.0);
            colouring.legend.entries.iter().for_each(|entry| entry_ui(ui, entry));
        });
    }
}

fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

fn bar_ui(ui: &mut Ui, [low, high]: &[String; 2]) {
    const STEPS: usize = 32;
    let bar = ui.allocate_exact_size(vec2(ui.available_width(), 14.0), Sense::hover()).0;
    let mut mesh = egui::Mesh::default();
    for step in 0..STEPS {
        let [left, right] = [step, step + 1].map(|step| step as f32 / STEPS as f32);
        let part = Rect::from_x_y_ranges(
            egui::lerp(bar.x_range(), left)..=egui::lerp(bar.x_range(), right),
            bar.y_range(),
        );
        mesh.add_colored_rect(part, colour(palette::continuous(f64::from(left + right) / 2.0)));
    }
    ui.painter().add(mesh);
    egui::Sides::new().height(14.0).show(ui, |ui| ui.small(low), |ui| ui.small(high));
}

fn entry_ui(ui: &mut Ui, entry: &LegendEntry) {
    let name_ui = |ui: &mut Ui| {
        let swatch = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover()).0;
        ui.painter().circle_filled(swatch.center(), 5.0, colour(entry.colour));
        ui.label(&entry.name);
    };
    egui::Sides::new()
        .shrink_left()
        .truncate()
        .show(ui, name_ui, |ui| ui.label(RichText::new(grouped(entry.count)).small().weak()));
}
