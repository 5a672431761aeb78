//! Finds the pairs of rows that a round of `descent` tries.
//!
//! A row's *links* are the rows in its list, and some rows that list it. Each row tries the links of its nearest
//! links. It skips the rows in the cells that it has probed, which are most of them, and any route that an earlier
//! round has tried, which is one with no new link in it.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::probes::Probes;
use super::shortlist::{Candidate, CandidateLists, Pair};
use crate::linalg::prefetch;
use crate::util::ranges::range_chunks;
use crate::util::{huge_pages, random};

/// The most cells that a `Tag` can tell apart.
pub const MAX_CELLS: usize = (1 << 15) - 1;
/// A row tries the links of this many of the rows in its list.
const FOLLOWED_NEIGHBORS: usize = 12;
/// A row has links to up to this many rows that list it, and tries the links of them all.
const REVERSE_LINKS: usize = 12;
pub const QUERIES_PER_TASK: usize = 256;
/// The length of the table that remembers which rows a query has tried.
const TRIED_SLOTS: usize = 2048;

/// Each row's links: its list, and then `REVERSE_LINKS` more.
pub struct Links {
    per_row: usize,
    ids: Vec<u32>,
    /// These are apart from the ids because most links are skipped for their tag alone.
    tags: Vec<Tag>,
}

/// A linked row's cell, and in the lowest bit whether the link is new.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Tag(u16);

impl Tag {
    /// The tag of an empty link, which no row tries.
    const NONE: Self = Self::new(MAX_CELLS as u16, false);

    const fn new(cell: u16, is_new: bool) -> Self {
        Self(cell << 1 | is_new as u16)
    }

    fn cell(self) -> usize {
        usize::from(self.0 >> 1)
    }

    fn is_new(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Links {
    /// The links of `lists`, which were made with at least these `probes`. `is_new` has a flag for each entry.
    pub fn new(lists: &CandidateLists, is_new: &[bool], probes: &Probes<'_>) -> Self {
        let width = lists.width;
        let rows = lists.query_count();
        let mut cells = vec![0; rows];
        for cell in 0..probes.cell_count() {
            cells[probes.references_in(cell)].fill(cell as u16);
        }
        // Each row that lists another competes for one of its slots, and the nearest wins, in any order of arrival.
        let mut slots = Vec::with_capacity(rows * REVERSE_LINKS);
        huge_pages::prefer_huge(&mut slots);
        slots.par_extend((0..rows * REVERSE_LINKS).into_par_iter().map(|_| AtomicU64::new(u64::MAX)));
        (0..rows).into_par_iter().with_min_len(QUERIES_PER_TASK).for_each(|row| {
            let slot = random::below(random::draw(0, row as u32), REVERSE_LINKS as u32) as usize;
            let cell = u32::from(cells[row]);
            for (entry, &is_new) in lists.list(row).iter().zip(&is_new[row * width..]) {
                // A row that has probed this row's cell has met this row already.
                if entry.is_some() && !probes.has_probed(entry.id as usize, cell) {
                    let key =
                        Candidate::new((row as u32) << 1 | u32::from(is_new), entry.distance()).sort_key();
                    slots[entry.id as usize * REVERSE_LINKS + slot].fetch_min(key, Relaxed);
                }
            }
        });

        let per_row = width + REVERSE_LINKS;
        let mut links = Self {
            per_row,
            ids: huge_pages::zeroed(rows * per_row),
            tags: huge_pages::zeroed(rows * per_row),
        };
        let outs = links.ids.par_chunks_mut(per_row).zip(links.tags.par_chunks_mut(per_row));
        outs.enumerate().with_min_len(QUERIES_PER_TASK).for_each(|(row, (ids, tags))| {
            let listed =
                lists.list(row).iter().zip(&is_new[row * width..]).map(|(entry, &is_new)| (entry.id, is_new));
            let keys =
                slots[row * REVERSE_LINKS..][..REVERSE_LINKS].iter().map(|slot| slot.load(Relaxed) as u32);
            for (index, (id, is_new)) in listed.chain(keys.map(|key| (key >> 1, key & 1 == 1))).enumerate() {
                // An empty entry or slot has an id beyond the rows. Its link leads back to the row itself.
                (ids[index], tags[index]) = match cells.get(id as usize) {
                    Some(&cell) => (id, Tag::new(cell, is_new)),
                    None => (row as u32, Tag::NONE),
                };
            }
        });
        links
    }

    /// Sets `pairs` to those that `queries` try in this round. A few may be in the lists already, or come twice.
    fn find_pairs(&self, probes: &Probes<'_>, queries: Range<usize>, pairs: &mut Vec<Pair>) {
        let per_row = self.per_row;
        let width = per_row - REVERSE_LINKS;
        pairs.clear();
        let mut is_probed = vec![false; MAX_CELLS + 1];
        is_probed[Tag::NONE.cell()] = true;
        // The last pair whose reference hashed to each slot.
        let mut tried = vec![Pair { query: u32::MAX, reference: 0 }; TRIED_SLOTS];
        let mut reached = vec![0; (FOLLOWED_NEIGHBORS + REVERSE_LINKS + 1) * per_row];
        let followed_by = |query: usize| {
            (1..=FOLLOWED_NEIGHBORS).chain(width..per_row).map(move |index| query * per_row + index)
        };
        for query in queries {
            for link in followed_by((query + 1).min(self.ids.len() / per_row - 1)) {
                let first = self.ids[link] as usize * per_row;
                prefetch(&self.tags, first);
                prefetch(&self.tags, first + per_row - 1);
            }
            for &cell in probes.cells_of(query) {
                is_probed[cell as usize] = true;
            }
            // Collects the indices of the links to try. The loop has no branch, which could not be predicted.
            let mut count = 0;
            let mut reach = |indices: Range<usize>, is_new_route: bool| {
                for (index, tag) in indices.clone().zip(&self.tags[indices]) {
                    reached[count] = index;
                    count += usize::from((is_new_route | tag.is_new()) & !is_probed[tag.cell()]);
                }
            };
            reach(query * per_row + width..(query + 1) * per_row, false);
            for link in followed_by(query).filter(|&link| self.ids[link] as usize != query) {
                let first = self.ids[link] as usize * per_row;
                reach(first..first + per_row, self.tags[link].is_new());
            }
            for &cell in probes.cells_of(query) {
                is_probed[cell as usize] = false;
            }
            // The ids are fetched in a loop of their own, so that the cache misses overlap.
            for index in &mut reached[..count] {
                *index = self.ids[*index] as usize;
            }

            let mut is_first_try = |reference: u32| {
                let pair = Pair { query: query as u32, reference };
                std::mem::replace(&mut tried[reference as usize % TRIED_SLOTS], pair) != pair
            };
            for &listed in &self.ids[query * per_row..][..width] {
                is_first_try(listed);
            }
            let mut end = pairs.len();
            pairs.resize(end + count, Pair { query: query as u32, reference: 0 });
            for &reference in &reached[..count] {
                pairs[end].reference = reference as u32;
                end += usize::from(is_first_try(reference as u32));
            }
            pairs.truncate(end);
        }
    }
}

/// The pairs that some consecutive queries try.
#[derive(Default)]
pub struct PairBatch {
    by_task: Vec<Vec<Pair>>,
    /// All tasks' pairs, and then those left from a longer batch.
    joined: Vec<Pair>,
    pub count: usize,
}

impl PairBatch {
    /// Replaces the pairs with those of `queries`.
    pub fn find(&mut self, links: &Links, probes: &Probes<'_>, queries: Range<usize>) {
        let tasks = Vec::from_iter(range_chunks(queries, QUERIES_PER_TASK));
        self.by_task.resize_with(tasks.len(), Vec::new);
        self.by_task
            .par_iter_mut()
            .zip(tasks)
            .with_max_len(1)
            .for_each(|(pairs, queries)| links.find_pairs(probes, queries, pairs));

        self.count = self.by_task.iter().map(Vec::len).sum();
        if self.joined.len() < self.count {
            self.joined = huge_pages::zeroed(self.count + self.count / 4);
        }
        let mut rest = &mut self.joined[..];
        let outs = Vec::from_iter(self.by_task.iter().filter_map(|pairs| rest.split_off_mut(..pairs.len())));
        outs.into_par_iter().zip(&self.by_task).for_each(|(out, pairs)| out.copy_from_slice(pairs));
    }

    /// The pairs, in order of their query.
    pub fn pairs(&self) -> &[Pair] {
        &self.joined[..self.count]
    }
}
