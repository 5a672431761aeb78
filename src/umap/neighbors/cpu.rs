//! The search on all cores: blocks of queries against tiles of references, by matrix product.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::shortlist::{Answer, Ask, Candidate, Form, Progress, Shortlister};
use super::space::Points;
use crate::error::Result;
use crate::linalg::{View, multiply};

const BLOCK_QUERIES: usize = 256;
const TILE_REFERENCES: usize = 512;
/// Bounds the memory that shortlists take.
const RUN_ENTRIES: usize = if cfg!(test) { 1 << 16 } else { 1 << 23 };
const LANES: usize = 16;

pub struct OnCpu<'a> {
    references: Points<'a>,
    /// Made at the first search by dot products.
    centred: OnceCell<Centred>,
}

struct Centred {
    values: Vec<f32>,
    norms: Vec<f32>,
}

impl Centred {
    fn new(points: Points<'_>) -> Self {
        let mut values = vec![0.0; points.len() * points.space.columns];
        let rows = values.par_chunks_mut(points.space.columns).enumerate().with_min_len(BLOCK_QUERIES);
        let norms = rows.map(|(id, point)| points.write_centred(id, point)).collect();
        Self { values, norms }
    }
}

impl<'a> OnCpu<'a> {
    pub fn new(references: Points<'a>) -> Self {
        Self { references, centred: OnceCell::new() }
    }
}

impl Shortlister for OnCpu<'_> {
    fn references(&self) -> Points<'_> {
        self.references
    }

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer> {
        let (references, width) = (self.references, ask.width());
        let centred =
            (ask.form == Form::DotProduct).then(|| self.centred.get_or_init(|| Centred::new(references)));
        let mut answer = Answer { nearest: Vec::with_capacity(queries.len() * ask.k), doubtful: Vec::new() };
        for first in (0..queries.len()).step_by(RUN_ENTRIES / width) {
            let run = first..queries.len().min(first + RUN_ENTRIES / width);
            let mut candidates = vec![Candidate::NONE; run.len() * width];
            // A list's content does not depend on the order of arrival, so tasks may share it.
            let lists = candidates.chunks_mut(width).map(Mutex::new).collect();
            let scan = Scan { queries, references, centred, form: ask.form, first, lists };
            scan.run(run.clone(), ask, &|done| {
                progress((first as f32 + done * run.len() as f32) / queries.len() as f32)
            })?;
            drop(scan);

            if ask.shortlist.is_some() {
                let lists = candidates.par_chunks_mut(width).zip(run);
                let is_doubtful = |scratch: &mut Scratch, (shortlist, query)| {
                    pulp::Arch::new()
                        .dispatch(Settle { queries, references, query, shortlist, k: ask.k, scratch })
                        .then_some(query)
                };
                answer.doubtful.par_extend(lists.map_init(Scratch::default, is_doubtful).flatten());
            }
            candidates.chunks(width).for_each(|list| answer.nearest.extend_from_slice(&list[..ask.k]));
        }
        Ok(answer)
    }
}

#[derive(Default)]
struct Scratch {
    queries: Vec<f32>,
    query_norms: Vec<f32>,
    references: Vec<f32>,
    sums: Vec<f32>,
}

struct Scan<'a> {
    queries: Points<'a>,
    references: Points<'a>,
    centred: Option<&'a Centred>,
    form: Form,
    /// The query that the first list belongs to.
    first: usize,
    lists: Vec<Mutex<&'a mut [Candidate]>>,
}

impl Scan<'_> {
    fn run(&self, run: Range<usize>, ask: Ask<'_>, progress: Progress<'_>) -> Result<()> {
        let Some(probes) = ask.probes else {
            let all: Vec<u32> = (run.start as u32..run.end as u32).collect();
            return self.visit(&[(&all, 0..self.references.len())], progress);
        };
        // Each row's own cell goes first, so that the others meet tight thresholds.
        for (rounds, from, to) in [(0..1, 0.0, 0.2), (1..probes.per_query, 0.2, 1.0)] {
            let (starts, visitors) = probes.visitors(run.clone(), rounds);
            let visits: Vec<_> = starts
                .windows(2)
                .enumerate()
                .map(|(cell, span)| (&visitors[span[0]..span[1]], probes.references_in(cell)))
                .collect();
            self.visit(&visits, &|done| progress(from + done * (to - from)))?;
        }
        Ok(())
    }

    /// Compares each group of queries with its range of references.
    fn visit(&self, visits: &[(&[u32], Range<usize>)], progress: Progress<'_>) -> Result<()> {
        let mut blocks = Vec::new();
        for (queries, references) in
            visits.iter().filter(|(queries, references)| !queries.is_empty() && !references.is_empty())
        {
            let even_size = queries.len().div_ceil(queries.len().div_ceil(BLOCK_QUERIES));
            blocks.extend(queries.chunks(even_size).map(|block| (block, references.clone())));
        }
        let tiles: usize =
            blocks.iter().map(|(_, references)| references.len().div_ceil(TILE_REFERENCES)).sum();
        let tiles_done = AtomicUsize::new(0);
        blocks.into_par_iter().try_for_each_init(Scratch::default, |scratch, (block, references)| {
            self.gather(block, scratch);
            references.clone().step_by(TILE_REFERENCES).try_for_each(|first| {
                let references = first..references.end.min(first + TILE_REFERENCES);
                pulp::Arch::new().dispatch(Tile { scan: self, block, references, scratch });
                progress(tiles_done.fetch_add(1, Ordering::Relaxed) as f32 / tiles as f32)
            })
        })
    }

    fn gather(&self, block: &[u32], scratch: &mut Scratch) {
        let columns = self.queries.space.columns;
        scratch.queries.resize(block.len() * columns, 0.0);
        scratch.query_norms.clear();
        let is_own = self.queries.same_as(&self.references);
        for (query, point) in
            block.iter().map(|&query| query as usize).zip(scratch.queries.chunks_mut(columns))
        {
            match self.centred {
                Some(centred) if is_own => {
                    point.copy_from_slice(&centred.values[query * columns..][..columns]);
                    scratch.query_norms.push(centred.norms[query]);
                }
                Some(_) => scratch.query_norms.push(self.queries.write_centred(query, point)),
                None => self.queries.write(query, point),
            }
        }
    }
}

struct Tile<'a, 'scan> {
    scan: &'a Scan<'scan>,
    block: &'a [u32],
    references: Range<usize>,
    scratch: &'a mut Scratch,
}

impl pulp::WithSimd for Tile<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self { scan, block, references, scratch } = self;
        let (columns, count) = (scan.queries.space.columns, references.len());
        scratch.sums.resize(scratch.sums.len().max(block.len() * count), 0.0);
        let sums = &mut scratch.sums[..block.len() * count];
        if let Some(centred) = scan.centred {
            let points =
                View::new(&centred.values[references.start * columns..references.end * columns], columns);
            multiply(View::new(&scratch.queries, columns), points.transposed(), sums);
        } else {
            scratch.references.resize(count * columns, 0.0);
            for (id, point) in references.clone().zip(scratch.references.chunks_mut(columns)) {
                scan.references.write(id, point);
            }
        }
        for (index, (&query, sums)) in block.iter().zip(sums.chunks_mut(count)).enumerate() {
            if let Some(centred) = scan.centred {
                let own_norm = scratch.query_norms[index];
                for (sum, norm) in sums.iter_mut().zip(&centred.norms[references.clone()]) {
                    *sum = own_norm + norm - 2.0 * *sum;
                }
            } else {
                for (sum, other) in sums.iter_mut().zip(scratch.references.chunks_exact(columns)) {
                    *sum = direct(scan.form, &scratch.queries[index * columns..][..columns], other);
                }
            }
            select(&mut scan.lists[query as usize - scan.first].lock(), references.start, sums);
        }
    }
}

/// Inserts into a sorted list those of a run of references that beat its last entry.
#[inline(always)]
fn select(list: &mut [Candidate], first_id: usize, distances: &[f32]) {
    let last = list.len() - 1;
    let (groups, rest) = distances.as_chunks::<LANES>();
    let mut padded = [f32::NAN; LANES];
    padded[..rest.len()].copy_from_slice(rest);
    for index in 0..groups.len() + usize::from(!rest.is_empty()) {
        // Without branches, most groups are passed over in a few instructions.
        let (group, threshold, mut passing) =
            (groups.get(index).unwrap_or(&padded), list[last].distance(), 0u32);
        for (lane, &distance) in group.iter().enumerate() {
            passing |= u32::from(distance <= threshold) << lane;
        }
        while passing != 0 {
            let lane = passing.trailing_zeros() as usize;
            passing &= passing - 1;
            let (candidate, mut place) =
                (Candidate::new((first_id + index * LANES + lane) as u32, group[lane]), last);
            if candidate.rank() < list[last].rank() {
                while place > 0 && candidate.rank() < list[place - 1].rank() {
                    list[place] = list[place - 1];
                    place -= 1;
                }
                list[place] = candidate;
            }
        }
    }
}

/// Twin of `shaders/rerank.wgsl` and `shaders/settle.wgsl`: puts a shortlist's best `k` by direct
/// distance first, and tells whether they are in doubt.
struct Settle<'a> {
    queries: Points<'a>,
    references: Points<'a>,
    query: usize,
    shortlist: &'a mut [Candidate],
    k: usize,
    scratch: &'a mut Scratch,
}

impl pulp::WithSimd for Settle<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> bool {
        let Self { queries, references, query, shortlist, k, scratch } = self;
        let (own, other) = (&mut scratch.queries, &mut scratch.references);
        own.resize(queries.space.columns, 0.0);
        other.resize(queries.space.columns, 0.0);
        queries.write(query, own);
        let mut farthest = 0f32;
        let mut measured = 0;
        // The bounds rise, so once one is beyond the first k's distances, so is everything after it.
        while measured < shortlist.len()
            && shortlist[measured].is_some()
            && (measured < k || shortlist[measured].distance() <= farthest)
        {
            let id = shortlist[measured].id;
            references.write(id as usize, other);
            shortlist[measured] = Candidate::new(id, direct(Form::SquaredDifference, own, other));
            farthest = if measured < k { farthest.max(shortlist[measured].distance()) } else { farthest };
            measured += 1;
        }
        shortlist[..measured].sort_unstable_by_key(Candidate::rank);
        measured == shortlist.len()
    }
}

/// Sums in a fixed number of lanes, so that the result does not depend on the instruction set.
#[inline(always)]
fn direct(form: Form, a: &[f32], b: &[f32]) -> f32 {
    let term = |difference: f32| {
        if form == Form::AbsoluteDifference { difference.abs() } else { difference * difference }
    };
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sum = 0.0;
    if !a_groups.is_empty() {
        let mut lanes = [0.0; LANES];
        for (a, b) in a_groups.iter().zip(b_groups) {
            for lane in 0..LANES {
                lanes[lane] += term(a[lane] - b[lane]);
            }
        }
        for width in [8, 4, 2, 1] {
            for lane in 0..width {
                lanes[lane] += lanes[lane + width];
            }
        }
        sum = lanes[0];
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += term(a - b);
    }
    sum
}
