//! Chooses where to write each category's name on a map. A name goes in the densest part of its category, since
//! the category's mean may lie in the empty space between two clusters.

use std::sync::Arc;

use super::{Colouring, LegendEntry};
use crate::linalg::RowMap;
use crate::util::random;

/// The points sampled from each category: few enough that the window can place the names in every frame.
const SAMPLE_POINTS: usize = 40;
const MAX_NAMES: usize = 100;
/// The vertical shifts that are tried for a name that overlaps another, in units of its height.
const SHIFTS: [f32; 5] = [0.0, -0.5, 0.5, -1.0, 1.0];

/// Places the names of a colouring's categories. It holds no positions, so it stays valid while the map moves.
pub struct NamePlacer {
    colouring: Arc<Colouring>,
    /// The largest categories, the largest first.
    categories: Vec<CategorySample>,
}

struct CategorySample {
    /// The index of the category's legend entry.
    entry: usize,
    /// Indices of points of the map.
    points: Vec<u32>,
}

/// The rectangle that a name covers.
struct NameBox {
    centre: [f32; 2],
    size: [f32; 2],
}

impl NameBox {
    fn is_clear_of(&self, other: &Self) -> bool {
        (0..2).any(|axis| {
            2.0 * (self.centre[axis] - other.centre[axis]).abs() >= self.size[axis] + other.size[axis]
        })
    }
}

impl NamePlacer {
    /// `rows` are the table rows that the map holds.
    pub fn new(colouring: Arc<Colouring>, rows: &RowMap) -> Self {
        let entries = &colouring.legend.entries;
        let mut categories: Vec<_> =
            (0..entries.len()).map(|entry| CategorySample { entry, points: Vec::new() }).collect();
        for (point, row) in (0..).zip(rows.iter(colouring.entry_of_row.len())) {
            if let Some(category) = categories.get_mut(colouring.entry_of_row[row] as usize) {
                category.points.push(point);
            }
        }
        categories.retain(|category| entries[category.entry].is_value && !category.points.is_empty());
        categories.sort_by_key(|category| std::cmp::Reverse(category.points.len()));
        categories.truncate(MAX_NAMES);
        for CategorySample { points, .. } in &mut categories {
            let sample = random::sample(points.len(), SAMPLE_POINTS);
            *points = sample.iter().map(|&index| points[index as usize]).collect();
        }
        Self { colouring, categories }
    }

    /// Returns the legend entries to name, each with the centre of its name. A name that would cover that of a
    /// larger category is shifted up or down, or else left out.
    ///
    /// `position_of` gives a point's position on the screen or page, and `size_of` a name's size in the same units.
    pub fn place_names(
        &self,
        position_of: impl Fn(usize) -> [f32; 2],
        mut size_of: impl FnMut(&str) -> [f32; 2],
    ) -> Vec<(&LegendEntry, [f32; 2])> {
        let mut placed = Vec::new();
        let mut taken = Vec::<NameBox>::new();
        for category in &self.categories {
            let entry = &self.colouring.legend.entries[category.entry];
            let [x, y] =
                dense_centre(category.points.iter().map(|&point| position_of(point as usize)).collect());
            let size = size_of(&entry.name);
            let free_box = SHIFTS
                .into_iter()
                .map(|shift| NameBox { centre: [x, y + shift * size[1]], size })
                .find(|candidate| taken.iter().all(|other| candidate.is_clear_of(other)));
            if let Some(name_box) = free_box {
                placed.push((entry, name_box.centre));
                taken.push(name_box);
            }
        }
        placed
    }
}

/// The mean of the third of `points` that is nearest to their medoid.
fn dense_centre(mut points: Vec<[f32; 2]>) -> [f32; 2] {
    let squared_distance = |a: &[f32; 2], b: &[f32; 2]| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2);
    // Sum the square roots of the distances, so that far points count for little.
    let cost = |point| points.iter().map(|other| squared_distance(point, other).sqrt().sqrt()).sum::<f32>();
    let (medoid, _) = points
        .iter()
        .map(|point| (*point, cost(point)))
        .min_by(|(_, a), (_, b)| a.total_cmp(b))
        .unwrap_or_default();
    points.sort_by(|a, b| squared_distance(a, &medoid).total_cmp(&squared_distance(b, &medoid)));
    points.truncate(points.len().div_ceil(3));
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f32>() / points.len() as f32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_goes_on_the_larger_of_two_clusters() {
        let points = (0..40).map(|index| [if index < 24 { 0.0 } else { 100.0 }, index as f32 / 40.0]);
        assert_eq!(super::dense_centre(points.collect())[0], 0.0);
    }
}
