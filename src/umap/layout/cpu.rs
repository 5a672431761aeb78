//! Twin of `shaders/layout_epoch.wgsl`.

use std::ops::Range;

use rayon::prelude::*;

use super::forces::{CLIP, TOUCHING};
use super::{Layout, MAX_WALK, Optimiser};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::random;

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
        for epoch in epochs {
            let (layout, previous) = (self.layout, &self.current);
            let points = self.spare.values_mut().par_chunks_mut(previous.columns()).enumerate();
            points.with_min_len(128).for_each(|(vertex, own)| {
                own.copy_from_slice(previous.row(vertex));
                // A known length lets the usual case stay in registers.
                if let &mut [x, y] = own {
                    let mut point = [x, y];
                    move_vertex(layout, epoch, vertex, previous.values(), &mut point);
                    own.copy_from_slice(&point);
                } else {
                    move_vertex(layout, epoch, vertex, previous.values(), own);
                }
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

#[inline(always)]
fn move_vertex(layout: &Layout<'_>, epoch: usize, vertex: usize, previous: &[f32], own: &mut [f32]) {
    let (forces, rate, edges) = (layout.forces, layout.rate(epoch), layout.graph.edges_of(vertex));
    let (vertices, dimensions) = (layout.graph.vertices() as u32, own.len());
    let position = |other: u32| &previous[other as usize * dimensions..][..dimensions];
    let key = random::draw(layout.keys[vertex], epoch as u32);
    let stride = edges.len() / MAX_WALK + 1;
    let mut drawn = 0;
    for edge in edges.iter().skip(key as usize % stride).step_by(stride) {
        if ((epoch + 1) as f32 * edge.weight) as u32 == (epoch as f32 * edge.weight) as u32 {
            continue;
        }
        nudge(own, position(edge.to), 2.0 * rate, |square| forces.attraction(square));
        for _ in 0..forces.negatives {
            let other = random::draw(key, drawn) % vertices;
            drawn += 1;
            if other as usize != vertex {
                nudge(own, position(other), rate, |square| forces.repulsion(square));
            }
        }
    }
}

#[inline(always)]
fn nudge(own: &mut [f32], other: &[f32], rate: f32, coefficient: impl Fn(f32) -> f32) {
    let square: f32 = own.iter().zip(other).map(|(own, other)| (own - other).powi(2)).sum();
    let coefficient = coefficient(square.max(TOUCHING));
    own.iter_mut()
        .zip(other)
        .for_each(|(own, other)| *own += rate * (coefficient * (*own - other)).clamp(-CLIP, CLIP));
}
