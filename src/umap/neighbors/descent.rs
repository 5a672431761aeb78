//! Improves approximate neighbour lists by trying the neighbours of each row's neighbours, as NN-descent does.
//!
//! In a round, each row tries the rows that `links` leads it to. The host finds these pairs for both back ends, and
//! a `Searcher` measures them. A round reads only the links from before it, so its result does not depend on the
//! order of the work.

use std::ops::Range;

use rayon::prelude::*;

use super::links::{Links, PairBatch, QUERIES_PER_TASK};
use super::probes::Probes;
use super::shortlist::{Candidate, NumberedLists, Pair, SearchProgress, Searcher};
use crate::util::error::Result;
use crate::util::random;
use crate::util::ranges::range_chunks;

/// The list entries of the queries whose pairs are measured together. It bounds the memory that pairs take.
const ENTRIES_PER_BATCH: usize = if cfg!(test) { 1 << 15 } else { 1 << 21 };

/// The lists between rounds.
pub struct Descent {
    /// The queries are the references.
    found: NumberedLists,
    /// Whether each entry of the lists has arrived since the last round began.
    is_new: Vec<bool>,
}

impl Descent {
    /// `found` is what a search found for its own references.
    pub fn new(mut found: NumberedLists) -> Self {
        found.lists.gpu_batches.clear();
        Self { is_new: vec![true; found.lists.candidates.len()], found }
    }

    pub fn found(&self) -> &NumberedLists {
        &self.found
    }

    pub fn finish(self) -> NumberedLists {
        self.found
    }

    /// Adds the result of another search of the same rows, which may have numbered them differently.
    pub fn merge(&mut self, other: NumberedLists) {
        let mut id_of_row = vec![0; other.reference_rows.iter().max().map_or(0, |&row| row as usize + 1)];
        for (id, &row) in (0..).zip(&self.found.reference_rows) {
            id_of_row[row as usize] = id;
        }
        let own_ids: Vec<u32> = other.reference_rows.par_iter().map(|&row| id_of_row[row as usize]).collect();
        let width = self.found.lists.width;
        let lists = self.found.lists.candidates.par_chunks_mut(width).zip(self.is_new.par_chunks_mut(width));
        lists.zip(random::inverse_permutation(&own_ids)).for_each(|((list, is_new), other_id)| {
            for entry in other.lists.list(other_id as usize).iter().filter(|entry| entry.is_some()) {
                if entry.distance() > list[width - 1].distance() {
                    break;
                }
                insert(list, is_new, Candidate::new(own_ids[entry.id as usize], entry.distance()));
            }
        });
    }

    /// Lets every row try the links of its links once. The lists were made by `searcher`, with at least these `probes`.
    pub fn run_round(
        &mut self,
        searcher: &dyn Searcher,
        probes: &Probes<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<()> {
        let links = Links::new(&self.found.lists, &self.is_new, probes);
        let width = self.found.lists.width;
        let rows = self.found.reference_rows.len();
        let batches = Vec::from_iter(range_chunks(0..rows, ENTRIES_PER_BATCH / width));
        // The memory of a batch is reused, since fresh memory would cost as much as filling it.
        let mut batch = PairBatch::default();
        let mut next_batch = PairBatch::default();
        let mut distances = Vec::new();
        batch.find(&links, probes, batches[0].clone());
        for (index, queries) in batches.iter().enumerate() {
            progress(queries.start as f32 / rows as f32)?;
            distances.resize(distances.len().max(batch.count), 0.0);
            // The cores find the next pairs while the GPU measures these.
            rayon::in_place_scope(|scope| {
                if let Some(next) = batches.get(index + 1) {
                    scope.spawn(|_| next_batch.find(&links, probes, next.clone()));
                }
                searcher.measure_pairs(batch.pairs(), &mut distances[..batch.count])
            })?;
            self.insert_measured(queries, batch.pairs(), &distances);
            std::mem::swap(&mut batch, &mut next_batch);
        }
        Ok(())
    }

    /// Offers the `pairs` of some `queries` to their lists. Only the pairs that get in then count as new.
    fn insert_measured(&mut self, queries: &Range<usize>, pairs: &[Pair], distances: &[f32]) {
        let width = self.found.lists.width;
        let lists = self.found.lists.lists_mut(queries).par_chunks_mut(QUERIES_PER_TASK * width);
        let is_new =
            self.is_new[queries.start * width..queries.end * width].par_chunks_mut(QUERIES_PER_TASK * width);
        lists.zip(is_new).enumerate().for_each(|(task, (lists, is_new))| {
            is_new.fill(false);
            let first_query = queries.start + task * QUERIES_PER_TASK;
            let [start, end] = [first_query, first_query + QUERIES_PER_TASK]
                .map(|query| pairs.partition_point(|pair| (pair.query as usize) < query));
            for (pair, &distance) in pairs[start..end].iter().zip(&distances[start..end]) {
                let first = (pair.query as usize - first_query) * width;
                let candidate = Candidate::new(pair.reference, distance);
                insert(&mut lists[first..first + width], &mut is_new[first..first + width], candidate);
            }
        });
    }
}

/// Puts `candidate` into the sorted `list` and marks it as new, unless it is too far or is there already.
#[inline(always)]
fn insert(list: &mut [Candidate], is_new: &mut [bool], candidate: Candidate) {
    let last = list.len() - 1;
    if candidate.sort_key() >= list[last].sort_key() || list.iter().any(|entry| entry.id == candidate.id) {
        return;
    }
    let rank = list.partition_point(|entry| entry.sort_key() < candidate.sort_key());
    list.copy_within(rank..last, rank + 1);
    is_new.copy_within(rank..last, rank + 1);
    list[rank] = candidate;
    is_new[rank] = true;
}
