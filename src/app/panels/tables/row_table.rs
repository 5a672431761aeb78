//! The Rows tab, which lists the selected rows, or all rows of the subset if there is no selection. It can rank them as
//! outliers, near-duplicates, likely wrong labels or by the map's trust scores, and it lists added rows too. The Gallery
//! tab shows the same list as pictures.

use std::sync::Arc;

use egui::{Align, Button, ComboBox, Label, Layout, RichText, Ui};

use super::BottomTab;
use super::gallery::{Gallery, Tiles};
use super::grid::{Grid, GridResponse, SortMark};
use super::row_cells::{RowCells, RowColumn};
use super::row_listing::RowListing;
use crate::analysis::row_scores::{LabelCheck, RowScore};
use crate::analysis::sort_order::SortOrder;
use crate::analysis::{Selection, SetOperation};
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::map::{HoveredRow, set_operation_for};
use crate::app::panels::{field_picker, trust};
use crate::app::pictures::RowPictures;
use crate::app::search_words::SearchWords;
use crate::app::style;
use crate::engine::BackgroundValue;
use crate::session::{RowList, Session};
use crate::table::{Field, Table};
use crate::util::by_address::ByAddress;
use crate::util::text::{counted, format_count};

/// The selection of the listed table. `None` if nothing was asked for.
type ListedSelection = Option<ByAddress<Selection>>;

/// While the user picks rows in the table, it goes on listing the rows that it listed before the first pick.
struct HeldList {
    listed: ListedSelection,
    /// The selection that the last pick gave, once the session has carried it out. Any other ends the hold.
    picked: Option<ListedSelection>,
}

/// What the Rows tab remembers between frames.
#[derive(Default)]
pub struct RowTable {
    pub list: RowList,
    sort_order: Option<SortOrder>,
    held: Option<HeldList>,
    /// The table rows that are listed, in order.
    pub listed_rows: BackgroundValue<RowListing, Vec<u32>>,
    grid: Grid,
    pub gallery: Gallery,
    columns: Vec<RowColumn>,
    /// The list and the table for which `columns` was made.
    columns_key: Option<(RowList, ByAddress<Table>)>,
    /// The focused row when the table was last shown. When another row is focused, the table scrolls to it.
    last_focused_row: Option<usize>,
    field_search: String,
}

impl RowTable {
    pub fn choose(&mut self, list: RowList) {
        self.list = list;
        self.sort_order = None;
        self.held = None;
        self.grid.scroll_to = Some(0);
        self.gallery.scroll_to = Some(0);
    }

    /// The rows that are copied or exported: the selection if there is one, even while the table lists more.
    pub fn listing(&self, session: &Session) -> RowListing {
        let list = match self.list {
            RowList::Added(index) if index >= session.document.added_tables.len() => RowList::Plain,
            list => list,
        };
        RowListing::new(session, list, selection_of(session, list), self.sort_order)
    }

    /// The right end of the tab bar, laid out from right to left.
    pub(super) fn buttons_ui(&self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let is_ready = has_scores(session, self.list) && !session.derived.predictions.is_working();
        AppCommand::OpenDialog(DialogKind::ExportRows).enabled_button_ui(ui, is_ready, commands);
        AppCommand::CopyRows.enabled_button_ui(ui, is_ready, commands);
    }

    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        tab: BottomTab,
        pointed: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        self.follow(session);
        let mut wanted = self.listing(session);
        if let Some(held) = &self.held {
            wanted.selection = held.listed.clone();
        }
        self.listed_rows.request(wanted.clone(), &session.context.wake, |listing, _| listing.rows());
        let shown = self.listed_rows.last().filter(|(listing, _)| listing.list == wanted.list);
        let shown = shown.map(|(listing, rows)| (listing.clone(), rows.clone()));
        let (listing, rows) = shown.unwrap_or_else(|| (wanted, Arc::default()));
        let has_scores = self.title_ui(ui, session, tab, &listing, &rows, commands);
        if !has_scores || listing.list != self.list {
            return;
        }
        self.scroll_to_focused_row(session, &listing, &rows);
        let response = if tab == BottomTab::Gallery {
            self.gallery_ui(ui, session, &listing, &rows, pointed.row)
        } else {
            self.grid_ui(ui, session, &listing, &rows, pointed.row, commands)
        };
        let lists_own_rows = listing.lists_own_rows();
        if let Some(line) = response.hovered_line.filter(|_| lists_own_rows) {
            pointed.next_row = Some(rows[line] as usize);
        }
        if let Some((line, _)) = response.clicked {
            let row = rows[line];
            if let Some(operation) = set_operation_for(ui.input(|input| input.modifiers)) {
                commands.push(self.pick(&listing, row, operation));
            } else if lists_own_rows {
                // A row that is clicked here is already in view, so the table must not scroll to it.
                self.last_focused_row = Some(row as usize);
                commands.push(ViewCommand::FocusRow(Some(row as usize)).into());
            }
        }
    }

    fn scroll_to_focused_row(&mut self, session: &Session, listing: &RowListing, rows: &[u32]) {
        let focused_row = session.view.focused_row.filter(|_| listing.lists_own_rows());
        if focused_row != self.last_focused_row {
            let line = focused_row.and_then(|focused| rows.iter().position(|&row| row as usize == focused));
            self.grid.scroll_to = line.or(self.grid.scroll_to);
            self.gallery.scroll_to = line.or(self.gallery.scroll_to);
            self.last_focused_row = focused_row;
        }
    }

    /// Lets go of whatever no longer fits the session.
    fn follow(&mut self, session: &Session) {
        if matches!(self.list, RowList::Added(index) if index >= session.document.added_tables.len()) {
            self.choose(RowList::Plain);
        }
        let selection = selection_of(session, self.list);
        self.held.take_if(|held| *held.picked.get_or_insert_with(|| selection.clone()) != selection);
        // A later column may get the id of one that was removed.
        let table = self.listing(session).table;
        self.sort_order.take_if(|order| !table.has_field(order.field));
    }

    /// Shows the menu of lists and what is listed. Returns whether the list's scores have been computed.
    fn title_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        tab: BottomTab,
        listing: &RowListing,
        rows: &[u32],
        commands: &mut Vec<Command>,
    ) -> bool {
        let has_scores = has_scores(session, listing.list);
        ui.horizontal(|ui| {
            self.list_menu_ui(ui, session);
            if listing.list == RowList::WrongLabels {
                let checked = session.document.checked_labels(session.table());
                let picker = field_picker::Picker::new("Labels to check", "Choose a column", 130.0);
                if let Some(field) =
                    picker.of_categories(session).ui(ui, session.table(), checked, &mut self.field_search)
                {
                    commands.push(ViewCommand::CheckLabelsOf(field).into());
                }
            }
            if let Some(error) = self.listed_rows.error() {
                return style::error_ui(ui, error);
            }
            if !has_scores {
                return waiting_ui(ui, session, listing.list);
            }
            ui.label(RichText::new(title_of(listing, rows.len())).strong());
            if self.listed_rows.is_running() {
                ui.spinner();
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if listing.list == RowList::WrongLabels {
                    let ticked =
                        session.highlighted().filter(|ticked| self.held.is_some() && ticked.count() > 0);
                    let text = if ticked.is_some() {
                        "Accept the ticked".into()
                    } else {
                        format!("Accept all {}", format_count(rows.len()))
                    };
                    if ui.add_enabled(!rows.is_empty(), Button::new(text)).clicked() {
                        let accepted = ticked.map_or_else(|| rows.into(), |ticked| ticked.rows());
                        commands.push(DocumentCommand::AcceptSuggestedLabels(accepted).into());
                    }
                }
                let hint = Label::new(RichText::new(hint_of(listing.list, tab)).small().weak()).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(hint));
            });
        });
        let check = listing.label_check.as_ref().filter(|_| listing.list == RowList::WrongLabels);
        let warning = check
            .and_then(|check| LabelCheck::feature_warning(&listing.table, session.recipe(), check.field));
        if let Some(warning) = warning {
            ui.label(RichText::new(warning).small().color(ui.visuals().warn_fg_color));
        }
        has_scores
    }

    fn list_menu_ui(&mut self, ui: &mut Ui, session: &Session) {
        let added_tables = &session.document.added_tables;
        let name_of = |list: RowList| match list {
            RowList::Plain => "In file order".into(),
            RowList::Outliers => "Outliers".into(),
            RowList::NearDuplicates => "Near-duplicates".into(),
            RowList::WrongLabels => "Likely wrong labels".into(),
            RowList::Trust => "Least trusted".into(),
            RowList::Added(index) => format!("Added from {}", added_tables[index].table.name),
        };
        let own = [
            RowList::Plain,
            RowList::Outliers,
            RowList::NearDuplicates,
            RowList::WrongLabels,
            RowList::Trust,
        ];
        let menu = ComboBox::from_id_salt("row list").selected_text(name_of(self.list)).width(150.0).show_ui(
            ui,
            |ui| {
                for list in own.into_iter().chain((0..added_tables.len()).map(RowList::Added)) {
                    if ui.selectable_label(self.list == list, name_of(list)).clicked() {
                        self.choose(list);
                    }
                }
            },
        );
        menu.response.accessible_name("Rows to list");
    }

    fn gallery_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        listing: &RowListing,
        rows: &[u32],
        pointed_row: Option<usize>,
    ) -> GridResponse {
        let Some(pictures) = &pictures_of(ui, session, listing.list) else {
            style::hint_ui(ui, "These rows have no pictures.");
            return GridResponse::default();
        };
        let picked = selection_of(session, listing.list)
            .filter(|selection| self.held.is_some() && selection.mask().len() == listing.table.rows);
        self.gallery
            .ui(ui, &Tiles { session, listing, rows, pictures, picked: picked.as_deref(), pointed_row })
    }

    /// Shows the table, and handles its buttons and its header.
    fn grid_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        listing: &RowListing,
        rows: &[u32],
        pointed_row: Option<usize>,
        commands: &mut Vec<Command>,
    ) -> GridResponse {
        let pictures = pictures_of(ui, session, listing.list);
        let key = Some((listing.list, listing.table.clone()));
        if self.columns_key != key {
            self.columns = RowColumn::all_of(listing, rows, pictures.is_some());
            self.grid.columns = self.columns.iter().map(|column| column.layout(listing)).collect();
            // The order of the columns may depend on the rows, which arrive later.
            self.columns_key = key.filter(|_| !self.listed_rows.is_running() || !rows.is_empty());
        }
        let selection = selection_of(session, listing.list)
            .filter(|selection| selection.mask().len() == listing.table.rows);
        let mut cells = RowCells {
            session,
            listing,
            columns: &self.columns,
            rows,
            selection: selection.as_deref(),
            pointed_row,
            pictures: pictures.as_ref(),
            words: SearchWords::of(ui, session),
            toggled: None,
            accepted: None,
        };
        let sort = listing.sort_order.and_then(|SortOrder { field, is_descending }| {
            let column = self.columns.iter().position(|column| column.field(listing) == Some(field))?;
            Some(SortMark { column, is_descending })
        });
        let mut response = self.grid.ui(ui, &mut cells, sort);
        let RowCells { toggled, accepted, .. } = cells;

        commands.extend(accepted.map(|row| DocumentCommand::AcceptSuggestedLabels(vec![row]).into()));
        if let Some(row) = toggled {
            let is_selected = selection.is_some_and(|selection| selection.contains(row as usize));
            commands.push(self.pick(
                listing,
                row,
                if is_selected { SetOperation::Subtract } else { SetOperation::Add },
            ));
            response.clicked = None;
        }
        if let Some(column) = response.clicked_header {
            self.sort_by(self.columns[column].field(listing), listing);
        }
        response
    }

    /// The command that picks one row. The list stays as it is.
    fn pick(&mut self, listing: &RowListing, row: u32, operation: SetOperation) -> Command {
        self.held = Some(HeldList { listed: listing.selection.clone(), picked: None });
        match listing.list {
            RowList::Added(index) => DocumentCommand::SelectAddedRows(index, vec![row], operation).into(),
            _ => DocumentCommand::SelectRows(vec![row], operation).into(),
        }
    }

    /// Clicks on a title sort the rows ascending, then descending, then in the list's own order.
    fn sort_by(&mut self, field: Option<Field>, listing: &RowListing) {
        let shown = listing.sort_order.filter(|order| Some(order.field) == field);
        self.sort_order = match shown {
            Some(order) if order.is_descending && self.sort_order.is_some() => None,
            Some(order) => Some(SortOrder { is_descending: !order.is_descending, ..order }),
            None => field.map(|field| SortOrder { field, is_descending: false }),
        };
    }
}

/// Whether the scores that the list shows have been computed.
fn has_scores(session: &Session, list: RowList) -> bool {
    list.scores().iter().all(|field| session.tables.scores().get(field.column).is_some())
}

fn selection_of(session: &Session, list: RowList) -> ListedSelection {
    let document = &session.document;
    let selection = match list {
        RowList::Added(index) => document.query.picked_in(&document.added_tables.get(index)?.table),
        _ => session.highlighted(),
    };
    selection.map(ByAddress::from_arc)
}

fn pictures_of(ui: &Ui, session: &Session, list: RowList) -> Option<RowPictures> {
    let table = match list {
        RowList::Added(index) => &session.document.added_tables.get(index)?.table.0,
        _ => session.tables.source(),
    };
    RowPictures::of(ui.ctx(), table)
}

fn title_of(listing: &RowListing, count: usize) -> String {
    let scope = if listing.selection.is_some() { "Selected" } else { "All" };
    match listing.list {
        RowList::NearDuplicates => format!("{scope}: {}", counted(count / 2, "pair")),
        RowList::WrongLabels if listing.selection.is_none() => counted(count, "row"),
        _ => format!("{scope}: {}", counted(count, "row")),
    }
}

/// How to read the list.
fn hint_of(list: RowList, tab: BottomTab) -> &'static str {
    let is_gallery = tab == BottomTab::Gallery;
    match list {
        RowList::Plain if is_gallery => "Shift-click pictures to pick them, and Alt-click to unpick.",
        RowList::Outliers if is_gallery => "A score of 3 is three times as far from its neighbours as usual.",
        RowList::NearDuplicates if is_gallery => "Each pair is side by side, with its distance.",
        RowList::WrongLabels if is_gallery => "Under each label is the one that its neighbours suggest.",
        RowList::Plain => "Tick rows to pick them one by one.",
        RowList::Outliers => {
            "A score of 3 is three times as far from its neighbours as usual. Odd values are shaded."
        }
        RowList::NearDuplicates => "Cells that differ within a pair are shaded.",
        RowList::WrongLabels => "Most of their neighbours have another label.",
        RowList::Trust => "The map parts these rows from their true neighbours.",
        RowList::Added(_) => "Their nearest rows vote on the column that Groups compares.",
    }
}

/// Shows why the list's scores are not there yet.
fn waiting_ui(ui: &mut Ui, session: &Session, list: RowList) {
    let score = list.scores().first().copied().and_then(RowScore::of_field);
    match score {
        Some(score) => trust::row_score_status_ui(ui, session, score),
        None => match session.checks_error() {
            Some(error) => style::error_ui(ui, &error),
            None => trust::waiting_ui(ui, session),
        },
    }
}
