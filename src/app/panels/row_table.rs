//! The table below the map, which lists the selected rows, or all rows of the subset if there is no selection.
//!
//! Only the cells in view are laid out, in both directions. egui's own tables lay out every column, and there may
//! be thousands.

use egui::accesskit::Role;
use egui::{
    Align, Color32, CursorIcon, Id, Rangef, Rect, Response, RichText, ScrollArea, Sense, Shape, Stroke, Ui,
    UiBuilder, WidgetInfo, pos2, vec2,
};
use unicode_width::UnicodeWidthStr;

use crate::analysis::Selection;
use crate::analysis::sort_order::SortOrder;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::{HoveredRow, set_operation_for};
use crate::app::style;
use crate::engine::BackgroundValue;
use crate::linalg::RowMap;
use crate::session::Session;
use crate::table::{ColumnKind, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::util::random;
use crate::util::text::{counted, format_count, truncate_line};

const LINE_HEIGHT: f32 = 21.0;
/// The width of the space at the start of each line, which holds the row's colour and number.
const ROW_NUMBER_WIDTH: f32 = 84.0;
/// A cell's text is cut to this length, in its tooltip too.
const MAX_CELL_LENGTH: usize = 400;
/// A column's width is estimated from this many of its cells.
const SAMPLED_CELLS: usize = 12;

/// Which rows are listed, and in what order. It is cheap to make and to compare, so it serves as the key of the
/// background task that collects the rows.
#[derive(Clone, PartialEq)]
pub struct RowListing {
    pub table: ByAddress<Table>,
    /// `None` lists all of `subset_rows`.
    selection: Option<ByAddress<Selection>>,
    subset_rows: RowMap,
    sort_order: Option<SortOrder>,
}

impl RowListing {
    /// Collects and sorts the listed table rows.
    pub fn rows(&self) -> Result<Vec<u32>> {
        let mut rows = match &self.selection {
            Some(selection) => selection.rows(),
            None => self.subset_rows.iter(self.table.rows).map(|row| row as u32).collect(),
        };
        if let Some(sort_order) = self.sort_order {
            sort_order.apply(&self.table, &mut rows)?;
        }
        Ok(rows)
    }

    /// The indices of the listed columns. Label columns come first, and vector columns are left out.
    pub fn columns(&self) -> Vec<usize> {
        let columns = &self.table.columns;
        let mut indices: Vec<usize> =
            (0..columns.len()).filter(|&index| columns[index].kind != ColumnKind::Vector).collect();
        indices.sort_by_key(|&index| !columns[index].is_user_label());
        indices
    }
}

struct ListedColumn {
    /// The column's index in the table.
    index: usize,
    width: f32,
}

/// A listed column that is at least partly in view.
struct VisibleColumn {
    /// The column's index in `RowTable::columns`.
    list_index: usize,
    /// The column's index in the table.
    table_index: usize,
    /// The column's left and right edges on the screen.
    x_range: Rangef,
}

/// What the row table remembers between frames.
#[derive(Default)]
pub struct RowTable {
    sort_order: Option<SortOrder>,
    /// The table rows that are listed, in order.
    pub listed_rows: BackgroundValue<RowListing, Vec<u32>>,
    columns: Vec<ListedColumn>,
    /// The table for which `columns` was made.
    columns_table: Option<ByAddress<Table>>,
    /// The focused row when the table was last shown. When another row is focused, the table scrolls to it.
    last_focused_row: Option<usize>,
}

impl RowTable {
    pub fn listing(&self, session: &Session) -> RowListing {
        RowListing {
            table: ByAddress::from_arc(session.table()),
            selection: session.highlighted().map(ByAddress::from_arc),
            subset_rows: session.rows().clone(),
            sort_order: self.sort_order.filter(|order| session.table().has_field(order.field)),
        }
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        pointed: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        // If a column was removed, it may be the one that the rows are sorted by, and another may have its index.
        if self.columns_table.as_ref().is_some_and(|old| old.columns.len() > session.table().columns.len()) {
            self.sort_order = None;
        }
        let listing = self.listing(session);
        if self.columns_table.as_ref() != Some(&listing.table) {
            let listed_column = |index| ListedColumn { index, width: estimate_width(&listing.table, index) };
            self.columns = listing.columns().into_iter().map(listed_column).collect();
            self.columns_table = Some(listing.table.clone());
        }
        self.listed_rows.request(listing, &session.context.wake, |listing, _| listing.rows());
        let rows = self.listed_rows.last().map(|(_, rows)| rows.clone()).unwrap_or_default();

        ui.horizontal(|ui| {
            let scope = if session.highlighted().is_some() { "Selected" } else { "All" };
            ui.label(RichText::new(format!("{scope}: {}", counted(rows.len(), "row"))).strong());
            AppCommand::CopyRows.button_ui(ui, commands);
            if let Some(error) = self.listed_rows.error() {
                style::error_ui(ui, error);
            } else if self.listed_rows.is_running() {
                ui.spinner();
            }
        });

        // The header is only allocated here. It is drawn last, when the horizontal scroll offset is known.
        let (header, _) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
        ui.add_space(-ui.spacing().item_spacing.y);
        let mut scroll_area =
            ScrollArea::both().auto_shrink(false).min_scrolled_height(LINE_HEIGHT).animated(false);
        let focused_row = session.view.focused_row;
        if focused_row != self.last_focused_row
            && let Some(focused_row) = focused_row
            && let Some(line) = rows.iter().position(|&row| row as usize == focused_row)
        {
            scroll_area = scroll_area.vertical_scroll_offset((line as f32 - 2.0).max(0.0) * LINE_HEIGHT);
        }
        self.last_focused_row = focused_row;
        let scroll_output = scroll_area.show_viewport(ui, |ui, viewport| {
            self.lines_ui(ui, viewport, &rows, session, pointed, commands);
            viewport.left()
        });
        let scroll_x = scroll_output.inner;
        self.header_ui(&ui.new_child(UiBuilder::new().max_rect(header)), header, scroll_x, session.table());
    }

    /// The columns that show within `screen_area` when the table is scrolled horizontally by `scroll_x`.
    fn visible_columns(&self, screen_area: Rect, scroll_x: f32) -> Vec<VisibleColumn> {
        let mut right = screen_area.left() + ROW_NUMBER_WIDTH - scroll_x;
        let columns = self.columns.iter().enumerate().map(|(list_index, column)| {
            right += column.width;
            VisibleColumn {
                list_index,
                table_index: column.index,
                x_range: Rangef::new(right - column.width, right),
            }
        });
        columns
            .skip_while(|column| column.x_range.max < screen_area.left())
            .take_while(|column| column.x_range.min < screen_area.right())
            .collect()
    }

    /// Draws the lines that are in view. `viewport` is the visible part of the list, relative to its top left corner.
    fn lines_ui(
        &mut self,
        ui: &mut Ui,
        viewport: Rect,
        rows: &[u32],
        session: &Session,
        pointed: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        let width = ROW_NUMBER_WIDTH + self.columns.iter().map(|column| column.width).sum::<f32>();
        let screen_area = viewport.translate(ui.max_rect().min.to_vec2());
        // Far down a long list, f32 no longer holds single pixels, so lines are placed from the top of the view.
        let screen_area =
            Rect::from_min_size(pos2(screen_area.left(), ui.clip_rect().top()), screen_area.size());
        ui.set_min_size(vec2(width, rows.len() as f32 * LINE_HEIGHT));
        let columns = self.visible_columns(screen_area, viewport.left());
        let scrolled_lines = f64::from(viewport.top().max(0.0)) / f64::from(LINE_HEIGHT);
        let first_line = scrolled_lines as usize;
        let line_count = (viewport.height() / LINE_HEIGHT) as usize + 2;
        for (line, &row) in rows.iter().enumerate().skip(first_line).take(line_count) {
            let row = row as usize;
            let top = screen_area.top() + ((line as f64 - scrolled_lines) as f32) * LINE_HEIGHT;
            let area = Rect::from_x_y_ranges(screen_area.x_range(), top..=top + LINE_HEIGHT);
            let response = ui.interact(area, Id::unique(("row", line - first_line)), Sense::click());
            response
                .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Table row {}", row + 1)));
            let fill = if session.view.focused_row == Some(row) {
                ui.visuals().selection.bg_fill.gamma_multiply(0.6)
            } else if response.hovered() || pointed.row == Some(row) {
                ui.visuals().widgets.inactive.weak_bg_fill
            } else if line % 2 == 0 {
                ui.visuals().faint_bg_color
            } else {
                Color32::TRANSPARENT
            };
            ui.painter().rect_filled(area, 0.0, fill);

            let number_area = Rect::from_min_size(
                area.min - vec2(viewport.left(), 0.0),
                vec2(ROW_NUMBER_WIDTH - 8.0, LINE_HEIGHT),
            );
            style::paint_text(
                ui,
                number_area,
                Align::Max,
                RichText::new(format_count(row + 1)).small().weak(),
            );
            if let Some(colouring) = session.derived.colours.colouring() {
                let colour = style::colour(colouring.colours[row]);
                ui.painter().circle_filled(number_area.left_center() + vec2(8.0, 0.0), 4.0, colour);
            }
            let tooltip = paint_cells(ui, session.table(), row, &columns, area.y_range(), &response);

            if response.hovered() {
                pointed.next_row = Some(row);
            }
            if response.clicked() {
                // A row that is clicked here is already in view, so the table must not scroll to it.
                self.last_focused_row = Some(row);
                commands.push(match set_operation_for(ui.input(|input| input.modifiers)) {
                    Some(operation) => DocumentCommand::SelectRows(vec![row as u32], operation).into(),
                    None => ViewCommand::FocusRow(Some(row)).into(),
                });
            }
            if let Some(tooltip) = tooltip {
                response.on_hover_text_at_pointer(tooltip);
            }
        }
    }

    /// Draws the columns' names. Clicks on a name sort the rows ascending, then descending, then not at all. A drag
    /// of its right edge resizes the column.
    fn header_ui(&mut self, ui: &Ui, header: Rect, scroll_x: f32, table: &Table) {
        let columns = self.visible_columns(header, scroll_x);
        let painter = ui.painter_at(header);
        for &VisibleColumn { table_index, x_range, .. } in &columns {
            let column = &table.columns[table_index];
            let name = &column.name;
            let field = table.field_at(table_index);
            let sort_order = self.sort_order.filter(|order| order.field == field);
            let cell = Rect::from_x_y_ranges(x_range, header.y_range());
            let response =
                ui.interact(cell.intersect(header), Id::unique(("sort", table_index)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {name}")));
            if response.hovered() {
                painter.rect_filled(cell, 3.0, ui.visuals().widgets.inactive.weak_bg_fill);
            }
            let right_margin = if sort_order.is_some() { 18.0 } else { 6.0 };
            let name_area = cell.shrink2(vec2(6.0, 0.0)).with_max_x(cell.right() - right_margin);
            style::paint_text_with(
                ui,
                &painter,
                name_area,
                alignment(column.kind),
                RichText::new(name).strong(),
            );
            if let Some(SortOrder { is_descending, .. }) = sort_order {
                let centre = cell.right_center() - vec2(10.0, 0.0);
                let tip_y = if is_descending { 3.0 } else { -3.0 };
                let arrow =
                    [vec2(-4.0, -tip_y), vec2(4.0, -tip_y), vec2(0.0, tip_y)].map(|corner| centre + corner);
                painter.add(Shape::convex_polygon(arrow.into(), style::ACCENT, Stroke::NONE));
            }
            if response.on_hover_text(format!("{name}\nClick to sort.")).clicked() {
                self.sort_order = match sort_order {
                    None => Some(SortOrder { field, is_descending: false }),
                    Some(SortOrder { is_descending: false, .. }) => {
                        Some(SortOrder { field, is_descending: true })
                    }
                    Some(SortOrder { is_descending: true, .. }) => None,
                };
            }
        }
        // The resize handles are added after all the names, so that they lie on top.
        for VisibleColumn { list_index, table_index, x_range } in columns {
            if !header.x_range().contains(x_range.max) {
                continue;
            }
            let handle_area = Rect::from_x_y_ranges(x_range.max - 3.0..=x_range.max + 3.0, header.y_range());
            let handle = ui
                .interact(handle_area, Id::unique(("width", table_index)), Sense::drag())
                .on_hover_and_drag_cursor(CursorIcon::ResizeColumn);
            let name = &table.columns[table_index].name;
            handle.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, format!("Width of {name}")));
            painter.vline(x_range.max, header.y_range().shrink(4.0), ui.visuals().window_stroke);
            let width = &mut self.columns[list_index].width;
            *width = (*width + handle.drag_delta().x).max(40.0);
        }
    }
}

/// Paints a row's visible cells. Returns the text of the hovered cell if it may have been cut to fit, for a tooltip.
fn paint_cells(
    ui: &Ui,
    table: &Table,
    row: usize,
    columns: &[VisibleColumn],
    y_range: Rangef,
    line_response: &Response,
) -> Option<String> {
    let mut tooltip = None;
    for visible in columns {
        let column = &table.columns[visible.table_index];
        let cell = Rect::from_x_y_ranges(visible.x_range.shrink(6.0), y_range);
        let text = truncate_line(&column.cell(row), MAX_CELL_LENGTH);
        let text_area = style::paint_text(ui, cell, alignment(column.kind), RichText::new(&text));
        let fills_cell = text_area.width() > cell.width() - 12.0;
        if fills_cell && line_response.hover_pos().is_some_and(|pointer| cell.contains(pointer)) {
            tooltip = Some(text);
        }
    }
    tooltip
}

fn alignment(kind: ColumnKind) -> Align {
    if kind == ColumnKind::Number { Align::Max } else { Align::Min }
}

/// A width for the column with this index, from the lengths of its name and of a sample of its cells.
fn estimate_width(table: &Table, index: usize) -> f32 {
    let column = &table.columns[index];
    let min_characters = if column.is_user_label() { 10 } else { 4 };
    let mut characters = column.name.width().max(min_characters);
    for row in random::sample(table.rows, SAMPLED_CELLS) {
        characters = characters.max(column.cell(row as usize).width());
    }
    (characters as f32 * 7.4 + 26.0).min(280.0)
}
