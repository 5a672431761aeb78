//! Rotates one map to match another: orthogonal Procrustes, with no scaling.

use crate::linalg::{Matrix, RowMap, combine_columns, procrustes_rotation};
use crate::util::random;

/// The rotation is fitted to at most this many rows.
const SAMPLE_ROWS: usize = 5000;

/// Returns `map`, rotated and perhaps mirrored so that the table rows it has in common with `reference` match
/// best. Each map comes with the table rows that it holds.
///
/// `map` is returned unchanged if the two differ in dimensions, or have fewer than two sampled rows in common.
pub fn align_to((map, rows): (&Matrix, &RowMap), (reference, reference_rows): (&Matrix, &RowMap)) -> Matrix {
    // Sample the smaller map: a sample of the larger one might miss all the common rows.
    let (smaller, smaller_rows) =
        if map.rows() < reference.rows() { (map, rows) } else { (reference, reference_rows) };
    let (map_indices, reference_indices): (Vec<u32>, Vec<u32>) = random::sample(smaller.rows(), SAMPLE_ROWS)
        .into_iter()
        .map(|index| smaller_rows.table_row(index as usize))
        .filter_map(|row| Some((rows.matrix_row(row)? as u32, reference_rows.matrix_row(row)? as u32)))
        .unzip();
    if map_indices.len() < 2 || map.columns() != reference.columns() {
        return map.clone();
    }
    // Centring one map is enough, since the other's mean then adds nothing to the cross-covariance.
    let mut common_points = map.select_rows(&map_indices);
    common_points.centre();
    match procrustes_rotation(&common_points, &reference.select_rows(&reference_indices)) {
        Some(rotation) => combine_columns(map, &rotation),
        None => map.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotated_or_mirrored_subset_is_restored() {
        let whole = Matrix::noise(300, 2, 1);
        let rows: Vec<u32> = (0..300).step_by(3).collect();
        let subset = whole.select_rows(&rows);
        for mirror in [1.0, -1.0] {
            let rotate = |&[x, y]: &[f32; 2]| [-0.6 * x - 0.8 * y, mirror * (0.8 * x - 0.6 * y)];
            let rotated = Matrix::from_values(2, subset.points().iter().flat_map(rotate).collect());
            let restored =
                align_to((&rotated, &RowMap::Only(rows.as_slice().into())), (&whole, &RowMap::All));
            for (actual, expected) in restored.values().iter().zip(subset.values()) {
                assert!((actual - expected).abs() < 1e-5, "mirror {mirror}");
            }
        }
    }
}
