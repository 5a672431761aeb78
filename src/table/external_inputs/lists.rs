//! Neighbours that were found elsewhere, in the format of `--save-neighbors`.

use std::path::Path;

use crate::table::read::read_arrays;
use crate::umap::external::NeighborLists;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::{counted, grouped, short};

impl NeighborLists {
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
}
