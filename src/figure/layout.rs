//! Where the map, the legend and the title go on a figure's page.
//!
//! Lengths are in page units. The page is at least 960 x 720 units whatever its size in pixels, so that a figure
//! looks the same at any resolution.

use unicode_width::UnicodeWidthStr;

use super::{Bounds, Legend};

const MIN_PAGE_SIZE: [f32; 2] = [960.0, 720.0];
pub const MARGIN: f32 = 24.0;
pub const TITLE_SIZE: f32 = 22.0;
pub const TEXT_SIZE: f32 = 13.0;
pub const LINE_HEIGHT: f32 = 19.0;
/// The width and the height of the legend's colour bar.
pub const COLOUR_BAR_SIZE: [f32; 2] = [14.0, 170.0];
/// The space to the left of a legend entry's name, for its swatch.
pub const SWATCH_WIDTH: f32 = 20.0;
/// The most of the width between the margins that the legend may take.
const MAX_LEGEND_FRACTION: f32 = 0.42;
const MAX_NAME_LENGTH: usize = 48;

/// Estimates the width of `text`, on the wide side since the reader's font is not known.
pub fn text_width(text: &str, font_size: f32) -> f32 {
    0.6 * font_size * text.width() as f32
}

pub fn bold_text_width(text: &str, font_size: f32) -> f32 {
    1.1 * text_width(text, font_size)
}

/// Cuts a name to the length that a figure shows.
pub fn shortened(name: &str) -> String {
    crate::util::text::truncate_line(name, MAX_NAME_LENGTH)
}

pub struct FigureLayout {
    pub pixels_per_unit: f32,
    pub page_size: [f32; 2],
    pub frame: MapFrame,
    /// The part of the map that fills the frame, in the map's coordinates.
    pub bounds: Bounds,
    pub legend: LegendLayout,
}

/// The rectangle of the page that the map is drawn in.
#[derive(Clone, Copy)]
pub struct MapFrame {
    pub top_left: [f32; 2],
    pub size: [f32; 2],
}

impl MapFrame {
    pub fn contains(&self, position: [f32; 2]) -> bool {
        (0..2).all(|axis| (0.0..=self.size[axis]).contains(&(position[axis] - self.top_left[axis])))
    }
}

#[derive(Default)]
pub struct LegendLayout {
    pub top_left: [f32; 2],
    /// The width on the page, which is zero if there is no legend.
    width: f32,
    /// Below 1 if the legend has to shrink to fit. The lengths that follow are before this scaling.
    pub scale: f32,
    /// The distance from the legend's top to its first entry.
    pub entries_top: f32,
    pub column_width: f32,
    pub entries_per_column: usize,
}

impl FigureLayout {
    /// `shown` is the part of the map that must be visible. It is widened to the frame's aspect ratio.
    pub fn new(pixels: [u32; 2], has_title: bool, legend: Option<&Legend>, shown: Bounds) -> Self {
        let pixels_per_unit = (pixels[0] as f32 / MIN_PAGE_SIZE[0]).min(pixels[1] as f32 / MIN_PAGE_SIZE[1]);
        let page_size = pixels.map(|length| length as f32 / pixels_per_unit);
        let top = MARGIN + if has_title { 2.0 * TITLE_SIZE } else { 0.0 };
        let content_width = page_size[0] - 2.0 * MARGIN;
        let content_height = page_size[1] - top - MARGIN;

        let max_legend_size = [MAX_LEGEND_FRACTION * content_width, content_height];
        let mut legend = legend.map(|legend| LegendLayout::fit(legend, max_legend_size)).unwrap_or_default();
        legend.top_left = [page_size[0] - MARGIN - legend.width, top];
        let legend_space = if legend.width > 0.0 { legend.width + MARGIN } else { 0.0 };
        let frame =
            MapFrame { top_left: [MARGIN, top], size: [content_width - legend_space, content_height] };

        let map_length_per_unit = |axis: usize| {
            let (low, high) = shown[axis];
            (high - low) / frame.size[axis]
        };
        let per_unit = (0..2).map(map_length_per_unit).fold(0.0, f32::max);
        // The map has no extent if all of its points coincide.
        let per_unit = if per_unit > 0.0 { per_unit } else { 0.01 };
        let bounds = [0, 1].map(|axis| {
            let (low, high) = shown[axis];
            let middle = low.midpoint(high);
            let half_length = per_unit * frame.size[axis] / 2.0;
            (middle - half_length, middle + half_length)
        });
        Self { pixels_per_unit, page_size, frame, bounds, legend }
    }

    /// Converts a position on the map, where y points up, to one on the page, where y points down.
    pub fn page_from_map(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let MapFrame { top_left, size } = self.frame;
        let [(left, right), (bottom, top)] = self.bounds;
        [
            top_left[0] + (x - left) / (right - left) * size[0],
            top_left[1] + (top - y) / (top - bottom) * size[1],
        ]
    }
}

impl LegendLayout {
    /// Fits `legend` into `max_size`. It takes more columns only if they let the text be over a tenth larger.
    fn fit(legend: &Legend, [max_width, max_height]: [f32; 2]) -> Self {
        let names = legend.entries.iter().map(|entry| &entry.name);
        let ticks = legend.bar.iter().flat_map(|bar| &bar.ticks);
        let widest_text =
            names.chain(ticks).map(|text| text_width(&shortened(text), TEXT_SIZE)).fold(0.0, f32::max);
        let column_width = SWATCH_WIDTH + 8.0 + widest_text;
        let title_width = bold_text_width(&shortened(&legend.title), TEXT_SIZE);
        let entries_top =
            1.5 * LINE_HEIGHT + if legend.bar.is_some() { COLOUR_BAR_SIZE[1] + LINE_HEIGHT } else { 0.0 };
        let with_columns = |columns: usize| {
            let entries_per_column = legend.entries.len().div_ceil(columns).max(1);
            let width = (columns as f32 * column_width).max(title_width);
            let height = entries_top + entries_per_column as f32 * LINE_HEIGHT;
            let scale = (max_width / width).min(max_height / height).min(1.0);
            Self {
                top_left: [0.0; 2],
                width: width * scale,
                scale,
                entries_top,
                column_width,
                entries_per_column,
            }
        };
        (2..=16)
            .map(with_columns)
            .fold(with_columns(1), |best, other| if other.scale > 1.1 * best.scale { other } else { best })
    }
}
