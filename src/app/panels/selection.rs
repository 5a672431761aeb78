//! What can be done with the selected rows.

use egui::{RichText, Ui};

use crate::app::command::{Command, CommandUi, DocumentCommand};
use crate::app::style;
use crate::session::{LabelEdit, Session};
use crate::table::Field;
use crate::util::text::{counted, format_count};

/// Whose names are on the map, and how many label columns there are.
type Situation = (Option<Field>, usize);

#[derive(Default)]
pub struct SelectionPanel {
    pub takes_focus: bool,
    name: String,
    /// The label column that the user chose. The choice lapses with the situation.
    target: Option<(Situation, Option<usize>)>,
}

impl SelectionPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let (takes_focus, count) = (std::mem::take(&mut self.takes_focus), session.selection().count());
        ui.add_space(8.0);
        if session.highlighted().is_none() {
            return style::hint_ui(
                ui,
                "To select, hold Shift and draw around points, or click the legend. Click a point for its neighbours.",
            );
        }
        ui.label(RichText::new(format!("{} selected", counted(count, "row"))).strong());
        ui.horizontal(|ui| {
            DocumentCommand::ClearSelection.button_ui(ui, commands);
            DocumentCommand::InvertSelection.button_ui(ui, commands);
            DocumentCommand::DrillIn.enabled_button_ui(ui, count > 0, commands);
        });
        if count == 0 {
            return;
        }
        let (work, labels) = (&session.document, &session.document.labels);
        let situation = (work.view.named_by, labels.len());
        let shown = work.view.named_by.and_then(|field| work.label_index(field));
        let mut target = self
            .target
            .filter(|(old, _)| *old == situation)
            .map_or(shown.or(labels.len().checked_sub(1)), |chosen| chosen.1);
        ui.horizontal(|ui| {
            let field = ui
                .add(style::text_field(&mut self.name, "Name these rows", ui.available_width() - 62.0))
                .accessible_name("Name these rows");
            if takes_focus {
                field.request_focus();
            }
            let is_ready = !self.name.trim().is_empty();
            if ui.add_enabled(is_ready, egui::Button::new("Label")).clicked()
                || (is_ready && style::was_entered(&field))
            {
                commands.push(
                    DocumentCommand::EditLabels(
                        target,
                        LabelEdit::NameSelection(std::mem::take(&mut self.name)),
                    )
                    .into(),
                );
            }
        });
        if labels.is_empty() {
            return;
        }
        ui.horizontal(|ui| {
            let name_of = |place: Option<usize>| place.map_or("a new column", |place| &labels[place].name);
            let menu =
                egui::ComboBox::from_id_salt("target").selected_text(format!("in {}", name_of(target)));
            let menu = ui.allocate_ui([ui.available_width() - 70.0, 24.0].into(), |ui| {
                menu.width(ui.available_width()).truncate().show_ui(ui, |ui| {
                    for place in (0..labels.len()).map(Some).chain([None]) {
                        if ui.selectable_value(&mut target, place, name_of(place)).clicked() {
                            self.target = Some((situation, place));
                        }
                    }
                })
            });
            menu.inner.response.accessible_name("Label column");
            if let Some(place) = target {
                ui.menu_button("Reuse", |ui| known_names_ui(ui, session, place, commands));
            }
        });
    }
}

fn known_names_ui(ui: &mut Ui, session: &Session, place: usize, commands: &mut Vec<Command>) {
    let mut option_ui = |ui: &mut Ui, text: String, name: &str| {
        DocumentCommand::EditLabels(Some(place), LabelEdit::NameSelection(name.into()))
            .attach(ui.button(text), commands)
    };
    option_ui(ui, "No label".into(), "");
    ui.separator();
    let categories = &session.document.labels[place].categories;
    egui::ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
        for (name, &count) in categories.names.iter().zip(&categories.counts) {
            option_ui(ui, format!("{name} ({})", format_count(count as usize)), name);
        }
    });
}
