//! Where a figure's parts go. Lengths are in units of which the page is about 960 x 720, so that it
//! looks the same at any resolution.

use unicode_width::UnicodeWidthStr;

use super::{Bounds, Legend};

const USUAL_PAGE: [f32; 2] = [960.0, 720.0];
pub const MARGIN: f32 = 24.0;
pub const TITLE_SIZE: f32 = 22.0;
pub const TEXT_SIZE: f32 = 13.0;
pub const LINE: f32 = 19.0;
pub const BAR: [f32; 2] = [14.0, 170.0];
/// Left of an entry's name, for its swatch.
pub const INDENT: f32 = 20.0;

/// On the wide side, since the reader's font is not known.
pub fn text_width(text: &str, size: f32) -> f32 {
    0.6 * size * text.width() as f32
}

pub struct FigureLayout {
    pub pixels_per_unit: f32,
    pub page: [f32; 2],
    /// The map's top left corner and its size.
    pub frame: [[f32; 2]; 2],
    /// The part of the map that fills the frame.
    pub bounds: Bounds,
    pub legend: LegendLayout,
}

#[derive(Default)]
pub struct LegendLayout {
    pub corner: [f32; 2],
    /// Below 1 if it has to shrink to fit. The other lengths are before that.
    pub zoom: f32,
    pub entries_top: f32,
    pub column_width: f32,
    pub lines: usize,
}

impl FigureLayout {
    pub fn new(pixels: [u32; 2], has_title: bool, legend: Option<&Legend>, shown: Bounds) -> Self {
        let pixels_per_unit = (pixels[0] as f32 / USUAL_PAGE[0]).min(pixels[1] as f32 / USUAL_PAGE[1]);
        let page = pixels.map(|length| length as f32 / pixels_per_unit);
        let top = MARGIN + if has_title { 2.0 * TITLE_SIZE } else { 0.0 };
        let room = [page[0] - 2.0 * MARGIN, page[1] - top - MARGIN];
        let (mut legend, width) =
            legend.map(|legend| LegendLayout::within(legend, [0.42 * room[0], room[1]])).unwrap_or_default();
        legend.corner = [page[0] - MARGIN - width, top];
        let size = [room[0] - if width > 0.0 { width + MARGIN } else { 0.0 }, room[1]];
        let per_unit = (0..2).map(|axis| (shown[axis].1 - shown[axis].0) / size[axis]).fold(0.0, f32::max);
        // All points may share one place.
        let per_unit = if per_unit > 0.0 { per_unit } else { 0.01 };
        let bounds = [0, 1].map(|axis| {
            let (middle, reach) = (shown[axis].0.midpoint(shown[axis].1), per_unit * size[axis] / 2.0);
            (middle - reach, middle + reach)
        });
        Self { pixels_per_unit, page, frame: [[MARGIN, top], size], bounds, legend }
    }

    pub fn page_from_map(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let ([corner, size], [(left, right), (bottom, top)]) = (self.frame, self.bounds);
        [corner[0] + (x - left) / (right - left) * size[0], corner[1] + (top - y) / (top - bottom) * size[1]]
    }

    pub fn frames(&self, place: [f32; 2]) -> bool {
        (0..2).all(|axis| (0.0..=self.frame[1][axis]).contains(&(place[axis] - self.frame[0][axis])))
    }
}

impl LegendLayout {
    /// With its width. Takes the number of columns that lets the text be largest.
    fn within(legend: &Legend, room: [f32; 2]) -> (Self, f32) {
        let names = legend
            .entries
            .iter()
            .map(|entry| &entry.name)
            .chain(legend.bar.iter().flat_map(|bar| &bar.ticks));
        let column_width = INDENT
            + 8.0
            + names.map(|name| text_width(&super::svg::shortened(name), TEXT_SIZE)).fold(0.0, f32::max);
        let entries_top = 1.5 * LINE + if legend.bar.is_some() { BAR[1] + LINE } else { 0.0 };
        let with_columns = |columns: usize| {
            let lines = legend.entries.len().div_ceil(columns).max(1);
            let width = (columns as f32 * column_width)
                .max(1.1 * text_width(&super::svg::shortened(&legend.title), TEXT_SIZE));
            let zoom = (room[0] / width).min(room[1] / (entries_top + lines as f32 * LINE)).min(1.0);
            (Self { corner: [0.0; 2], zoom, entries_top, column_width, lines }, width * zoom)
        };
        (2..=16)
            .map(with_columns)
            .fold(with_columns(1), |best, other| if other.0.zoom > 1.1 * best.0.zoom { other } else { best })
    }
}
