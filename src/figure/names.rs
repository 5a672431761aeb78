//! Where to write each category's name on a map: amid its densest part, since its mean may lie
//! between two islands.

use std::sync::Arc;

use super::{Colouring, LegendEntry};
use crate::linalg::RowMap;
use crate::util::random;

/// Few enough to be looked at in every frame.
const SAMPLE_POINTS: usize = 40;
const MOST_NAMES: usize = 100;

pub struct NamePlacer {
    colouring: Arc<Colouring>,
    /// The largest categories, largest first: a place in the legend, and some of its points.
    samples: Vec<(usize, Vec<u32>)>,
}

impl NamePlacer {
    pub fn new(colouring: Arc<Colouring>, rows: &RowMap) -> Self {
        let mut members = vec![Vec::new(); colouring.legend.entries.len()];
        for (point, row) in (0..).zip(rows.iter(colouring.entry_of_row.len())) {
            if let Some(members) = members.get_mut(colouring.entry_of_row[row] as usize) {
                members.push(point);
            }
        }
        let mut samples: Vec<(usize, Vec<u32>)> = members.into_iter().enumerate().collect();
        samples.retain(|(entry, members)| colouring.legend.entries[*entry].is_value && !members.is_empty());
        samples.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
        samples.truncate(MOST_NAMES);
        for (_, members) in &mut samples {
            *members = random::sample(members.len(), SAMPLE_POINTS)
                .iter()
                .map(|&place| members[place as usize])
                .collect();
        }
        Self { colouring, samples }
    }

    /// `place_of` is a point's place on the page, and `size_of` a name's. A name that would cover
    /// another steps aside, or is left out.
    pub fn placed(
        &self,
        place_of: impl Fn(usize) -> [f32; 2],
        mut size_of: impl FnMut(&str) -> [f32; 2],
    ) -> Vec<(&LegendEntry, [f32; 2])> {
        let (mut placed, mut taken) = (Vec::new(), Vec::<[[f32; 2]; 2]>::new());
        for (entry, points) in &self.samples {
            let entry = &self.colouring.legend.entries[*entry];
            let [x, y] = heart(points.iter().map(|&point| place_of(point as usize)).collect());
            let size = size_of(&entry.name);
            let is_free = |centre: &[f32; 2]| {
                let is_apart = |[other, its_size]: &[[f32; 2]; 2]| {
                    (0..2).any(|axis| 2.0 * (centre[axis] - other[axis]).abs() >= size[axis] + its_size[axis])
                };
                taken.iter().all(is_apart)
            };
            if let Some(centre) =
                [0.0, -0.5, 0.5, -1.0, 1.0].map(|step| [x, y + step * size[1]]).into_iter().find(is_free)
            {
                taken.push([centre, size]);
                placed.push((entry, centre));
            }
        }
        placed
    }
}

/// The mean of the third of `places` that lies around the most central one.
fn heart(mut places: Vec<[f32; 2]>) -> [f32; 2] {
    let square = |a: &[f32; 2], b: &[f32; 2]| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2);
    // The root of each distance, so that far places count for little.
    let cost = |own| places.iter().map(|other| square(own, other).sqrt().sqrt()).sum::<f32>();
    let central =
        places.iter().map(|own| (*own, cost(own))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0;
    places.sort_by(|a, b| square(a, &central).total_cmp(&square(b, &central)));
    places.truncate(places.len().div_ceil(3));
    [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f32>() / places.len() as f32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_goes_on_the_larger_of_two_islands() {
        let places = (0..40).map(|index| [if index < 24 { 0.0 } else { 100.0 }, index as f32 / 40.0]);
        assert_eq!(super::heart(places.collect())[0], 0.0);
    }
}
