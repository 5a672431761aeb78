//! The brute-force search on all CPU cores.
//!
//! Queries are taken in batches, to bound memory. A task compares one block of a batch with one tile of
//! references after another, by matrix product where the metric allows, and `select` inserts the nearest into
//! each query's list.

mod point_groups;
mod select;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use self::point_groups::{ColumnSets, PointGroups};
use self::select::{PackedCandidate, SEGMENT, select};
use super::distance_kernel::DistanceKernel;
use super::probes::Probes;
use super::shortlist::{
    Candidate, CandidateLists, Pair, PassOptions, PassResult, SearchProgress, Searcher, progress_within,
};
use super::space::PointSet;
use crate::linalg::{MatrixView, multiply, prefetch, vectorised};
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

const QUERIES_PER_BLOCK: usize = 256;
/// Sparse points are compared so quickly that a tile must serve more queries to be worth loading.
const SPARSE_QUERIES_PER_BLOCK: usize = 1024;
const REFERENCES_PER_TILE: usize = 512;
const PAIRS_PER_TASK: usize = 4096;
/// A search of few queries is cut into about this many tasks, to keep all cores busy.
const MIN_TASKS: usize = 128;
/// The most list entries in a batch of queries, which bounds the memory that shortlists take.
const ENTRIES_PER_BATCH: usize = if cfg!(test) { 1 << 16 } else { 1 << 23 };

/// Searches a set of references on the CPU.
pub struct CpuSearcher<'a> {
    references: PointSet<'a>,
    /// The references' shrunk norms, computed by the first pass that uses dot products. The references
    /// themselves are centred a tile at a time, since a centred copy would double the memory.
    reference_norms: OnceCell<Vec<f32>>,
    /// Whether nearly all of the references' values equal the centre's, as those of a one-hot category do.
    is_sparse: bool,
}

impl<'a> CpuSearcher<'a> {
    pub fn new(references: PointSet<'a>) -> Self {
        Self { references, reference_norms: OnceCell::new(), is_sparse: point_groups::is_sparse(references) }
    }
}

impl Searcher for CpuSearcher<'_> {
    fn references(&self) -> PointSet<'_> {
        self.references
    }

    fn fastest_kernel(&self) -> DistanceKernel {
        let space = self.references.space;
        if self.is_sparse { space.kernel } else { space.fastest_kernel() }
    }

    fn run_pass(
        &self,
        queries: PointSet<'_>,
        options: PassOptions<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<PassResult> {
        let PassOptions { kernel, k, shortlist_width, probes } = options;
        let references = self.references;
        let width = options.width();
        let stride = width.next_multiple_of(SEGMENT);
        let reference_norms = (kernel == DistanceKernel::DotProduct)
            .then(|| &self.reference_norms.get_or_init(|| shrunk_norms(references))[..]);
        let mut result =
            PassResult { nearest: CandidateLists::zeroed(queries.len(), k), uncertain: Vec::new() };
        for batch in range_chunks(0..queries.len(), ENTRIES_PER_BATCH / stride) {
            let first_query = batch.start;
            let mut packed = vec![select::pack(Candidate::NONE); batch.len() * stride];
            // A list's content does not depend on the order of insertion, so tasks may share it.
            let lists = packed.chunks_mut(stride).map(Mutex::new).collect();
            let is_sparse = self.is_sparse;
            let scan = CpuScan {
                queries,
                references,
                reference_norms,
                kernel,
                is_sparse,
                first_query,
                width,
                lists,
            };
            scan.run(batch.clone(), probes, &|done| {
                progress((first_query as f32 + done * batch.len() as f32) / queries.len() as f32)
            })?;
            drop(scan);
            let mut candidates: Vec<Candidate> = packed.into_iter().map(select::unpack).collect();

            if shortlist_width.is_some() {
                let shortlists =
                    candidates.par_chunks_mut(stride).map(|list| &mut list[..width]).zip(batch.clone());
                let rerank = |scratch: &mut ScanBuffers, (shortlist, query)| {
                    let task = RerankTask { queries, references, query, shortlist, k, scratch };
                    let is_uncertain = pulp::Arch::new().dispatch(task);
                    is_uncertain.then_some(query)
                };
                result.uncertain.par_extend(shortlists.map_init(ScanBuffers::default, rerank).flatten());
            }
            let outputs = result.nearest.lists_mut(&batch).par_chunks_mut(k);
            outputs
                .zip(candidates.par_chunks(stride))
                .for_each(|(out, list)| out.copy_from_slice(&list[..k]));
        }
        Ok(result)
    }

    fn measure_pairs(&self, pairs: &[Pair], distances: &mut [f32]) -> Result<()> {
        let points = self.references;
        pairs.par_chunks(PAIRS_PER_TASK).zip(distances.par_chunks_mut(PAIRS_PER_TASK)).for_each(
            |(pairs, distances)| {
                vectorised(
                    #[inline(always)]
                    || write_pair_distances(points, pairs, distances),
                );
            },
        );
        Ok(())
    }
}

/// Writes the direct distance of each pair of `points`.
#[inline(always)]
fn write_pair_distances(points: PointSet<'_>, pairs: &[Pair], distances: &mut [f32]) {
    let mut query_point = vec![0.0; points.space.columns];
    let mut reference_point = query_point.clone();
    for (index, (pair, distance)) in pairs.iter().zip(distances).enumerate() {
        if let Some(ahead) = pairs.get(index + 2) {
            points.prefetch(ahead.reference as usize);
        }
        if index == 0 || pair.query != pairs[index - 1].query {
            points.write(pair.query as usize, &mut query_point);
        }
        points.write(pair.reference as usize, &mut reference_point);
        *distance = points.space.kernel.direct_distance(&query_point, &reference_point);
    }
}

/// `MetricSpace::shrunk_norm` of every point.
fn shrunk_norms(points: PointSet<'_>) -> Vec<f32> {
    let columns = points.space.columns;
    let blocks: Vec<_> = range_chunks(0..points.len(), 32).collect();
    let norms_of_block = |scratch: &mut Vec<f32>, ids: Range<usize>| {
        scratch.resize(ids.len() * columns, 0.0);
        points.write_with_norms(ids.start, scratch, columns)
    };
    blocks.into_par_iter().map_init(Vec::new, norms_of_block).flatten_iter().collect()
}

/// Working memory that a thread reuses from one task to the next.
#[derive(Default)]
struct ScanBuffers {
    queries: Vec<f32>,
    query_norms: Vec<f32>,
    /// In a scan of sparse points, the columns in which each of `queries` differs from the centre.
    query_columns: ColumnSets,
    references: Vec<f32>,
    /// The tile of `references`, rearranged for a scan by squared differences.
    reference_groups: PointGroups,
    /// The ids of the points that `references` holds.
    reference_ids: Range<usize>,
    distances: Vec<f32>,
}

/// Some queries, and the references that each of them is to be compared with.
struct TileComparison<'a> {
    query_ids: &'a [u32],
    reference_ids: Range<usize>,
}

/// Fills the lists of one batch of queries.
struct CpuScan<'a> {
    queries: PointSet<'a>,
    references: PointSet<'a>,
    /// Present only in a scan by dot products.
    reference_norms: Option<&'a [f32]>,
    kernel: DistanceKernel,
    /// See `CpuSearcher::is_sparse`.
    is_sparse: bool,
    /// The query that the first list belongs to.
    first_query: usize,
    /// How many entries of a list are wanted. The lists are longer, being padded to whole segments.
    width: usize,
    lists: Vec<Mutex<&'a mut [PackedCandidate]>>,
}

impl CpuScan<'_> {
    fn run(
        &self,
        batch: Range<usize>,
        probes: Option<&Probes<'_>>,
        progress: SearchProgress<'_>,
    ) -> Result<()> {
        let Some(probes) = probes else {
            let query_ids: Vec<u32> = (batch.start as u32..batch.end as u32).collect();
            let stripe_count = MIN_TASKS.div_ceil(batch.len().div_ceil(QUERIES_PER_BLOCK));
            let stripe_length =
                self.references.len().div_ceil(stripe_count).next_multiple_of(REFERENCES_PER_TILE);
            let stripes = range_chunks(0..self.references.len(), stripe_length)
                .map(|reference_ids| TileComparison { query_ids: &query_ids, reference_ids });
            return self.compare(&Vec::from_iter(stripes), progress);
        };
        // Each query's nearest cell goes first, so that the other cells meet tight thresholds.
        for (rounds, from, to) in [(0..1, 0.0, 0.2), (1..probes.per_query, 0.2, 1.0)] {
            let queries = probes.queries_by_cell(batch.clone(), rounds);
            let comparison_of = |cell| TileComparison {
                query_ids: queries.in_cell(cell),
                reference_ids: probes.references_in(cell),
            };
            let comparisons: Vec<_> = (0..probes.cell_count()).map(comparison_of).collect();
            self.compare(&comparisons, &progress_within(progress, from, to))?;
        }
        Ok(())
    }

    /// Cuts the comparisons into blocks of queries, and runs the blocks in parallel.
    fn compare(&self, comparisons: &[TileComparison<'_>], progress: SearchProgress<'_>) -> Result<()> {
        let block_size = if self.is_sparse { SPARSE_QUERIES_PER_BLOCK } else { QUERIES_PER_BLOCK };
        let mut blocks = Vec::new();
        for TileComparison { query_ids, reference_ids } in comparisons {
            if query_ids.is_empty() || reference_ids.is_empty() {
                continue;
            }
            let block_count = query_ids.len().div_ceil(block_size);
            for query_ids in query_ids.chunks(query_ids.len().div_ceil(block_count)) {
                blocks.push(TileComparison { query_ids, reference_ids: reference_ids.clone() });
            }
        }
        let tile_count: usize =
            blocks.iter().map(|block| block.reference_ids.len().div_ceil(REFERENCES_PER_TILE)).sum();
        let tiles_done = AtomicUsize::new(0);
        blocks.into_par_iter().try_for_each_init(ScanBuffers::default, |scratch, block| {
            let query_ids = block.query_ids;
            vectorised(
                #[inline(always)]
                || self.load_queries(query_ids, scratch),
            );
            for reference_ids in range_chunks(block.reference_ids, REFERENCES_PER_TILE) {
                pulp::Arch::new().dispatch(TileTask { scan: self, query_ids, reference_ids, scratch });
                progress(tiles_done.fetch_add(1, Ordering::Relaxed) as f32 / tile_count as f32)?;
            }
            Ok(())
        })
    }

    /// Writes a block of queries to `scratch`. For dot products, it centres them and stores their norms.
    #[inline(always)]
    fn load_queries(&self, query_ids: &[u32], scratch: &mut ScanBuffers) {
        let queries = self.queries;
        let columns = queries.space.columns;
        scratch.queries.resize(query_ids.len() * columns, 0.0);
        scratch.query_norms.clear();
        let known_norms = self.reference_norms.filter(|_| queries.same_as(&self.references));
        for (index, point) in scratch.queries.chunks_mut(columns).enumerate() {
            let query = query_ids[index] as usize;
            queries.prefetch(query_ids.get(index + 2).map_or(query, |&ahead| ahead as usize));
            queries.write(query, point);
            if self.reference_norms.is_some() {
                let norm = if let Some(norms) = known_norms {
                    norms[query]
                } else {
                    queries.space.shrunk_norm(point)
                };
                scratch.query_norms.push(norm);
                queries.space.subtract_centre(point);
            }
        }
        if self.is_sparse {
            scratch.query_columns.load(&scratch.queries, &queries.space.centre, 1);
        }
    }
}

/// Compares the block of queries in `scratch` with one tile of references, and updates the queries' lists.
/// It is a struct so that `pulp` can compile it for each instruction set.
struct TileTask<'a, 'scan> {
    scan: &'a CpuScan<'scan>,
    query_ids: &'a [u32],
    reference_ids: Range<usize>,
    scratch: &'a mut ScanBuffers,
}

impl pulp::WithSimd for TileTask<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Self { scan, query_ids, reference_ids, scratch } = self;
        let columns = scan.queries.space.columns;
        let reference_count = reference_ids.len();
        let pair_count = query_ids.len() * reference_count;
        scratch.distances.resize(scratch.distances.len().max(pair_count), 0.0);
        let distances = &mut scratch.distances[..pair_count];
        if scratch.reference_ids != reference_ids {
            scratch.references.resize(reference_count * columns, 0.0);
            for (id, point) in reference_ids.clone().zip(scratch.references.chunks_mut(columns)) {
                scan.references.prefetch((id + 2).min(reference_ids.end - 1));
                scan.references.write(id, point);
                if scan.reference_norms.is_some() {
                    scan.references.space.subtract_centre(point);
                }
            }
            if scan.kernel == DistanceKernel::SquaredDifference {
                let sparse_centre = scan.is_sparse.then_some(&scan.references.space.centre[..]);
                scratch.reference_groups.load::<S>(&scratch.references, columns, sparse_centre);
            }
            scratch.reference_ids = reference_ids.clone();
        }
        if scan.reference_norms.is_some() {
            // These are dot products until the loop below adds the norms.
            multiply(
                MatrixView::new(&scratch.queries, columns),
                MatrixView::new(&scratch.references, columns).transposed(),
                distances,
            );
        } else if scan.kernel == DistanceKernel::SquaredDifference {
            let query_columns = scan.is_sparse.then_some(&scratch.query_columns);
            scratch.reference_groups.write_distances(simd, &scratch.queries, query_columns, distances);
        }
        for (index, (&query, distances)) in
            query_ids.iter().zip(distances.chunks_mut(reference_count)).enumerate()
        {
            if let Some(&ahead) = query_ids.get(index + 4) {
                prefetch(&scan.lists, ahead as usize - scan.first_query);
            }
            if let Some(norms) = scan.reference_norms {
                let query_norm = scratch.query_norms[index];
                for (distance, norm) in distances.iter_mut().zip(&norms[reference_ids.clone()]) {
                    *distance = query_norm + norm - 2.0 * *distance;
                }
            } else if scan.kernel != DistanceKernel::SquaredDifference {
                for (distance, reference) in
                    distances.iter_mut().zip(scratch.references.chunks_exact(columns))
                {
                    *distance = scan
                        .kernel
                        .direct_distance(&scratch.queries[index * columns..][..columns], reference);
                }
            }
            select(
                &mut scan.lists[query as usize - scan.first_query].lock(),
                scan.width - 1,
                reference_ids.start,
                distances,
            );
        }
    }
}

/// Moves a shortlist's `k` nearest by direct distance to its front, and returns whether the query is uncertain.
/// On the GPU, `shaders/neighbors/rerank.wgsl` and `shaders/neighbors/settle.wgsl` do this.
struct RerankTask<'a> {
    queries: PointSet<'a>,
    references: PointSet<'a>,
    query: usize,
    shortlist: &'a mut [Candidate],
    k: usize,
    scratch: &'a mut ScanBuffers,
}

impl pulp::WithSimd for RerankTask<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> bool {
        let Self { queries, references, query, shortlist, k, scratch } = self;
        let query_point = &mut scratch.queries;
        let reference_point = &mut scratch.references;
        query_point.resize(queries.space.columns, 0.0);
        reference_point.resize(queries.space.columns, 0.0);
        queries.write(query, query_point);
        // The largest direct distance among the first k candidates.
        let mut farthest = 0f32;
        let mut reranked = 0;
        // The lower bounds ascend, so once one exceeds `farthest`, no later candidate is among the k nearest.
        while reranked < shortlist.len()
            && shortlist[reranked].is_some()
            && (reranked < k || shortlist[reranked].distance() <= farthest)
        {
            let id = shortlist[reranked].id;
            if let Some(next) = shortlist.get(reranked + 1).filter(|next| next.is_some()) {
                references.prefetch(next.id as usize);
            }
            references.write(id as usize, reference_point);
            let distance = DistanceKernel::SquaredDifference.direct_distance(query_point, reference_point);
            shortlist[reranked] = Candidate::new(id, distance);
            farthest = if reranked < k { farthest.max(shortlist[reranked].distance()) } else { farthest };
            reranked += 1;
        }
        shortlist[..reranked].sort_unstable_by_key(Candidate::sort_key);
        reranked == shortlist.len()
    }
}
