//! Placing new rows, by their neighbours and by a network, as a Markdown table.
//!
//!     cargo bench --bench placing -- [DATA...] [--backend cpu]
//!
//! DATA is as for `maps`, with labels. The last seventh of the rows is placed on a map of the others.
//! `vote` is how often a placed row's 10 nearest training rows on the map give its label.

mod common;

use std::path::Path;

use rayon::prelude::*;
use umapscope::Matrix;

use self::common::BenchResult;
use self::common::data::{Dataset, read_matrix, write_matrix};

const VOTERS: usize = 10;

fn main() -> BenchResult<()> {
    let (mut datasets, flags): (Vec<_>, Vec<_>) =
        common::arguments().into_iter().partition(|argument| Dataset::is_dataset_name(argument));
    if datasets.is_empty() {
        datasets.push("digits".into());
    }
    println!("| data | placed by | fit | place | vote |\n|---|---|---|---|---|");
    let folder = tempfile::tempdir()?;
    datasets
        .iter()
        .try_for_each(|dataset| measure(Dataset::load(dataset, folder.path())?, &flags, folder.path()))
}

/// Prints one dataset's rows of the table.
fn measure(
    Dataset { name, matrix, labels, .. }: Dataset,
    flags: &[String],
    folder: &Path,
) -> BenchResult<()> {
    let labels = labels.ok_or("the data needs labels")?;
    let split = matrix.rows() * 6 / 7;
    let (training, new) = matrix.values().split_at(split * matrix.columns());
    write_matrix(&folder.join("training.npy"), matrix.columns(), training)?;
    write_matrix(&folder.join("new.npy"), matrix.columns(), new)?;
    let seconds = |arguments: &str, stage: &str| common::reported_seconds(folder, arguments, flags, stage);
    for (method, save_flags, model) in [
        ("neighbours", "--project", "p.umapscope"),
        ("a network", "--parametric --save-network", "w.safetensors"),
    ] {
        let fit =
            seconds(&format!("embed training.npy --scale none -o map.npy {save_flags} {model}"), "fit")?;
        let place = || {
            Ok((
                seconds(&format!("transform {model} new.npy -o placed.npy"), "place")?,
                read_matrix(&folder.join("placed.npy"))?,
            ))
        };
        let runs = (0..3).map(|_| place()).collect::<BenchResult<Vec<_>>>()?;
        let (_, first_placed) = &runs[0];
        if runs.iter().any(|(_, placed)| placed != first_placed) {
            return Err(format!("{name} was placed differently").into());
        }
        let quickest = runs.iter().map(|&(seconds, _)| seconds).fold(f64::INFINITY, f64::min);
        let vote = vote(&read_matrix(&folder.join("map.npy"))?, first_placed, &labels);
        println!("| {name} | {method} | {fit:.2} | {quickest:.3} | {vote:.3} |");
    }
    Ok(())
}

/// The share of placed rows whose label wins the vote of their nearest rows on the map. `labels` holds the
/// labels of the map's rows, and then those of the placed rows.
fn vote(map: &Matrix, placed: &Matrix, labels: &[i64]) -> f64 {
    let is_right = |&row: &usize| {
        let squared_distance = |other: usize| {
            map.row(other).iter().zip(placed.row(row)).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
        };
        let mut near: Vec<(u32, usize)> =
            (0..map.rows()).map(|other| (squared_distance(other).to_bits(), other)).collect();
        near.select_nth_unstable(VOTERS);
        let votes: Vec<i64> = near[..VOTERS].iter().map(|&(_, other)| labels[other]).collect();
        let winner =
            votes.iter().max_by_key(|&&label| (votes.iter().filter(|&&vote| vote == label).count(), -label));
        winner == Some(&labels[map.rows() + row])
    };
    (0..placed.rows()).into_par_iter().filter(is_right).count() as f64 / placed.rows() as f64
}
