//! The columns, the table of groups and the thumbnails of a web page, in the form that its script reads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

use base64::Engine;
use image::{DynamicImage, ImageFormat};
use serde::Serialize;

use crate::figure::palette::Rgb;
use crate::figure::svg::hex;
use crate::figure::{Colouring, LegendEntry};
use crate::table::DistinctCells;
use crate::table::write::escape_formulas;

/// How many colours stand for a ramp.
const RAMP_STOPS: usize = 16;
/// The longer side of a thumbnail, in pixels.
const THUMBNAIL_SIDE: u32 = 96;
/// A picture up to this side is kept without loss, since JPEG would blur its few pixels.
const MAX_LOSSLESS_SIDE: u32 = 32;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageColumn {
    pub name: String,
    /// The name as a CSV cell, which no spreadsheet runs as a formula.
    csv_name: String,
    /// The different cells.
    texts: Vec<String>,
    /// The escaped form of each text that a spreadsheet would run as a formula, by its index in `texts`.
    csv_texts: BTreeMap<usize, String>,
    /// Absent for ids and free text.
    pub colours: Option<PageColours>,
    /// The index of each point's text.
    #[serde(skip)]
    pub(super) codes: Vec<u32>,
}

impl PageColumn {
    pub fn new(name: String, cells: DistinctCells, colours: Option<PageColours>) -> Self {
        let escaped = |(index, text): (usize, &String)| match escape_formulas(text) {
            Cow::Owned(escaped) => Some((index, escaped)),
            Cow::Borrowed(_) => None,
        };
        Self {
            csv_name: escape_formulas(&name).into(),
            name,
            csv_texts: cells.texts.iter().enumerate().filter_map(escaped).collect(),
            texts: cells.texts,
            colours,
            codes: cells.codes,
        }
    }
}

/// How a column colours the points.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageColours {
    /// The colour of each of the column's texts, as 0xBBGGRR.
    colour_of_text: Vec<u32>,
    /// The index of each text's legend entry, or -1 if it has none.
    entry_of_text: Vec<i32>,
    entries: Vec<PageEntry>,
    bar: Option<PageBar>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageEntry {
    name: String,
    colour: String,
    /// The rate or the mean of the outcome.
    outcome: Option<String>,
    is_value: bool,
}

#[derive(Serialize)]
struct PageBar {
    stops: Vec<String>,
    ticks: [String; 3],
}

impl PageColours {
    pub fn new(colouring: &Colouring, cells: &DistinctCells) -> Self {
        let packed = |[red, green, blue]: Rgb| u32::from_le_bytes([red, green, blue, 0]);
        let entry = |entry: &LegendEntry| PageEntry {
            name: entry.name.clone(),
            colour: hex(entry.colour),
            outcome: entry.outcome.clone(),
            is_value: entry.is_value,
        };
        let bar = colouring.legend.bar.as_ref().map(|bar| PageBar {
            stops: (0..RAMP_STOPS)
                .map(|stop| hex(bar.ramp.colour_at(stop as f64 / (RAMP_STOPS - 1) as f64)))
                .collect(),
            ticks: bar.ticks.clone(),
        });
        Self {
            colour_of_text: cells.first_rows.iter().map(|&row| packed(colouring.colours[row])).collect(),
            entry_of_text: cells
                .first_rows
                .iter()
                .map(|&row| colouring.entry_of_row[row].cast_signed())
                .collect(),
            entries: colouring.legend.entries.iter().map(entry).collect(),
            bar,
        }
    }
}

/// A table with a line for each group of rows.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageGroups {
    /// The index of the column that divides the rows, and the line of each of its texts.
    pub column: usize,
    pub line_of_text: Vec<u32>,
    pub header: Vec<String>,
    pub lines: Vec<Vec<String>>,
}

/// A small copy of `picture` as a data URI.
pub fn thumbnail_uri(picture: DynamicImage) -> Option<String> {
    let side = picture.width().max(picture.height());
    let small =
        if side > THUMBNAIL_SIDE { picture.thumbnail(THUMBNAIL_SIDE, THUMBNAIL_SIDE) } else { picture };
    let small: DynamicImage =
        if small.color().has_color() { small.into_rgb8().into() } else { small.into_luma8().into() };
    let format = if side > MAX_LOSSLESS_SIDE { ImageFormat::Jpeg } else { ImageFormat::Png };
    let mut bytes = Cursor::new(Vec::new());
    small.write_to(&mut bytes, format).ok()?;
    Some(format!(
        "data:{};base64,{}",
        format.to_mime_type(),
        base64::engine::general_purpose::STANDARD.encode(bytes.get_ref())
    ))
}
