//! Turns one map to face as another does: orthogonal Procrustes, with no scaling.

use crate::linalg::Matrix;
use crate::random;
use crate::table::RowMap;

const SAMPLE_ROWS: usize = 5000;

/// `map`, rotated and perhaps mirrored so that the rows it shares with `reference` lie most alike.
pub fn aligned((map, rows): (&Matrix, &RowMap), (reference, reference_rows): (&Matrix, &RowMap)) -> Matrix {
    let sampled = |count| random::sample(count, SAMPLE_ROWS).into_iter().map(|place| place as usize);
    // From the smaller map, or a sample might miss all that they share.
    let table_rows: Vec<usize> = match map.rows() < reference.rows() {
        true => sampled(map.rows()).map(|place| rows.table_row(place)).collect(),
        false => sampled(reference.rows()).map(|place| reference_rows.table_row(place)).collect(),
    };
    let pair = |row| {
        Some([map.points()[rows.matrix_row(row)?], reference.points()[reference_rows.matrix_row(row)?]])
    };
    let pairs: Vec<_> = table_rows.into_iter().filter_map(pair).collect();
    let mean = |side: usize, axis: usize| {
        pairs.iter().map(|pair| f64::from(pair[side][axis])).sum::<f64>() / pairs.len() as f64
    };
    let [[xx, xy], [yx, yy]] = [0, 1].map(|own| {
        [0, 1].map(|theirs| {
            let means = (mean(0, own), mean(1, theirs));
            pairs
                .iter()
                .map(|[a, b]| (f64::from(a[own]) - means.0) * (f64::from(b[theirs]) - means.1))
                .sum::<f64>()
        })
    });
    let mirror = if xx * yy < xy * yx { -1.0 } else { 1.0 };
    let angle = if pairs.len() < 2 { 0.0 } else { (xy - mirror * yx).atan2(xx + mirror * yy) };
    let ((sine, cosine), mirror) = ((angle as f32).sin_cos(), mirror as f32);
    let turned = |&[x, y]: &[f32; 2]| [cosine * x - sine * mirror * y, sine * x + cosine * mirror * y];
    Matrix::from_values(2, map.points().iter().map(turned).collect::<Vec<_>>().into_flattened())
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
