//! The map of the digits must stay as good as that of umap-learn's classic pipeline, which scores 0.987 for
//! trustworthiness, 0.527 for recall and 0.986 for the label vote. The rank correlation of distances is 0.33
//! for umap-learn's classic pipeline, and 0.54 for its new one.

use umapscope::{Backend, Knn, Matrix, Params, embed};

use crate::scores::score;

#[test]
fn the_digits_map_is_as_good_as_umap_learns_on_both_back_ends_with_both_searches() {
    let lines = include_str!("../../assets/digits.csv").lines().skip(1);
    let rows: Vec<Vec<f32>> =
        lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    let labels: Vec<i64> = rows.iter().map(|row| row[0] as i64).collect();
    let data = Matrix::new(rows.len(), 64, rows.iter().flat_map(|row| row[1..].to_vec()).collect()).unwrap();

    for backend in [Backend::Cpu, Backend::Gpu] {
        for knn in [Knn::Exact, Knn::Approximate] {
            let mut params = Params::default();
            params.knn = knn;
            let embedding = embed(&data, &params, backend).unwrap();
            let scores = score(&data, &embedding.map, &labels, data.rows());
            assert!(embedding.warnings.is_empty(), "{:?}", embedding.warnings);
            assert!(scores.trust >= 0.984, "{backend}, {knn}: {scores:?}");
            assert!(scores.recall >= 0.95 * 0.527, "{backend}, {knn}: {scores:?}");
            assert!(scores.label >= 0.971, "{backend}, {knn}: {scores:?}");
            assert!(scores.global >= 0.45, "{backend}, {knn}: {scores:?}");
        }
    }
}
