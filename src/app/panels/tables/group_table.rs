//! The Groups tab: a line for each group of one column, as a summary, a cross-table, or box or violin plots.
//! A click on a line, or on a cell of the cross-table, selects its rows.

use egui::{Color32, ComboBox, Rect, Ui, vec2};

use super::grid::{self, Cell, Grid, GridContents, SortMark};
use super::group_columns::{GroupColumn, GroupFigures};
use super::spread_chart;
use crate::analysis::SetOperation;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::map::click_operation;
use crate::app::panels::field_picker::Picker;
use crate::app::style;
use crate::figure::palette;
use crate::session::derived::GroupDetails;
use crate::session::{GroupView, Session};
use crate::table::write::ResultTable;
use crate::util::by_address::ByAddress;

const PICKER_WIDTH: f32 = 112.0;

/// What the columns and the order of the lines were made for.
#[derive(PartialEq)]
struct LayoutKey {
    details: ByAddress<GroupDetails>,
    selected_counts: Option<Vec<usize>>,
    shows_medians: bool,
}

/// What the Groups tab remembers between frames.
#[derive(Default)]
pub struct GroupTable {
    pub view: GroupView,
    shows_medians: bool,
    shows_violins: bool,
    /// The title of the column that the lines are sorted by, and whether they descend.
    sorted_by: Option<(String, bool)>,
    layout_key: Option<LayoutKey>,
    grid: Grid,
    columns: Vec<GroupColumn>,
    /// The index of each line's group.
    order: Vec<usize>,
    /// The search text of each of the three menus of columns.
    field_searches: [String; 3],
}

impl GroupTable {
    /// The table on show, in its order, as it is copied and exported.
    pub fn results(&self) -> Option<ResultTable> {
        Some(self.layout_key.as_ref()?.details.to_results(&self.order))
    }

    /// The right end of the tab bar, laid out from right to left.
    pub(super) fn buttons_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let is_ready = self.layout_key.is_some() && session.derived.groups.is_current();
        AppCommand::OpenDialog(DialogKind::ExportGroups).enabled_button_ui(ui, is_ready, commands);
        AppCommand::CopyGroups.enabled_button_ui(ui, is_ready, commands);
        ui.add_space(6.0);
        if self.view == GroupView::Summary {
            ui.checkbox(&mut self.shows_medians, "Medians");
        } else if matches!(self.view, GroupView::Spread(_)) {
            ui.checkbox(&mut self.shows_violins, "Violins");
        }
        if session.derived.groups.is_working() && !is_ready {
            ui.spinner();
        }
    }

    pub(super) fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| self.choices_ui(ui, session, commands));
        let groups = &session.derived.groups;
        let Some(details) = groups.details().filter(|_| groups.error().is_none()) else {
            self.layout_key = None;
            if let Some(error) = groups.error() {
                style::error_ui(ui, error);
            } else if !groups.is_working() {
                style::hint_ui(
                    ui,
                    "Choose a column of categories, or find clusters, to see the groups side by side.",
                );
            }
            return;
        };
        let figures = GroupFigures {
            details,
            selected_counts: groups.selected_counts(),
            shows_medians: self.shows_medians,
        };
        let key = Some(LayoutKey {
            details: ByAddress::from_arc(details),
            selected_counts: figures.selected_counts.map(Vec::from),
            shows_medians: self.shows_medians,
        });
        if key != self.layout_key {
            self.columns = figures.columns();
            self.grid.columns = self.columns.iter().map(|&column| figures.layout(column)).collect();
            self.sort(figures);
            self.layout_key = key;
        }

        let sort = self.sort_mark();
        let mut cells = GroupCells {
            session,
            figures,
            columns: &self.columns,
            order: &self.order,
            shows_violins: self.shows_violins,
        };
        if !groups.is_current() {
            ui.multiply_opacity(0.4);
        }
        let response = self.grid.ui(ui, &mut cells, sort);
        if let Some((line, column)) = response.clicked.filter(|_| groups.is_current())
            && let Some(&group) = self.order.get(line)
        {
            let operation = click_operation(ui);
            commands.push(
                selection_of(details, group, column.map(|column| self.columns[column]), operation).into(),
            );
        }
        if let Some(column) = response.clicked_header {
            // Clicks on a title sort descending, since the highest rate is what one looks for, then ascending.
            let title = self.grid.columns[column].title.clone();
            self.sorted_by = match sort.filter(|sort| sort.column == column) {
                None => Some((title, true)),
                Some(sort) => sort.is_descending.then_some((title, false)),
            };
            self.sort(figures);
        }
    }

    fn choices_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let table = session.tables.scored();
        let [group_search, outcome_search, second_search] = &mut self.field_searches;
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.weak("By");
        let picker = Picker::new("Group by", "Choose a column", PICKER_WIDTH).of_categories(session);
        if let Some(field) = picker.ui(ui, table, session.document.grouped_by(table), group_search) {
            commands.push(ViewCommand::GroupBy(field).into());
        }
        let name_of = |view| match view {
            GroupView::Summary => "Summary",
            GroupView::Crossed(_) => "Cross-table",
            GroupView::Spread(_) => "Box plots",
        };
        let menu = ComboBox::from_id_salt("group view")
            .selected_text(name_of(self.view))
            .width(100.0)
            .show_ui(ui, |ui| {
                for view in [GroupView::Summary, GroupView::Crossed(None), GroupView::Spread(None)] {
                    let is_shown = name_of(view) == name_of(self.view);
                    if ui.selectable_label(is_shown, name_of(view)).clicked() && !is_shown {
                        self.view = view;
                    }
                }
            });
        menu.response.accessible_name("View of the groups");
        let (word, picker, field) = match &mut self.view {
            GroupView::Summary => {
                ui.weak("Outcome");
                let picker = Picker::new("Outcome", "None", PICKER_WIDTH).of_outcomes();
                if let Some(field) = picker.ui(ui, table, session.document.view.outcome, outcome_search) {
                    commands.push(ViewCommand::SetOutcome(field).into());
                }
                return;
            }
            GroupView::Crossed(field) => (
                "with",
                Picker::new("Cross with", "Choose a column", PICKER_WIDTH).of_categories(session),
                field,
            ),
            GroupView::Spread(field) => {
                ("of", Picker::new("Number to plot", "Choose a number", PICKER_WIDTH).of_numbers(), field)
            }
        };
        field.take_if(|field| !table.has_field(*field));
        ui.weak(word);
        if let Some(chosen) = picker.ui(ui, table, *field, second_search) {
            *field = chosen;
        }
    }

    fn sort_mark(&self) -> Option<SortMark> {
        let (title, is_descending) = self.sorted_by.as_ref()?;
        let column = self.grid.columns.iter().position(|column| column.title == *title)?;
        Some(SortMark { column, is_descending: *is_descending })
    }

    /// Puts the lines in order. Empty cells come last in either direction.
    fn sort(&mut self, figures: GroupFigures<'_>) {
        self.order = (0..figures.group_count()).collect();
        let Some(SortMark { column, is_descending }) = self.sort_mark() else { return };
        let cells: Vec<_> =
            self.order.iter().map(|&group| figures.cell(self.columns[column], group)).collect();
        let is_empty = |group: usize| cells[group].text.is_empty() && cells[group].sort_key.is_nan();
        self.order.sort_by(|&a, &b| {
            let rising = cells[a]
                .sort_key
                .total_cmp(&cells[b].sort_key)
                .then_with(|| cells[a].text.cmp(&cells[b].text));
            is_empty(a).cmp(&is_empty(b)).then(if is_descending { rising.reverse() } else { rising })
        });
    }
}

/// The command that selects the rows which a cell counts.
fn selection_of(
    details: &GroupDetails,
    group: usize,
    column: Option<GroupColumn>,
    operation: SetOperation,
) -> DocumentCommand {
    let grouping = &details.groups.grouping;
    let rows = grouping.rows_of(group);
    match (column, &details.crossed) {
        (Some(GroupColumn::AddedShare(index)), _) => {
            let added = &details.added[index];
            let rows =
                (0..).zip(&added.of_row).filter(|&(_, &own)| own as usize == group).map(|(row, _)| row);
            DocumentCommand::SelectAddedRows(added.index, rows.collect(), operation)
        }
        (Some(GroupColumn::Crossed(value)), Some(crossed)) => {
            let rows = rows.filter(|&row| crossed.across.of_row[row as usize] as usize == value);
            let columns = vec![grouping.field.column, crossed.across.field.column];
            DocumentCommand::SelectByValues(rows.collect(), columns, operation)
        }
        _ => DocumentCommand::SelectByValues(rows.collect(), vec![grouping.field.column], operation),
    }
}

struct GroupCells<'a> {
    session: &'a Session,
    figures: GroupFigures<'a>,
    columns: &'a [GroupColumn],
    order: &'a [usize],
    shows_violins: bool,
}

impl GroupCells<'_> {
    /// The index of the line's group. The last line stands for all rows.
    fn group_at(&self, line: usize) -> usize {
        self.order.get(line).copied().unwrap_or(self.order.len())
    }

    /// The group's colour on the map, if the map is coloured by the same column.
    fn colour_of(&self, group: usize) -> Option<Color32> {
        let grouping = &self.figures.details.groups.grouping;
        let name = &grouping.groups.get(group)?.name;
        let colouring =
            self.session.derived.colours.colouring().filter(|colouring| colouring.field == grouping.field)?;
        Some(style::colour(colouring.legend.entries.iter().find(|entry| entry.name == *name)?.colour))
    }
}

impl GridContents for GroupCells<'_> {
    fn line_count(&self) -> usize {
        self.order.len() + usize::from(self.figures.details.spreads.is_none())
    }

    fn line_name(&self, line: usize) -> String {
        format!("Group {}", self.figures.cell(GroupColumn::Name, self.group_at(line)).text)
    }

    fn line_fill(&self, ui: &Ui, line: usize) -> Color32 {
        let group = self.group_at(line);
        let size = self.figures.details.groups.grouping.groups.get(group).map(|group| group.rows);
        let selected = self.figures.selected_counts.and_then(|counts| counts.get(group).copied());
        if size.is_some() && selected == size {
            ui.visuals().selection.bg_fill.gamma_multiply(0.6)
        } else {
            grid::stripe(ui, line)
        }
    }

    fn cell(&self, line: usize, column: usize) -> Cell {
        self.figures.cell(self.columns[column], self.group_at(line)).into()
    }

    fn cell_ui(&mut self, ui: &mut Ui, line: usize, column: usize, area: Rect) -> Rect {
        let group = self.group_at(line);
        match self.columns[column] {
            GroupColumn::Name => {
                if let Some(colour) = self.colour_of(group) {
                    ui.painter().circle_filled(area.left_center() + vec2(4.0, 0.0), 5.0, colour);
                }
                return area.with_min_x(area.left() + 15.0);
            }
            GroupColumn::Chart => {
                if let Some((spreads, spread)) =
                    self.figures.details.spreads.as_ref().zip(self.figures.spread(group))
                {
                    let colour = self.colour_of(group).unwrap_or(style::colour(palette::DEFAULT));
                    spread_chart::paint(ui, area, spreads.range, spread, colour, self.shows_violins);
                }
            }
            _ => {}
        }
        area
    }
}
