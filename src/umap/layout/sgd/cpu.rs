//! The SGD layout on the CPU. Twin of `shaders/layout/epoch.wgsl`, with a SIMD lane for each vertex of a block.
//!
//! One vertex's forces form a chain, each waiting for the last. So the vertices of a block (see `thread_slots`) move in
//! lockstep: first each vertex's first pull, then each one's first push, and so on. With the longest-running sampling
//! groups first, the lanes that are still active are a prefix, and every step is a few plain loops over it. The loop
//! bodies are kept short, since a processor overlaps the iterations of a short loop and not those of a long one.
//! No multiply-add is fused, so the bits do not depend on the instruction set.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::SgdRun;
use super::density::{LocalRadius, RadiusStatistics};
use super::sampled_edges::{SampledEdges, Walk};
use super::thin::bounded_learning_rate;
use super::thread_slots::{BLOCK_SIZE, GROUP_SIZE};
use crate::linalg::{Matrix, prefetch};
use crate::umap::fast_math::{exp2, log2};
use crate::umap::layout::Optimizer;
use crate::umap::layout::forces::{DISTANCE_EPSILON, Forces, GRADIENT_CLIP};
use crate::util::error::Result;
use crate::util::random;

const GROUPS_PER_BLOCK: usize = BLOCK_SIZE / GROUP_SIZE;

/// A value for each vertex of a block.
type PerLane<T> = [T; BLOCK_SIZE];

/// A descent whose positions are in host memory.
pub struct CpuSgd<'a> {
    sgd: &'a SgdRun<'a>,
    /// The vertex in each thread slot.
    slots: Vec<u32>,
    dimensions: usize,
    /// The positions, and then the first `GROUP_SIZE` again, so that a group's run of negative samples can wrap round.
    positions: Vec<f32>,
    /// The buffer that the next epoch writes to.
    next_positions: Vec<f32>,
}

impl<'a> CpuSgd<'a> {
    pub fn new(sgd: &'a SgdRun<'a>, slots: Vec<u32>, initial_positions: &Matrix) -> Self {
        let values = initial_positions.values();
        let dimensions = initial_positions.columns();
        let wrapped = values.iter().cycle().take(GROUP_SIZE * dimensions);
        let positions: Vec<f32> = values.iter().chain(wrapped).copied().collect();
        Self { sgd, slots, dimensions, next_positions: positions.clone(), positions }
    }
}

impl Optimizer for CpuSgd<'_> {
    fn run_epochs(&mut self, epochs: Range<usize>) -> Result<()> {
        let Self { sgd, dimensions, .. } = *self;
        let simd = pulp::Arch::new();
        for epoch in epochs {
            let previous = &self.positions[..];
            let density = sgd.density_in(epoch).map(|density| {
                let radii = density.map_radii(&sgd.problem, previous, dimensions);
                MapDensity { statistics: density.statistics(&radii), radii }
            });
            let (next, wrapped) = self.next_positions.split_at_mut(self.slots.len() * dimensions);
            let blocks = next.par_chunks_mut(BLOCK_SIZE * dimensions).zip(self.slots.par_chunks(BLOCK_SIZE));
            blocks.enumerate().for_each_init(
                || BlockState::new(dimensions),
                |block, (index, (next, slots))| {
                    simd.dispatch(BlockEpoch {
                        block,
                        sgd,
                        epoch,
                        first_vertex: index * BLOCK_SIZE,
                        slots,
                        previous,
                        next,
                        density: density.as_ref(),
                    });
                },
            );
            sgd.copy_duplicates(next, dimensions);
            for (copy, &value) in wrapped.iter_mut().zip(next.iter().cycle()) {
                *copy = value;
            }
            std::mem::swap(&mut self.positions, &mut self.next_positions);
        }
        Ok(())
    }

    fn positions(&self) -> Result<Matrix> {
        Ok(Matrix::from_values(
            self.dimensions,
            self.positions[..self.slots.len() * self.dimensions].to_vec(),
        ))
    }
}

/// densMAP's measurements of the map at the start of an epoch.
struct MapDensity {
    statistics: RadiusStatistics,
    radii: Vec<LocalRadius>,
}

/// The scratch space in which a thread moves one block. A sampling group's members are in consecutive lanes.
#[repr(C, align(64))]
struct BlockState {
    vertices: PerLane<u32>,
    /// Whether the vertex lies on a curve or a sheet, where its moves are bounded: see `thin.rs`.
    is_thin: PerLane<bool>,
    /// How many of its own sampled edges each vertex visits in this epoch.
    walk_lengths: PerLane<u32>,
    /// Each lane's current edge, as an index into `SampledEdges::targets`. It wraps within `walk_starts..walk_ends`.
    edge_indices: PerLane<u32>,
    walk_starts: PerLane<u32>,
    walk_ends: PerLane<u32>,
    /// The learning rate for the current edge. 0 for a vertex that has finished its walk, or skips this edge.
    learning_rates: PerLane<f32>,
    squared_distances: PerLane<f32>,
    coefficients: PerLane<f32>,
    /// The random key of each of `groups`.
    group_keys: [u32; GROUPS_PER_BLOCK],
    /// For each of `groups`, the first vertex in its next run of negative samples.
    first_negatives: [u32; GROUPS_PER_BLOCK],
    axes: Vec<AxisValues>,
    /// The block's sampling groups in the order of their lanes, which is by falling length of walk.
    groups: Vec<SamplingGroup>,
    sampled_edges: SampledEdges,
}

/// The coordinates of all lanes along one axis of the map.
#[derive(Clone)]
#[repr(C, align(64))]
struct AxisValues {
    /// The coordinate of the lane's vertex, as it moves.
    position: PerLane<f32>,
    /// The previous epoch's coordinate of the vertex that is about to pull or push it.
    other: PerLane<f32>,
}

struct SamplingGroup {
    /// The group's number within the block, in the order of the slots.
    index: usize,
    random_key: u32,
    longest_walk: u32,
}

/// One block's part of an epoch.
struct BlockEpoch<'a> {
    block: &'a mut BlockState,
    sgd: &'a SgdRun<'a>,
    epoch: usize,
    first_vertex: usize,
    /// The vertex in each of the block's slots.
    slots: &'a [u32],
    /// The positions of all vertices after the previous epoch.
    previous: &'a [f32],
    /// Receives the new positions of the block's vertices.
    next: &'a mut [f32],
    density: Option<&'a MapDensity>,
}

impl pulp::WithSimd for BlockEpoch<'_> {
    type Output = ();

    /// The functions that this calls are inlined, and so compiled once for each instruction set.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        self.load_lanes();
        let Self { block, sgd, epoch, first_vertex, slots, previous, next, density } = self;
        if density.is_some() {
            block.sampled_edges.load_weights(sgd.problem.graph);
        }
        let forces = sgd.problem.forces;
        let learning_rate = sgd.learning_rate(epoch);
        let dimensions = block.axes.len();
        block.draw_negatives(block.groups.len(), 0, previous);
        for step in 0..block.groups[0].longest_walk {
            let active_groups = block.groups.iter().take_while(|group| group.longest_walk > step).count();
            let lanes = active_groups * GROUP_SIZE;
            block.fetch_neighbors(lanes, step, learning_rate, previous);
            if !sgd.duplicates.is_empty() {
                block.skip_edges_to_duplicates(lanes, previous);
            }
            match density {
                Some(density) => {
                    block.attract_with_density(lanes, forces, &density.statistics, &density.radii)
                }
                None => block.apply_force::<true>(lanes, forces),
            }
            for sample in step * forces.negative_sample_rate..(step + 1) * forces.negative_sample_rate {
                block.fetch_negatives(active_groups, first_vertex, previous);
                block.draw_negatives(active_groups, sample + 1, previous);
                block.apply_force::<false>(lanes, forces);
            }
        }
        for (rank, group) in block.groups.iter().enumerate() {
            for (lane, &vertex) in
                (rank * GROUP_SIZE..(rank + 1) * GROUP_SIZE).zip(&slots[group.index * GROUP_SIZE..])
            {
                let out = &mut next[(vertex as usize - first_vertex) * dimensions..][..dimensions];
                out.iter_mut().zip(&block.axes).for_each(|(out, axis)| *out = axis.position[lane]);
            }
        }
    }
}

impl BlockEpoch<'_> {
    /// Finds each vertex's walk, sorts the groups by their longest walk, and loads each vertex into its lane.
    #[inline(always)]
    fn load_lanes(&mut self) {
        let block = &mut *self.block;
        let sgd = self.sgd;
        let dimensions = self.next.len() / self.slots.len();
        let vertices = self.first_vertex..self.first_vertex + self.slots.len();
        block.sampled_edges.find(&sgd.problem, self.epoch, vertices, self.previous, dimensions);
        block.groups.clear();
        let mut walks = [Walk::default(); BLOCK_SIZE];
        let epoch_key = sgd.epoch_key(self.epoch);
        for (index, (members, walks)) in
            self.slots.chunks(GROUP_SIZE).zip(walks.chunks_mut(GROUP_SIZE)).enumerate()
        {
            let random_key = random::draw(epoch_key, (self.first_vertex / GROUP_SIZE + index) as u32);
            let mut longest_walk = 0;
            for (&vertex, walk) in members.iter().zip(walks) {
                *walk = block.sampled_edges.walk(sgd.problem.graph, vertex as usize, random_key);
                longest_walk = longest_walk.max(walk.length);
            }
            block.groups.push(SamplingGroup { index, random_key, longest_walk });
        }
        // Slots are in order of rising degree, so the reversed groups are nearly sorted already.
        block.groups.reverse();
        block.groups.sort_unstable_by_key(|group| std::cmp::Reverse(group.longest_walk));
        for (rank, group) in block.groups.iter().enumerate() {
            block.group_keys[rank] = group.random_key;
            for (lane, slot) in (rank * GROUP_SIZE..(rank + 1) * GROUP_SIZE).zip(group.index * GROUP_SIZE..) {
                // A slot past the last vertex has a walk of no length.
                let vertex = self.slots.get(slot).copied().unwrap_or(0);
                let walk = walks[slot];
                block.vertices[lane] = vertex;
                block.walk_lengths[lane] = walk.length;
                block.is_thin[lane] = sgd.is_thin[vertex as usize];
                block.edge_indices[lane] = walk.first;
                block.walk_starts[lane] = walk.start;
                block.walk_ends[lane] = walk.end;
                let point = &self.previous[vertex as usize * dimensions..];
                block.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.position[lane] = value);
            }
        }
    }
}

impl BlockState {
    fn new(dimensions: usize) -> Self {
        let integers = [0; BLOCK_SIZE];
        let floats = [0.0; BLOCK_SIZE];
        Self {
            vertices: integers,
            is_thin: [false; BLOCK_SIZE],
            walk_lengths: integers,
            edge_indices: integers,
            walk_starts: integers,
            walk_ends: integers,
            learning_rates: floats,
            squared_distances: floats,
            coefficients: floats,
            group_keys: [0; GROUPS_PER_BLOCK],
            first_negatives: [0; GROUPS_PER_BLOCK],
            axes: vec![AxisValues { position: floats, other: floats }; dimensions],
            groups: Vec::new(),
            sampled_edges: SampledEdges::default(),
        }
    }

    /// Moves each lane to edge number `step` of its walk, and loads that neighbour's position into `AxisValues::other`.
    #[inline(always)]
    fn fetch_neighbors(&mut self, lanes: usize, step: u32, learning_rate: f32, previous: &[f32]) {
        let lanes = lanes.min(BLOCK_SIZE);
        let targets = &self.sampled_edges.targets[..];
        for lane in 0..lanes {
            let edge_index = self.edge_indices[lane] + u32::from(step > 0);
            self.edge_indices[lane] =
                if edge_index >= self.walk_ends[lane] { self.walk_starts[lane] } else { edge_index };
            self.learning_rates[lane] = if step < self.walk_lengths[lane] { learning_rate } else { 0.0 };
        }
        let edge_indices = &self.edge_indices[..lanes];
        let dimensions = self.axes.len();
        if let [x, y] = &mut self.axes[..] {
            // Gather instructions were measured, and are slower.
            for ((x, y), &edge_index) in x.other.iter_mut().zip(&mut y.other).zip(edge_indices) {
                [*x, *y] = previous.as_chunks().0[targets[edge_index as usize] as usize];
            }
            return;
        }
        for (lane, &edge_index) in edge_indices.iter().enumerate() {
            let point = &previous[targets[edge_index as usize] as usize * dimensions..];
            self.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.other[lane] = value);
        }
    }

    /// Skips each edge that leads to a duplicate of the lane's vertex. A duplicate stands where the vertex has just
    /// been, so its pull would overshoot, and the pushes after it would have nothing to balance them: either drives
    /// both out of the map.
    /// Equal coordinates on the first and last axes are enough to recognise a duplicate.
    #[inline(always)]
    fn skip_edges_to_duplicates(&mut self, lanes: usize, previous: &[f32]) {
        let dimensions = self.axes.len();
        for lane in 0..lanes.min(BLOCK_SIZE) {
            let previous_position = &previous[self.vertices[lane] as usize * dimensions..];
            if [0, dimensions - 1].iter().all(|&axis| self.axes[axis].other[lane] == previous_position[axis])
            {
                self.learning_rates[lane] = 0.0;
            }
        }
    }

    /// Draws each group's negative sample number `sample`, and prefetches its positions. This runs one sample ahead, so
    /// that the positions arrive in the cache while the current sample pushes.
    #[inline(always)]
    fn draw_negatives(&mut self, groups: usize, sample: u32, previous: &[f32]) {
        let dimensions = self.axes.len();
        let vertices = (previous.len() / dimensions - GROUP_SIZE) as u32;
        for (first, &key) in self.first_negatives.iter_mut().zip(&self.group_keys) {
            *first = random::below(random::draw(key, sample), vertices);
        }
        for &first in self.first_negatives.iter().take(groups) {
            (0..=2).for_each(|cache_line| prefetch(previous, first as usize * dimensions + 16 * cache_line));
        }
    }

    /// Loads the positions of the negative samples that were last drawn into `AxisValues::other`.
    #[inline(always)]
    fn fetch_negatives(&mut self, groups: usize, first_vertex: usize, previous: &[f32]) {
        let dimensions = self.axes.len();
        let vertices = previous.len() / dimensions - GROUP_SIZE;
        let first_negatives = &self.first_negatives[..groups];
        if let [x, y] = &mut self.axes[..] {
            let outs = x
                .other
                .as_chunks_mut::<GROUP_SIZE>()
                .0
                .iter_mut()
                .zip(y.other.as_chunks_mut::<GROUP_SIZE>().0);
            for ((xs, ys), &first) in outs.zip(first_negatives) {
                let points = &previous[2 * first as usize..][..2 * GROUP_SIZE];
                (*xs, *ys) = (from_fn(|lane| points[2 * lane]), from_fn(|lane| points[2 * lane + 1]));
            }
        } else {
            for lane in 0..groups * GROUP_SIZE {
                let point = &previous
                    [(first_negatives[lane / GROUP_SIZE] as usize + lane % GROUP_SIZE) * dimensions..];
                self.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.other[lane] = value);
            }
        }
        // A vertex that drew itself must not be pushed, so its offset is set to zero.
        for (rank, first) in first_negatives.iter().map(|&first| first as usize).enumerate() {
            // Only a run of samples that overlaps this block, or wraps round, can hold a lane's own vertex.
            if (first + GROUP_SIZE).wrapping_sub(first_vertex) < BLOCK_SIZE + GROUP_SIZE
                || first + GROUP_SIZE > vertices
            {
                for (lane, other) in (rank * GROUP_SIZE..(rank + 1) * GROUP_SIZE).zip(first..) {
                    let wrapped = if other < vertices { other } else { other % vertices };
                    if self.vertices[lane] as usize == wrapped {
                        self.axes.iter_mut().for_each(|axis| axis.other[lane] = axis.position[lane]);
                    }
                }
            }
        }
    }

    /// Pulls each lane towards its neighbour, with densMAP's force added.
    fn attract_with_density(
        &mut self,
        lanes: usize,
        forces: Forces,
        statistics: &RadiusStatistics,
        radii: &[LocalRadius],
    ) {
        for lane in 0..lanes.min(BLOCK_SIZE) {
            if self.learning_rates[lane] == 0.0 {
                continue;
            }
            let edge_index = self.edge_indices[lane] as usize;
            let offset = |axis: &AxisValues| axis.position[lane] - axis.other[lane];
            let squared =
                self.axes.iter().map(offset).fold(DISTANCE_EPSILON, |sum, offset| sum + offset * offset);
            let end_radii =
                [self.vertices[lane], self.sampled_edges.targets[edge_index]].map(|end| radii[end as usize]);
            let coefficients = [
                forces.attraction(squared, forces.curve_term(squared)),
                statistics.force(end_radii, self.sampled_edges.weights[edge_index], squared, forces),
            ];
            self.learning_rates[lane] =
                bounded_learning_rate(self.learning_rates[lane], coefficients[0], self.is_thin[lane]);
            for axis in &mut self.axes {
                let [attraction, density] = coefficients
                    .map(|coefficient| (coefficient * offset(axis)).clamp(-GRADIENT_CLIP, GRADIENT_CLIP));
                // A pull is doubled, because only this end of the edge moves.
                axis.position[lane] += 2.0 * self.learning_rates[lane] * (attraction + density);
            }
        }
    }

    /// Pulls each lane towards `AxisValues::other` if `ATTRACTS`, and else pushes it away.
    #[inline(always)]
    fn apply_force<const ATTRACTS: bool>(&mut self, lanes: usize, forces: Forces) {
        let lanes = lanes.min(BLOCK_SIZE) / GROUP_SIZE * GROUP_SIZE;
        let squared_distances = &mut self.squared_distances[..lanes];
        let coefficients = &mut self.coefficients[..lanes];
        for (index, axis) in self.axes.iter().enumerate() {
            for ((squared, position), other) in
                squared_distances.iter_mut().zip(&axis.position).zip(&axis.other)
            {
                *squared = if index == 0 { DISTANCE_EPSILON } else { *squared }
                    + (position - other) * (position - other);
            }
        }
        for (coefficient, &squared) in coefficients.iter_mut().zip(&*squared_distances) {
            *coefficient = forces.b * log2(squared);
        }
        for coefficient in &mut *coefficients {
            *coefficient = forces.a * exp2(*coefficient);
        }
        for (coefficient, &squared) in coefficients.iter_mut().zip(&*squared_distances) {
            *coefficient = if ATTRACTS {
                forces.attraction(squared, *coefficient)
            } else {
                forces.repulsion(squared, *coefficient)
            };
        }
        if ATTRACTS {
            for ((learning_rate, &attraction), &is_thin) in
                self.learning_rates.iter_mut().zip(&*coefficients).zip(&self.is_thin)
            {
                *learning_rate = bounded_learning_rate(*learning_rate, attraction, is_thin);
            }
        }
        for AxisValues { position, other } in &mut self.axes {
            for (((position, other), coefficient), learning_rate) in
                position.iter_mut().zip(other).zip(&*coefficients).zip(&self.learning_rates)
            {
                // A pull is doubled, because only this end of the edge moves.
                *position += if ATTRACTS { 2.0 * learning_rate } else { *learning_rate }
                    * (coefficient * (*position - *other)).clamp(-GRADIENT_CLIP, GRADIENT_CLIP);
            }
        }
    }
}
