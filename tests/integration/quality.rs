//! The digits map must stay at par with umap-learn's classic pipeline, which scores 0.987, 0.527 and 0.986.

use umapscope::{Backend, Matrix, Params, embed};

const K: usize = 15;

/// The other rows, nearest first.
fn by_distance(matrix: &Matrix, row: usize) -> Vec<(f32, usize)> {
    let square =
        |other: usize| matrix.row(row).iter().zip(matrix.row(other)).map(|(a, b)| (a - b).powi(2)).sum();
    let mut others: Vec<(f32, usize)> =
        (0..matrix.rows()).filter(|&other| other != row).map(|other| (square(other), other)).collect();
    others.sort_by(|a, b| a.0.total_cmp(&b.0));
    others
}

#[test]
fn digits_are_at_par_on_both_back_ends() {
    let lines = include_str!("../../assets/digits.csv").lines().skip(1);
    let rows: Vec<Vec<f32>> =
        lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    let (n, labels) = (rows.len(), rows.iter().map(|row| row[0] as usize).collect::<Vec<_>>());
    let data = Matrix::new(n, 64, rows.iter().flat_map(|row| row[1..].to_vec()).collect()).unwrap();

    for backend in [Backend::Cpu, Backend::Gpu] {
        let map = embed(&data, &Params::default(), backend).unwrap().map;
        let (mut excess, mut kept, mut right) = (0, 0, 0);
        for row in 0..n {
            let (in_data, on_map) = (by_distance(&data, row), by_distance(&map, row));
            for &(_, near) in &on_map[..K] {
                let square = in_data.iter().find(|other| other.1 == near).unwrap().0;
                let rank = 1 + in_data.partition_point(|other| other.0 < square);
                excess += rank.saturating_sub(K);
                kept += usize::from(rank <= K);
            }
            let votes = |label: &usize| on_map[..10].iter().filter(|near| labels[near.1] == *label).count();
            right += usize::from((0..10).max_by_key(votes) == Some(labels[row]));
        }
        let trust = 1.0 - 2.0 * excess as f64 / (n * K * (2 * n - 3 * K - 1)) as f64;
        let (recall, label) = (kept as f64 / (n * K) as f64, right as f64 / n as f64);
        assert!(
            trust >= 0.984 && recall >= 0.95 * 0.527 && label >= 0.971,
            "{backend}: {trust}, {recall}, {label}"
        );
    }
}
