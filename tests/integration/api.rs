//! The public API: `embed`, `embed_with` and their errors.

use std::ops::ControlFlow;

use umapscope::{Backend, Error, Init, Matrix, Metric, Params, embed, embed_with};

/// A fixed matrix of values in -1..1, with no clusters.
fn waves(rows: usize, columns: usize) -> Matrix {
    Matrix::new(
        rows,
        columns,
        (0..rows * columns).map(|index| (index as f32 * index as f32 * 0.01).sin()).collect(),
    )
    .unwrap()
}

fn quick_params() -> Params {
    let mut params = Params::default();
    params.n_epochs = Some(30);
    params
}

#[test]
fn the_callback_sees_every_epoch_and_can_cancel() {
    let data = waves(200, 6);
    let mut seen = Vec::new();
    let with_callback = embed_with(&data, &quick_params(), Backend::Gpu, |epoch| {
        seen.push((epoch.done, epoch.total, epoch.map.rows()));
        ControlFlow::Continue(())
    });
    assert!(seen.into_iter().eq((0..=30).map(|done| (done, 30, 200))));
    assert_eq!(with_callback.unwrap().map, embed(&data, &quick_params(), Backend::Gpu).unwrap().map);
    assert!(matches!(
        embed_with(&data, &quick_params(), Backend::Cpu, |_| ControlFlow::Break(())),
        Err(Error::Cancelled)
    ));
}

#[test]
fn each_metric_init_and_dimension_gives_a_finite_map_that_depends_only_on_the_seed() {
    let data = waves(150, 20);
    let cases = [
        (Metric::Euclidean, Init::Random, 1),
        (Metric::Cosine, Init::Pca, 2),
        (Metric::Correlation, Init::Spectral, 3),
        (Metric::Manhattan, Init::Spectral, 12),
    ];
    for backend in [Backend::Cpu, Backend::Gpu] {
        for (metric, init, n_components) in cases {
            let mut params = quick_params();
            (params.metric, params.init, params.n_components) = (metric, init, n_components);
            let map = embed(&data, &params, backend).unwrap().map;
            assert_eq!(map.columns(), n_components, "{params:?}");
            assert!(map.values().iter().all(|value| value.abs() < 100.0), "{params:?}");
            assert_eq!(embed(&data, &params, backend).unwrap().map, map);
            params.seed += 1;
            assert_ne!(embed(&data, &params, backend).unwrap().map, map);
        }
    }
}

#[test]
fn tiny_and_constant_data_can_be_embedded() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        for rows in [3, 4, 10, 15] {
            let embedding = embed(&waves(rows, 1), &quick_params(), backend).unwrap();
            assert!(embedding.map.values().iter().all(|value| value.is_finite()));
            assert!(embedding.warnings[0].contains("n_neighbors was lowered"));
        }
        let duplicates =
            embed(&Matrix::new(100, 3, vec![1.0; 300]).unwrap(), &quick_params(), backend).unwrap().map;
        assert!((0..100).all(|row| duplicates.row(row) == duplicates.row(0)));
    }
}

#[test]
fn errors_name_the_bad_input() {
    let message = |data: &Matrix, params: &Params| embed(data, params, Backend::Cpu).unwrap_err().to_string();
    assert!(message(&waves(2, 3), &quick_params()).contains("2 rows"));
    assert!(
        message(&Matrix::new(3, 2, vec![0.0, 1.0, 2.0, f32::NAN, 4.0, 5.0]).unwrap(), &quick_params())
            .contains("NaN at row 1, column 1")
    );
    let mut params = quick_params();
    params.min_dist = 2.0;
    assert!(message(&waves(20, 3), &params).contains("min_dist (2) must not be above spread (1)"));
    params.min_dist = f64::NAN;
    assert!(message(&waves(20, 3), &params).contains("min_dist"));
    assert!(Matrix::new(2, 2, vec![0.0; 5]).is_err());
}
