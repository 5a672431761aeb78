//! The Gallery tab: the rows that the Rows tab lists, in the same order, as pictures with captions.
//!
//! Only the tiles in view are laid out, and only their pictures are loaded.

use std::ops::RangeInclusive;

use egui::accesskit::Role;
use egui::{
    Align, Id, Rect, RichText, ScrollArea, Sense, Slider, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, pos2,
    vec2,
};

use super::grid::GridResponse;
use super::row_listing::RowListing;
use crate::analysis::Selection;
use crate::analysis::row_scores::RowScore;
use crate::analysis::sort_order::SortOrder;
use crate::app::map::{added_rows, hover};
use crate::app::pictures::RowPictures;
use crate::app::style;
use crate::session::{RowList, Session};
use crate::table::Field;
use crate::util::by_address::ByAddress;
use crate::util::text::{format_count, format_rounded, truncate_line};

/// The range of a picture's side, in screen points.
const SIDES: RangeInclusive<f32> = 48.0..=256.0;
const PADDING: f32 = 4.0;
const CAPTION_HEIGHT: f32 = 16.0;
const MAX_CAPTION_CHARS: usize = 60;
/// The space between one pair of near-duplicates and the next.
const PAIR_GAP: f32 = 14.0;

/// What the Gallery tab remembers between frames.
pub struct Gallery {
    side: f32,
    /// The index among the listed rows of the tile that is to be scrolled to when the gallery is next shown.
    pub scroll_to: Option<usize>,
    /// The first tile in view, and the layout that it was shown in. It stays in view when the layout changes.
    first_in_view: Option<(usize, TileLayout)>,
    /// The selection and the order that were last shown. With others, the gallery starts from its top.
    shown: (Option<ByAddress<Selection>>, Option<SortOrder>),
}

impl Default for Gallery {
    fn default() -> Self {
        Self { side: 84.0, scroll_to: None, first_in_view: None, shown: (None, None) }
    }
}

/// What a gallery shows.
pub(super) struct Tiles<'a> {
    pub session: &'a Session,
    pub listing: &'a RowListing,
    pub rows: &'a [u32],
    pub pictures: &'a RowPictures,
    /// The rows that were picked one by one, while the list goes on showing the others too.
    pub picked: Option<&'a Selection>,
    pub pointed_row: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
struct TileLayout {
    tile: Vec2,
    tiles_per_line: usize,
    /// The space after every second tile.
    pair_gap: f32,
}

impl Gallery {
    pub(super) fn size_ui(&mut self, ui: &mut Ui) {
        ui.add_space(8.0);
        ui.spacing_mut().slider_width = 80.0;
        let slider = ui.add(Slider::new(&mut self.side, SIDES).integer().show_value(false));
        slider.accessible_name("Picture size").on_hover_text("Picture size");
    }

    /// The lines of the response are indices among the listed rows.
    pub(super) fn ui(&mut self, ui: &mut Ui, tiles: &Tiles<'_>) -> GridResponse {
        let layout = self.layout(ui.available_width() - ui.spacing().scroll.allocated_width(), tiles);
        let shown = (tiles.listing.selection.clone(), tiles.listing.sort_order);
        if self.shown != shown {
            self.shown = shown;
            self.scroll_to = Some(0);
        }
        let displaced = self.first_in_view.filter(|&(_, old)| old != layout).map(|(index, _)| index);
        let mut scroll_area = ScrollArea::vertical().id_salt("gallery").auto_shrink(false).animated(false);
        if let Some(index) = self.scroll_to.take().or(displaced) {
            scroll_area =
                scroll_area.vertical_scroll_offset((index / layout.tiles_per_line) as f32 * layout.tile.y);
        }
        let mut response = GridResponse::default();
        scroll_area.min_scrolled_height(CAPTION_HEIGHT).show_viewport(ui, |ui, viewport| {
            // Far down a long list, f32 no longer holds single pixels, so tiles are placed from the top of the view.
            let corner = pos2(ui.max_rect().left(), ui.clip_rect().top());
            ui.set_min_height(tiles.rows.len().div_ceil(layout.tiles_per_line) as f32 * layout.tile.y);
            let scrolled_lines = f64::from(viewport.top().max(0.0)) / f64::from(layout.tile.y);
            let first = scrolled_lines as usize * layout.tiles_per_line;
            let lines_in_view =
                (scrolled_lines.fract() as f32 + viewport.height() / layout.tile.y).ceil() as usize;
            self.first_in_view = Some((first, layout));
            for index in (first..tiles.rows.len()).take(lines_in_view * layout.tiles_per_line) {
                let line = (index / layout.tiles_per_line) as f64 - scrolled_lines;
                let column = index % layout.tiles_per_line;
                let left = column as f32 * layout.tile.x + (column / 2) as f32 * layout.pair_gap;
                let area = Rect::from_min_size(corner + vec2(left, line as f32 * layout.tile.y), layout.tile);
                let tile = ui.interact(area, Id::unique(("tile", index - first)), Sense::click());
                tiles.tile_ui(ui, &tile, area, tiles.rows[index] as usize);
                if tile.hovered() {
                    response.hovered_line = Some(index);
                }
                if tile.clicked() {
                    response.clicked = Some((index, None));
                }
            }
        });
        response
    }

    /// The two tiles of a pair of near-duplicates are always on one line.
    fn layout(&self, width: f32, tiles: &Tiles<'_>) -> TileLayout {
        let caption_lines = if tiles.ranking_field().is_some() { 2.0 } else { 1.0 };
        let tile = Vec2::splat(self.side + 2.0 * PADDING) + vec2(0.0, caption_lines * CAPTION_HEIGHT);
        if tiles.listing.list == RowList::NearDuplicates {
            let pairs = ((width + PAIR_GAP) / (2.0 * tile.x + PAIR_GAP)) as usize;
            return TileLayout { tile, tiles_per_line: 2 * pairs.max(1), pair_gap: PAIR_GAP };
        }
        TileLayout { tile, tiles_per_line: ((width / tile.x) as usize).max(1), pair_gap: 0.0 }
    }
}

impl Tiles<'_> {
    fn tile_ui(&self, ui: &Ui, tile: &egui::Response, area: Rect, row: usize) {
        let own_row = Some(row).filter(|_| self.listing.lists_own_rows());
        if own_row.is_some() && own_row == self.session.view.focused_row {
            ui.painter().rect_filled(area, 4.0, ui.visuals().selection.bg_fill);
        } else if tile.hovered() || (own_row.is_some() && own_row == self.pointed_row) {
            ui.painter().rect_filled(area, 4.0, ui.visuals().widgets.hovered.bg_fill);
        }
        if self.picked.is_some_and(|picked| picked.contains(row)) {
            ui.painter().rect_stroke(area, 4.0, Stroke::new(2.5, style::ACCENT), StrokeKind::Inside);
        }
        let inside = area.shrink(PADDING);
        let picture = Rect::from_min_size(inside.min, Vec2::splat(inside.width()));
        self.pictures.paint(ui, row, picture);

        let line =
            Rect::from_min_size(picture.left_bottom() + vec2(0.0, 1.0), vec2(inside.width(), CAPTION_HEIGHT));
        let mut text_area = line;
        if let Some(colouring) =
            self.session.derived.colours.colouring().filter(|_| self.listing.lists_own_rows())
        {
            let dot = line.left_center() + vec2(4.0, 0.0);
            ui.painter().circle_filled(dot, 3.5, style::colour(colouring.colours[row]));
            text_area.min.x += 11.0;
        }
        let caption = self.caption(row);
        style::paint_text(ui, text_area, Align::Min, RichText::new(&caption).small());
        let remark = self.remark(row);
        if let Some(remark) = &remark {
            let below = line.translate(vec2(0.0, CAPTION_HEIGHT));
            style::paint_text(ui, below, Align::Min, RichText::new(remark).small().weak());
        }
        tile.widget_info(|| {
            let remark = remark.as_ref().map(|remark| format!(", {remark}")).unwrap_or_default();
            WidgetInfo::labeled(Role::Button, true, format!("Tile of row {}: {caption}{remark}", row + 1))
        });
        tile.clone().on_hover_ui(|ui| match self.listing.list {
            RowList::Added(index) => added_rows::row_ui(ui, self.session, index, row),
            _ => hover::row_ui(ui, self.session, row),
        });
    }

    /// The row's value in the column that colours the map, or in the one whose labels are being checked.
    fn caption(&self, row: usize) -> String {
        let check = self.listing.label_check.as_ref().filter(|_| self.listing.list == RowList::WrongLabels);
        let field = check.map(|check| check.field).or(self.session.document.view.coloured_by);
        let value = field.filter(|_| self.listing.lists_own_rows()).and_then(|field| self.value(field, row));
        value.unwrap_or_else(|| format!("Row {}", format_count(row + 1)))
    }

    /// The field that says why a row has its place in the list: its suggested label, or what the list is sorted by.
    fn ranking_field(&self) -> Option<Field> {
        match self.listing.list {
            RowList::WrongLabels => Some(RowScore::SuggestedLabel.field()),
            _ => self.listing.sort_order.map(|order| order.field),
        }
    }

    /// The second line of a caption.
    fn remark(&self, row: usize) -> Option<String> {
        let value = self.value(self.ranking_field()?, row)?;
        Some(if self.listing.list == RowList::WrongLabels { format!("{value}?") } else { value })
    }

    /// `None` for a component of a vector, which might have to be read from disk.
    fn value(&self, field: Field, row: usize) -> Option<String> {
        let table = &self.listing.table;
        let column = &table.columns[table.index_of(field.column).filter(|_| field.component.is_none())?];
        let text = column.rounded_cell(row);
        Some(match text.parse() {
            Ok(score) if field.column.is_score() && column.holds_numbers() && !column.is_integer() => {
                format_rounded(score)
            }
            _ => truncate_line(&text, MAX_CAPTION_CHARS),
        })
    }
}
