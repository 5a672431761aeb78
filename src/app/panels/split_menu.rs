//! The menu of the map's toolbar that splits the map into small multiples.

use egui::{Button, Ui};

use super::field_picker::Picker;
use crate::app::command::{Command, CommandUi, ViewCommand};
use crate::app::style;
use crate::figure::{MAX_PANELS, Split};
use crate::session::Session;

#[derive(Default)]
pub struct SplitMenu {
    is_open: bool,
    /// The search text of each of the two menus of columns.
    field_searches: [String; 2],
}

impl SplitMenu {
    pub fn button_ui(&mut self, ui: &mut Ui, session: &Session) {
        let button = Button::new("Split").selected(self.is_open || session.document.view.split.is_some());
        if ui.add(button).on_hover_text("Show the map several times, side by side").clicked() {
            self.is_open = !self.is_open;
        }
    }

    /// Whether `choices_ui` has anything to show.
    pub fn is_shown(&self, session: &Session) -> bool {
        self.is_open || session.document.view.split.is_some()
    }

    pub fn choices_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let view = &session.document.view;
        let table = session.tables.scored();
        let [value_search, colour_search] = &mut self.field_searches;
        let (by_values, mut by_colours) = match &view.split {
            Some(Split::ByValues(field)) => (Some(*field), Vec::new()),
            Some(Split::ByColours(fields)) => (None, fields.clone()),
            None => (None, Vec::new()),
        };
        let picker = Picker::new("Split by values", "By values of", 120.0).of_categories(session);
        if let Some(field) = picker.ui(ui, table, by_values, value_search) {
            commands.push(ViewCommand::SplitMap(field.map(Split::ByValues)).into());
        }
        if by_colours.len() < MAX_PANELS
            && let Some(Some(field)) =
                Picker::new("Add a colouring", "Add a colouring", 140.0).ui(ui, table, None, colour_search)
        {
            // The first panel keeps the map as it is coloured now.
            if by_colours.is_empty() {
                by_colours.extend(view.coloured_by);
            }
            if !by_colours.contains(&field) {
                by_colours.push(field);
            }
            commands.push(ViewCommand::SplitMap(Some(Split::ByColours(by_colours))).into());
        }
        let close = ui.small_button("×").accessible_name("Show one map");
        self.is_open &= !close.clicked();
        ViewCommand::SplitMap(None).attach(close, commands);
        if let Some(error) = session.derived.split.error() {
            ui.add(
                egui::Label::new(
                    egui::RichText::new(style::error_sentence(error)).color(ui.visuals().error_fg_color),
                )
                .truncate(),
            );
        } else if let Some(note) = session.derived.split.omission_note() {
            ui.small(note);
        }
    }
}
