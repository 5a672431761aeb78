//! The bar at the top: files, undo, and what is open.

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
        for (command, forward) in [(DocumentCommand::Undo, false), (DocumentCommand::Redo, true)] {
            let (step, label) = (session.history.peek(forward), command.label().text);
            let button = ui.add_enabled(step.is_some(), Button::new(label));
            command.attach(
                button.on_hover_text(format!("{label} {}", step.map_or("", |step| step.0))),
                commands,
            );
        }
        ui.add_space(4.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let (export, has_map) = (AppCommand::OpenDialog(DialogKind::Export), session.frame().is_some());
            let button = ui.add_enabled(has_map, style::primary_button(export.label().text));
            export.attach(button, commands);
            AppCommand::OpenDialog(DialogKind::Figure).enabled_button_ui(ui, has_map, commands);
            AppCommand::OpenDialog(DialogKind::AddRows).enabled_button_ui(ui, has_map, commands);
            ui.menu_button("More", |ui| more_ui(ui, preferences, commands));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| about_ui(ui, session));
        });
    });
}

fn more_ui(ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
    for purpose in [DialogKind::SaveProject, DialogKind::SaveSettings, DialogKind::LoadSettings] {
        AppCommand::OpenDialog(purpose).button_ui(ui, commands);
    }
    ui.separator();
    for (theme, name) in
        [(Theme::System, "Theme of the system"), (Theme::Light, "Light"), (Theme::Dark, "Dark")]
    {
        AppCommand::UseTheme(theme).attach(ui.radio(preferences.theme == theme, name), commands);
    }
    ui.separator();
    AppCommand::Help.button_ui(ui, commands);
}

fn about_ui(ui: &mut Ui, session: &Session) {
    let mut label_ui =
        |text: RichText| (ui.available_width() > 40.0).then(|| ui.add(Label::new(text).truncate()));
    label_ui(RichText::new(session.name()).size(15.0).strong());
    let features = session
        .run()
        .features
        .as_ref()
        .map(|features| format!(", {}", counted(features.matrix.columns(), "feature")));
    label_ui(RichText::new(counted(session.row_count(), "row") + &features.unwrap_or_default()).weak());
    if let RunStatus::Done { adapter, timings } = &session.run().status {
        let stages = [
            ("Neighbours", timings.neighbors),
            ("Graph", timings.graph),
            ("Start", timings.init),
            ("Layout", Some(timings.layout)),
        ];
        let stage = |(name, seconds): (&str, Option<f64>)| {
            seconds.map_or(format!("{name}: kept"), |seconds| format!("{name}: {seconds:.2} s"))
        };
        let summary = format!("· {:.2} s on {}", timings.fit, adapter.as_deref().unwrap_or("the CPU"));
        if let Some(label) = label_ui(RichText::new(summary).weak()) {
            label.on_hover_text(stages.map(stage).join("\n"));
        }
    }
}
