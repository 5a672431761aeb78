//! A scrolling grid of text with a header that sorts, and a first column that stays in view.
//!
//! Only the cells in view are laid out, in both directions. egui's own tables lay out every column, and there may
//! be thousands.

use egui::accesskit::Role;
use egui::{
    Align, Color32, CursorIcon, Id, Rangef, Rect, RichText, ScrollArea, Sense, Shape, Stroke, Ui, UiBuilder,
    WidgetInfo, pos2, vec2,
};
use unicode_width::UnicodeWidthStr;

use crate::app::search_words::SearchWords;
use crate::app::style;

pub const LINE_HEIGHT: f32 = 23.0;
/// A cell's text is cut to this length before it is laid out.
const MAX_CELL_CHARS: usize = 400;
/// A little more than the mean width of a character, for estimating how many a cell has room for.
const CHAR_WIDTH: f32 = 7.5;
const MAX_TOOLTIP_CHARS: usize = 3000;
const MAX_COLUMN_WIDTH: f32 = 340.0;

pub struct GridColumn {
    pub title: String,
    /// What the column holds, for the header's tooltip.
    pub help: String,
    pub align: Align,
    pub width: f32,
}

impl GridColumn {
    /// A column that is wide enough for its title, and for these cells.
    pub fn fitting(title: String, align: Align, cells: impl Iterator<Item = String>) -> Self {
        let characters = cells.map(|cell| cell.width()).fold(title.width().max(4), usize::max);
        Self {
            title,
            help: String::new(),
            align,
            width: (characters as f32 * 6.9 + 28.0).min(MAX_COLUMN_WIDTH),
        }
    }
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub fill: Option<Color32>,
    /// The tooltip. Without one, the text is shown if it has been cut to fit.
    pub help: Option<String>,
    /// The words to mark in the text.
    pub words: SearchWords,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// What a grid shows. Lines and columns are counted from 0.
pub trait GridContents {
    fn line_count(&self) -> usize;

    fn line_height(&self) -> f32 {
        LINE_HEIGHT
    }

    /// Gives the line whose `response` this is a tooltip for `column`, if that column's is more than text.
    fn rich_tooltip_ui(&self, _response: &egui::Response, _line: usize, _column: usize) {}

    /// The line's accessibility label.
    fn line_name(&self, line: usize) -> String;

    fn line_fill(&self, ui: &Ui, line: usize) -> Color32;

    fn cell(&self, line: usize, column: usize) -> Cell;

    /// Adds whatever the cell has besides its text, such as a swatch or a button. Returns the area left for the text.
    fn cell_ui(&mut self, ui: &mut Ui, line: usize, column: usize, area: Rect) -> Rect;
}

/// The column that the lines are sorted by.
#[derive(Clone, Copy, PartialEq)]
pub struct SortMark {
    pub column: usize,
    pub is_descending: bool,
}

/// What the pointer did in one frame.
#[derive(Default)]
pub struct GridResponse {
    pub hovered_line: Option<usize>,
    /// The line that was clicked, with the column if the pointer was in one.
    pub clicked: Option<(usize, Option<usize>)>,
    pub clicked_header: Option<usize>,
}

#[derive(Default)]
pub struct Grid {
    pub columns: Vec<GridColumn>,
    /// The line that is to be scrolled to when the grid is next shown.
    pub scroll_to: Option<usize>,
}

/// The index of a column that is at least partly in view, with its left and right edges on the screen.
type VisibleColumn = (usize, Rangef);

impl Grid {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        contents: &mut impl GridContents,
        sort: Option<SortMark>,
    ) -> GridResponse {
        let mut response = GridResponse::default();
        // The header is only allocated here. It is drawn last, when the horizontal scroll offset is known.
        let (header, _) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
        ui.add_space(-ui.spacing().item_spacing.y);
        let mut scroll_area =
            ScrollArea::both().auto_shrink(false).min_scrolled_height(LINE_HEIGHT).animated(false);
        if let Some(line) = self.scroll_to.take() {
            scroll_area =
                scroll_area.vertical_scroll_offset((line as f32 - 2.0).max(0.0) * contents.line_height());
        }
        let scrolled = scroll_area.show_viewport(ui, |ui, viewport| {
            self.lines_ui(ui, viewport, contents, &mut response);
            viewport.left()
        });
        let header_ui = ui.new_child(UiBuilder::new().max_rect(header));
        response.clicked_header = self.header_ui(&header_ui, header, scrolled.inner, sort);
        response
    }

    /// The columns that show within `area` when the grid is scrolled horizontally by `scroll_x`. The first column
    /// stays at the left edge, and the others pass under it.
    fn visible_columns(&self, area: Rect, scroll_x: f32) -> Vec<VisibleColumn> {
        let Some(first) = self.columns.first() else { return Vec::new() };
        let first = Rangef::new(area.left(), area.left() + first.width.min(0.6 * area.width()));
        let mut right = first.max - scroll_x;
        let others = self.columns.iter().enumerate().skip(1).map(|(index, column)| {
            right += column.width;
            (index, Rangef::new(right - column.width, right))
        });
        let visible = others
            .skip_while(|(_, edges)| edges.max < first.max)
            .take_while(|(_, edges)| edges.min < area.right());
        [(0, first)].into_iter().chain(visible).collect()
    }

    /// Draws the lines that are in view. `viewport` is the visible part of the grid, relative to its top left corner.
    fn lines_ui(
        &self,
        ui: &mut Ui,
        viewport: Rect,
        contents: &mut impl GridContents,
        outcome: &mut GridResponse,
    ) {
        let line_height = contents.line_height();
        let width = self.columns.iter().map(|column| column.width).sum::<f32>();
        let screen_area = viewport.translate(ui.max_rect().min.to_vec2());
        // Far down a long list, f32 no longer holds single pixels, so lines are placed from the top of the view.
        let screen_area =
            Rect::from_min_size(pos2(screen_area.left(), ui.clip_rect().top()), screen_area.size());
        ui.set_min_size(vec2(width, contents.line_count() as f32 * line_height));
        let columns = self.visible_columns(screen_area, viewport.left());
        let scrolled_lines = f64::from(viewport.top().max(0.0)) / f64::from(line_height);
        let first_line = scrolled_lines as usize;
        let lines_in_view = (viewport.height() / line_height) as usize + 2;
        let whole_clip = ui.clip_rect();
        for line in (first_line..contents.line_count()).take(lines_in_view) {
            let top = screen_area.top() + ((line as f64 - scrolled_lines) as f32) * line_height;
            let area = Rect::from_x_y_ranges(screen_area.x_range(), top..=top + line_height);
            let response = ui.interact(area, Id::unique(("line", line - first_line)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, contents.line_name(line)));
            let fill = if response.hovered() {
                ui.visuals().widgets.inactive.weak_bg_fill
            } else {
                contents.line_fill(ui, line)
            };
            ui.painter().rect_filled(area, 0.0, fill);

            let pointer = response.hover_pos().or(response.interact_pointer_pos());
            let pointed =
                columns.iter().find(|(_, edges)| pointer.is_some_and(|pointer| edges.contains(pointer.x)));
            let pointed = pointed.map(|&(column, _)| column);
            let mut tooltip = None;
            for &(column, edges) in &columns {
                ui.set_clip_rect(clipped_for(column, &columns, whole_clip));
                let cell_area = Rect::from_x_y_ranges(edges, area.y_range());
                let help = self.cell_ui(ui, contents, line, column, cell_area);
                tooltip = tooltip.or(help.filter(|_| pointed == Some(column)));
            }
            ui.set_clip_rect(whole_clip);
            if response.hovered() {
                outcome.hovered_line = Some(line);
            }
            if response.clicked() {
                outcome.clicked = Some((line, pointed));
            }
            if let Some((text, words)) = tooltip {
                let text: String = text.chars().take(MAX_TOOLTIP_CHARS).collect();
                response.on_hover_text_at_pointer(words.marked(ui, &text, |text| text));
            } else if let Some(column) = pointed {
                contents.rich_tooltip_ui(&response, line, column);
            }
        }
    }

    /// Draws one cell, and returns its tooltip with the words to mark in it.
    fn cell_ui(
        &self,
        ui: &mut Ui,
        contents: &mut impl GridContents,
        line: usize,
        column: usize,
        area: Rect,
    ) -> Option<(String, SearchWords)> {
        let Cell { text, fill, help, words } = contents.cell(line, column);
        if let Some(fill) = fill {
            ui.painter().rect_filled(area.shrink(1.0), 2.0, fill);
        }
        let room = contents.cell_ui(ui, line, column, area.shrink2(vec2(6.0, 0.0)));
        let excerpt = words.excerpt(&text, (room.width() / CHAR_WIDTH) as usize, MAX_CELL_CHARS);
        let shown = words.marked(ui, &excerpt, |text| text);
        let text_area = style::paint_text(ui, room, self.columns[column].align, shown);
        let may_be_cut = text_area.width() > room.width() - 12.0 || excerpt.starts_with('…');
        help.or(may_be_cut.then_some(text)).map(|text| (text, words))
    }

    /// Draws the columns' titles, and returns the one that was clicked. A drag of a right edge resizes the column.
    fn header_ui(&mut self, ui: &Ui, header: Rect, scroll_x: f32, sort: Option<SortMark>) -> Option<usize> {
        let columns = self.visible_columns(header, scroll_x);
        let mut clicked = None;
        for &(index, edges) in &columns {
            let GridColumn { title, help, align, .. } = &self.columns[index];
            let clip = clipped_for(index, &columns, header);
            let painter = ui.painter_at(clip);
            let cell = Rect::from_x_y_ranges(edges, header.y_range());
            let response = ui.interact(cell.intersect(clip), Id::unique(("sort", index)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {title}")));
            if response.hovered() {
                painter.rect_filled(cell, 3.0, ui.visuals().widgets.inactive.weak_bg_fill);
            }
            let sort = sort.filter(|sort| sort.column == index);
            let right_margin = if sort.is_some() { 18.0 } else { 6.0 };
            let title_area = cell.shrink2(vec2(6.0, 0.0)).with_max_x(cell.right() - right_margin);
            style::paint_text_with(ui, &painter, title_area, *align, RichText::new(title).strong());
            if let Some(SortMark { is_descending, .. }) = sort {
                let centre = cell.right_center() - vec2(10.0, 0.0);
                let tip_y = if is_descending { 3.0 } else { -3.0 };
                let arrow =
                    [vec2(-4.0, -tip_y), vec2(4.0, -tip_y), vec2(0.0, tip_y)].map(|corner| centre + corner);
                painter.add(Shape::convex_polygon(arrow.into(), style::ACCENT, Stroke::NONE));
            }
            let help = if help.is_empty() { title } else { help };
            if response.on_hover_text(format!("{help}\nClick to sort.")).clicked() {
                clicked = Some(index);
            }
        }
        // The resize handles are added after all the titles, so that they lie on top.
        for (index, edges) in columns.into_iter().filter(|(_, edges)| header.x_range().contains(edges.max)) {
            let column = &mut self.columns[index];
            let handle_area = Rect::from_x_y_ranges(edges.max - 3.0..=edges.max + 3.0, header.y_range());
            let handle = ui
                .interact(handle_area, Id::unique(("width", index)), Sense::drag())
                .on_hover_and_drag_cursor(CursorIcon::ResizeColumn);
            handle.widget_info(|| {
                WidgetInfo::labeled(Role::Splitter, true, format!("Width of {}", column.title))
            });
            ui.painter().vline(edges.max, header.y_range().shrink(4.0), ui.visuals().window_stroke);
            column.width = (column.width + handle.drag_delta().x).max(40.0);
        }
        clicked
    }
}

/// The part of `area` that a column may draw in, which keeps the others from showing through the first.
fn clipped_for(column: usize, visible: &[VisibleColumn], area: Rect) -> Rect {
    if column == 0 { area } else { area.with_min_x(visible[0].1.max) }
}

/// The fill of every second line.
pub fn stripe(ui: &Ui, line: usize) -> Color32 {
    if line.is_multiple_of(2) { ui.visuals().faint_bg_color } else { Color32::TRANSPARENT }
}

/// The fill of a cell that stands out by `amount`: orange up to 1, and blue down to -1.
pub fn shade(amount: f64) -> Option<Color32> {
    let colour = if amount > 0.0 { Color32::from_rgb(232, 122, 32) } else { Color32::from_rgb(58, 132, 232) };
    (amount.abs() > 0.08).then(|| colour.gamma_multiply(0.55 * amount.abs().min(1.0) as f32))
}
