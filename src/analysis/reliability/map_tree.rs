//! Nearest points on a map, by a k-d tree. Ties go to the lower id, as in the data's search, so that copies
//! of a row agree on their neighbours. The crates for this fix the dimensions at compile time.

use rayon::prelude::*;

use crate::linalg::{Matrix, squared_distance};
use crate::util::error::Result;
use crate::util::ranges::spans;

const LEAF_POINTS: usize = 24;
const PARALLEL_POINTS: usize = 4096;
const ROUND_POINTS: usize = 1 << 17;

/// A squared distance's bits over an id, so that it orders by both.
type Found = u64;

fn found(square: f32, id: u32) -> Found {
    u64::from(square.to_bits()) << 32 | u64::from(id)
}

pub struct MapTree {
    /// In the order of the leaves.
    points: Matrix,
    ids: Vec<u32>,
    root: Option<Box<Split>>,
}

/// Halves a stretch of the points.
struct Split {
    axis: usize,
    at: f32,
    least_ids: [u32; 2],
    halves: [Option<Box<Split>>; 2],
}

impl Split {
    /// `entries` are ids, with room for a coordinate.
    fn new(map: &Matrix, entries: &mut [(f32, u32)]) -> Option<Box<Self>> {
        if entries.len() <= LEAF_POINTS {
            return None;
        }
        let width = |axis: usize| {
            let sample = entries
                .iter()
                .step_by(entries.len().div_ceil(64))
                .map(|entry| map.row(entry.1 as usize)[axis]);
            sample.clone().fold(f32::MIN, f32::max) - sample.fold(f32::MAX, f32::min)
        };
        let axis = (0..map.columns()).map(|axis| (axis, width(axis))).max_by(|a, b| a.1.total_cmp(&b.1))?.0;
        entries.iter_mut().for_each(|entry| entry.0 = map.row(entry.1 as usize)[axis]);
        let at = entries
            .select_nth_unstable_by(entries.len() / 2, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .1
            .0;
        let (low, high) = entries.split_at_mut(entries.len() / 2);
        let least_ids = [&*low, &*high].map(|half| half.iter().map(|entry| entry.1).min().unwrap_or(0));
        let halves = match low.len() < PARALLEL_POINTS {
            true => (Self::new(map, low), Self::new(map, high)),
            false => rayon::join(|| Self::new(map, low), || Self::new(map, high)),
        };
        Some(Box::new(Self { axis, at, least_ids, halves: halves.into() }))
    }
}

impl MapTree {
    /// A point's id is its row.
    pub fn new(map: &Matrix) -> Self {
        let mut entries: Vec<(f32, u32)> = (0..map.rows() as u32).map(|id| (0.0, id)).collect();
        let root = Split::new(map, &mut entries);
        let ids: Vec<u32> = entries.into_iter().map(|entry| entry.1).collect();
        Self { points: map.select_rows(&ids), ids, root }
    }

    /// The `k` nearest to `place` other than `own`, nearest first, with their squared distances.
    pub fn nearest<'a>(
        &self,
        place: &[f32],
        own: Option<u32>,
        k: usize,
        scratch: &'a mut Vec<Found>,
    ) -> impl Iterator<Item = (u32, f32)> + use<'a> {
        scratch.clear();
        scratch.resize(k, Found::MAX);
        self.search(&self.root, 0..self.ids.len(), 0.0, place, own, scratch);
        scratch.iter().map(|&found| (found as u32, f32::from_bits((found >> 32) as u32)))
    }

    /// Each point's `k` nearest others, by id.
    pub fn all_nearest(&self, k: usize, progress: &dyn Fn(f32) -> Result<()>) -> Result<Vec<u32>> {
        // In the leaves' order, which spares the caches.
        let mut lists = vec![0; self.ids.len() * k];
        for round in spans(0..self.ids.len(), ROUND_POINTS) {
            progress(round.start as f32 / self.ids.len() as f32)?;
            let outs = lists[round.start * k..round.end * k].par_chunks_mut(k).zip(round);
            outs.for_each_init(Vec::new, |scratch, (out, place)| {
                let nearest = self.nearest(self.points.row(place), Some(self.ids[place]), k, scratch);
                out.iter_mut().zip(nearest).for_each(|(slot, (id, _))| *slot = id);
            });
        }
        let places = crate::util::random::inverse(&self.ids);
        let mut by_id = vec![0; lists.len()];
        by_id
            .par_chunks_mut(k)
            .zip(places)
            .for_each(|(out, place)| out.copy_from_slice(&lists[place as usize * k..][..k]));
        Ok(by_id)
    }

    /// No point of `stretch` has a squared distance below `bound`.
    fn search(
        &self,
        split: &Option<Box<Split>>,
        stretch: std::ops::Range<usize>,
        bound: f32,
        place: &[f32],
        own: Option<u32>,
        best: &mut [Found],
    ) {
        let last = best.len() - 1;
        let Some(split) = split else {
            for point in stretch.filter(|&point| Some(self.ids[point]) != own) {
                let square = squared_distance(self.points.row(point), place);
                let candidate = found(square, self.ids[point]);
                if candidate < best[last] {
                    let rank = best.partition_point(|&other| other < candidate);
                    best.copy_within(rank..last, rank + 1);
                    best[rank] = candidate;
                }
            }
            return;
        };
        let (gap, middle) = (place[split.axis] - split.at, stretch.start + stretch.len() / 2);
        let (near, halves) = (usize::from(gap > 0.0), [stretch.start..middle, middle..stretch.end]);
        for (half, bound) in [(near, bound), (1 - near, bound.max(gap * gap))] {
            if found(bound, split.least_ids[half]) < best[last] {
                self.search(&split.halves[half], halves[half].clone(), bound, place, own, best);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_in_any_dimension_and_among_copies() {
        for dimensions in [1, 2, 5] {
            let mut map = Matrix::noise(700, dimensions, 1);
            map.values_mut().chunks_mut(dimensions).step_by(3).for_each(|point| point.fill(0.25));
            let lists = MapTree::new(&map).all_nearest(9, &|_| Ok(())).unwrap();
            for (own, list) in lists.chunks(9).enumerate() {
                let mut others: Vec<u32> = (0..700).filter(|&other| other as usize != own).collect();
                let square = |other: u32| {
                    map.row(other as usize).iter().zip(map.row(own)).map(|(a, b)| (a - b) * (a - b)).sum()
                };
                others.sort_by_cached_key(|&other| found(square(other), other));
                assert_eq!(list, &others[..9]);
            }
        }
    }
}
