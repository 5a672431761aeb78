//! Turns one map to face as another does: orthogonal Procrustes, with no scaling.

use crate::linalg::{Matrix, RowMap, best_turn, combine};
use crate::util::random;

const SAMPLE_ROWS: usize = 5000;

/// `map`, rotated and perhaps mirrored so that the rows it shares with `reference` lie most alike.
/// Maps of unequal dimensions stay as they are.
pub fn aligned((map, rows): (&Matrix, &RowMap), (reference, reference_rows): (&Matrix, &RowMap)) -> Matrix {
    let sampled = |count| random::sample(count, SAMPLE_ROWS).into_iter().map(|place| place as usize);
    // From the smaller map, or a sample might miss all that they share.
    let table_rows: Vec<usize> = match map.rows() < reference.rows() {
        true => sampled(map.rows()).map(|place| rows.table_row(place)).collect(),
        false => sampled(reference.rows()).map(|place| reference_rows.table_row(place)).collect(),
    };
    let pair = |row| Some((rows.matrix_row(row)? as u32, reference_rows.matrix_row(row)? as u32));
    let (own, theirs): (Vec<u32>, Vec<u32>) = table_rows.into_iter().filter_map(pair).unzip();
    if own.len() < 2 || map.columns() != reference.columns() {
        return map.clone();
    }
    // With one side centred, the other's mean adds nothing to the products.
    let mut shared = map.select_rows(&own);
    shared.centre();
    best_turn(&shared, &reference.select_rows(&theirs))
        .map_or_else(|| map.clone(), |turn| combine(map, &turn))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_or_mirrored_part_is_turned_back() {
        let (whole, rows): (_, Vec<u32>) = (Matrix::noise(300, 2, 1), (0..300).step_by(3).collect());
        let part = whole.select_rows(&rows);
        for mirror in [1.0, -1.0] {
            let turned =
                part.points().iter().flat_map(|&[x, y]| [-0.6 * x - 0.8 * y, mirror * (0.8 * x - 0.6 * y)]);
            let turned = Matrix::from_values(2, turned.collect());
            let back = aligned((&turned, &RowMap::Only(rows.as_slice().into())), (&whole, &RowMap::All));
            assert!(back.values().iter().zip(part.values()).all(|(a, b)| (a - b).abs() < 1e-5), "{mirror}");
        }
    }
}
