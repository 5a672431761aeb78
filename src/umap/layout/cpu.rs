//! Twin of `shaders/layout_epoch.wgsl`, with SIMD across vertices.
//!
//! One vertex's forces form a chain, each waiting for the last. So a block of vertices moves
//! together: first each one's first firing edge, then each one's second, and so on. Sorted by their
//! number of firings, the vertices still at work are always a prefix, and every step is a plain
//! loop over it. Nothing is fused, so the bits do not depend on the instruction set.

use std::ops::Range;

use rayon::prelude::*;

use super::forces::{CLIP, Forces, TOUCHING};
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
    /// For each group, one entry an axis: where its vertices are, and where `others` were.
    own: Vec<Lanes<f32>>,
    fetched: Vec<Lanes<f32>>,
    /// For each group: its vertices, their keys, and the others that they are about to meet.
    ids: Vec<Lanes<u32>>,
    keys: Vec<Lanes<u32>>,
    others: Vec<Lanes<u32>>,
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
        let (count, vertices) = (next.len() / dimensions, layout.graph.vertices() as u32);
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
            block.fetch(groups, previous, dimensions);
            block.apply::<true>(groups, forces, 2.0 * rate, dimensions);

            for drawn in firing * forces.negatives..(firing + 1) * forces.negatives {
                block.draw_negatives(at_work, drawn, vertices);
                block.fetch(groups, previous, dimensions);
                block.apply::<false>(groups, forces, rate, dimensions);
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
        let (targets, mut end) = (&mut self.targets[..], 0);
        for vertex in vertices {
            let (edges, key, start) =
                (graph.edges_of(vertex), random::draw(layout.keys[vertex], epoch as u32), end);
            let (later, sooner) = edges.split_at(random::below(key, edges.len() as u32) as usize);
            let sooner = &sooner[..sooner.len().min(MAX_WALK)];
            for part in [sooner, &later[..later.len().min(MAX_WALK - sooner.len())]] {
                // Without a branch, which would be mispredicted at every other edge.
                for edge in part {
                    targets[end] = edge.to;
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
        [&mut self.own, &mut self.fetched]
            .into_iter()
            .for_each(|lanes| lanes.resize(groups * dimensions, [0.0; LANES]));
        for (place, &[_, vertex, key, _]) in self.vertices.iter().enumerate() {
            let (group, lane) = (place / LANES, place % LANES);
            (self.ids[group][lane], self.keys[group][lane]) = (vertex, key);
            for axis in 0..dimensions {
                self.own[group * dimensions + axis][lane] = previous[vertex as usize * dimensions + axis];
            }
        }
    }

    #[inline(always)]
    fn draw_negatives(&mut self, at_work: usize, drawn: u32, vertices: u32) {
        for group in 0..at_work.div_ceil(LANES) {
            let (keys, mut others, busy_lanes) =
                (self.keys[group], self.ids[group], (at_work - group * LANES) as u32);
            for lane in 0..LANES {
                let other = random::below(random::draw(keys[lane], drawn), vertices);
                others[lane] = if (lane as u32) < busy_lanes { other } else { others[lane] };
            }
            self.others[group] = others;
        }
    }

    /// All the scattered reads in one go, so that their cache misses overlap.
    #[inline(always)]
    fn fetch(&mut self, groups: usize, previous: &[f32], dimensions: usize) {
        for (fetched, others) in self.fetched.chunks_exact_mut(dimensions).zip(&self.others[..groups]) {
            if let [xs, ys] = fetched {
                // One read for both axes. Gather instructions were measured, and are slower.
                let mut points = [[0.0; 2]; LANES];
                for (point, &other) in points.iter_mut().zip(others) {
                    *point = previous.as_chunks().0[other as usize];
                }
                for lane in 0..LANES {
                    (xs[lane], ys[lane]) = (points[lane][0], points[lane][1]);
                }
                continue;
            }
            for (lane, &other) in others.iter().enumerate() {
                for (fetched, &value) in fetched.iter_mut().zip(&previous[other as usize * dimensions..]) {
                    fetched[lane] = value;
                }
            }
        }
    }

    #[inline(always)]
    fn apply<const PULLS: bool>(&mut self, groups: usize, forces: Forces, rate: f32, dimensions: usize) {
        let points = self.own.chunks_exact_mut(dimensions).zip(self.fetched.chunks_exact(dimensions));
        for ((own, fetched), (&ids, &others)) in points.zip(self.ids.iter().zip(&self.others[..groups])) {
            let mut coefficients = [0.0; LANES];
            for (own, fetched) in own.iter().zip(fetched) {
                for lane in 0..LANES {
                    coefficients[lane] += (own[lane] - fetched[lane]) * (own[lane] - fetched[lane]);
                }
            }
            for lane in 0..LANES {
                let square = if coefficients[lane] > TOUCHING { coefficients[lane] } else { TOUCHING };
                let coefficient = if PULLS { forces.attraction(square) } else { forces.repulsion(square) };
                coefficients[lane] = if ids[lane] == others[lane] { 0.0 } else { coefficient };
            }
            for (own, &fetched) in own.iter_mut().zip(fetched) {
                let mut moved = *own;
                for lane in 0..LANES {
                    moved[lane] +=
                        rate * (coefficients[lane] * (moved[lane] - fetched[lane])).clamp(-CLIP, CLIP);
                }
                *own = moved;
            }
        }
    }
}
