use super::*;
use crate::testing;
use crate::util::choice::Choice;

/// Two groups far on either side of the origin, with copies and an all-zero row.
fn awkward_data() -> Matrix {
    let mut data = Matrix::noise(300, 21, 5);
    data.values_mut()
        .chunks_mut(21)
        .enumerate()
        .for_each(|(row, values)| values[0] += [-3000.0, 3000.0][row % 2]);
    data.values_mut().copy_within(0..21 * 20, 21 * 20);
    data.row_mut(77).fill(0.0);
    data
}

#[test]
fn distances_equal_the_searchs_on_both_back_ends_and_in_pieces() {
    for &metric in Metric::ALL {
        let (data, gauge) =
            (Arc::new(testing::measurable(metric, awkward_data())), MetricSpec::new(metric, 2.5));
        let lists = testing::neighbors(&data, gauge, 300, None).by_row(300);
        for gpu in [None, Some(testing::gpu()), Some(testing::gpu().within(100_000))] {
            let ruler = DistanceIndex::new(data.clone(), gauge).unwrap();
            for row in [3, 77, 299] {
                let distances = ruler.distances_from(row, gpu.as_ref());
                for (&other, &expected) in lists.indices[row * 300..]
                    .iter()
                    .zip(&lists.distances[row * 300..])
                    .take(300)
                    .filter(|other| other.1.is_finite())
                {
                    assert!(
                        (distances[other as usize] - expected).abs() <= 1e-5 * expected,
                        "{metric}: {row} to {other}"
                    );
                }
            }
            assert_eq!(
                ruler.on_gpu.get().is_some_and(Option::is_some),
                gpu.is_some() && (gauge.splits_by_column() || metric == Metric::Haversine)
            );
        }
    }
}

#[test]
fn nearer_rows_are_counted_exactly_where_the_product_is_too_coarse() {
    let (data, rows) = (awkward_data(), Vec::from_iter(0..300));
    let targets: Vec<u32> = (0..900).map(|slot| random::below(random::draw(1, slot), 300)).collect();
    for &metric in Metric::ALL {
        let ruler = DistanceIndex::new(
            testing::measurable(metric, data.clone()).into(),
            MetricSpec::new(metric, 2.5),
        )
        .unwrap();
        let expected = |(slot, &target): (usize, &u32)| {
            let sums = ruler.sums(300, |other| [slot as u32 / 3, other as u32]);
            (0..300).filter(|&other| other != slot / 3 && sums[other] < sums[target as usize]).count() as u32
        };
        let counts = ruler.count_nearer(&rows, &targets, &rows, &|_| Ok(())).unwrap();
        assert_eq!(counts, targets.iter().enumerate().map(expected).collect::<Vec<_>>(), "{metric}");
    }
}
