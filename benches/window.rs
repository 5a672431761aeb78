//! How quickly the window responds, offscreen at 2560 x 1440, as a Markdown table.
//!
//!     cargo bench --bench window --features bench -- [DATA] [POINTS]
//!
//! DATA is as for the `maps` benchmark, and `cells1m` by default. Drawing is timed on a made-up map of
//! POINTS points: 5,000,000 by default, and none for 0. The DATA `pictures` times a gallery and a map
//! of 100,000 made-up photographs instead, or of the table that is named next, which must hold a map.

mod common;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use polars::prelude::*;

use self::common::data::{Dataset, groups};
use self::common::{BenchResult, normal};

const PICTURES: usize = 100_000;
const HEADER: &str = "| data | milliseconds | median | 95% | longest |\n|---|---|---|---|---|";

fn main() -> BenchResult<()> {
    let arguments = common::arguments();
    let folder = tempfile::tempdir()?;
    if arguments.first().is_some_and(|data| data == "pictures") {
        let made_up = folder.path().join("pictures.parquet");
        if arguments.len() == 1 {
            write_table(&made_up, made_up_map(PICTURES)?.with_column(made_up_pictures()?)?)?;
        }
        println!("{HEADER}");
        print_rows("pictures", umapscope::time_pictures(arguments.get(1).map_or(&made_up, Path::new))?);
        return Ok(());
    }
    let Dataset { name, file, .. } =
        Dataset::load(arguments.first().map_or("cells1m", String::as_str), folder.path())?;
    let points = arguments.get(1).map_or(Ok(5_000_000), |points| points.parse())?;
    println!("{HEADER}");
    print_rows(&name, umapscope::time_window(&file)?);
    if points > 0 {
        let file = folder.path().join("map.parquet");
        write_table(&file, &mut made_up_map(points)?)?;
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

/// A map of round groups of unequal size, in a spiral with the largest in the middle.
fn made_up_map(points: usize) -> BenchResult<DataFrame> {
    let groups = groups(points);
    let axis = |axis: usize| {
        let coordinate = |(row, &group): (usize, &i64)| {
            let rank = group as f32;
            let angle = 2.4 * group as f32 + axis as f32 * std::f32::consts::FRAC_PI_2;
            2.0 * rank.sqrt() * angle.cos() + normal(2 * row + axis) / (1.0 + rank).sqrt()
        };
        groups.iter().enumerate().map(coordinate).collect::<Vec<f32>>()
    };
    Ok(df!("umap_1" => axis(0), "umap_2" => axis(1), "label" => &groups)?)
}

/// A column of JPEG pictures of 160 x 120 pixels. They repeat, but the window decodes each row's anew.
fn made_up_pictures() -> BenchResult<Column> {
    let mut distinct = Vec::new();
    for tint in 0..=255 {
        let picture = image::RgbImage::from_fn(160, 120, |x, y| image::Rgb([x as u8, 2 * y as u8, tint]));
        let mut bytes = std::io::Cursor::new(Vec::new());
        picture.write_to(&mut bytes, image::ImageFormat::Jpeg)?;
        distinct.push(bytes.into_inner());
    }
    let cells: Vec<&[u8]> = distinct.iter().cycle().take(PICTURES).map(Vec::as_slice).collect();
    Ok(Column::new("image".into(), cells))
}

fn write_table(file: &Path, table: &mut DataFrame) -> BenchResult<()> {
    ParquetWriter::new(File::create(file)?).finish(table)?;
    Ok(())
}
