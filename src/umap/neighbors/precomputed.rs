//! Neighbours that need no search: they come from a matrix of distances, or from lists made by another program.
//!
//! Both kinds are built on the CPU, since reading the input once costs less than uploading it would.

use super::shortlist::{Candidate, CandidateLists};
use super::{DistanceConversion, Metric, Neighbors};
use crate::linalg::{Matrix, RowMap};
use crate::umap::Permutation;
use crate::umap::external::NeighborLists;
use crate::umap::params::MAX_NEIGHBORS;
use crate::util::error::{Error, Result};
use crate::util::random;
use crate::util::text::{format_count, format_number};

/// A row's distance from itself counts as rounding error up to this fraction of the row's largest distance.
const DIAGONAL_TOLERANCE: f32 = 1e-3;

impl Neighbors {
    /// Lists each row itself and its nearest candidates, `width` entries in all. `candidates_of` maps a
    /// matrix row to `(matrix row, distance)` pairs, in any order.
    pub fn from_candidates<I: Iterator<Item = (u32, f32)>>(
        order: Permutation,
        width: usize,
        candidates_of: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let lists = CandidateLists::from_candidates(order.rows.len(), width, |vertex| {
            let row = order.rows[vertex];
            let vertices = &order.vertices;
            let others = candidates_of(row as usize).filter(move |&(other, _)| other != row);
            others.chain([(row, 0.0)]).map(|(row, distance)| Candidate::new(vertices[row as usize], distance))
        });
        Self { order, conversion: DistanceConversion::IDENTITY, lists }
    }

    /// Renumbers external `lists`, which are by table row, for a matrix of `row_count` rows. Table rows that
    /// `rows` leaves out of the matrix are dropped from the lists.
    pub fn from_external_lists(lists: &NeighborLists, rows: &RowMap, row_count: usize) -> Self {
        let order = Permutation::new(random::shuffled(row_count));
        let width = lists.k.min(row_count).min(MAX_NEIGHBORS);
        Self::from_candidates(order, width, |row| {
            let others = lists.neighbors_of(rows.table_row(row));
            others.filter_map(|(other, distance)| Some((rows.matrix_row(other as usize)? as u32, distance)))
        })
    }
}

/// Each row's `width` nearest rows, from a square matrix of distances. Fails unless the diagonal is near zero.
pub fn from_square_matrix(distances: &Matrix, width: usize) -> Result<Neighbors> {
    if distances.rows() != distances.columns() {
        return Err(Error::Data(format!(
            "the precomputed metric needs a square matrix of distances, and this has {} rows and {} columns",
            format_count(distances.rows()),
            format_count(distances.columns())
        )));
    }
    let has_nonzero_diagonal = |&row: &usize| {
        let to_itself = distances.row(row)[row];
        let to_all = distances.row(row).iter().copied().filter(|&distance| is_connected(distance));
        to_itself > 0.0 && to_itself > DIAGONAL_TOLERANCE * to_all.fold(0.0, f32::max)
    };
    if let Some(row) = (0..distances.rows()).find(has_nonzero_diagonal) {
        return Err(Error::Data(format!(
            "row {} is at {} from itself; the precomputed metric takes distances, not similarities",
            row + 1,
            format_number(distances.row(row)[row].into())
        )));
    }
    let order = Permutation::new(random::shuffled(distances.rows()));
    Ok(Neighbors::from_candidates(order, width, |row| connected_columns(distances.row(row))))
}

/// The `k` nearest columns of each row of `distances`. A column's id is its vertex in `order`.
pub fn nearest_columns(distances: &Matrix, order: &Permutation, k: usize) -> CandidateLists {
    CandidateLists::from_candidates(distances.rows(), k, |row| {
        connected_columns(distances.row(row))
            .map(|(column, distance)| Candidate::new(order.vertices[column as usize], distance))
    })
}

/// The `(column, distance)` pairs of one row, without the missing distances.
fn connected_columns(row: &[f32]) -> impl Iterator<Item = (u32, f32)> {
    (0..).zip(row.iter().copied()).filter(|&(_, distance)| is_connected(distance))
}

fn is_connected(distance: f32) -> bool {
    distance < Metric::Precomputed.disconnection_distance()
}
