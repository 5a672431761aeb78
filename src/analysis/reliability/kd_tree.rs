//! A k-d tree for finding the nearest points on a map.
//!
//! Ties go to the lower row, as in the neighbour search on the data, so that duplicate rows have the same
//! neighbours in both. The k-d tree crates are not used since they fix the dimensions at compile time.

use std::ops::Range;

use rayon::prelude::*;

use crate::linalg::{Matrix, squared_distance};
use crate::util::error::Result;
use crate::util::random;
use crate::util::ranges::range_chunks;

const MAX_LEAF_POINTS: usize = 24;
/// The two children of a node are built in parallel if each has at least this many points.
const MIN_PARALLEL_POINTS: usize = 4096;
const POINTS_PER_PROGRESS_REPORT: usize = 1 << 17;

/// The bits of a squared distance above a row, so that comparing the integers orders by distance and then by row.
type PackedNeighbor = u64;

fn pack(squared_distance: f32, row: u32) -> PackedNeighbor {
    u64::from(squared_distance.to_bits()) << 32 | u64::from(row)
}

pub struct KdTree {
    /// The map's points, reordered so that every node covers a contiguous range.
    points: Matrix,
    /// The map row of each of `points`.
    rows: Vec<u32>,
    /// `None` if all points fit in one leaf.
    root: Option<Box<SplitNode>>,
}

/// An inner node, which splits its range of points in half at the median of one axis.
struct SplitNode {
    axis: usize,
    median: f32,
    /// The lowest row in each child, so that a search can skip a child whose points would all lose a tie.
    lowest_rows: [u32; 2],
    /// The lower and the upper half. `None` is a leaf.
    children: [Option<Box<SplitNode>>; 2],
}

/// A point while the tree is being built.
struct BuildPoint {
    /// The coordinate along the axis that is being split.
    coordinate: f32,
    row: u32,
}

impl SplitNode {
    /// Builds the subtree of `points`, and puts them in the order of its leaves.
    fn new(map: &Matrix, points: &mut [BuildPoint]) -> Option<Box<Self>> {
        if points.len() <= MAX_LEAF_POINTS {
            return None;
        }
        // Split the widest axis, judged by a sample of 64 points.
        let width = |axis: usize| {
            let sample = points.iter().step_by(points.len().div_ceil(64));
            let coordinates = sample.map(|point| map.row(point.row as usize)[axis]);
            coordinates.clone().fold(f32::MIN, f32::max) - coordinates.fold(f32::MAX, f32::min)
        };
        let (axis, _) =
            (0..map.columns()).map(|axis| (axis, width(axis))).max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        for point in points.iter_mut() {
            point.coordinate = map.row(point.row as usize)[axis];
        }
        let middle = points.len() / 2;
        points.select_nth_unstable_by(middle, |a, b| {
            a.coordinate.total_cmp(&b.coordinate).then(a.row.cmp(&b.row))
        });
        let median = points[middle].coordinate;
        let (low, high) = points.split_at_mut(middle);
        let lowest_rows = [&*low, &*high].map(|half| half.iter().map(|point| point.row).min().unwrap_or(0));
        let children = if low.len() < MIN_PARALLEL_POINTS {
            (Self::new(map, low), Self::new(map, high))
        } else {
            rayon::join(|| Self::new(map, low), || Self::new(map, high))
        };
        Some(Box::new(Self { axis, median, lowest_rows, children: children.into() }))
    }
}

impl KdTree {
    pub fn new(map: &Matrix) -> Self {
        let mut points: Vec<_> =
            (0..map.rows() as u32).map(|row| BuildPoint { coordinate: 0.0, row }).collect();
        let root = SplitNode::new(map, &mut points);
        let rows: Vec<u32> = points.into_iter().map(|point| point.row).collect();
        Self { points: map.select_rows(&rows), rows, root }
    }

    /// The `k` rows nearest to `query`, other than `excluded_row`, nearest first and with their squared distances.
    pub fn nearest<'a>(
        &self,
        query: &[f32],
        excluded_row: Option<u32>,
        k: usize,
        scratch: &'a mut Vec<PackedNeighbor>,
    ) -> impl Iterator<Item = (u32, f32)> + use<'a> {
        scratch.clear();
        scratch.resize(k, PackedNeighbor::MAX);
        self.search(&self.root, 0..self.rows.len(), 0.0, query, excluded_row, scratch);
        scratch.iter().map(|&packed| (packed as u32, f32::from_bits((packed >> 32) as u32)))
    }

    /// The `k` nearest other rows of every row of the map, as one list after another.
    pub fn all_nearest(&self, k: usize, progress: &dyn Fn(f32) -> Result<()>) -> Result<Vec<u32>> {
        // Querying in the order of the leaves makes better use of the CPU's caches.
        let mut by_leaf_order = vec![0; self.rows.len() * k];
        for batch in range_chunks(0..self.rows.len(), POINTS_PER_PROGRESS_REPORT) {
            progress(batch.start as f32 / self.rows.len() as f32)?;
            let lists = by_leaf_order[batch.start * k..batch.end * k].par_chunks_mut(k).zip(batch);
            lists.for_each_init(Vec::new, |scratch, (list, index)| {
                let nearest = self.nearest(self.points.row(index), Some(self.rows[index]), k, scratch);
                for (slot, (row, _)) in list.iter_mut().zip(nearest) {
                    *slot = row;
                }
            });
        }
        let mut by_row = vec![0; by_leaf_order.len()];
        by_row
            .par_chunks_mut(k)
            .zip(random::inverse_permutation(&self.rows))
            .for_each(|(list, index)| list.copy_from_slice(&by_leaf_order[index as usize * k..][..k]));
        Ok(by_row)
    }

    /// Merges the points under `node`, which are `range` of `self.points`, into the sorted list `best`.
    /// None of those points has a squared distance from `query` below `lower_bound`.
    fn search(
        &self,
        node: &Option<Box<SplitNode>>,
        range: Range<usize>,
        lower_bound: f32,
        query: &[f32],
        excluded_row: Option<u32>,
        best: &mut [PackedNeighbor],
    ) {
        let last = best.len() - 1;
        let Some(node) = node else {
            for index in range.filter(|&index| Some(self.rows[index]) != excluded_row) {
                let candidate = pack(squared_distance(self.points.row(index), query), self.rows[index]);
                if candidate < best[last] {
                    let rank = best.partition_point(|&other| other < candidate);
                    best.copy_within(rank..last, rank + 1);
                    best[rank] = candidate;
                }
            }
            return;
        };
        let offset = query[node.axis] - node.median;
        let middle = range.start + range.len() / 2;
        let halves = [range.start..middle, middle..range.end];
        let near_child = usize::from(offset > 0.0);
        for (child, bound) in [(near_child, lower_bound), (1 - near_child, lower_bound.max(offset * offset))]
        {
            if pack(bound, node.lowest_rows[child]) < best[last] {
                self.search(&node.children[child], halves[child].clone(), bound, query, excluded_row, best);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_full_scan_in_any_dimension_and_among_duplicates() {
        for dimensions in [1, 2, 5] {
            let mut map = Matrix::noise(700, dimensions, 1);
            for point in map.values_mut().chunks_mut(dimensions).step_by(3) {
                point.fill(0.25);
            }
            let lists = KdTree::new(&map).all_nearest(9, &|_| Ok(())).unwrap();
            for (row, list) in lists.chunks(9).enumerate() {
                let mut others: Vec<u32> = (0..700).filter(|&other| other as usize != row).collect();
                let squared_distance_to = |other: u32| {
                    map.row(other as usize).iter().zip(map.row(row)).map(|(a, b)| (a - b) * (a - b)).sum()
                };
                others.sort_by_cached_key(|&other| pack(squared_distance_to(other), other));
                assert_eq!(list, &others[..9]);
            }
        }
    }
}
