//! How fast a large CSV opens, compared with polars' own reader, and how much memory a large Parquet vector
//! column takes. Run `cargo bench --bench loading`. The memory figure needs Linux.

mod common;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use polars::prelude::*;

use self::common::{BenchResult, Usage, random_bits, signed_unit};

fn main() -> BenchResult<()> {
    let folder = tempfile::tempdir()?;
    // Half the pixels are blank, as in Fashion-MNIST.
    measure_csv(&folder.path().join("integers.csv"), &DataType::Int64, |bits| {
        (bits % 512).saturating_sub(256).to_string()
    })?;
    measure_csv(&folder.path().join("floats.csv"), &DataType::Float64, |bits| {
        format!("{:.6}", signed_unit(bits))
    })?;
    measure_parquet(&folder.path().join("groups.parquet"), 50_000)?;
    measure_parquet(&folder.path().join("whole.parquet"), 1_000_000)
}

/// Writes a CSV whose cells `cell` makes from random bits, and prints the best of three times to read it.
fn measure_csv(path: &Path, dtype: &DataType, cell: impl Fn(u64) -> String) -> BenchResult<()> {
    const ROWS: usize = 70_000;
    const COLUMNS: usize = 784;
    let names: Vec<String> = (0..COLUMNS).map(|column| format!("pixel{column}")).collect();
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "{}", names.join(","))?;
    for row in 0..ROWS {
        writeln!(
            out,
            "{}",
            (0..COLUMNS)
                .map(|column| cell(random_bits(row * COLUMNS + column)))
                .collect::<Vec<_>>()
                .join(",")
        )?;
    }
    out.into_inner()?.sync_all()?;

    let schema =
        Arc::new(names.iter().map(|name| Field::new(name.into(), dtype.clone())).collect::<Schema>());
    let mut polars_seconds = f64::INFINITY;
    let mut our_seconds = f64::INFINITY;
    for _ in 0..3 {
        let started = Instant::now();
        let frame = CsvReadOptions::default()
            .with_schema(Some(schema.clone()))
            .try_into_reader_with_file_path(Some(path.into()))?
            .finish()?;
        polars_seconds = polars_seconds.min(started.elapsed().as_secs_f64());
        assert_eq!(frame.shape(), (ROWS, COLUMNS));
        drop(frame);
        our_seconds = our_seconds.min(inspect(path)?.seconds);
    }
    println!(
        "CSV, {ROWS} x {COLUMNS} {dtype}: {our_seconds:.2} s, polars with types given {polars_seconds:.2} s, ratio {:.2}",
        our_seconds / polars_seconds
    );
    Ok(())
}

fn measure_parquet(path: &Path, group_rows: usize) -> BenchResult<()> {
    const ROWS: usize = 1_000_000;
    const WIDTH: usize = 384;
    let values = Float32Chunked::from_vec(
        "vector".into(),
        (0..ROWS * WIDTH).map(|index| signed_unit(random_bits(index))).collect(),
    );
    let vectors = values
        .into_series()
        .reshape_list(&[ROWS, WIDTH].map(|length| ReshapeDimension::new(length as i64)))?;
    ParquetWriter::new(File::create(path)?)
        .with_compression(ParquetCompression::Snappy)
        .with_row_group_size(Some(group_rows))
        .finish(&mut DataFrame::new(ROWS, vec![vectors.into()])?)?;
    let Usage { seconds, peak_bytes } = inspect(path)?;
    let ratio = peak_bytes / (ROWS * WIDTH * size_of::<f32>()) as f64;
    println!(
        "Parquet, {ROWS} x {WIDTH} in row groups of {group_rows}: {seconds:.1} s, peak memory {ratio:.2} x the matrix"
    );
    Ok(std::fs::remove_file(path)?)
}

/// Measures the whole process of `umapscope inspect`.
fn inspect(path: &Path) -> BenchResult<Usage> {
    common::measure_process(common::umapscope().arg("inspect").arg(path))
}
