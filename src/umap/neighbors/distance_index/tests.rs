//! Checks `DistanceIndex` against the neighbour search and against counting by brute force.

use super::*;
use crate::testing;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::choice::Choice;

const ROWS: usize = 300;
const COLUMNS: usize = 21;

/// Two groups far on either side of the origin, with duplicates and an all-zero row.
fn ill_conditioned_data() -> Matrix {
    let mut data = Matrix::noise(ROWS, COLUMNS, 5);
    for (row, values) in data.values_mut().chunks_mut(COLUMNS).enumerate() {
        values[0] += [-3000.0, 3000.0][row % 2];
    }
    data.values_mut().copy_within(0..COLUMNS * 20, COLUMNS * 20);
    data.row_mut(77).fill(0.0);
    data
}

#[test]
fn distances_equal_those_of_the_search_on_the_cpu_on_the_gpu_and_in_chunks() {
    for &metric in Metric::ALL {
        let data = Arc::new(testing::valid_for_metric(metric, ill_conditioned_data()));
        let spec = MetricSpec::new(metric, 2.5);
        let lists = testing::neighbors(&data, spec, ROWS, None).by_row(ROWS);
        for gpu in [None, Some(testing::gpu()), Some(testing::gpu().with_memory_budget(100_000))] {
            let index = DistanceIndex::new(data.clone(), spec).unwrap();
            for row in [3, 77, 299] {
                let distances = index.distances_from(row, gpu.as_ref());
                let list = lists.indices[row * ROWS..].iter().zip(&lists.distances[row * ROWS..]).take(ROWS);
                for (&other, &expected) in list.filter(|(_, distance)| distance.is_finite()) {
                    let error = (distances[other as usize] - expected).abs();
                    assert!(error <= 1e-5 * expected, "{metric}: {row} to {other}");
                }
            }
            let used_gpu = index.on_gpu.get().is_some_and(Option::is_some);
            let has_gpu_kernel =
                index.space.kernel == DistanceKernel::SquaredDifference || metric == Metric::Manhattan;
            assert_eq!(used_gpu, gpu.is_some() && has_gpu_kernel);
        }
    }
}

#[test]
fn nearer_rows_are_counted_exactly_where_dot_products_are_too_coarse() {
    const TARGETS_PER_ROW: usize = 3;
    let data = ill_conditioned_data();
    let rows = Vec::from_iter(0..300);
    let targets: Vec<u32> = (0..900).map(|index| random::below(random::draw(1, index), 300)).collect();
    for &metric in Metric::ALL {
        let data = testing::valid_for_metric(metric, data.clone());
        let index = DistanceIndex::new(data.into(), MetricSpec::new(metric, 2.5)).unwrap();
        let count_by_brute_force = |(position, &target): (usize, &u32)| {
            let query = position / TARGETS_PER_ROW;
            let distances = index.reduced_distances(ROWS, |other| [query as u32, other as u32]);
            let is_nearer = |&other: &usize| other != query && distances[other] < distances[target as usize];
            (0..ROWS).filter(is_nearer).count() as u32
        };
        let expected: Vec<u32> = targets.iter().enumerate().map(count_by_brute_force).collect();
        assert_eq!(index.count_nearer(&rows, &targets, &rows, &|_| Ok(())).unwrap(), expected, "{metric}");
    }
}
