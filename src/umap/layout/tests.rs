use super::*;
use crate::testing::{self, StopEvery};
use crate::umap::Params;
use crate::umap::graph::Edge;
use crate::util::progress::Warnings;

const VERTICES: usize = 1300;
const FROZEN: usize = 5;
const COPY: Duplicate = Duplicate { vertex: 9, leader: 700 };

/// A ring with weights of every size, whose vertex 0 is a hub.
fn ring() -> Graph {
    Graph::collect(VERTICES, |vertex| {
        let reach = match vertex {
            0 => VERTICES - 1,
            FROZEN => 0,
            _ => 3,
        };
        (1..=reach).map(move |step| Edge {
            to: ((vertex + step) % VERTICES) as u32,
            weight: [1.0, 0.6, 0.27][(step - 1) % 3],
        })
    })
}

fn run(
    dimensions: usize,
    epochs: usize,
    first_rate: f32,
    gpu: Option<&Gpu>,
    watcher: &mut dyn EpochCallback,
) -> (Matrix, Matrix) {
    let (graph, order) = (&ring(), &Permutation::new((0..VERTICES as u32).collect()));
    let parts = &gpu.map(|gpu| Part::all_of(graph, gpu)).unwrap_or_default();
    // Few enough negatives that the hub's walk fits lavapipe's loop budget in 7 dimensions.
    let forces = Forces::new(&Params { negative_sample_rate: 2, ..Params::default() });
    let layout = Layout {
        graph,
        parts,
        weight_scale: 1.0,
        order,
        followers: &[COPY],
        is_thin: &Vec::from_iter((0..VERTICES).map(|vertex| vertex.is_multiple_of(3))),
        key: 1,
        forces,
        epochs,
        first_rate,
        density: None,
    };
    let mut start = Matrix::noise(VERTICES, dimensions, 1);
    start.values_mut().iter_mut().for_each(|value| *value *= 10.0);
    (start.clone(), layout.run(start, gpu, watcher, &Warnings::default()).unwrap())
}

#[test]
fn a_and_b_match_umap_learn() {
    let curves: Vec<[f64; 4]> = testing::umap_learn("curves");
    assert!(curves.len() >= 8);
    for [min_dist, spread, a, b] in curves {
        let ours = curve::fit(min_dist, spread);
        assert!(
            (ours.0 / a - 1.0).abs() < 1e-4 && (ours.1 / b - 1.0).abs() < 1e-4,
            "{min_dist}, {spread}: {ours:?}, not {a}, {b}"
        );
    }
}

#[test]
fn the_gpu_follows_its_twin() {
    // Descent is chaotic, so the twins are compared over a few gentle epochs.
    for dimensions in [1, 2, 3, 7] {
        let [(start, on_cpu), (_, on_gpu)] =
            testing::back_ends().map(|gpu| run(dimensions, 5, 0.01, gpu.as_ref(), &mut StopEvery::new(5)));
        let mean_gap = |a: &Matrix, b: &Matrix| {
            a.values().iter().zip(b.values()).map(|(a, b)| (a - b).abs()).sum::<f32>()
                / a.values().len() as f32
        };
        assert!(mean_gap(&on_cpu, &on_gpu) < 0.01 * mean_gap(&on_cpu, &start), "{dimensions} dimensions");
    }
}

#[test]
fn frozen_vertices_stay_and_copies_follow() {
    for gpu in testing::back_ends() {
        let (start, end) = run(2, 20, 1.0, gpu.as_ref(), &mut StopEvery::new(20));
        assert_eq!(start.row(FROZEN), end.row(FROZEN));
        assert_eq!(end.row(COPY.vertex as usize), end.row(COPY.leader as usize));
        assert_ne!(start.row(COPY.leader as usize), end.row(COPY.leader as usize));
    }
}

#[test]
fn watching_and_buffer_size_never_change_a_bit() {
    for gpu in testing::back_ends() {
        let expected = run(2, 40, 1.0, gpu.as_ref(), &mut StopEvery::new(40)).1;
        let mut watcher = StopEvery::new(7);
        let small = gpu.map(|mut gpu| {
            gpu.limits.binding_bytes = 12 << 10;
            gpu
        });
        assert_eq!(run(2, 40, 1.0, small.as_ref(), &mut watcher).1, expected);
        assert_eq!(watcher.seen.iter().map(|seen| seen.0).collect::<Vec<_>>(), [0, 7, 14, 21, 28, 35, 40]);
        assert!(watcher.seen[6].1 < 0.6 * watcher.seen[0].1, "the loss must fall: {:?}", watcher.seen);
    }
}
