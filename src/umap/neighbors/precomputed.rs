//! Neighbours that need no search: from a matrix of distances, or from lists that were made elsewhere.
//! Both read their input once, which costs less than uploading it would.

use super::shortlist::{Candidate, Lists};
use super::{Measure, Metric, Neighbors};
use crate::linalg::{Matrix, RowMap};
use crate::umap::Permutation;
use crate::umap::external::NeighborLists;
use crate::umap::params::MAX_NEIGHBORS;
use crate::util::error::{Error, Result};
use crate::util::random;
use crate::util::text::{grouped, short};

/// A row's distance from itself may be rounding, up to this share of its largest.
const DIAGONAL_SHARE: f32 = 1e-3;

impl Neighbors {
    /// `others_of` gives a matrix row's candidates and their distances, in any order.
    pub fn listed<I: Iterator<Item = (u32, f32)>>(
        order: Permutation,
        width: usize,
        others_of: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let lists = Lists::best_of(order.rows.len(), width, |vertex| {
            let (row, vertices) = (order.rows[vertex], &order.vertices);
            let others = others_of(row as usize).filter(move |other| other.0 != row);
            others.chain([(row, 0.0)]).map(|(row, distance)| Candidate::new(vertices[row as usize], distance))
        });
        Self { order, measure: Measure::PLAIN, lists }
    }

    /// Rows outside `rows` are dropped from the lists.
    pub fn given(lists: &NeighborLists, rows: &RowMap, count: usize) -> Self {
        Self::listed(
            Permutation::new(random::shuffled(count)),
            lists.k.min(count).min(MAX_NEIGHBORS),
            |row| {
                let others = lists.of(rows.table_row(row));
                others
                    .filter_map(|(other, distance)| Some((rows.matrix_row(other as usize)? as u32, distance)))
            },
        )
    }
}

pub fn among(distances: &Matrix, width: usize) -> Result<Neighbors> {
    if distances.rows() != distances.columns() {
        return Err(Error::Data(format!(
            "the precomputed metric needs a square matrix of distances, and this has {} rows and {} columns",
            grouped(distances.rows()),
            grouped(distances.columns())
        )));
    }
    let is_off = |&row: &usize| {
        let (own, all) = (distances.row(row)[row], distances.row(row).iter().copied());
        own > 0.0 && own > DIAGONAL_SHARE * all.filter(|&other| is_link(other)).fold(0.0, f32::max)
    };
    if let Some(row) = (0..distances.rows()).find(is_off) {
        return Err(Error::Data(format!(
            "row {} is at {} from itself; the precomputed metric takes distances, not similarities",
            row + 1,
            short(distances.row(row)[row].into())
        )));
    }
    Ok(Neighbors::listed(Permutation::new(random::shuffled(distances.rows())), width, |row| {
        links(distances.row(row))
    }))
}

/// The `k` nearest columns of each row, under the ids that `order` gives them.
pub fn from_columns(distances: &Matrix, order: &Permutation, k: usize) -> Lists {
    Lists::best_of(distances.rows(), k, |row| {
        links(distances.row(row))
            .map(|(column, distance)| Candidate::new(order.vertices[column as usize], distance))
    })
}

fn links(row: &[f32]) -> impl Iterator<Item = (u32, f32)> {
    (0..).zip(row.iter().copied()).filter(|other| is_link(other.1))
}

fn is_link(distance: f32) -> bool {
    distance < Metric::Precomputed.disconnection_distance()
}
