//! Lets the search skip the copies of identical rows.
//!
//! All copies of a row fall into one cell of the approximate search, where each would be compared with every
//! other. So only one row of each group is searched, and its copies are added to the lists afterwards. They take
//! the ids after all the searched rows. The lists then stay in order of distance and id, and the searched row is
//! the first entry of each copy's list.

use std::iter::once;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::shortlist::{Candidate, CandidateLists, NumberedLists};
use crate::linalg::Matrix;
use crate::util::buckets::into_buckets;
use crate::util::random;

/// Copies are looked for only if two of this many random rows are identical. A group of 0.2% of the rows is
/// then almost never missed, and a smaller one costs the search little.
const SAMPLE_SIZE: usize = 4096;

/// The rows of a matrix, divided into those that are searched and the copies of those.
pub struct DistinctRows {
    /// The rows to search, in shuffled order.
    pub rows: Vec<u32>,
    copies: Vec<RowCopy>,
}

/// A matrix row that has the same bits as a searched row.
#[derive(Clone, Copy)]
struct RowCopy {
    row: u32,
    original_row: u32,
}

impl DistinctRows {
    /// Every row of `data`, with no look for copies.
    pub fn all(data: &Matrix) -> Self {
        Self { rows: random::shuffled(data.rows()), copies: Vec::new() }
    }

    /// Sets the copies in `data` aside, unless a sample shows that there are few.
    pub fn find(data: &Matrix) -> Self {
        let mut distinct = Self::all(data);
        if find_copies(data, &distinct.rows[..SAMPLE_SIZE.min(data.rows())]).is_empty() {
            return distinct;
        }
        distinct.copies = find_copies(data, &distinct.rows);
        let mut is_copy = vec![false; data.rows()];
        for copy in &distinct.copies {
            is_copy[copy.row as usize] = true;
        }
        distinct.rows.retain(|&row| !is_copy[row as usize]);
        distinct
    }

    /// Adds the copies to the references of `found`, which are the searched rows in any order. Each list then
    /// has `width` entries. If the queries are the references too, each copy also gets its original's list.
    pub fn add_copies(&self, found: NumberedLists, width: usize, is_self_search: bool) -> NumberedLists {
        if self.copies.is_empty() {
            return found;
        }
        let NumberedLists { mut reference_rows, lists: distinct_lists } = found;
        let searched = reference_rows.len();
        let mut id_of_row = vec![0; searched + self.copies.len()];
        for (id, &row) in (0..).zip(&reference_rows) {
            id_of_row[row as usize] = id;
        }
        let by_original = self.copies.iter().map(|copy| (id_of_row[copy.original_row as usize], copy.row));
        let (starts, copy_rows) = into_buckets(searched, by_original);
        reference_rows.extend(copy_rows);

        let copy_ids = |original: usize| searched + starts[original]..searched + starts[original + 1];
        let with_copies = |&original: &Candidate| {
            let copies = copy_ids(original.id as usize).take(width);
            once(original).chain(copies.map(move |id| Candidate::new(id as u32, original.distance())))
        };
        let mut lists = CandidateLists::from_candidates(distinct_lists.query_count(), width, |query| {
            distinct_lists.list(query).iter().filter(|entry| entry.is_some()).flat_map(with_copies)
        });
        drop(distinct_lists);
        if is_self_search {
            lists.candidates.reserve_exact(self.copies.len() * width);
            for original in 0..searched {
                for _ in copy_ids(original) {
                    lists.candidates.extend_from_within(original * width..(original + 1) * width);
                }
            }
        }
        NumberedLists { reference_rows, lists }
    }
}

/// Each of `rows` that is identical to an earlier one. The copies of one row keep their order.
fn find_copies(data: &Matrix, rows: &[u32]) -> Vec<RowCopy> {
    let bytes_of = |row: u32| bytemuck::cast_slice::<f32, u8>(data.row(row as usize));
    let mut hashes: Vec<(u64, usize)> =
        rows.par_iter().enumerate().map(|(index, &row)| (xxh3_64(bytes_of(row)), index)).collect();
    hashes.par_sort_unstable();
    hashes
        .par_chunk_by(|(a, _), (b, _)| a == b)
        .flat_map_iter(|group| {
            let original_row = rows[group[0].1];
            group[1..].iter().map(move |&(_, index)| RowCopy { row: rows[index], original_row })
        })
        // Different rows may share a hash.
        .filter(|copy| bytes_of(copy.row) == bytes_of(copy.original_row))
        .collect()
}
