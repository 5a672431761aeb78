//! Colours for each row's distance from one.

use rayon::prelude::*;

use super::ColourBar;
use super::palette::{self, Ramp, Rgb};
use crate::linalg::RowMap;
use crate::util::random;
use crate::util::text::rough;

const RAMP: Ramp = Ramp::Alarm { at_high: false };
const SAMPLE_ROWS: usize = 1000;

pub struct DistanceColours {
    /// One for each table row.
    pub colours: Vec<Rgb>,
    pub bar: ColourBar,
}

impl DistanceColours {
    /// The ramp runs from the nearest rows to the median one. In many dimensions no row is near zero, and
    /// the far half all look alike.
    pub fn new(distances: &[f32], rows: &RowMap, table_rows: usize) -> Self {
        let sample = random::sample(distances.len(), SAMPLE_ROWS)
            .into_iter()
            .map(|row| f64::from(distances[row as usize]));
        let mut sample: Vec<f64> = sample.filter(|&distance| distance > 0.0).collect();
        sample.sort_by(f64::total_cmp);
        let [near, far] = [0, sample.len() / 2].map(|rank| sample.get(rank).copied().unwrap_or(0.0));
        let near = if near < far { near } else { 0.0 };
        let (colour_at, per_unit) = (RAMP.table(), (far - near).recip());
        let own = distances
            .par_iter()
            .with_min_len(1 << 15)
            .map(|&distance| colour_at((f64::from(distance) - near) * per_unit));
        let mut colours: Vec<Rgb> = own.collect();
        if *rows != RowMap::All {
            let own = std::mem::replace(&mut colours, vec![palette::MISSING; table_rows]);
            rows.iter(table_rows).zip(own).for_each(|(row, colour)| colours[row] = colour);
        }
        let ticks = [format!("≤ {}", rough(near)), rough(near.midpoint(far)), format!("≥ {}", rough(far))];
        Self { colours, bar: ColourBar { ramp: RAMP, ticks } }
    }
}
