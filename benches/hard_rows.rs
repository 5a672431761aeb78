//! Rows that could make the neighbour search quadratic, timed against plain rows, as a Markdown table.
//!
//!     cargo bench --bench hard_rows -- [DATA...] [--backend cpu]
//!
//! DATA is as for `maps`. Each time is the quickest of three runs.

mod common;

use std::path::Path;

use self::common::BenchResult;
use self::common::data::{Dataset, write_matrix};

/// What the first column of a far row holds. Files often mark a missing value so.
const FAR_VALUE: f32 = -9999.0;

fn main() -> BenchResult<()> {
    let (mut datasets, flags): (Vec<_>, Vec<_>) =
        common::arguments().into_iter().partition(|argument| Dataset::is_dataset_name(argument));
    if datasets.is_empty() {
        datasets = vec!["cells40k".into(), "cells400k".into()];
    }
    println!(
        "| data | plain rows | half identical | half far away | placing as many |\n|---|---|---|---|---|"
    );
    let folder = tempfile::tempdir()?;
    datasets
        .iter()
        .try_for_each(|dataset| measure(Dataset::load(dataset, folder.path())?, &flags, folder.path()))
}

/// Prints one dataset's row of the table.
fn measure(Dataset { name, matrix, .. }: Dataset, flags: &[String], folder: &Path) -> BenchResult<()> {
    // Runs a command on the data with every second row changed, and returns the time of one stage of its report.
    let seconds = |change_row: fn(&mut [f32]), arguments: &str, stage: &str| -> BenchResult<f64> {
        let mut values = matrix.values().to_vec();
        values.chunks_mut(matrix.columns()).step_by(2).for_each(change_row);
        write_matrix(&folder.join("data.npy"), matrix.columns(), &values)?;
        let arguments = format!("{arguments} data.npy -o map.npy");
        let mut quickest = f64::INFINITY;
        for _ in 0..3 {
            quickest = quickest.min(common::reported_seconds(folder, &arguments, flags, stage)?);
        }
        Ok(quickest)
    };
    let plain = seconds(|_| {}, "embed --scale none --project plain.umapscope", "fit")?;
    let identical = seconds(|row| row.fill(0.0), "embed --scale none", "fit")?;
    let far = seconds(|row| row[0] = FAR_VALUE, "embed --scale none --missing-values none", "fit")?;
    let placing = seconds(|row| row[0] += 0.1, "transform plain.umapscope", "place")?;
    println!("| {name} | {plain:.2} | {identical:.2} | {far:.2} | {placing:.2} |");
    Ok(())
}
