//! Checks that continuous data stays in one piece, as it does in umap-learn.
//! `tests/fixtures/make_breaks.py` counts the breaks that umap-learn makes in the same shapes.

use std::collections::HashMap;
use std::f64::consts::PI;

use super::*;

/// Two rows that are adjacent in the data count as a break if they are farther apart than this on the map.
const BREAK_DISTANCE: f32 = 2.0;

/// Uniform numbers from 0 to 1, by SplitMix64, which the fixture's Python script reproduces.
fn uniform_random(count: u64, stream: u64) -> impl Iterator<Item = f64> {
    (1..=count).map(move |index| {
        let state = (index + stream * count).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (state >> 40) as f64 / f64::from(1 << 24)
    })
}

/// Evenly spaced numbers from 0 to 1.
fn linspace(count: u32) -> impl Iterator<Item = f64> {
    (0..count).map(move |index| f64::from(index) / f64::from(count - 1))
}

fn matrix<const COLUMNS: usize>(rows: impl Iterator<Item = [f64; COLUMNS]>) -> Matrix {
    Matrix::from_values(COLUMNS, rows.flatten().map(|value| value as f32).collect())
}

fn shapes() -> [(&'static str, Matrix); 5] {
    let curve = |time: f64| -> [f64; 10] {
        std::array::from_fn(|axis| (time * (axis + 1) as f64 + axis as f64).sin())
    };
    let helix = |time: f64| [(12.0 * PI * time).cos(), (12.0 * PI * time).sin(), 4.0 * time];
    let roll = |(along, across): (f64, f64)| {
        let angle = 1.5 * PI * (1.0 + 2.0 * along);
        [angle * angle.cos(), 21.0 * across, angle * angle.sin()]
    };
    [
        ("curve", matrix(linspace(3000).map(curve))),
        ("uneven curve", matrix(uniform_random(3000, 0).map(curve))),
        ("line", matrix(linspace(5000).map(|time| [time, 2.0 * time, 3.0 * time]))),
        ("helix", matrix(linspace(3000).map(helix))),
        ("swiss roll", matrix(uniform_random(3000, 0).zip(uniform_random(3000, 1)).map(roll))),
    ]
}

/// The edges of the minimum spanning tree, by Prim's method. On a path, they join each row to the next.
fn spanning_tree(data: &Matrix) -> Vec<[usize; 2]> {
    // Each row outside the tree, with the nearest row inside and the squared distance to that.
    let mut outside: Vec<(usize, usize, f32)> = (1..data.rows()).map(|row| (row, 0, f32::INFINITY)).collect();
    let mut edges = Vec::new();
    let mut newest = 0;
    loop {
        for (row, nearest, squared) in &mut outside {
            let to_newest = squared_distance(data.row(*row), data.row(newest));
            if to_newest < *squared {
                (*nearest, *squared) = (newest, to_newest);
            }
        }
        let Some(next) = (0..outside.len()).min_by_key(|&index| outside[index].2.to_bits()) else {
            return edges;
        };
        let (row, nearest, _) = outside.swap_remove(next);
        edges.push([row, nearest]);
        newest = row;
    }
}

#[test]
fn curves_lines_and_a_swiss_roll_have_at_most_two_more_breaks_than_in_umap_learn() {
    let umap_learn_breaks: HashMap<String, Vec<usize>> =
        serde_json::from_str(include_str!("../../../tests/fixtures/breaks.json")).unwrap();
    // Where a sheet twists is a matter of chance in both programs, so medians over seeds are compared.
    let median = |mut counts: Vec<usize>| {
        counts.sort_unstable();
        counts[counts.len() / 2]
    };
    for (name, data) in shapes() {
        let tree = spanning_tree(&data);
        for gpu in testing::backends() {
            let breaks = |seed: u64| {
                let params = Params { seed, ..Params::default() };
                let map = fit_plain(&data, &params, gpu.as_ref()).map;
                let map_distance =
                    |&[one, other]: &[usize; 2]| squared_distance(map.row(one), map.row(other)).sqrt();
                tree.iter().filter(|edge| map_distance(edge) > BREAK_DISTANCE).count()
            };
            let counts: Vec<usize> = (0..3).map(breaks).collect();
            let back_end = gpu.as_ref().map_or("the CPU", |gpu| &gpu.name);
            println!("{name} on {back_end}: {counts:?}");
            assert!(median(counts) <= median(umap_learn_breaks[name].clone()) + 2, "{name} on {back_end}");
        }
    }
}

#[test]
fn a_curve_is_thin_and_stays_whole_beside_a_cloud_that_is_mostly_not_thin() {
    let [(_, curve), ..] = shapes();
    let mut cloud = Matrix::noise(4000, curve.columns(), 3);
    // Cubing crowds the values towards the middle, as in real measurements.
    for value in cloud.values_mut() {
        *value = 10.0 + value.powi(3);
    }
    let fit = fit_plain(&curve.with_rows_appended(&cloud), &Params::default(), None);
    let map_distance = |row: usize| squared_distance(fit.map.row(row - 1), fit.map.row(row)).sqrt();
    assert!((1..curve.rows()).filter(|&row| map_distance(row) > BREAK_DISTANCE).count() <= 2);

    let is_thin = layout::sgd::thin_vertices(&fit.fuzzy_set.graph, fit.params.n_neighbors);
    let rows = fit.search.neighbors.order.rows.iter().zip(is_thin);
    let thin_rows = rows.filter_map(|(&row, is_thin)| is_thin.then_some(row as usize));
    let (on_curve, in_cloud): (Vec<_>, Vec<_>) = thin_rows.partition(|&row| row < curve.rows());
    assert_eq!(on_curve.len(), curve.rows());
    assert!(in_cloud.len() < cloud.rows() / 2, "{}", in_cloud.len());
}
