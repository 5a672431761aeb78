//! Stage times and quality, as a Markdown table.
//!
//!     cargo bench --bench maps -- DATA.npy... [flags for `umapscope embed`]
//!
//! Each DATA.npy holds float32 rows, and DATA.labels.npy beside it one integer a row. Each is
//! embedded three times; the quickest run is shown, and all three must give the same bits.

#[path = "../tests/integration/scores.rs"]
mod scores;

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use umapscope::Matrix;

type Outcome<T> = Result<T, Box<dyn Error>>;

const STAGES: [&str; 6] = ["neighbors", "graph", "init", "layout", "fit", "total"];
const SCORED_ROWS: usize = 2000;

fn main() -> Outcome<()> {
    let (files, flags): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).filter(|word| word != "--bench").partition(|word| word.ends_with(".npy"));
    println!(
        "| data | search | {} | trust | recall | label |\n|{}",
        STAGES.join(" | "),
        "---|".repeat(STAGES.len() + 5)
    );
    files.iter().try_for_each(|file| measure(file.as_ref(), &flags))
}

fn measure(file: &Path, flags: &[String]) -> Outcome<()> {
    let runs = (0..3).map(|_| embed(file, flags)).collect::<Outcome<Vec<_>>>()?;
    if runs.iter().any(|run| run.1 != runs[0].1) {
        return Err(format!("{} gave different maps", file.display()).into());
    }
    let seconds = |report: &Value, stage: &str| report["seconds"][stage].as_f64().unwrap_or(f64::NAN);
    let (report, map) =
        runs.iter().min_by(|a, b| seconds(&a.0, "fit").total_cmp(&seconds(&b.0, "fit"))).ok_or("no run")?;
    let scores =
        scores::score(&matrix(file)?, map, &labels(&file.with_extension("labels.npy"))?, SCORED_ROWS);
    let search = report["knn_recall"].as_f64().map_or("exact".into(), |recall| format!("recall {recall:.3}"));
    let times = STAGES.map(|stage| format!("{:.2}", seconds(report, stage))).join(" | ");
    let name = file.file_stem().unwrap_or_default().display();
    println!(
        "| {name} | {search} | {times} | {:.3} | {:.3} | {:.3} |",
        scores.trust, scores.recall, scores.label
    );
    Ok(())
}

fn embed(file: &Path, flags: &[String]) -> Outcome<(Value, Matrix)> {
    let folder = tempfile::tempdir()?;
    let [map, report] = ["map.npy", "report.json"].map(|name| folder.path().join(name));
    let mut command =
        Command::new(std::env::var("UMAPSCOPE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_umapscope").into()));
    let output = command
        .arg("embed")
        .arg(file)
        .arg("-o")
        .arg(&map)
        .arg("--report")
        .arg(&report)
        .args(flags)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok((serde_json::from_slice(&std::fs::read(report)?)?, matrix(&map)?))
}

fn array(path: &Path) -> Outcome<npyz::NpyFile<BufReader<File>>> {
    Ok(npyz::NpyFile::new(BufReader::new(
        File::open(path).map_err(|error| format!("{}: {error}", path.display()))?,
    ))?)
}

fn matrix(path: &Path) -> Outcome<Matrix> {
    let array = array(path)?;
    let &[rows, columns] = array.shape() else { return Err("the data must have two dimensions".into()) };
    Ok(Matrix::new(rows as usize, columns as usize, array.into_vec()?)?)
}

fn labels(path: &Path) -> Outcome<Vec<i64>> {
    array(path)?
        .into_vec::<i64>()
        .or_else(|_| Ok(array(path)?.into_vec::<u8>()?.into_iter().map(i64::from).collect()))
}
