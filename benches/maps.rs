//! Stage times, memory and quality, as a Markdown table.
//!
//!     cargo bench --bench maps -- [DATA...] [flags for `umapscope embed`]
//!
//! DATA is `digits`, `cells` and a count such as `cells200k`, or a .npy of float32 rows, with its
//! labels in DATA.labels.npy if it has any. Each is embedded three times without scaling; the quickest
//! run is shown, and all three must give the same bits.

mod common;
#[path = "../tests/integration/scores.rs"]
mod scores;

use std::path::Path;

use serde_json::Value;
use umapscope::Matrix;

use self::common::BenchResult;
use self::common::data::{Dataset, read_matrix};

const STAGES: [&str; 6] = ["neighbors", "graph", "init", "layout", "fit", "total"];
const OTHER_COLUMNS: [&str; 6] = ["host MB", "GPU MB", "trust", "recall", "label", "global"];
const SCORED_ROWS: usize = 2000;

struct Run {
    report: Value,
    map: Matrix,
    peak_bytes: f64,
}

impl Run {
    fn seconds(&self, stage: &str) -> f64 {
        self.report["seconds"][stage].as_f64().unwrap_or(f64::NAN)
    }
}

fn main() -> BenchResult<()> {
    let (mut datasets, flags): (Vec<_>, Vec<_>) =
        common::arguments().into_iter().partition(|argument| Dataset::is_dataset_name(argument));
    if datasets.is_empty() {
        datasets = ["digits", "cells200k", "cells1m"].map(String::from).into();
    }
    let header = [&["data", "search"], &STAGES[..], &OTHER_COLUMNS].concat();
    println!("| {} |\n|{}", header.join(" | "), "---|".repeat(header.len()));
    let folder = tempfile::tempdir()?;
    datasets
        .iter()
        .try_for_each(|dataset| measure(Dataset::load(dataset, folder.path())?, &flags, folder.path()))
}

/// Prints one dataset's row of the table.
fn measure(data: Dataset, flags: &[String], folder: &Path) -> BenchResult<()> {
    let runs = (0..3).map(|_| embed(&data.file, flags, folder)).collect::<BenchResult<Vec<_>>>()?;
    if runs.iter().any(|run| run.map != runs[0].map) {
        return Err(format!("{} gave different maps", data.name).into());
    }
    let run = runs.iter().min_by(|a, b| a.seconds("fit").total_cmp(&b.seconds("fit"))).ok_or("no run")?;
    let matrix =
        if run.report["settings"]["metric"] == "cosine" { unit_rows(&data.matrix)? } else { data.matrix };
    let labels = data.labels.clone().unwrap_or_else(|| vec![0; matrix.rows()]);
    let scores = scores::score(&matrix, &run.map, &labels, SCORED_ROWS);

    let recall = run.report["knn_recall"].as_f64();
    let mut cells = vec![data.name, recall.map_or("exact".into(), |recall| format!("recall {recall:.3}"))];
    cells.extend(STAGES.map(|stage| format!("{:.2}", run.seconds(stage))));
    let format_cell =
        |value: Option<f64>, digits| value.map_or(String::new(), |value| format!("{value:.digits$}"));
    cells.extend(
        [Some(run.peak_bytes / 1e6), run.report["gpu_peak_mb"].as_f64()].map(|value| format_cell(value, 0)),
    );
    let label = data.labels.map(|_| scores.label);
    cells.extend([Some(scores.trust), Some(scores.recall), label].map(|score| format_cell(score, 3)));
    println!("| {} | {:.2} |", cells.join(" | "), scores.global);
    Ok(())
}

fn embed(file: &Path, flags: &[String], folder: &Path) -> BenchResult<Run> {
    let [map, report] = ["map.npy", "report.json"].map(|name| folder.join(name));
    let mut command = common::umapscope();
    command.arg("embed").arg(file).args(["--scale", "none", "-o"]).arg(&map).arg("--report").arg(&report);
    let peak_bytes = common::measure_process(command.args(flags))?.peak_bytes;
    Ok(Run { report: serde_json::from_slice(&std::fs::read(report)?)?, map: read_matrix(&map)?, peak_bytes })
}

/// Scales each row to length 1. Euclidean distances then rank as the cosine distances do.
fn unit_rows(matrix: &Matrix) -> BenchResult<Matrix> {
    let scaled = matrix.values().chunks(matrix.columns()).flat_map(|row| {
        let length = row.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        row.iter().map(move |value| value / length)
    });
    Ok(Matrix::new(matrix.rows(), matrix.columns(), scaled.collect())?)
}
