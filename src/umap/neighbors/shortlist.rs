//! What a back end is asked, what it delivers, and how a shortlist becomes a certain list.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::space::Points;
use crate::error::Result;

/// What is summed over the columns. The numbers are `FORM` in `shaders/common/distance_term.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Gives a lower bound of the squared distance, at half the cost of the direct form.
    DotProduct = 0,
    SquaredDifference = 1,
    AbsoluteDifference = 2,
}

/// `Candidate` in `shaders/common/candidate.wgsl`.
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

/// Limits each query to a few cells of the references.
pub struct Probes<'a> {
    /// Where each cell's references begin, then where the last one's end.
    pub cell_starts: &'a [usize],
    pub per_query: usize,
    /// Each query's cells, nearest first.
    pub cells: Vec<u32>,
}

impl Probes<'_> {
    pub fn references_in(&self, cell: usize) -> Range<usize> {
        self.cell_starts[cell]..self.cell_starts[cell + 1]
    }

    /// For each cell, those of `queries` that have it at one of the places in `rounds`: where each
    /// cell's visitors begin, and the visitors.
    pub fn visitors(&self, queries: Range<usize>, rounds: Range<usize>) -> (Vec<usize>, Vec<u32>) {
        let cells_of = |query: usize| &self.cells[query * self.per_query..][rounds.clone()];
        let mut starts = vec![0; self.cell_starts.len() + 1];
        queries.clone().flat_map(cells_of).for_each(|&cell| starts[cell as usize + 2] += 1);
        (2..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut visitors = vec![0; queries.len() * rounds.len()];
        for query in queries {
            for &cell in cells_of(query) {
                visitors[starts[cell as usize + 1]] = query as u32;
                starts[cell as usize + 1] += 1;
            }
        }
        starts.pop();
        (starts, visitors)
    }
}

#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub form: Form,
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
    /// `k` for each query, sorted.
    pub nearest: Vec<Candidate>,
    /// The queries whose full shortlist does not prove that no other reference belongs in their `k`.
    pub doubtful: Vec<usize>,
}

pub type Progress<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

/// A back end that holds the references.
pub trait Shortlister {
    fn references(&self) -> Points<'_>;

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer>;

    /// The `k` nearest by the fast form alone: nearly always the right ones.
    fn roughly_nearest(
        &self,
        queries: Points<'_>,
        k: usize,
        progress: Progress<'_>,
    ) -> Result<Vec<Candidate>> {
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
    ) -> Result<Vec<Candidate>> {
        let form = queries.space.first_form();
        // One more than there are references leaves a list unfilled, which settles all doubt.
        let shortlist =
            (form == Form::DotProduct).then(|| (k + (k / 8).max(8)).min(self.references().len() + 1));
        let Answer { mut nearest, doubtful } =
            self.answer(queries, Ask { form, k, shortlist, probes }, &|done| progress(0.95 * done))?;
        if doubtful.is_empty() {
            return Ok(nearest);
        }
        let rows: Vec<u32> = doubtful.iter().map(|&query| queries.rows[query]).collect();
        let probes = probes.map(|all| {
            let cells =
                doubtful.iter().flat_map(|&query| &all.cells[query * all.per_query..][..all.per_query]);
            Probes { cells: cells.copied().collect(), ..*all }
        });
        let ask = Ask { form: Form::SquaredDifference, k, shortlist: None, probes: probes.as_ref() };
        let again =
            self.answer(Points { rows: &rows, ..queries }, ask, &|done| progress(0.95 + 0.05 * done))?;
        for (query, list) in doubtful.into_iter().zip(again.nearest.chunks(k)) {
            nearest[query * k..][..k].copy_from_slice(list);
        }
        Ok(nearest)
    }
}
