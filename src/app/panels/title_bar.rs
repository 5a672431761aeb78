//! The bar at the top of the window: the buttons that open, save, undo and export, and a summary of the open table
//! and its last run.

use egui::{Align, Button, Label, Layout, RichText, Ui};

use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::project::{Preferences, Theme};
use crate::session::{RunStatus, Session};
use crate::util::text::counted;

pub fn ui(ui: &mut Ui, session: &Session, preferences: &Preferences, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        AppCommand::OpenDialog(DialogKind::Open).button_ui(ui, commands);
        AppCommand::Save.button_ui(ui, commands);
        for (command, is_redo) in [(DocumentCommand::Undo, false), (DocumentCommand::Redo, true)] {
            let step_name = session.history.peek(is_redo).map(|(name, _)| name);
            let label = command.label().text;
            let button = ui.add_enabled(step_name.is_some(), Button::new(label));
            let help = format!("{label} {}", step_name.unwrap_or_default());
            command.attach(button.on_hover_text(help), commands);
        }
        ui.add_space(4.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let has_map = session.frame().is_some();
            let export = AppCommand::OpenDialog(DialogKind::Export);
            let button = ui.add_enabled(has_map, style::primary_button(export.label().text));
            export.attach(button, commands);
            AppCommand::OpenDialog(DialogKind::Figure).enabled_button_ui(ui, has_map, commands);
            AppCommand::OpenDialog(DialogKind::AddRows).enabled_button_ui(ui, has_map, commands);
            ui.menu_button("More", |ui| more_menu_ui(ui, preferences, commands));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| summary_ui(ui, session));
        });
    });
}

fn more_menu_ui(ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
    for kind in [DialogKind::SaveProject, DialogKind::SaveSettings, DialogKind::LoadSettings] {
        AppCommand::OpenDialog(kind).button_ui(ui, commands);
    }
    ui.separator();
    let themes = [(Theme::System, "Theme of the system"), (Theme::Light, "Light"), (Theme::Dark, "Dark")];
    for (theme, name) in themes {
        AppCommand::UseTheme(theme).attach(ui.radio(preferences.theme == theme, name), commands);
    }
    ui.separator();
    AppCommand::Help.button_ui(ui, commands);
}

/// Shows the table's name and size, and how long the last run took. Labels that have no room are left out.
fn summary_ui(ui: &mut Ui, session: &Session) {
    let mut label_ui =
        |text: RichText| (ui.available_width() > 40.0).then(|| ui.add(Label::new(text).truncate()));
    label_ui(RichText::new(session.name()).size(15.0).strong());
    let mut size = counted(session.row_count(), "row");
    if let Some(features) = &session.run().features {
        size = format!("{size}, {}", counted(features.matrix.columns(), "feature"));
    }
    label_ui(RichText::new(size).weak());
    if let RunStatus::Done { adapter, timings } = &session.run().status {
        let stages = [
            ("Neighbours", timings.neighbors),
            ("Graph", timings.graph),
            ("Start", timings.init),
            ("Layout", Some(timings.layout)),
        ];
        // A stage has no time if its result was reused from an earlier run.
        let stage_lines = stages.map(|(name, seconds)| match seconds {
            Some(seconds) => format!("{name}: {seconds:.2} s"),
            None => format!("{name}: kept"),
        });
        let summary = format!("· {:.2} s on {}", timings.fit, adapter.as_deref().unwrap_or("the CPU"));
        if let Some(label) = label_ui(RichText::new(summary).weak()) {
            label.on_hover_text(stage_lines.join("\n"));
        }
    }
}
