//! The digits map must stay at par with umap-learn's classic pipeline, which scores 0.987, 0.527 and 0.986.
//! Its rank correlation of distances is 0.33, and the new pipeline's 0.54.

use umapscope::{Backend, Knn, Matrix, Params, embed};

use crate::scores::score;

#[test]
fn digits_are_at_par_on_both_back_ends_with_both_searches() {
    let lines = include_str!("../../assets/digits.csv").lines().skip(1);
    let rows: Vec<Vec<f32>> =
        lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    let labels: Vec<i64> = rows.iter().map(|row| row[0] as i64).collect();
    let data = Matrix::new(rows.len(), 64, rows.iter().flat_map(|row| row[1..].to_vec()).collect()).unwrap();

    for backend in [Backend::Cpu, Backend::Gpu] {
        for knn in [Knn::Exact, Knn::Approximate] {
            let mut params = Params::default();
            params.knn = knn;
            let made = embed(&data, &params, backend).unwrap();
            let scores = score(&data, &made.map, &labels, data.rows());
            assert!(made.warnings.is_empty(), "{:?}", made.warnings);
            assert!(
                scores.trust >= 0.984
                    && scores.recall >= 0.95 * 0.527
                    && scores.label >= 0.971
                    && scores.global >= 0.45,
                "{backend}, {knn}: {scores:?}"
            );
        }
    }
}
