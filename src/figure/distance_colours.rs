//! Colours every row by its distance in the data from one chosen row.

use rayon::prelude::*;

use super::ColourBar;
use super::palette::{self, Ramp, Rgb};
use crate::linalg::RowMap;
use crate::util::random;
use crate::util::text::format_rounded;

const RAMP: Ramp = Ramp::Warning { at_high: false };
/// The ends of the ramp are estimated from this many distances.
const SAMPLE_ROWS: usize = 1000;

/// Row colours that go from red for near to blue for far, with their colour bar.
pub struct DistanceColours {
    /// One colour for each table row.
    pub colours: Vec<Rgb>,
    pub bar: ColourBar,
}

impl DistanceColours {
    /// `distances` has one value for each of `rows`.
    ///
    /// The ramp runs from the nearest rows to the median distance. In many dimensions no distance is near zero,
    /// and those of the far half are all alike.
    pub fn new(distances: &[f32], rows: &RowMap, table_rows: usize) -> Self {
        let sample = random::sample(distances.len(), SAMPLE_ROWS)
            .into_iter()
            .map(|row| f64::from(distances[row as usize]));
        let mut sample: Vec<f64> = sample.filter(|&distance| distance > 0.0).collect();
        sample.sort_by(f64::total_cmp);
        let [near, far] = [0, sample.len() / 2].map(|rank| sample.get(rank).copied().unwrap_or(0.0));
        let near = if near < far { near } else { 0.0 };
        let colour_at = RAMP.lookup_table();
        let per_unit = (far - near).recip();
        let mut colours: Vec<Rgb> = distances
            .par_iter()
            .with_min_len(1 << 15)
            .map(|&distance| colour_at((f64::from(distance) - near) * per_unit))
            .collect();
        if *rows != RowMap::All {
            let by_matrix_row = std::mem::replace(&mut colours, vec![palette::MISSING; table_rows]);
            for (row, colour) in rows.iter(table_rows).zip(by_matrix_row) {
                colours[row] = colour;
            }
        }
        let ticks = [
            format!("≤ {}", format_rounded(near)),
            format_rounded(near.midpoint(far)),
            format!("≥ {}", format_rounded(far)),
        ];
        Self { colours, bar: ColourBar { ramp: RAMP, ticks } }
    }
}
