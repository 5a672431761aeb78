//! Reads precomputed nearest neighbours from an .npz file with the arrays `indices` and `distances`, as
//! `--save-neighbors` writes it.

use std::path::Path;

use crate::table::read::read_npz_arrays;
use crate::umap::external::NeighborLists;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::{counted, format_count, format_number};

impl NeighborLists {
    /// Reads and validates one list for each of `rows` rows.
    ///
    /// A list may include the row itself or leave it out, as those of scikit-learn and FAISS can. An index of -1 or
    /// an infinite distance pads a short list.
    pub fn read(path: &Path, rows: usize, monitor: &dyn Monitor) -> Result<Self> {
        let [indices, distances] = read_npz_arrays(path, ["indices", "distances"], monitor)?;
        let shape = (indices.rows(), indices.width());
        let distances_shape = (distances.rows(), distances.width());
        if shape != distances_shape {
            return Err(Error::read(
                path,
                format!("its indices have the shape {shape:?}, and its distances {distances_shape:?}"),
            ));
        }
        if indices.rows() != rows {
            return Err(Error::read(
                path,
                format!(
                    "it has lists for {}, and the data has {}",
                    counted(indices.rows(), "row"),
                    format_count(rows)
                ),
            ));
        }
        let lists_itself = |row: usize| indices.row(row).any(|index| index == row as f64);
        // `k` counts the row itself, as `n_neighbors` does.
        let k = indices.width() + usize::from(!(0..rows).any(lists_itself));
        if k < 2 {
            return Err(Error::read(path, "each row lists only itself"));
        }
        let mut lists = Self { k, indices: Vec::new(), distances: Vec::new() };
        let mut neighbors = Vec::new();
        for row in 0..rows {
            neighbors.clear();
            let listed = indices.row(row).zip(distances.row(row));
            neighbors.extend(listed.filter(|&(index, distance)| {
                index != row as f64 && index != -1.0 && distance != f64::INFINITY
            }));
            if let Some((index, _)) =
                neighbors.iter().find(|&&(index, _)| index.fract() != 0.0 || index >= rows as f64)
            {
                return Err(Error::read(
                    path,
                    format!("list {row} has the index {}, which is no row", format_number(*index)),
                ));
            }
            neighbors.sort_by(|(_, a), (_, b)| a.total_cmp(b));
            if let Some((_, distance)) = neighbors
                .iter()
                .find(|&&(_, distance)| distance.is_nan() || distance < -Self::NEGATIVE_DISTANCE_TOLERANCE)
            {
                return Err(Error::read(path, format!("list {row} has the distance {distance}")));
            }
            neighbors.resize(k - 1, (-1.0, f64::INFINITY));
            lists.indices.extend(neighbors.iter().map(|&(index, _)| index as i32));
            lists.distances.extend(neighbors.iter().map(|&(_, distance)| distance.max(0.0) as f32));
        }
        match lists.validation_error(rows) {
            Some(fault) => Err(Error::read(path, fault)),
            None => Ok(lists),
        }
    }
}
