//! The Find tab's search by meaning: a phrase, and the list of the rows that are nearest to it.

use egui::{AtomExt, Button, DragValue, ProgressBar, RichText, Ui};

use crate::analysis::meaning::{MeaningMatches, searched_column};
use crate::app::command::{Command, DocumentCommand, ViewCommand};
use crate::app::map::HoveredRow;
use crate::app::style;
use crate::pretrained::short_model_name;
use crate::session::Session;
use crate::util::text::truncate_line;

const DEFAULT_COUNT: usize = 20;
const MAX_COUNT: usize = 10_000;
/// The rest of the found rows are selected all the same, and so are listed under Rows.
const MAX_LISTED: usize = 50;
const MAX_LISTED_CHARS: usize = 120;

pub struct MeaningPanel {
    phrase: String,
    /// How many rows to find.
    count: usize,
}

impl Default for MeaningPanel {
    fn default() -> Self {
        Self { phrase: String::new(), count: DEFAULT_COUNT }
    }
}

impl MeaningPanel {
    /// Shows the section if the table has text to search.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        pointed: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        let table = session.tables.source();
        let Some(column) = searched_column(table, session.recipe()) else { return };
        style::section_ui(ui, "Search by meaning");
        ui.horizontal(|ui| {
            let field = style::text_field(
                &mut self.phrase,
                "Type a phrase and press Enter",
                ui.available_width() - 76.0,
            );
            let field = ui.add(field).accessible_name("Phrase");
            let count = DragValue::new(&mut self.count)
                .range(1..=MAX_COUNT)
                .suffix(" rows")
                .update_while_editing(false);
            let count = ui.add(count).accessible_name("Rows to find");
            if style::enter_pressed_in(&field)
                || count.drag_stopped()
                || (count.changed() && !count.dragged())
            {
                commands.push(
                    DocumentCommand::SearchByMeaning { phrase: self.phrase.clone(), count: self.count }
                        .into(),
                );
            }
        });
        let name = &table.columns[column].name;
        let hint = match &session.recipe().text_model {
            Some(model) => format!("In {name}, by {}.", short_model_name(model)),
            None => format!("In {name}, by TF-IDF, which knows similar wording but no synonyms."),
        };
        style::hint_ui(ui, hint);
        if let Some(fraction) = session.meaning_search.progress() {
            ui.add(ProgressBar::new(fraction).desired_height(6.0));
            ui.request_repaint_after_secs(0.1);
        }
        if let Some(matches) = session.meaning_search.matches() {
            ui.scope(|ui| matches_ui(ui, session, matches, pointed, commands));
        }
    }
}

/// Lists each row's similarity and text. Pointing at one marks it on the map.
fn matches_ui(
    ui: &mut Ui,
    session: &Session,
    matches: &MeaningMatches,
    pointed: &mut HoveredRow,
    commands: &mut Vec<Command>,
) {
    if matches.rows.is_empty() {
        return style::hint_ui(ui, "No row is at all like the phrase.");
    }
    let column = &session.tables.source().columns[matches.column];
    ui.spacing_mut().item_spacing.y = 1.0;
    for &(row, similarity) in matches.rows.iter().take(MAX_LISTED) {
        let row = row as usize;
        let similarity = RichText::new(format!("{similarity:.2}")).small().weak();
        let text = RichText::new(truncate_line(&column.cell(row), MAX_LISTED_CHARS)).small();
        let line = ui.add(
            Button::selectable(session.view.focused_row == Some(row), (similarity, text.atom_shrink(true)))
                .wrap(),
        );
        if line.hovered() {
            pointed.next_row = Some(row);
        }
        if line.clicked() {
            commands.push(ViewCommand::FocusRow(Some(row)).into());
        }
    }
}
