//! Placing new rows, by their neighbours and by a network, as a Markdown table.
//!
//!     cargo bench --bench placing -- [DATA...] [--backend cpu]
//!
//! DATA is as for `maps`, with labels. The last seventh of the rows is placed on a map of the others.
//! `vote` is how often a placed row's 10 nearest training rows on the map give its label.

mod common;

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;
use umapscope::Matrix;

use self::common::Outcome;
use self::common::data::{Data, read_matrix, write_matrix};

const VOTERS: usize = 10;

fn main() -> Outcome<()> {
    let (mut sets, flags): (Vec<_>, Vec<_>) =
        common::arguments().into_iter().partition(|word| Data::is_named_by(word));
    if sets.is_empty() {
        sets.push("digits".into());
    }
    println!("| data | placed by | fit | place | vote |\n|---|---|---|---|---|");
    let folder = tempfile::tempdir()?;
    sets.iter().try_for_each(|set| measure(Data::get(set, folder.path())?, &flags, folder.path()))
}

fn measure(Data { name, matrix, labels, .. }: Data, flags: &[String], folder: &Path) -> Outcome<()> {
    let (labels, split) = (labels.ok_or("the data needs labels")?, matrix.rows() * 6 / 7);
    let (training, new) = matrix.values().split_at(split * matrix.columns());
    write_matrix(&folder.join("training.npy"), matrix.columns(), training)?;
    write_matrix(&folder.join("new.npy"), matrix.columns(), new)?;
    let seconds = |arguments: &str, stage: &str| -> Outcome<f64> {
        common::watch(
            common::umapscope()
                .current_dir(folder)
                .args(arguments.split(' '))
                .args(["--report", "report.json"])
                .args(flags),
        )?;
        let report: Value = serde_json::from_slice(&std::fs::read(folder.join("report.json"))?)?;
        Ok(report["seconds"][stage].as_f64().ok_or("the report lacks a time")?)
    };
    for (method, saving, model) in [
        ("neighbours", "--project", "p.umapscope"),
        ("a network", "--parametric --save-network", "w.safetensors"),
    ] {
        let fit = seconds(&format!("embed training.npy --scale none -o map.npy {saving} {model}"), "fit")?;
        let place = || {
            Ok((
                seconds(&format!("transform {model} new.npy -o placed.npy"), "place")?,
                read_matrix(&folder.join("placed.npy"))?,
            ))
        };
        let runs = (0..3).map(|_| place()).collect::<Outcome<Vec<_>>>()?;
        if runs.iter().any(|run| run.1 != runs[0].1) {
            return Err(format!("{name} was placed differently").into());
        }
        let quickest = runs.iter().map(|run| run.0).fold(f64::INFINITY, f64::min);
        let vote = vote(&read_matrix(&folder.join("map.npy"))?, &runs[0].1, &labels);
        println!("| {name} | {method} | {fit:.2} | {quickest:.3} | {vote:.3} |");
    }
    Ok(())
}

/// `labels` are the map's rows', and then the placed ones'.
fn vote(map: &Matrix, placed: &Matrix, labels: &[i64]) -> f64 {
    let is_right = |&row: &usize| {
        let square = |other: usize| {
            map.row(other).iter().zip(placed.row(row)).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
        };
        let mut near: Vec<(u32, usize)> =
            (0..map.rows()).map(|other| (square(other).to_bits(), other)).collect();
        let votes: Vec<i64> = near.select_nth_unstable(VOTERS).0.iter().map(|near| labels[near.1]).collect();
        let winner =
            votes.iter().max_by_key(|&&label| (votes.iter().filter(|&&vote| vote == label).count(), -label));
        winner == Some(&labels[map.rows() + row])
    };
    (0..placed.rows()).into_par_iter().filter(is_right).count() as f64 / placed.rows() as f64
}
