//! Twin of `shaders/layout_epoch.wgsl`, with SIMD across vertices.
//!
//! One vertex's forces form a chain, each waiting for the last. So a block of vertices moves
//! together: first each one's first firing edge, then each one's second, and so on. Sorted by their
//! number of firings, the vertices still at work are always a prefix, and every step is a plain
//! loop over it. Nothing is fused, so the bits do not depend on the instruction set.

use std::ops::Range;

use rayon::prelude::*;

use super::forces::{CLIP, TOUCHING};
use super::{Layout, MAX_WALK, Optimiser};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::random;

const BLOCK: usize = 256;
const LANES: usize = 16;

type Lanes<T> = [T; LANES];

pub struct OnCpu<'a> {
    layout: &'a Layout<'a>,
    current: Matrix,
    spare: Matrix,
}

impl<'a> OnCpu<'a> {
    pub fn new(layout: &'a Layout<'a>, start: &Matrix) -> Self {
        Self { layout, current: start.clone(), spare: start.clone() }
    }
}

impl Optimiser for OnCpu<'_> {
    fn advance(&mut self, epochs: Range<usize>) -> Result<()> {
        let simd = pulp::Arch::new();
        for epoch in epochs {
            let (layout, previous) = (self.layout, &self.current);
            let blocks = self.spare.values_mut().par_chunks_mut(BLOCK * previous.columns()).enumerate();
            blocks.for_each_init(Block::default, |block, (index, next)| {
                simd.dispatch(Move { block, layout, epoch, first: index * BLOCK, previous, next });
            });
            layout.follow(&mut self.spare);
            std::mem::swap(&mut self.current, &mut self.spare);
        }
        Ok(())
    }

    fn positions(&self) -> Result<Matrix> {
        Ok(self.current.clone())
    }
}

/// Scratch space for one block. Vertices are in groups of `LANES`, the busiest first.
#[derive(Default)]
struct Block {
    /// The far ends of the edges that fire, vertex after vertex.
    targets: Vec<u32>,
    /// Each vertex's number of firings, its index, its key, and where its targets begin.
    vertices: Vec<[u32; 4]>,
    /// For each group, one entry an axis.
    own: Vec<Lanes<f32>>,
    offsets: Vec<Lanes<f32>>,
    /// For each group: its vertices, their keys, and the others that they are about to meet.
    ids: Vec<Lanes<u32>>,
    keys: Vec<Lanes<u32>>,
    others: Vec<Lanes<u32>>,
    coefficients: Vec<Lanes<f32>>,
}

struct Move<'a> {
    block: &'a mut Block,
    layout: &'a Layout<'a>,
    epoch: usize,
    first: usize,
    previous: &'a Matrix,
    next: &'a mut [f32],
}

impl pulp::WithSimd for Move<'_> {
    type Output = ();

    /// Everything below is inlined, and so compiled once for each instruction set.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        // A known number of axes lets the usual case be unrolled.
        match self.previous.columns() {
            2 => self.run(2),
            dimensions => self.run(dimensions),
        }
    }
}

impl Move<'_> {
    #[inline(always)]
    fn run(self, dimensions: usize) {
        let Self { block, layout, epoch, first, previous, next } = self;
        let (forces, rate, previous) = (layout.forces, layout.rate(epoch), previous.values());
        let count = next.len() / dimensions;
        block.find_firings(layout, epoch, first..first + count);
        block.load(previous, dimensions);

        let mut at_work = count;
        for firing in 0..block.vertices[0][0] {
            while block.vertices[at_work - 1][0] <= firing {
                at_work -= 1;
            }
            let groups = at_work.div_ceil(LANES);
            // Meeting oneself moves nothing, which idles the spare lanes of the last group.
            block.others[groups - 1] = block.ids[groups - 1];
            for (other, vertex) in block.others.as_flattened_mut().iter_mut().zip(&block.vertices[..at_work])
            {
                *other = block.targets[(vertex[3] + firing) as usize];
            }
            block.look(groups, previous, dimensions);
            for square in block.coefficients[..groups].as_flattened_mut() {
                *square = forces.attraction(*square);
            }
            block.nudge(groups, 2.0 * rate, dimensions);

            for drawn in firing * forces.negatives..(firing + 1) * forces.negatives {
                for (other, &key) in
                    block.others.as_flattened_mut().iter_mut().zip(block.keys[..groups].as_flattened())
                {
                    *other = random::below(random::draw(key, drawn), layout.graph.vertices() as u32);
                }
                let idle = at_work..groups * LANES;
                block.others.as_flattened_mut()[idle.clone()]
                    .copy_from_slice(&block.ids.as_flattened()[idle]);
                block.look(groups, previous, dimensions);
                for square in block.coefficients[..groups].as_flattened_mut() {
                    *square = forces.repulsion(*square);
                }
                block.nudge(groups, rate, dimensions);
            }
        }
        for (place, vertex) in block.vertices.iter().enumerate() {
            for axis in 0..dimensions {
                next[(vertex[1] as usize - first) * dimensions + axis] =
                    block.own[place / LANES * dimensions + axis][place % LANES];
            }
        }
    }
}

impl Block {
    #[inline(always)]
    fn find_firings(&mut self, layout: &Layout<'_>, epoch: usize, vertices: Range<usize>) {
        let (graph, this_epoch, next_epoch) = (layout.graph, epoch as f32, (epoch + 1) as f32);
        let room = graph.starts[vertices.end] - graph.starts[vertices.start];
        self.targets.resize(self.targets.len().max(room), 0);
        self.vertices.clear();
        let mut end = 0;
        for vertex in vertices {
            let (edges, key, start) =
                (graph.edges_of(vertex), random::draw(layout.keys[vertex], epoch as u32), end);
            let (later, sooner) = edges.split_at(random::below(key, edges.len() as u32) as usize);
            let sooner = &sooner[..sooner.len().min(MAX_WALK)];
            for part in [sooner, &later[..later.len().min(MAX_WALK - sooner.len())]] {
                // Without a branch, which would be mispredicted at every other edge.
                for edge in part {
                    self.targets[end] = edge.to;
                    end += usize::from((next_epoch * edge.weight).floor() > this_epoch * edge.weight);
                }
            }
            self.vertices.push([(end - start) as u32, vertex as u32, key, start as u32]);
        }
        self.vertices.sort_unstable_by_key(|vertex| std::cmp::Reverse(vertex[0]));
    }

    #[inline(always)]
    fn load(&mut self, previous: &[f32], dimensions: usize) {
        let groups = self.vertices.len().div_ceil(LANES);
        [&mut self.ids, &mut self.keys, &mut self.others]
            .into_iter()
            .for_each(|lanes| lanes.resize(groups, [0; LANES]));
        [&mut self.own, &mut self.offsets]
            .into_iter()
            .for_each(|lanes| lanes.resize(groups * dimensions, [0.0; LANES]));
        self.coefficients.resize(groups, [0.0; LANES]);
        for (place, &[_, vertex, key, _]) in self.vertices.iter().enumerate() {
            let (group, lane) = (place / LANES, place % LANES);
            (self.ids[group][lane], self.keys[group][lane]) = (vertex, key);
            for axis in 0..dimensions {
                self.own[group * dimensions + axis][lane] = previous[vertex as usize * dimensions + axis];
            }
        }
    }

    /// Sets `offsets` to the way from each of `others`, and `coefficients` to its squared length.
    #[inline(always)]
    fn look(&mut self, groups: usize, previous: &[f32], dimensions: usize) {
        // All the scattered reads first, so that their cache misses overlap.
        for (offsets, others) in self.offsets.chunks_exact_mut(dimensions).zip(&self.others[..groups]) {
            for (lane, &other) in others.iter().enumerate() {
                let position = &previous[other as usize * dimensions..][..dimensions];
                for axis in 0..dimensions {
                    offsets[axis][lane] = position[axis];
                }
            }
        }
        for group in 0..groups {
            let (ids, others, mut squares) = (self.ids[group], self.others[group], [0.0; LANES]);
            for axis in group * dimensions..(group + 1) * dimensions {
                let (own, mut offsets) = (self.own[axis], self.offsets[axis]);
                for lane in 0..LANES {
                    offsets[lane] = if ids[lane] == others[lane] { 0.0 } else { own[lane] - offsets[lane] };
                    squares[lane] += offsets[lane] * offsets[lane];
                }
                self.offsets[axis] = offsets;
            }
            for square in &mut squares {
                *square = if *square > TOUCHING { *square } else { TOUCHING };
            }
            self.coefficients[group] = squares;
        }
    }

    #[inline(always)]
    fn nudge(&mut self, groups: usize, rate: f32, dimensions: usize) {
        for axis in 0..groups * dimensions {
            let (mut own, offsets, coefficients) =
                (self.own[axis], self.offsets[axis], self.coefficients[axis / dimensions]);
            for lane in 0..LANES {
                own[lane] += rate * (coefficients[lane] * offsets[lane]).clamp(-CLIP, CLIP);
            }
            self.own[axis] = own;
        }
    }
}
