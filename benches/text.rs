//! The time that TF-IDF takes to fit and to encode a file of texts.
//!
//!     cargo bench --bench text -- FILE COLUMN
//!
//! The time is the quickest of three runs, and includes reading the file.

mod common;

use self::common::BenchResult;

fn main() -> BenchResult<()> {
    let [file, column] =
        <[String; 2]>::try_from(common::arguments()).map_err(|_| "give a file, and its column of text")?;
    let flags = [std::path::absolute(&file)?.display().to_string(), "--text".into(), column];
    let folder = tempfile::tempdir()?;
    let mut quickest = f64::INFINITY;
    for _ in 0..3 {
        quickest = quickest.min(common::reported_seconds(folder.path(), "embed -o map.npy", &flags, "load")?);
    }
    println!("{file}: {quickest:.1} s");
    Ok(())
}
