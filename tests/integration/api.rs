use std::ops::ControlFlow;

use umapscope::{Backend, Error, Init, Matrix, Metric, Params, embed, embed_with};

fn waves(rows: usize, columns: usize) -> Matrix {
    Matrix::new(
        rows,
        columns,
        (0..rows * columns).map(|index| (index as f32 * index as f32 * 0.01).sin()).collect(),
    )
    .unwrap()
}

fn short() -> Params {
    let mut params = Params::default();
    params.n_epochs = Some(30);
    params
}

#[test]
fn the_callback_sees_every_epoch_and_can_cancel() {
    let (data, mut seen) = (waves(200, 6), Vec::new());
    let watched = embed_with(&data, &short(), Backend::Gpu, |epoch| {
        seen.push((epoch.done, epoch.total, epoch.map.rows()));
        ControlFlow::Continue(())
    });
    assert!(seen.into_iter().eq((0..=30).map(|done| (done, 30, 200))));
    assert_eq!(watched.unwrap().map, embed(&data, &short(), Backend::Gpu).unwrap().map);
    assert!(matches!(
        embed_with(&data, &short(), Backend::Cpu, |_| ControlFlow::Break(())),
        Err(Error::Cancelled)
    ));
}

#[test]
fn every_metric_start_and_dimension_gives_a_finite_map_that_the_seed_decides() {
    let data = waves(150, 20);
    let cases = [
        (Metric::Euclidean, Init::Random, 1),
        (Metric::Cosine, Init::Pca, 2),
        (Metric::Correlation, Init::Spectral, 3),
        (Metric::Manhattan, Init::Spectral, 12),
    ];
    for backend in [Backend::Cpu, Backend::Gpu] {
        for (metric, init, n_components) in cases {
            let mut params = short();
            (params.metric, params.init, params.n_components) = (metric, init, n_components);
            let map = embed(&data, &params, backend).unwrap().map;
            assert!(
                map.columns() == n_components && map.values().iter().all(|value| value.abs() < 100.0),
                "{params:?}"
            );
            assert_eq!(embed(&data, &params, backend).unwrap().map, map);
            params.seed += 1;
            assert_ne!(embed(&data, &params, backend).unwrap().map, map);
        }
    }
}

#[test]
fn tiny_and_degenerate_data_is_ordinary() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        for rows in [3, 4, 10, 15] {
            let made = embed(&waves(rows, 1), &short(), backend).unwrap();
            assert!(
                made.map.values().iter().all(|value| value.is_finite())
                    && made.warnings[0].contains("n_neighbors was lowered")
            );
        }
        let copies = embed(&Matrix::new(100, 3, vec![1.0; 300]).unwrap(), &short(), backend).unwrap().map;
        assert!((0..100).all(|row| copies.row(row) == copies.row(0)));
    }
}

#[test]
fn bad_input_is_named() {
    let message = |data: &Matrix, params: &Params| embed(data, params, Backend::Cpu).unwrap_err().to_string();
    assert!(message(&waves(2, 3), &short()).contains("2 rows"));
    assert!(
        message(&Matrix::new(3, 2, vec![0.0, 1.0, 2.0, f32::NAN, 4.0, 5.0]).unwrap(), &short())
            .contains("NaN at row 1, column 1")
    );
    let mut params = short();
    params.min_dist = 2.0;
    assert!(message(&waves(20, 3), &params).contains("min_dist (2) must not be above spread (1)"));
    params.min_dist = f64::NAN;
    assert!(message(&waves(20, 3), &params).contains("min_dist"));
    assert!(Matrix::new(2, 2, vec![0.0; 5]).is_err());
}
