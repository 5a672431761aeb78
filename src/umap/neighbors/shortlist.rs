//! What a back end is asked, what it delivers, and how a shortlist becomes a certain list.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::distance_kernel::DistanceKernel;
use super::measure::{Curve, Measure};
use super::probes::Probes;
use super::space::Points;
use crate::gpu::{Buffer, Gpu};
use crate::util::error::Result;
use crate::util::ranges::spans;

/// `Candidate` in `shaders/neighbors/candidate.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub id: u32,
    /// Non-negative floats order as their bits do.
    distance_bits: u32,
}

impl Candidate {
    /// Sorts after every real one.
    pub const NONE: Self = Self { id: u32::MAX, distance_bits: f32::INFINITY.to_bits() };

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

    /// Sorts by distance, then id.
    #[inline(always)]
    pub fn rank(&self) -> u64 {
        (u64::from(self.distance_bits) << 32) | u64::from(self.id)
    }
}

/// A sorted list of candidates for each query.
pub struct Lists {
    pub width: usize,
    pub candidates: Vec<Candidate>,
    /// The runs of queries that a GPU made them in, with its own copy of each that it could keep.
    pub runs: Vec<(Range<usize>, Option<Buffer>)>,
}

impl Lists {
    pub fn blank(queries: usize, width: usize) -> Self {
        Self { width, candidates: crate::util::huge_pages::zeroed(queries * width), runs: Vec::new() }
    }

    /// The nearest of each query's candidates.
    pub fn best_of<I: Iterator<Item = Candidate>>(
        queries: usize,
        width: usize,
        candidates_of: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let mut lists = Self::blank(queries, width);
        lists.candidates.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |all, (query, list)| {
            all.clear();
            all.extend(candidates_of(query));
            all.resize(all.len().max(width), Candidate::NONE);
            all.select_nth_unstable_by_key(width - 1, Candidate::rank)
                .0
                .sort_unstable_by_key(Candidate::rank);
            list.copy_from_slice(&all[..width]);
        });
        lists
    }

    /// Drops those at `limit` or beyond, and applies any curve that `shaders/graph/memberships.wgsl` lacks.
    /// Returns the measure of what is left.
    pub fn finish(&mut self, measure: Measure, limit: f32) -> Measure {
        let is_beyond = |found: &Candidate| found.is_some() && measure.distance(found.distance()) >= limit;
        let is_curved = !matches!(measure.curve, Curve::Straight | Curve::Root);
        let is_cut = |list: &[Candidate]| list.iter().rfind(|found| found.is_some()).is_some_and(is_beyond);
        if !is_curved && (limit.is_infinite() || !self.candidates.par_chunks(self.width).any(is_cut)) {
            return measure;
        }
        self.runs.clear();
        self.candidates.par_iter_mut().filter(|found| found.is_some()).for_each(|found| {
            *found = match is_beyond(found) {
                true => Candidate::NONE,
                false if is_curved => Candidate::new(found.id, measure.length(found.distance())),
                false => *found,
            }
        });
        if is_curved { Measure { curve: Curve::Straight, ..measure } } else { measure }
    }

    #[inline(always)]
    pub fn of(&self, query: usize) -> &[Candidate] {
        &self.candidates[query * self.width..][..self.width]
    }

    pub fn of_run(&mut self, queries: &Range<usize>) -> &mut [Candidate] {
        &mut self.candidates[queries.start * self.width..queries.end * self.width]
    }

    pub fn pieces<'a>(&'a self, gpu: &'a Gpu) -> impl Iterator<Item = (Range<usize>, Buffer)> {
        let mut runs = self.runs.clone();
        if runs.is_empty() {
            let length = gpu.limits.piece_bytes() / (self.width * size_of::<Candidate>());
            runs.extend(spans(0..self.candidates.len() / self.width, length).map(|run| (run, None)));
        }
        runs.into_iter().map(|(run, kept)| {
            let lists = &self.candidates[run.start * self.width..run.end * self.width];
            (run, kept.unwrap_or_else(|| gpu.upload(lists)))
        })
    }
}

#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub form: DistanceKernel,
    /// At most the number of references.
    pub k: usize,
    /// If set, this many are listed, and the best `k` of them by direct distance are kept.
    pub shortlist: Option<usize>,
    pub probes: Option<&'a Probes<'a>>,
}

impl Ask<'_> {
    pub fn width(&self) -> usize {
        self.shortlist.unwrap_or(self.k)
    }
}

pub struct Answer {
    pub nearest: Lists,
    /// The queries whose full shortlist does not prove that no other reference belongs in their `k`.
    pub doubtful: Vec<usize>,
}

pub type Progress<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

/// A back end that holds the references.
pub trait Shortlister {
    fn references(&self) -> Points<'_>;

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer>;

    /// Brings the back end's own copies up to date, after the lists of `queries` were changed.
    fn refresh(&self, _lists: &Lists, _queries: &[usize]) {}

    /// The `k` nearest by the fast form alone: nearly always the right ones.
    fn roughly_nearest(&self, queries: Points<'_>, k: usize, progress: Progress<'_>) -> Result<Lists> {
        Ok(self
            .answer(
                queries,
                Ask { form: queries.space.first_form(), k, shortlist: None, probes: None },
                progress,
            )?
            .nearest)
    }

    /// The `k` nearest by direct distance.
    fn nearest(
        &self,
        queries: Points<'_>,
        k: usize,
        probes: Option<&Probes<'_>>,
        progress: Progress<'_>,
    ) -> Result<Lists> {
        let form = queries.space.first_form();
        // One more than there are references leaves a list unfilled, which settles all doubt.
        let shortlist = (form == DistanceKernel::DotProduct)
            .then(|| (k + (k / 8).max(8)).min(self.references().len() + 1));
        let Answer { mut nearest, doubtful } =
            self.answer(queries, Ask { form, k, shortlist, probes }, &|done| progress(0.95 * done))?;
        if doubtful.is_empty() {
            return Ok(nearest);
        }
        let rows: Vec<u32> = doubtful.iter().map(|&query| queries.rows[query]).collect();
        let probes = probes.map(|all| {
            let cells = doubtful.iter().flat_map(|&query| all.of(query));
            Probes { cells: cells.copied().collect(), ..*all }
        });
        let ask =
            Ask { form: DistanceKernel::SquaredDifference, k, shortlist: None, probes: probes.as_ref() };
        let again =
            self.answer(Points { rows: &rows, ..queries }, ask, &|done| progress(0.95 + 0.05 * done))?;
        for (index, &query) in doubtful.iter().enumerate() {
            nearest.of_run(&(query..query + 1)).copy_from_slice(again.nearest.of(index));
        }
        self.refresh(&nearest, &doubtful);
        Ok(nearest)
    }
}
