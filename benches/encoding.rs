//! Embedding texts with all-MiniLM-L6-v2, against onnxruntime, as a Markdown table.
//!
//!     cargo bench --features bench --bench encoding -- TEXTS.csv [PYTHON]
//!
//! The texts are the distinct values of the file's first column. PYTHON, by default `python3`, needs the packages that
//! `encoding_peer.py` imports. The two sides take turns, and each one's quickest round counts. A time covers
//! tokenizing, the network and pooling, but not loading the model. The benchmark fails if the vectors differ, or if
//! umapscope takes more than twice as long.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use polars::prelude::{CsvReadOptions, SerReader};
use serde::Deserialize;
use sysinfo::{ProcessesToUpdate, System};

use self::common::BenchResult;
use self::common::data::read_matrix;

const ROUNDS: usize = 3;
/// About how many short texts umapscope embeds between two reports of progress, on two cores.
const CHUNK_TEXTS: usize = 256;
const MAX_TIME_RATIO: f64 = 2.0;
const MIN_COSINE: f32 = 0.999;

/// How long one round took.
#[derive(Deserialize)]
struct Timing {
    seconds: f64,
    cpu_seconds: f64,
}

fn main() -> BenchResult<()> {
    let arguments = common::arguments();
    let texts = read_texts(arguments.first().ok_or("name a CSV file whose first column holds texts")?)?;
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let python = arguments.get(1).map_or("python3", String::as_str);
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("texts.json"), serde_json::to_vec(&texts)?)?;
    let embed = umapscope::text_embedder("all-MiniLM-L6-v2")?;

    let mut own_timings = Vec::new();
    let mut peer_timings = Vec::new();
    let mut vectors = Vec::new();
    for _ in 0..ROUNDS {
        peer_timings.push(run_peer(python, folder.path())?);
        let cpu_before = cpu_seconds()?;
        let started = Instant::now();
        vectors.clear();
        for chunk in texts.chunks(CHUNK_TEXTS) {
            vectors.extend_from_slice(embed(chunk)?.values());
        }
        let seconds = started.elapsed().as_secs_f64();
        own_timings.push(Timing { seconds, cpu_seconds: cpu_seconds()? - cpu_before });
    }

    println!("| {} texts | seconds | CPU seconds |\n|---|---|---|", texts.len());
    let ratio = print_quickest("umapscope", &own_timings)? / print_quickest("onnxruntime", &peer_timings)?;
    let peer_vectors = read_matrix(&folder.path().join("vectors.npy"))?;
    // Both sides give vectors of unit length.
    let cosines = (vectors.chunks(peer_vectors.columns()).enumerate())
        .map(|(row, own)| own.iter().zip(peer_vectors.row(row)).map(|(a, b)| a * b).sum::<f32>());
    let least_cosine = cosines.fold(1.0, f32::min);
    println!("\numapscope takes {ratio:.2} times as long. The least cosine is {least_cosine:.6}.");
    if least_cosine < MIN_COSINE {
        return Err("the vectors differ".into());
    }
    if ratio > MAX_TIME_RATIO {
        return Err("umapscope is too slow".into());
    }
    Ok(())
}

/// The distinct texts of the first column, shortest first.
fn read_texts(path: &str) -> BenchResult<Vec<String>> {
    let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
    let table = options.try_into_reader_with_file_path(Some(path.into()))?.finish()?;
    let column = table.select_at_idx(0).ok_or("the file has no columns")?;
    let mut texts: Vec<String> = column.str()?.iter().flatten().map(str::to_owned).collect();
    texts.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    texts.dedup();
    Ok(texts)
}

fn run_peer(python: &str, folder: &Path) -> BenchResult<Timing> {
    let output = Command::new(python)
        .args(["-c", include_str!("encoding_peer.py")])
        .arg(folder)
        .arg(rayon::current_num_threads().to_string())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot start {python}: {error}"))?;
    if !output.status.success() {
        return Err("encoding_peer.py failed".into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The processor time of this process so far, summed over its threads.
fn cpu_seconds() -> BenchResult<f64> {
    let pid = sysinfo::get_current_pid()?;
    let mut system = System::new();
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    Ok(system.process(pid).ok_or("this process is not listed")?.accumulated_cpu_time() as f64 / 1000.0)
}

/// Prints one side's row of the table, and returns its seconds.
fn print_quickest(name: &str, timings: &[Timing]) -> BenchResult<f64> {
    let quickest = timings.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("no round was run")?;
    println!("| {name} | {:.1} | {:.1} |", quickest.seconds, quickest.cpu_seconds);
    Ok(quickest.seconds)
}
