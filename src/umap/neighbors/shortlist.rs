//! Sorted lists of neighbour candidates, and the interface of the CPU and GPU searches that fill them.
//!
//! A search by dot products gives only a lower bound of each distance. So it makes a shortlist a little longer
//! than k, which is then re-ranked by direct distance, computed from the differences. A query is *uncertain* if
//! a reference outside its shortlist could still be among its k nearest, and `Searcher::nearest` searches
//! those queries again by direct distance alone.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::conversion::{ConversionFunction, DistanceConversion};
use super::distance_kernel::DistanceKernel;
use super::gpu::ChunkedPoints;
use super::probes::Probes;
use super::space::PointSet;
use crate::gpu::{Buffer, Gpu};
use crate::util::error::Result;
use crate::util::huge_pages;
use crate::util::ranges::range_chunks;

/// A reference's id and its reduced distance from a query. Matches `Candidate` in
/// `shaders/neighbors/candidate.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub id: u32,
    /// The distance is stored as bits, since non-negative floats sort as their bits do.
    distance_bits: u32,
}

impl Candidate {
    /// An empty list entry, which sorts after every real candidate.
    pub const NONE: Self = Self { id: u32::MAX, distance_bits: f32::INFINITY.to_bits() };

    /// A negative distance becomes 0.
    #[inline(always)]
    pub fn new(id: u32, distance: f32) -> Self {
        Self { id, distance_bits: if distance > 0.0 { distance.to_bits() } else { 0 } }
    }

    pub fn is_some(self) -> bool {
        self.id != Self::NONE.id
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f32::from_bits(self.distance_bits)
    }

    /// Orders candidates by distance, then by id.
    #[inline(always)]
    pub fn sort_key(&self) -> u64 {
        (u64::from(self.distance_bits) << 32) | u64::from(self.id)
    }
}

/// Two references whose distance is wanted, by id. Matches `Pair` in `shaders/neighbors/pair_distances.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub query: u32,
    pub reference: u32,
}

/// A list of `width` candidates for each query, nearest first and padded with empty entries.
pub struct CandidateLists {
    pub width: usize,
    pub candidates: Vec<Candidate>,
    /// The batches in which a GPU made the lists. Empty if the CPU made or converted them.
    pub gpu_batches: Vec<GpuListBatch>,
}

/// The lists of some queries, whose candidates are numbered by their index in `reference_rows`.
pub struct NumberedLists {
    pub reference_rows: Vec<u32>,
    pub lists: CandidateLists,
}

/// The lists of a range of queries that the GPU searched together.
#[derive(Clone)]
pub struct GpuListBatch {
    pub queries: Range<usize>,
    /// The GPU's copy of these lists, if it was kept.
    pub buffer: Option<Buffer>,
}

impl CandidateLists {
    /// Lists to be overwritten: every entry is zero, and not `Candidate::NONE`.
    pub fn zeroed(query_count: usize, width: usize) -> Self {
        Self { width, candidates: huge_pages::zeroed(query_count * width), gpu_batches: Vec::new() }
    }

    /// Keeps the `width` nearest of the candidates that `candidates_of` gives for each query.
    pub fn from_candidates<I: Iterator<Item = Candidate>>(
        query_count: usize,
        width: usize,
        candidates_of: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let mut lists = Self::zeroed(query_count, width);
        lists.candidates.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |all, (query, list)| {
            all.clear();
            all.extend(candidates_of(query));
            all.resize(all.len().max(width), Candidate::NONE);
            let (nearer, _, _) = all.select_nth_unstable_by_key(width - 1, Candidate::sort_key);
            nearer.sort_unstable_by_key(Candidate::sort_key);
            list.copy_from_slice(&all[..width]);
        });
        lists
    }

    /// Readies the lists for the graph stage, and returns the conversion that then applies to them.
    ///
    /// Candidates at `disconnection_distance` or beyond are dropped. `shaders/graph/memberships.wgsl` can only
    /// take a square root, so any other conversion function is applied here.
    pub fn finalize(
        &mut self,
        conversion: DistanceConversion,
        disconnection_distance: f32,
    ) -> DistanceConversion {
        let is_too_far = |entry: &Candidate| {
            entry.is_some() && conversion.distance(entry.distance()) >= disconnection_distance
        };
        let ends_too_far =
            |list: &[Candidate]| list.iter().rfind(|entry| entry.is_some()).is_some_and(is_too_far);
        let must_convert =
            !matches!(conversion.function, ConversionFunction::Identity | ConversionFunction::SquareRoot);
        let must_change = must_convert
            || (!disconnection_distance.is_infinite()
                && self.candidates.par_chunks(self.width).any(ends_too_far));
        if !must_change {
            return conversion;
        }
        self.gpu_batches.clear();
        self.candidates.par_iter_mut().filter(|entry| entry.is_some()).for_each(|entry| {
            if is_too_far(entry) {
                *entry = Candidate::NONE;
            } else if must_convert {
                *entry = Candidate::new(entry.id, conversion.scaled_distance(entry.distance()));
            }
        });
        if must_convert {
            DistanceConversion { function: ConversionFunction::Identity, ..conversion }
        } else {
            conversion
        }
    }

    /// Keeps only the first `width` entries of each list.
    pub fn truncate(&mut self, width: usize) {
        if width < self.width {
            let mut shorter = Self::zeroed(self.query_count(), width);
            let lists = shorter.candidates.par_chunks_mut(width).zip(self.candidates.par_chunks(self.width));
            lists.for_each(|(out, list)| out.copy_from_slice(&list[..width]));
            *self = shorter;
        }
    }

    pub fn query_count(&self) -> usize {
        self.candidates.len() / self.width
    }

    #[inline(always)]
    pub fn list(&self, query: usize) -> &[Candidate] {
        &self.candidates[query * self.width..][..self.width]
    }

    /// The lists of `queries`, one after another.
    pub fn lists_mut(&mut self, queries: &Range<usize>) -> &mut [Candidate] {
        &mut self.candidates[queries.start * self.width..queries.end * self.width]
    }

    /// The lists on the GPU, one buffer for each range of queries. Those that are not there yet are uploaded.
    pub fn gpu_chunks<'a>(&'a self, gpu: &'a Gpu) -> impl Iterator<Item = (Range<usize>, Buffer)> {
        let mut batches = self.gpu_batches.clone();
        if batches.is_empty() {
            let batch_size = gpu.limits.chunk_bytes() / (self.width * size_of::<Candidate>());
            batches.extend(
                range_chunks(0..self.query_count(), batch_size)
                    .map(|queries| GpuListBatch { queries, buffer: None }),
            );
        }
        batches.into_iter().map(|GpuListBatch { queries, buffer }| {
            let lists = &self.candidates[queries.start * self.width..queries.end * self.width];
            (queries, buffer.unwrap_or_else(|| gpu.upload(lists)))
        })
    }
}

/// The settings of one pass of the queries over the references.
#[derive(Clone, Copy)]
pub struct PassOptions<'a> {
    pub kernel: DistanceKernel,
    /// How many neighbours to return for each query: at most the number of references.
    pub k: usize,
    /// If set, this many candidates are shortlisted, and the `k` nearest of them by direct distance are kept.
    pub shortlist_width: Option<usize>,
    /// If set, a query is compared only with the references in its cells.
    pub probes: Option<&'a Probes<'a>>,
}

impl PassOptions<'_> {
    /// The length of the lists that the scan over the references fills.
    pub fn width(&self) -> usize {
        self.shortlist_width.unwrap_or(self.k)
    }
}

/// What one pass of the queries over the references found.
pub struct PassResult {
    pub nearest: CandidateLists,
    /// In ascending order, the queries whose shortlist does not prove that their `k` nearest are in it.
    pub uncertain: Vec<usize>,
}

/// Takes the fraction of the work that is done, and returns an error to cancel it.
pub type SearchProgress<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

/// The progress of one phase, which spans `from` to `to` of `progress`.
pub fn progress_within(
    progress: SearchProgress<'_>,
    from: f32,
    to: f32,
) -> impl Fn(f32) -> Result<()> + Sync {
    move |done| progress(from + done * (to - from))
}

/// Searches a fixed set of references by brute force, on the CPU or on the GPU.
pub trait Searcher {
    fn references(&self) -> PointSet<'_>;

    /// Compares the queries with the references once, and re-ranks the shortlists if `options` asks for any.
    fn run_pass(
        &self,
        queries: PointSet<'_>,
        options: PassOptions<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<PassResult>;

    /// The kernel for the first pass of a search.
    fn fastest_kernel(&self) -> DistanceKernel {
        self.references().space.fastest_kernel()
    }

    /// Writes the direct distance of each of `pairs` of references, which are in order of their query.
    fn measure_pairs(&self, pairs: &[Pair], distances: &mut [f32]) -> Result<()>;

    /// The references as the GPU holds them, if this searcher runs there.
    fn gpu_points(&self) -> Option<&ChunkedPoints<'_>> {
        None
    }

    /// Updates the GPU's copies of `lists`, after the lists of some queries (in ascending order) were changed.
    fn update_gpu_copies(&self, _lists: &CandidateLists, _changed_queries: &[usize]) {}

    /// Each query's `k` nearest references by the fastest kernel, without re-ranking. They are nearly always
    /// the true nearest.
    fn roughly_nearest(
        &self,
        queries: PointSet<'_>,
        k: usize,
        progress: SearchProgress<'_>,
    ) -> Result<CandidateLists> {
        let kernel = self.fastest_kernel();
        let options = PassOptions { kernel, k, shortlist_width: None, probes: None };
        let mut nearest = self.run_pass(queries, options, &progress_within(progress, 0.0, 0.95))?.nearest;
        if kernel == DistanceKernel::DotProduct {
            // Far from the centre, the lower bounds of many distances are 0, and do not rank the references.
            let is_unranked = |&query: &usize| nearest.list(query)[1.min(k - 1)].distance() == 0.0;
            let unranked: Vec<usize> = (0..queries.len()).into_par_iter().filter(is_unranked).collect();
            self.search_again_directly(queries, &unranked, None, &mut nearest, progress)?;
        }
        Ok(nearest)
    }

    /// Each query's `k` nearest references by direct distance: among all, or among those in its probed cells.
    fn nearest(
        &self,
        queries: PointSet<'_>,
        k: usize,
        probes: Option<&Probes<'_>>,
        progress: SearchProgress<'_>,
    ) -> Result<CandidateLists> {
        let kernel = self.fastest_kernel();
        // A shortlist longer than the number of references stays unfilled, so its query is never uncertain.
        let shortlist_width = (kernel == DistanceKernel::DotProduct)
            .then(|| (k + (k / 8).max(8)).min(self.references().len() + 1));
        let options = PassOptions { kernel, k, shortlist_width, probes };
        let PassResult { mut nearest, uncertain } =
            self.run_pass(queries, options, &progress_within(progress, 0.0, 0.95))?;
        self.search_again_directly(queries, &uncertain, probes, &mut nearest, progress)?;
        Ok(nearest)
    }

    /// Each reference's `k` nearest references among those in its probed cells.
    fn nearest_among_references(
        &self,
        k: usize,
        probes: &Probes<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<NumberedLists> {
        let points = self.references();
        Ok(NumberedLists {
            reference_rows: points.rows.to_vec(),
            lists: self.nearest(points, k, Some(probes), progress)?,
        })
    }

    /// Replaces the lists of the `uncertain` queries, which are in ascending order, by searching them by direct
    /// distance. This is the last twentieth of `progress`.
    fn search_again_directly(
        &self,
        queries: PointSet<'_>,
        uncertain: &[usize],
        probes: Option<&Probes<'_>>,
        nearest: &mut CandidateLists,
        progress: SearchProgress<'_>,
    ) -> Result<()> {
        if uncertain.is_empty() {
            return Ok(());
        }
        let rows: Vec<u32> = uncertain.iter().map(|&query| queries.rows[query]).collect();
        let cells_of = |&query: &usize| probes.map_or(&[][..], |all| all.cells_of(query));
        let cells: Vec<u32> = uncertain.iter().flat_map(cells_of).copied().collect();
        let probes = probes.map(|all| Probes { cells: &cells, ..*all });
        let options = PassOptions {
            kernel: DistanceKernel::SquaredDifference,
            k: nearest.width,
            shortlist_width: None,
            probes: probes.as_ref(),
        };
        let second_pass = self.run_pass(
            PointSet { rows: &rows, ..queries },
            options,
            &progress_within(progress, 0.95, 1.0),
        )?;
        for (index, &query) in uncertain.iter().enumerate() {
            nearest.lists_mut(&(query..query + 1)).copy_from_slice(second_pass.nearest.list(index));
        }
        self.update_gpu_copies(nearest, uncertain);
        Ok(())
    }
}
