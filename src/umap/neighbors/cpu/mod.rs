//! The search on all cores: blocks of queries against tiles of references, by matrix product.

mod select;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use self::select::{Rank, SEGMENT, select};
use super::distance_kernel::DistanceKernel;
use super::shortlist::{Answer, Ask, Candidate, Lists, Progress, Shortlister};
use super::space::Points;
use crate::linalg::{MatrixView, multiply, prefetch, vectorised};
use crate::util::error::Result;
use crate::util::ranges::spans;

const BLOCK_QUERIES: usize = 256;
const TILE_REFERENCES: usize = 512;
/// Bounds the memory that shortlists take.
const RUN_ENTRIES: usize = if cfg!(test) { 1 << 16 } else { 1 << 23 };

pub struct OnCpu<'a> {
    references: Points<'a>,
    /// Their shrunk norms, from the first search by dot products on. The points themselves are
    /// centred a tile at a time: a centred copy would double the memory.
    norms: OnceCell<Vec<f32>>,
}

impl<'a> OnCpu<'a> {
    pub fn new(references: Points<'a>) -> Self {
        Self { references, norms: OnceCell::new() }
    }
}

impl Shortlister for OnCpu<'_> {
    fn references(&self) -> Points<'_> {
        self.references
    }

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer> {
        let (references, width) = (self.references, ask.width());
        let stride = width.next_multiple_of(SEGMENT);
        let norms = (ask.form == DistanceKernel::DotProduct)
            .then(|| &self.norms.get_or_init(|| shrunk_norms(references))[..]);
        let mut answer = Answer { nearest: Lists::blank(queries.len(), ask.k), doubtful: Vec::new() };
        for run in spans(0..queries.len(), RUN_ENTRIES / stride) {
            let first = run.start;
            let mut ranks = vec![select::rank(Candidate::NONE); run.len() * stride];
            // A list's content does not depend on the order of arrival, so tasks may share it.
            let lists = ranks.chunks_mut(stride).map(Mutex::new).collect();
            let scan = Scan { queries, references, norms, form: ask.form, first, width, lists };
            scan.run(run.clone(), ask, &|done| {
                progress((first as f32 + done * run.len() as f32) / queries.len() as f32)
            })?;
            drop(scan);
            let mut candidates: Vec<Candidate> = ranks.into_iter().map(select::candidate).collect();

            if ask.shortlist.is_some() {
                let lists = candidates.par_chunks_mut(stride).map(|list| &mut list[..width]).zip(run.clone());
                let is_doubtful = |scratch: &mut Scratch, (shortlist, query)| {
                    pulp::Arch::new()
                        .dispatch(Settle { queries, references, query, shortlist, k: ask.k, scratch })
                        .then_some(query)
                };
                answer.doubtful.par_extend(lists.map_init(Scratch::default, is_doubtful).flatten());
            }
            let heads = answer.nearest.of_run(&run).par_chunks_mut(ask.k).zip(candidates.par_chunks(stride));
            heads.for_each(|(head, list)| head.copy_from_slice(&list[..ask.k]));
        }
        Ok(answer)
    }
}

fn shrunk_norms(points: Points<'_>) -> Vec<f32> {
    let (columns, blocks) = (points.space.columns, spans(0..points.len(), 32).collect::<Vec<_>>());
    let of_block = |scratch: &mut Vec<f32>, ids: Range<usize>| {
        scratch.resize(ids.len() * columns, 0.0);
        points.write_all(ids.start, scratch, columns)
    };
    blocks.into_par_iter().map_init(Vec::new, of_block).flatten_iter().collect()
}

#[derive(Default)]
struct Scratch {
    queries: Vec<f32>,
    query_norms: Vec<f32>,
    references: Vec<f32>,
    /// Those that `references` holds.
    reference_ids: Range<usize>,
    sums: Vec<f32>,
}

struct Scan<'a> {
    queries: Points<'a>,
    references: Points<'a>,
    /// The references' norms, in a scan by dot products.
    norms: Option<&'a [f32]>,
    form: DistanceKernel,
    /// The query that the first list belongs to.
    first: usize,
    /// The entries that count. Lists are padded to whole segments.
    width: usize,
    lists: Vec<Mutex<&'a mut [Rank]>>,
}

impl Scan<'_> {
    fn run(&self, run: Range<usize>, ask: Ask<'_>, progress: Progress<'_>) -> Result<()> {
        let Some(probes) = ask.probes else {
            let all: Vec<u32> = (run.start as u32..run.end as u32).collect();
            return self.visit(&[(&all, 0..self.references.len())], progress);
        };
        // Each row's own cell goes first, so that the others meet tight thresholds.
        for (rounds, from, to) in [(0..1, 0.0, 0.2), (1..probes.per_query, 0.2, 1.0)] {
            let visitors = probes.visitors(run.clone(), rounds);
            let visits: Vec<_> = (0..probes.cell_count())
                .map(|cell| (visitors.of(cell), probes.references_in(cell)))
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
            vectorised(
                #[inline(always)]
                || self.gather(block, scratch),
            );
            spans(references, TILE_REFERENCES).try_for_each(|references| {
                pulp::Arch::new().dispatch(Tile { scan: self, block, references, scratch });
                progress(tiles_done.fetch_add(1, Ordering::Relaxed) as f32 / tiles as f32)
            })
        })
    }

    #[inline(always)]
    fn gather(&self, block: &[u32], scratch: &mut Scratch) {
        let (queries, columns) = (self.queries, self.queries.space.columns);
        scratch.queries.resize(block.len() * columns, 0.0);
        scratch.query_norms.clear();
        let known_norms = self.norms.filter(|_| queries.same_as(&self.references));
        for (index, point) in scratch.queries.chunks_mut(columns).enumerate() {
            let query = block[index] as usize;
            queries.prefetch(block.get(index + 2).map_or(query, |&ahead| ahead as usize));
            queries.write(query, point);
            if self.norms.is_some() {
                let norm = if let Some(norms) = known_norms {
                    norms[query]
                } else {
                    queries.space.shrunk_norm(point)
                };
                scratch.query_norms.push(norm);
                queries.space.subtract_centre(point);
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
        if scratch.reference_ids != references {
            scratch.references.resize(count * columns, 0.0);
            for (id, point) in references.clone().zip(scratch.references.chunks_mut(columns)) {
                scan.references.prefetch((id + 2).min(references.end - 1));
                scan.references.write(id, point);
                if scan.norms.is_some() {
                    scan.references.space.subtract_centre(point);
                }
            }
            scratch.reference_ids = references.clone();
        }
        if scan.norms.is_some() {
            multiply(
                MatrixView::new(&scratch.queries, columns),
                MatrixView::new(&scratch.references, columns).transposed(),
                sums,
            );
        }
        for (index, (&query, sums)) in block.iter().zip(sums.chunks_mut(count)).enumerate() {
            if let Some(&ahead) = block.get(index + 4) {
                prefetch(&scan.lists, ahead as usize - scan.first);
            }
            if let Some(norms) = scan.norms {
                let own_norm = scratch.query_norms[index];
                for (sum, norm) in sums.iter_mut().zip(&norms[references.clone()]) {
                    *sum = own_norm + norm - 2.0 * *sum;
                }
            } else {
                for (sum, other) in sums.iter_mut().zip(scratch.references.chunks_exact(columns)) {
                    *sum = scan.form.direct(&scratch.queries[index * columns..][..columns], other);
                }
            }
            select(
                &mut scan.lists[query as usize - scan.first].lock(),
                scan.width - 1,
                references.start,
                sums,
            );
        }
    }
}

/// Twin of `shaders/neighbors/rerank.wgsl` and `shaders/neighbors/settle.wgsl`: puts a shortlist's best `k` by direct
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
            if let Some(next) = shortlist.get(measured + 1).filter(|next| next.is_some()) {
                references.prefetch(next.id as usize);
            }
            references.write(id as usize, other);
            shortlist[measured] = Candidate::new(id, DistanceKernel::SquaredDifference.direct(own, other));
            farthest = if measured < k { farthest.max(shortlist[measured].distance()) } else { farthest };
            measured += 1;
        }
        shortlist[..measured].sort_unstable_by_key(Candidate::rank);
        measured == shortlist.len()
    }
}
