//! The window's layout. The panels read the session and queue commands.

mod columns;
mod data;
mod explanation;
mod field_picker;
mod legend;
mod parameters;
mod reading;
mod transport;
mod welcome;

use egui::{Align, Layout, Panel, RichText, ThemePreference, Ui};

pub use self::reading::failure_ui;
pub use self::welcome::{drop_hint_ui, path_ui, samples_ui};
use super::command::Command;
use super::dialog::Purpose;
use super::map::MapView;
use super::playback::Status;
use super::session::Session;
use super::style;
use crate::text::counted;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Parameters,
    Data,
}

/// What the panels remember between frames.
#[derive(Default)]
pub struct Panels {
    pub map: MapView,
    tab: Tab,
    data: data::DataPanel,
    colour_search: String,
    shows_more_findings: bool,
    typed_path: String,
}

impl Panels {
    pub fn ui(&mut self, ui: &mut Ui, session: Option<&Session>, commands: &mut Vec<Command>) {
        let canvas =
            egui::CentralPanel::no_frame().frame(egui::Frame::new().fill(ui.visuals().extreme_bg_color));
        let Some(session) = session else {
            canvas.frame(style::panel(ui)).show(ui, |ui| welcome::ui(ui, &mut self.typed_path, commands));
            return;
        };
        Panel::top("title").frame(style::panel(ui)).show(ui, |ui| title_ui(ui, session, commands));
        // Each tab keeps a width of its own.
        let (name, widths) =
            if self.tab == Tab::Data { ("data", 510.0..=760.0) } else { ("parameters", 300.0..=420.0) };
        Panel::left(name).frame(style::panel(ui)).default_size(*widths.start()).size_range(widths).show(
            ui,
            |ui| {
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut self.tab, Tab::Parameters, "Parameters");
                    ui.selectable_value(&mut self.tab, Tab::Data, "Data");
                });
                ui.separator();
                egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    match self.tab {
                        Tab::Parameters => {
                            parameters::ui(ui, session, commands);
                            explanation::ui(ui, session, &mut self.shows_more_findings, commands);
                        }
                        Tab::Data => self.data.ui(ui, session, commands),
                    }
                    notes_ui(ui, session);
                });
            },
        );
        // A narrow window has no room for the legend beside the list of columns.
        if ui.available_width() > 560.0 {
            let legend =
                Panel::right("legend").frame(style::panel(ui)).default_size(220.0).size_range(190.0..=400.0);
            legend.show(ui, |ui| legend::ui(ui, session, &mut self.colour_search, commands));
        }
        Panel::bottom("transport")
            .frame(style::panel(ui))
            .show(ui, |ui| transport::ui(ui, session, commands));
        canvas.show(ui, |ui| self.map.ui(ui, session, commands));
    }
}

fn title_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        Command::Ask(Purpose::Open).button_ui(ui, commands);
        ui.add_space(4.0);
        ui.label(RichText::new(&session.table.name).size(15.0).strong());
        let features = session
            .run
            .features
            .as_ref()
            .map(|features| format!(", {}", counted(features.matrix.columns(), "feature")));
        ui.weak(counted(session.table.rows, "row") + &features.unwrap_or_default());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let export = Command::Ask(Purpose::Export);
            let button =
                ui.add_enabled(session.picture.is_some(), style::primary_button(export.face().label));
            export.attach(button, commands);
            ui.menu_button("Settings", |ui| {
                Command::Ask(Purpose::SaveSettings).button_ui(ui, commands);
                Command::Ask(Purpose::LoadSettings).button_ui(ui, commands);
                ui.separator();
                theme_ui(ui);
            });
            if let Status::Done { adapter, timings } = &session.run.status {
                let stages = [
                    ("Neighbours", timings.neighbors),
                    ("Graph", timings.graph),
                    ("Start", timings.init),
                    ("Layout", Some(timings.layout)),
                ];
                let stage = |(name, seconds): (&str, Option<f64>)| {
                    seconds.map_or(format!("{name}: kept"), |seconds| format!("{name}: {seconds:.2} s"))
                };
                let summary = format!("{:.2} s on {}", timings.fit, adapter.as_deref().unwrap_or("the CPU"));
                ui.add(egui::Label::new(RichText::new(summary).weak()).truncate())
                    .on_hover_text(stages.map(stage).join("\n"));
            }
        });
    });
}

fn theme_ui(ui: &mut Ui) {
    let mut theme = ui.options(|options| options.theme_preference);
    ui.radio_value(&mut theme, ThemePreference::System, "Theme of the system");
    ui.radio_value(&mut theme, ThemePreference::Light, "Light");
    ui.radio_value(&mut theme, ThemePreference::Dark, "Dark");
    ui.set_theme(theme);
}

/// Every guess and changed value, from reading the file to the run.
fn notes_ui(ui: &mut Ui, session: &Session) {
    let recipe = session.run.features.iter().flat_map(|features| &features.notes);
    let recall = session.run.recall.map(crate::text::recall_sentence);
    let notes: Vec<&String> = session.table.notes.iter().chain(recipe).chain(&recall).collect();
    if notes.is_empty() && session.run.warnings.is_empty() {
        return;
    }
    style::section_ui(ui, "Notes");
    for warning in &session.run.warnings {
        ui.label(RichText::new(warning).small().color(ui.visuals().warn_fg_color));
    }
    notes.into_iter().for_each(|note| style::hint_ui(ui, note));
}
