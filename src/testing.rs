//! Helpers that the unit tests share.

use std::sync::OnceLock;

use crate::gpu::{Backend, Gpu};
use crate::linalg::{Matrix, squared_distance};
use crate::table::Table;
use crate::table::read::{ReadOptions, TableSource};
use crate::umap::layout::{EpochCallback, Layout, LossSample};
use crate::umap::neighbors::{Knn, Metric, MetricSpec, Neighbors, Search};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage, Warnings};

/// The best adapter, software included. Having none is a failure.
pub fn gpu() -> Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| {
        Gpu::open(Backend::Gpu.into()).expect("the tests need an adapter: run tests/run").unwrap()
    })
    .clone()
}

/// With the limits of the least budget and of a large server. For arithmetic only.
pub fn small_and_huge_gpus() -> [Gpu; 2] {
    [(128 << 20, 16_000_000), (1 << 30, 140 << 30)].map(|sizes| {
        let mut gpu = gpu();
        (gpu.limits.binding_bytes, gpu.limits.memory_bytes) = sizes;
        gpu
    })
}

pub fn back_ends() -> [Option<Gpu>; 2] {
    [None, Some(gpu())]
}

pub fn neighbors(data: &Matrix, gauge: impl Into<MetricSpec>, k: usize, gpu: Option<&Gpu>) -> Neighbors {
    let found =
        Search { gauge: gauge.into(), knn: Knn::Exact, k }.run(data, k, gpu, &Warnings::default()).unwrap();
    std::sync::Arc::into_inner(found.neighbors).unwrap()
}

/// A bent sheet of few dimensions, as real data is.
pub fn sheet(rows: usize, columns: usize) -> Matrix {
    let (latent, mix) = (Matrix::noise(rows, 4, 12), Matrix::noise(columns, 4, 13));
    let value = |index: usize| {
        latent
            .row(index / columns)
            .iter()
            .zip(mix.row(index % columns))
            .map(|(a, b)| a * b)
            .sum::<f32>()
            .sin()
    };
    Matrix::from_values(columns, (0..rows * columns).map(value).collect())
}

/// One part of the fixture that `tests/fixtures/make_umap_learn.py` wrote.
pub fn umap_learn<T: serde::de::DeserializeOwned>(part: &str) -> T {
    part_of(include_str!("../tests/fixtures/umap_learn.json"), part)
}

/// As `umap_learn`, from `make_variants.py`.
pub fn variants<T: serde::de::DeserializeOwned>(part: &str) -> T {
    part_of(include_str!("../tests/fixtures/variants.json"), part)
}

fn part_of<T: serde::de::DeserializeOwned>(fixture: &str, part: &str) -> T {
    T::deserialize(&serde_json::from_str::<serde_json::Value>(fixture).unwrap()[part]).unwrap()
}

/// `data`, changed as little as `metric` needs.
pub fn measurable(metric: Metric, mut data: Matrix) -> Matrix {
    match metric {
        Metric::Hellinger => data.values_mut().iter_mut().for_each(|value| *value = value.abs()),
        Metric::Haversine => {
            return Matrix::from_values(
                2,
                data.values()
                    .chunks(data.columns())
                    .flat_map(|row| [row[1] + row[4] / 9.0, row[2] + row[3] / 7.0])
                    .collect(),
            );
        }
        Metric::Precomputed => {
            let (rows, distance) = (data.rows(), |a, b| squared_distance(data.row(a), data.row(b)).sqrt());
            return Matrix::from_values(
                rows,
                (0..rows * rows).map(|slot| distance(slot / rows, slot % rows)).collect(),
            );
        }
        _ => {}
    }
    data
}

pub fn correlation(a: impl Iterator<Item = f32>, b: impl Iterator<Item = f32>) -> f64 {
    let pairs: Vec<[f64; 2]> = a.zip(b).map(|(a, b)| [a.into(), b.into()]).collect();
    let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let moment = |a: usize, b: usize| {
        pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum::<f64>()
    };
    moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()
}

/// Notes the epoch and the loss at regular stops.
pub struct StopEvery {
    epochs: usize,
    pub seen: Vec<(usize, f32)>,
}

impl StopEvery {
    pub fn new(epochs: usize) -> Self {
        Self { epochs, seen: Vec::new() }
    }
}

impl EpochCallback for StopEvery {
    fn next_stop(&self, done: usize) -> usize {
        (done + 1).next_multiple_of(self.epochs)
    }

    fn see(&mut self, layout: &Layout<'_>, done: usize, positions: &Matrix) -> Result<()> {
        self.seen.push((done, LossSample::new(layout).loss(positions)));
        Ok(())
    }
}

pub fn open_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    TableSource::File(file.path().into()).open(options, &Warnings::default())
}

#[track_caller]
pub fn open_text(text: &str) -> Table {
    open_bytes(text.as_bytes(), &ReadOptions::default()).unwrap()
}

/// Writes a file anew in place, as `write_h5ad` and `cp` do. Its time moves on, however coarse the clock is.
pub fn rewrite(path: &std::path::Path, contents: impl AsRef<[u8]>) {
    let later = path.metadata().unwrap().modified().unwrap() + std::time::Duration::from_secs(2);
    std::fs::write(path, contents).unwrap();
    std::fs::File::options().write(true).open(path).unwrap().set_modified(later).unwrap();
}

/// Three far-apart groups of equal size, as CSV: `id`, `group` (a, b or c) and five features.
pub fn groups_csv(rows: usize) -> String {
    let noise = Matrix::noise(rows, 5, 7);
    let line = |row: usize| {
        let features = noise
            .row(row)
            .iter()
            .enumerate()
            .map(|(column, noise)| (noise + if column % 3 == row % 3 { 20.0 } else { 0.0 }).to_string());
        format!("{row:04},{},{}\n", ["a", "b", "c"][row % 3], features.collect::<Vec<_>>().join(","))
    };
    "id,group,p,q,r,s,t\n".to_owned() + &(0..rows).map(line).collect::<String>()
}

/// Cancels work once it reports more than this fraction.
pub struct CancelPast(pub f32);

impl Monitor for CancelPast {
    fn progress(&self, _: Stage, fraction: f32) -> Result<()> {
        if fraction > self.0 { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, _: String) {}
}

/// A stream of random choices.
pub struct Dice {
    key: u32,
    thrown: u32,
}

impl Dice {
    pub fn new(key: u32) -> Self {
        Self { key, thrown: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.thrown += 1;
        crate::util::random::below(crate::util::random::draw(self.key, self.thrown), bound as u32) as usize
    }

    pub fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())]
    }
}
