use super::*;
use crate::linalg::squared_distance;
use crate::testing::{self, StopEvery};
use crate::umap::{Fit, FitPlan, Pipeline};
use crate::util::progress::Warnings;

/// The network and the loss again, in f64 and with none of their code.
fn true_loss(network: &Network, weights: &[f64], data: &Matrix, forces: Forces) -> f64 {
    let point = |row: usize| {
        let mut signal: Vec<f64> = data
            .row(row)
            .iter()
            .zip(&network.centre)
            .map(|(value, centre)| f64::from((value - centre) * network.scale))
            .collect();
        for (index, layer) in network.layers.iter().enumerate() {
            let output = |output: usize| {
                let sum: f64 = signal
                    .iter()
                    .chain([&1.0])
                    .enumerate()
                    .map(|(input, value)| value * weights[layer.first + input * layer.outputs + output])
                    .sum();
                if index + 1 < network.layers.len() { sum.max(0.0) } else { sum }
            };
            signal = (0..layer.outputs).map(output).collect();
        }
        signal
    };
    let (points, pairs): (Vec<_>, _) = ((0..data.rows()).map(point).collect(), data.rows() / 2);
    let similarity = |head: usize, tail: usize| {
        let square: f64 =
            points[head].iter().zip(&points[pairs + tail % pairs]).map(|(a, b)| (a - b).powi(2)).sum();
        1.0 / (1.0 + f64::from(forces.a) * (square + f64::from(loss::SOFTENING)).powf(forces.b.into()))
    };
    let pushes = |head: usize| {
        (1..=forces.negatives as usize).map(|shift| (1.0 - similarity(head, head + shift)).ln()).sum::<f64>()
    };
    (0..pairs)
        .map(|head| -similarity(head, head).ln() - f64::from(forces.repulsion_strength) * pushes(head))
        .sum::<f64>()
        / pairs as f64
}

#[test]
fn gradients_match_finite_differences_on_both_back_ends() {
    // Every size lies just past the edge of a tile or of a part.
    let (data, forces) =
        (Matrix::noise(132, 33, 1), Forces::new(&Params { repulsion_strength: 0.7, ..Params::default() }));
    let mut network = Network::new(&data, &[34, 5], 3, 2);
    network
        .weights
        .iter_mut()
        .enumerate()
        .for_each(|(index, weight)| *weight += 0.05 * random::signed_unit(3, index));
    let weights: Vec<f64> = network.weights.iter().copied().map(f64::from).collect();
    let slope = |index: usize| {
        let at = |shift: f64| {
            let mut weights = weights.clone();
            weights[index] += shift;
            true_loss(&network, &weights, &data, forces)
        };
        (at(1e-7) - at(-1e-7)) / 2e-7
    };
    let expected: Vec<f64> = (0..weights.len()).into_par_iter().map(slope).collect();
    let (largest, rows) =
        (expected.iter().map(|slope| slope.abs()).fold(0.0, f64::max), Vec::from_iter(0..132));
    for gpu in testing::back_ends() {
        let warnings = Warnings::default();
        let mut machine = machine(&network, &data, 132, gpu.as_ref(), &warnings).unwrap();
        let loss = loss::mean(&machine.outputs(&rows).unwrap(), forces);
        assert!(
            (loss / true_loss(&network, &weights, &data, forces) - 1.0).abs() < 1e-4
                && warnings.take().is_empty()
        );
        machine.descend(&rows, &[Step::new(0, 0.01, 2.0, weights.len())], forces).unwrap();
        let after = machine.network().unwrap().weights;
        for (index, ([mean, _], expected)) in machine.moments().into_iter().zip(&expected).enumerate() {
            let gradient = f64::from(mean / (1.0 - adam::MEMORIES[0]));
            assert!(
                (gradient - expected).abs() < 2e-4 * largest,
                "weight {index}: {gradient}, not {expected}"
            );
            // Adam's first step is the rate, against the gradient's sign.
            let step = f64::from(after[index]) - 0.98 * weights[index];
            assert!(
                expected.abs() < 0.01 * largest || (step + 0.01 * expected.signum()).abs() < 1e-4,
                "weight {index} moved by {step}"
            );
        }
    }
}

fn three_groups() -> Matrix {
    let mut data = Matrix::noise(240, 9, 4);
    data.values_mut()
        .iter_mut()
        .enumerate()
        .for_each(|(index, value)| *value += 1000.0 + 3.0 * f32::from(index % 3 == index / 9 % 3));
    data
}

fn small() -> Params {
    Params {
        parametric: true,
        hidden_sizes: vec![16, 16],
        batch_size: 256,
        network_learning_rate: 0.02,
        n_epochs: Some(15),
        ..Params::default()
    }
}

fn fit(params: Params, gpu: Option<Gpu>, watcher: &mut StopEvery) -> Result<(Fit, Vec<String>)> {
    let (data, warnings) = (three_groups(), Warnings::default());
    let fit = Pipeline::new(&data, gpu).fit(&FitPlan { params, ..FitPlan::default() }, watcher, &warnings)?;
    Ok((fit, warnings.take()))
}

#[test]
fn training_parts_groups_and_gives_the_same_bits_watched_streamed_or_from_a_file() {
    for gpu in testing::back_ends() {
        let mut watcher = StopEvery::new(4);
        let Fit { map, network, .. } = fit(small(), gpu.clone(), &mut watcher).unwrap().0;
        assert!(watcher.seen.len() == 5 && watcher.seen[4].1 < 0.6 * watcher.seen[0].1, "{:?}", watcher.seen);
        for row in 0..240 {
            let nearest = (0..240)
                .filter(|&other| other != row)
                .min_by_key(|&other| squared_distance(map.row(row), map.row(other)).to_bits());
            assert_eq!(nearest.unwrap() % 3, row % 3);
        }
        // With no room left to keep the rows, each batch is uploaded.
        let full = gpu.clone().map(|gpu| gpu.within(2 << 20));
        let _ballast = full.as_ref().map(|gpu| gpu.keep([gpu.zeroed::<u8>(1 << 20)]).unwrap());
        let (streamed, warnings) = fit(small(), full, &mut StopEvery::new(15)).unwrap();
        assert!(streamed.map == map && warnings.is_empty(), "{warnings:?}");

        let bytes = network.unwrap().to_safetensors(Some("a note".into())).unwrap();
        let (read, note) = Network::from_safetensors(&bytes).unwrap();
        assert!(
            read.apply(&three_groups(), gpu.as_ref(), &Warnings::default()).unwrap() == map
                && note.unwrap() == "a note"
        );
        assert!(Network::from_safetensors(&bytes[..bytes.len() - 4]).is_err());
    }
}

#[test]
fn patience_stops_early_and_says_so() {
    let mut watcher = StopEvery::new(1000);
    let warnings =
        fit(Params { patience: 2, n_epochs: Some(1000), ..small() }, None, &mut watcher).unwrap().1;
    assert!(warnings.len() == 1 && warnings[0].contains("Training stopped after"), "{warnings:?}");
    assert_eq!(watcher.seen.iter().map(|seen| seen.0).collect::<Vec<_>>(), [0, 1000]);
}
