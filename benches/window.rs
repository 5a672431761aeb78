//! How quickly the window responds, offscreen at 2560 x 1440, as a Markdown table.
//!
//!     cargo bench --bench window --features bench -- [DATA] [POINTS]
//!
//! DATA is as for the `maps` benchmark, and `cells1m` by default. Drawing is timed on a made-up map of
//! POINTS points: 5,000,000 by default, and none for 0.

mod common;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use polars::prelude::*;

use self::common::data::{Dataset, groups};
use self::common::{BenchResult, normal};

fn main() -> BenchResult<()> {
    let arguments = common::arguments();
    let folder = tempfile::tempdir()?;
    let Dataset { name, file, .. } =
        Dataset::load(arguments.first().map_or("cells1m", String::as_str), folder.path())?;
    let points = arguments.get(1).map_or(Ok(5_000_000), |points| points.parse())?;
    println!("| data | milliseconds | median | 95% | longest |\n|---|---|---|---|---|");
    print_rows(&name, umapscope::time_window(&file)?);
    if points > 0 {
        let file = folder.path().join("map.parquet");
        write_map(&file, points)?;
        print_rows(&format!("{points} points"), umapscope::time_drawing(&file)?);
    }
    Ok(())
}

fn print_rows(data: &str, times: Vec<(String, Vec<Duration>)>) {
    for (action, mut times) in times {
        times.sort();
        let percentile_ms =
            |percent: usize| 1e3 * times[(times.len() * percent / 100).min(times.len() - 1)].as_secs_f64();
        println!(
            "| {data} | {action} | {:.2} | {:.2} | {:.2} |",
            percentile_ms(50),
            percentile_ms(95),
            percentile_ms(100)
        );
    }
}

/// Writes a made-up map of round groups of unequal size, in a spiral with the largest in the middle.
fn write_map(file: &Path, points: usize) -> BenchResult<()> {
    let groups = groups(points);
    let axis = |axis: usize| {
        let coordinate = |(row, &group): (usize, &i64)| {
            let rank = group as f32;
            let angle = 2.4 * group as f32 + axis as f32 * std::f32::consts::FRAC_PI_2;
            2.0 * rank.sqrt() * angle.cos() + normal(2 * row + axis) / (1.0 + rank).sqrt()
        };
        groups.iter().enumerate().map(coordinate).collect::<Vec<f32>>()
    };
    let mut table = df!("umap_1" => axis(0), "umap_2" => axis(1), "label" => &groups)?;
    ParquetWriter::new(File::create(file)?).finish(&mut table)?;
    Ok(())
}
