//! The search on all cores: a block of queries a task, against one tile of references at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::shortlist::{Candidate, Form, Progress, Shortlister, Shortlists};
use super::space::Points;
use crate::error::Result;
use crate::linalg::{View, multiply};

const BLOCK_QUERIES: usize = 256;
const TILE_REFERENCES: usize = 512;
const LANES: usize = 16;

pub struct Search<'a> {
    pub references: Points<'a>,
}

/// Points as a form reads them: centred, and with norms, for dot products.
struct Operand {
    values: Vec<f32>,
    norms: Vec<f32>,
}

impl Operand {
    fn new(points: Points<'_>, ids: Range<usize>, form: Form) -> Self {
        let (space, mut values) = (points.space, points.gather(ids));
        let centre = |point: &mut [f32]| {
            let norm = space.shrunk_norm(point);
            point.iter_mut().zip(&space.centre).for_each(|(value, centre)| *value -= centre);
            norm
        };
        let norms = match form {
            Form::DotProduct => {
                values.par_chunks_mut(space.columns).with_min_len(BLOCK_QUERIES).map(centre).collect()
            }
            _ => Vec::new(),
        };
        Self { values, norms }
    }
}

impl Shortlister for Search<'_> {
    fn shortlist(
        &self,
        queries: Points<'_>,
        form: Form,
        width: usize,
        progress: Progress<'_>,
        deliver: &mut dyn FnMut(usize, Shortlists),
    ) -> Result<()> {
        let references = Operand::new(self.references, 0..self.references.len(), form);
        let tiles = queries.len().div_ceil(BLOCK_QUERIES) * self.references.len().div_ceil(TILE_REFERENCES);
        let tiles_done = AtomicUsize::new(0);
        let after_tile = || progress(tiles_done.fetch_add(1, Ordering::Relaxed) as f32 / tiles as f32);

        let run = BLOCK_QUERIES * rayon::current_num_threads() * 8;
        for first in (0..queries.len()).step_by(run) {
            let mut candidates = vec![Candidate::NONE; run.min(queries.len() - first) * width];
            candidates.par_chunks_mut(BLOCK_QUERIES * width).enumerate().try_for_each(|(block, lists)| {
                let start = first + block * BLOCK_QUERIES;
                let block = Operand::new(queries, start..start + lists.len() / width, form);
                self.scan(&block, &references, form, lists, &after_tile)
            })?;
            let direct = (form == Form::DotProduct).then(|| self.rerank(queries, first, &candidates, width));
            deliver(first, Shortlists { width, candidates, direct });
        }
        Ok(())
    }
}

impl Search<'_> {
    fn scan(
        &self,
        queries: &Operand,
        references: &Operand,
        form: Form,
        lists: &mut [Candidate],
        after_tile: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let columns = self.references.space.columns;
        let query_count = queries.values.len() / columns;
        let width = lists.len() / query_count;
        let mut tile = Vec::new();
        for (first_id, points) in
            (0..).step_by(TILE_REFERENCES).zip(references.values.chunks(TILE_REFERENCES * columns))
        {
            let count = points.len() / columns;
            tile.resize(query_count * count, 0.0);
            if form == Form::DotProduct {
                multiply(
                    View::new(&queries.values, columns),
                    View::new(points, columns).transposed(),
                    &mut tile,
                );
            }
            for (query, (sums, list)) in tile.chunks_mut(count).zip(lists.chunks_mut(width)).enumerate() {
                if form == Form::DotProduct {
                    let own_norm = queries.norms[query];
                    sums.iter_mut()
                        .zip(&references.norms[first_id..])
                        .for_each(|(sum, norm)| *sum = own_norm + norm - 2.0 * *sum);
                } else {
                    let own = &queries.values[query * columns..][..columns];
                    sums.iter_mut()
                        .zip(points.chunks_exact(columns))
                        .for_each(|(sum, other)| *sum = direct(form, own, other));
                }
                select(list, first_id, sums);
            }
            after_tile()?;
        }
        Ok(())
    }

    fn rerank(&self, queries: Points<'_>, first: usize, candidates: &[Candidate], width: usize) -> Vec<f32> {
        let mut distances = vec![0.0; candidates.len()];
        let scratch = || (vec![0.0; queries.space.columns], vec![0.0; queries.space.columns]);
        let lists = distances.par_chunks_mut(width).zip(candidates.par_chunks(width)).enumerate();
        lists.for_each_init(scratch, |(own, other), (query, (distances, list))| {
            queries.write(first + query, own);
            for (distance, candidate) in distances.iter_mut().zip(list) {
                self.references.write(candidate.id as usize, other);
                *distance = direct(Form::SquaredDifference, own, other);
            }
        });
        distances
    }
}

/// Inserts into a sorted list those of a run of references that beat its last entry.
fn select(list: &mut [Candidate], first_id: usize, distances: &[f32]) {
    let last = list.len() - 1;
    for (first_id, group) in (first_id as u32..).step_by(LANES).zip(distances.chunks(LANES)) {
        // Ids only rise, so a tie never wins. The branch-free test lets most groups pass in a few instructions.
        let threshold = list[last].distance();
        if !group.iter().fold(false, |any, &distance| any | (distance < threshold)) {
            continue;
        }
        for candidate in (first_id..).zip(group).map(|(id, &distance)| Candidate::new(id, distance)) {
            if candidate.rank() < list[last].rank() {
                let place = list.partition_point(|listed| listed.rank() < candidate.rank());
                list.copy_within(place..last, place + 1);
                list[place] = candidate;
            }
        }
    }
}

fn direct(form: Form, a: &[f32], b: &[f32]) -> f32 {
    match form {
        Form::AbsoluteDifference => sum_over_differences(a, b, f32::abs),
        _ => sum_over_differences(a, b, |difference| difference * difference),
    }
}

/// Sums in independent lanes, which the compiler turns into SIMD.
#[inline]
fn sum_over_differences(a: &[f32], b: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a_groups.iter().zip(b_groups) {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(a[lane] - b[lane]));
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| term(a - b)).sum::<f32>()
}
