//! The bottom of the right panel: the number of selected rows, and the controls that clear, invert, drill into and
//! label the selection.

use egui::{Button, ComboBox, RichText, ScrollArea, Ui, vec2};

use crate::app::command::{Command, CommandUi, DocumentCommand};
use crate::app::style;
use crate::project::Document;
use crate::session::{LabelEdit, Session};
use crate::table::Field;
use crate::util::text::{counted, format_count};

/// The user's choice of the label column that names are written to. The choice holds only while the field whose values
/// are written on the map, and the number of label columns, stay as they were.
struct LabelColumnChoice {
    /// `None` stands for a new column.
    label_index: Option<usize>,
    named_by: Option<Field>,
    label_column_count: usize,
}

impl LabelColumnChoice {
    fn new(label_index: Option<usize>, document: &Document) -> Self {
        Self { label_index, named_by: document.view.named_by, label_column_count: document.labels.len() }
    }

    fn holds_for(&self, document: &Document) -> bool {
        self.named_by == document.view.named_by && self.label_column_count == document.labels.len()
    }
}

/// What the selection's controls remember between frames.
#[derive(Default)]
pub struct SelectionPanel {
    /// Whether the name field takes the keyboard focus in the next frame.
    pub wants_focus: bool,
    /// The text of the name field.
    name: String,
    column_choice: Option<LabelColumnChoice>,
}

impl SelectionPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let wants_focus = std::mem::take(&mut self.wants_focus);
        ui.add_space(8.0);
        if session.highlighted().is_none() {
            style::hint_ui(
                ui,
                "To select, hold Shift and draw around points, or click the legend. Click a point for its neighbours.",
            );
            return;
        }
        let count = session.selection().count();
        let added_count: usize =
            session.document.query.picked_added.iter().map(|(_, picked)| picked.count()).sum();
        let title = match (count, added_count) {
            (_, 0) => format!("{} selected", counted(count, "row")),
            (0, _) => format!("{} selected", counted(added_count, "added row")),
            _ => format!("{} and {} added selected", counted(count, "row"), format_count(added_count)),
        };
        ui.label(RichText::new(title).strong());
        if count > 0 && added_count > 0 {
            DocumentCommand::SelectOnlyAddedRows.button_ui(ui, commands);
        }
        ui.horizontal(|ui| {
            DocumentCommand::ClearSelection.button_ui(ui, commands);
            DocumentCommand::InvertSelection.button_ui(ui, commands);
            DocumentCommand::DrillIn.enabled_button_ui(ui, count > 0, commands);
        });
        if count == 0 {
            return;
        }

        let label_index = self.label_index(&session.document);
        ui.horizontal(|ui| {
            let name_field = ui
                .add(style::text_field(&mut self.name, "Label these rows", ui.available_width() - 62.0))
                .accessible_name("Label these rows");
            if wants_focus {
                name_field.request_focus();
            }
            let has_name = !self.name.trim().is_empty();
            if ui.add_enabled(has_name, Button::new("Label")).clicked()
                || (has_name && style::enter_pressed_in(&name_field))
            {
                let edit = LabelEdit::NameSelection(std::mem::take(&mut self.name));
                commands.push(DocumentCommand::EditLabels(label_index, edit).into());
            }
        });
        if !session.document.labels.is_empty() {
            ui.horizontal(|ui| self.label_column_ui(ui, &session.document, label_index, commands));
        }
    }

    /// The index of the label column that a name is written to: the user's choice, or else the column whose values
    /// are written on the map, or else the last one. `None` stands for a new column.
    fn label_index(&self, document: &Document) -> Option<usize> {
        if let Some(choice) = &self.column_choice
            && choice.holds_for(document)
        {
            return choice.label_index;
        }
        let written_on_map = document.view.named_by.and_then(|field| document.label_index(field));
        written_on_map.or(document.labels.len().checked_sub(1))
    }

    /// Shows the menu of label columns, and the Reuse menu for the chosen column.
    fn label_column_ui(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        mut label_index: Option<usize>,
        commands: &mut Vec<Command>,
    ) {
        let labels = &document.labels;
        let name_of = |index: Option<usize>| index.map_or("a new column", |index| &labels[index].name);
        let combo_box =
            ComboBox::from_id_salt("target").selected_text(format!("in {}", name_of(label_index)));
        ui.allocate_ui(vec2(ui.available_width() - 70.0, 24.0), |ui| {
            let menu = combo_box.width(ui.available_width()).truncate().show_ui(ui, |ui| {
                for option in (0..labels.len()).map(Some).chain([None]) {
                    if ui.selectable_value(&mut label_index, option, name_of(option)).clicked() {
                        self.column_choice = Some(LabelColumnChoice::new(option, document));
                    }
                }
            });
            menu.response.accessible_name("Label column");
        });
        if let Some(label_index) = label_index {
            ui.menu_button("Reuse", |ui| reuse_menu_ui(ui, document, label_index, commands));
        }
    }
}

/// Lists the labels that a label column already has. A click gives one of them to the selected rows.
fn reuse_menu_ui(ui: &mut Ui, document: &Document, label_index: usize, commands: &mut Vec<Command>) {
    let mut option_ui = |ui: &mut Ui, text: String, name: &str| {
        DocumentCommand::EditLabels(Some(label_index), LabelEdit::NameSelection(name.into()))
            .attach(ui.button(text), commands)
    };
    option_ui(ui, "No label".into(), "");
    ui.separator();
    let categories = &document.labels[label_index].categories;
    ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
        for (name, &count) in categories.names.iter().zip(&categories.counts) {
            option_ui(ui, format!("{name} ({})", format_count(count as usize)), name);
        }
    });
}
