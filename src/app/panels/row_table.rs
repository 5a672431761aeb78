//! The table of the selected rows. Only the cells in view are laid out, in both directions: egui's own
//! tables lay out every column, and there may be thousands.

use egui::accesskit::Role;
use egui::{Align, Rect, RichText, Sense, Shape, Ui, WidgetInfo, pos2, vec2};

use crate::analysis::Selection;
use crate::analysis::sort_order::SortOrder;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::{Pointed, combine_by};
use crate::app::style;
use crate::engine::BackgroundValue;
use crate::linalg::RowMap;
use crate::session::Session;
use crate::table::{ColumnKind, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::util::text::{counted, format_count, truncate_line};

const LINE: f32 = 21.0;
const NUMBER_WIDTH: f32 = 84.0;
const CELL_LETTERS: usize = 400;
/// A column's width is guessed from this many of its cells.
const SAMPLED_CELLS: usize = 12;

/// Which rows are listed, and in what order.
#[derive(Clone, PartialEq)]
pub struct Listing {
    pub table: ByAddress<Table>,
    selection: Option<ByAddress<Selection>>,
    level: RowMap,
    sorting: Option<SortOrder>,
}

impl Listing {
    pub fn rows(&self) -> Result<Vec<u32>> {
        let all = || self.level.iter(self.table.rows).map(|row| row as u32).collect();
        let mut rows = self.selection.as_ref().map_or_else(all, |selection| selection.rows());
        self.sorting.map_or(Ok(()), |sorting| sorting.apply(&self.table, &mut rows)).map(|()| rows)
    }

    /// The user's labels first, and no vectors.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns: Vec<usize> = (0..self.table.columns.len())
            .filter(|&column| self.table.columns[column].kind != ColumnKind::Vector)
            .collect();
        columns.sort_by_key(|&column| !self.table.columns[column].is_user_label());
        columns
    }
}

#[derive(Default)]
pub struct RowTable {
    sorting: Option<SortOrder>,
    pub rows: BackgroundValue<Listing, Vec<u32>>,
    /// The columns on show, with their widths.
    columns: Vec<(usize, f32)>,
    columns_of: Option<ByAddress<Table>>,
    /// The clicked row that was last brought into view.
    followed: Option<usize>,
}

impl RowTable {
    pub fn listing(&self, session: &Session) -> Listing {
        Listing {
            table: ByAddress::from_arc(session.table()),
            selection: session.highlighted().map(ByAddress::from_arc),
            level: session.rows().clone(),
            sorting: self.sorting.filter(|sorting| session.table().has_field(sorting.field)),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, pointed: &mut Pointed, commands: &mut Vec<Command>) {
        // The column that it was sorted by may be gone, and another have its place.
        if self.columns_of.as_ref().is_some_and(|old| old.columns.len() > session.table().columns.len()) {
            self.sorting = None;
        }
        let listing = self.listing(session);
        if self.columns_of.as_ref() != Some(&listing.table) {
            let widths =
                listing.columns().into_iter().map(|column| (column, width_for(&listing.table, column)));
            (self.columns, self.columns_of) = (widths.collect(), Some(listing.table.clone()));
        }
        self.rows.request(listing, &session.context.wake, |listing, _| listing.rows());
        let rows = self.rows.last().map(|(_, rows)| rows.clone()).unwrap_or_default();
        ui.horizontal(|ui| {
            let whose = if session.highlighted().is_some() { "Selected" } else { "All" };
            ui.label(RichText::new(format!("{whose}: {}", counted(rows.len(), "row"))).strong());
            AppCommand::CopyRows.button_ui(ui, commands);
            match self.rows.error() {
                Some(error) => style::error_ui(ui, error),
                None if self.rows.is_running() => drop(ui.spinner()),
                None => {}
            }
        });
        let header = ui.allocate_exact_size(vec2(ui.available_width(), LINE), Sense::hover()).0;
        ui.add_space(-ui.spacing().item_spacing.y);
        let mut area = egui::ScrollArea::both().auto_shrink(false).min_scrolled_height(LINE).animated(false);
        // A row that was clicked here is in view already.
        if std::mem::replace(&mut self.followed, session.view.focused_row) != session.view.focused_row
            && let Some(line) =
                session.view.focused_row.and_then(|row| rows.iter().position(|&other| other as usize == row))
        {
            area = area.vertical_scroll_offset((line as f32 - 2.0).max(0.0) * LINE);
        }
        let scrolled = area.show_viewport(ui, |ui, view| {
            self.lines_ui(ui, view, &rows, session, pointed, commands);
            view.left()
        });
        self.header_ui(
            &ui.new_child(egui::UiBuilder::new().max_rect(header)),
            header,
            scrolled.inner,
            session.table(),
        );
    }

    /// Those in view, each with its place in the list and its span on screen.
    fn spans(&self, view: Rect, scrolled: f32) -> Vec<(usize, usize, egui::Rangef)> {
        let mut left = view.left() + NUMBER_WIDTH - scrolled;
        let columns = self.columns.iter().enumerate().map(|(place, &(column, width))| {
            left += width;
            (place, column, egui::Rangef::new(left - width, left))
        });
        columns
            .skip_while(|span| span.2.max < view.left())
            .take_while(|span| span.2.min < view.right())
            .collect()
    }

    fn lines_ui(
        &mut self,
        ui: &mut Ui,
        view: Rect,
        rows: &[u32],
        session: &Session,
        pointed: &mut Pointed,
        commands: &mut Vec<Command>,
    ) {
        let width = NUMBER_WIDTH + self.columns.iter().map(|column| column.1).sum::<f32>();
        let screen = view.translate(ui.max_rect().min.to_vec2());
        // Far down a long list, f32 no longer holds single pixels, so lines are placed from the top of the view.
        let screen = Rect::from_min_size(pos2(screen.left(), ui.clip_rect().top()), screen.size());
        ui.set_min_size(vec2(width, rows.len() as f32 * LINE));
        let (spans, top_line) =
            (self.spans(screen, view.left()), f64::from(view.top().max(0.0)) / f64::from(LINE));
        for (line, &row) in
            rows.iter().enumerate().skip(top_line as usize).take((view.height() / LINE) as usize + 2)
        {
            let (row, top) = (row as usize, screen.top() + ((line as f64 - top_line) as f32) * LINE);
            let area = Rect::from_x_y_ranges(screen.x_range(), top..=top + LINE);
            let response =
                ui.interact(area, egui::Id::unique(("row", line - top_line as usize)), Sense::click());
            response
                .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Table row {}", row + 1)));
            let fill = match () {
                () if session.view.focused_row == Some(row) => {
                    ui.visuals().selection.bg_fill.gamma_multiply(0.6)
                }
                () if response.hovered() || pointed.row == Some(row) => {
                    ui.visuals().widgets.inactive.weak_bg_fill
                }
                () if line % 2 == 0 => ui.visuals().faint_bg_color,
                () => egui::Color32::TRANSPARENT,
            };
            ui.painter().rect_filled(area, 0.0, fill);
            let number =
                Rect::from_min_size(area.min - vec2(view.left(), 0.0), vec2(NUMBER_WIDTH - 8.0, LINE));
            style::paint_line(ui, number, Align::Max, RichText::new(format_count(row + 1)).small().weak());
            if let Some(colouring) = session.derived.colours.colouring() {
                ui.painter().circle_filled(
                    number.left_center() + vec2(8.0, 0.0),
                    4.0,
                    style::colour(colouring.colours[row]),
                );
            }
            let mut whole_text = None;
            for &(_, column, span) in &spans {
                let (column, cell) = (
                    &session.table().columns[column],
                    Rect::from_x_y_ranges(span.shrink(6.0), area.y_range()),
                );
                let text = truncate_line(&column.cell(row), CELL_LETTERS);
                let drawn = style::paint_line(ui, cell, side_of(column.kind), RichText::new(&text));
                if drawn.width() > cell.width() - 12.0
                    && response.hover_pos().is_some_and(|place| cell.contains(place))
                {
                    whole_text = Some(text);
                }
            }
            if response.hovered() {
                pointed.next = Some(row);
            }
            if response.clicked() {
                self.followed = Some(row);
                let how = combine_by(ui.input(|input| input.modifiers));
                commands.push(how.map_or(ViewCommand::FocusRow(Some(row)).into(), |how| {
                    DocumentCommand::SelectRows(vec![row as u32], how).into()
                }));
            }
            whole_text.into_iter().for_each(|text| drop(response.clone().on_hover_text_at_pointer(text)));
        }
    }

    fn header_ui(&mut self, ui: &Ui, header: Rect, scrolled: f32, table: &Table) {
        let spans = self.spans(header, scrolled);
        let painter = ui.painter_at(header);
        for &(_, column, span) in &spans {
            let (field, name) = (table.field_at(column), &table.columns[column].name);
            let (cell, own) = (
                Rect::from_x_y_ranges(span, header.y_range()),
                self.sorting.filter(|sorting| sorting.field == field),
            );
            let response =
                ui.interact(cell.intersect(header), egui::Id::unique(("sort", column)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {name}")));
            if response.hovered() {
                painter.rect_filled(cell, 3.0, ui.visuals().widgets.inactive.weak_bg_fill);
            }
            let words = cell
                .shrink2(vec2(6.0, 0.0))
                .with_max_x(cell.right() - if own.is_some() { 18.0 } else { 6.0 });
            style::paint_line_with(
                ui,
                &painter,
                words,
                side_of(table.columns[column].kind),
                RichText::new(name).strong(),
            );
            if let Some(SortOrder { is_descending: is_falling, .. }) = own {
                let (centre, tip) =
                    (cell.right_center() - vec2(10.0, 0.0), if is_falling { 3.0 } else { -3.0 });
                let corners =
                    [vec2(-4.0, -tip), vec2(4.0, -tip), vec2(0.0, tip)].map(|corner| centre + corner);
                painter.add(Shape::convex_polygon(corners.into(), style::ACCENT, egui::Stroke::NONE));
            }
            if response.on_hover_text(format!("{name}\nClick to sort.")).clicked() {
                self.sorting = match own {
                    Some(SortOrder { is_descending: true, .. }) => None,
                    _ => Some(SortOrder { field, is_descending: own.is_some() }),
                };
            }
        }
        for (place, column, span) in spans.into_iter().filter(|span| header.x_range().contains(span.2.max)) {
            let edge = Rect::from_x_y_ranges(span.max - 3.0..=span.max + 3.0, header.y_range());
            let edge = ui
                .interact(edge, egui::Id::unique(("width", column)), Sense::drag())
                .on_hover_and_drag_cursor(egui::CursorIcon::ResizeColumn);
            edge.widget_info(|| {
                WidgetInfo::labeled(Role::Splitter, true, format!("Width of {}", table.columns[column].name))
            });
            painter.vline(span.max, header.y_range().shrink(4.0), ui.visuals().window_stroke);
            self.columns[place].1 = (self.columns[place].1 + edge.drag_delta().x).max(40.0);
        }
    }
}

fn side_of(kind: ColumnKind) -> Align {
    if kind == ColumnKind::Number { Align::Max } else { Align::Min }
}

fn width_for(table: &Table, column: usize) -> f32 {
    let (column, letters) =
        (&table.columns[column], |text: &str| unicode_width::UnicodeWidthStr::width(text));
    let cells = crate::util::random::sample(table.rows, SAMPLED_CELLS)
        .into_iter()
        .map(|row| letters(&column.cell(row as usize)));
    let least = if column.is_user_label() { 10 } else { 4 };
    (cells.fold(least.max(letters(&column.name)), usize::max) as f32 * 7.4 + 26.0).min(280.0)
}
