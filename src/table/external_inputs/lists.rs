//! Neighbours that were found elsewhere, in the format of `--save-neighbors`.

use std::path::Path;

use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::table::read::read_arrays;
use crate::text::{counted, grouped, short};

/// For each table row, `k - 1` others in any order. The row itself counts in `k`, as in `n_neighbors`.
pub struct NeighborLists {
    pub k: usize,
    /// -1 fills a short list.
    pub indices: Vec<i32>,
    pub distances: Vec<f32>,
}

impl NeighborLists {
    /// A cosine distance that was computed as 1 - dot can be this far below 0.
    pub const ROUNDING: f64 = 1e-5;

    /// A list may lack its own row, as those of scikit-learn and FAISS can.
    pub fn read(path: &Path, rows: usize, monitor: &dyn Monitor) -> Result<Self> {
        let [indices, distances] = read_arrays(path, ["indices", "distances"], monitor)?;
        let (shape, other_shape) = ((indices.rows(), indices.width()), (distances.rows(), distances.width()));
        if shape != other_shape {
            return Err(Error::read(
                path,
                format!("its indices have the shape {shape:?}, and its distances {other_shape:?}"),
            ));
        }
        if shape.0 != rows {
            return Err(Error::read(
                path,
                format!("it has lists for {}, and the data has {}", counted(shape.0, "row"), grouped(rows)),
            ));
        }
        let lists_itself = |row: usize| indices.row(row).any(|index| index == row as f64);
        let k = shape.1 + usize::from(!(0..rows).any(lists_itself));
        if k < 2 {
            return Err(Error::read(path, "each row lists only itself"));
        }
        let (mut lists, mut others) = (Self { k, indices: Vec::new(), distances: Vec::new() }, Vec::new());
        for row in 0..rows {
            others.clear();
            let listed = indices.row(row).zip(distances.row(row));
            others.extend(listed.filter(|&(index, distance)| {
                index != row as f64 && index != -1.0 && distance != f64::INFINITY
            }));
            if let Some((index, _)) =
                others.iter().find(|other| other.0.fract() != 0.0 || other.0 >= rows as f64)
            {
                return Err(Error::read(
                    path,
                    format!("list {row} has the index {}, which is no row", short(*index)),
                ));
            }
            others.sort_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((_, distance)) =
                others.iter().find(|other| other.1.is_nan() || other.1 < -Self::ROUNDING)
            {
                return Err(Error::read(path, format!("list {row} has the distance {distance}")));
            }
            others.resize(k - 1, (-1.0, f64::INFINITY));
            lists.indices.extend(others.iter().map(|other| other.0 as i32));
            lists.distances.extend(others.iter().map(|other| other.1.max(0.0) as f32));
        }
        lists.fault(rows).map_or(Ok(lists), |fault| Err(Error::read(path, fault)))
    }

    /// Why they cannot be used for a table of so many rows, if they cannot.
    pub fn fault(&self, rows: usize) -> Option<String> {
        if self.k < 2
            || [self.indices.len(), self.distances.len()].map(Some) != [rows.checked_mul(self.k - 1); 2]
        {
            return Some("it does not hold a list for each row".into());
        }
        let mut sorted = Vec::new();
        (0..rows).find_map(|row| {
            sorted.clear();
            sorted.extend(self.of(row).map(|(other, distance)| (other, distance.is_finite())));
            sorted.sort_unstable();
            if let Some(twice) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Some(format!("list {row} has the index {} twice", twice[0].0));
            }
            let bad = sorted.iter().find(|other| other.0 as usize >= rows || !other.1)?;
            Some(format!(
                "list {row} has the index {}, which is no row or is too far for 32-bit floats",
                bad.0 as i32
            ))
        })
    }

    pub fn of(&self, row: usize) -> impl Iterator<Item = (u32, f32)> {
        let slots = row * (self.k - 1)..(row + 1) * (self.k - 1);
        let listed = self.indices[slots.clone()].iter().zip(&self.distances[slots]);
        listed.filter(|other| *other.0 != -1).map(|(&other, &distance)| (other as u32, distance))
    }
}
