//! The benchmarks' data: `digits`, `cells` and a count such as `cells200k`, or a .npy file.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use npyz::WriterBuilder;
use rayon::prelude::*;
use umapscope::Matrix;

use super::{BenchResult, normal, random_bits, signed_unit};

const GROUPS: usize = 40;
const LATENT: usize = 12;
const HIDDEN: usize = 24;
const COLUMNS: usize = 50;

/// A matrix to embed, both in memory and as an .npy file.
pub struct Dataset {
    pub name: String,
    pub file: PathBuf,
    pub matrix: Matrix,
    pub labels: Option<Vec<i64>>,
}

impl Dataset {
    pub fn is_dataset_name(argument: &str) -> bool {
        argument == "digits" || argument.starts_with("cells") || argument.ends_with(".npy")
    }

    /// Loads or generates the dataset that `argument` names. A generated one is written to `folder`.
    pub fn load(argument: &str, folder: &Path) -> BenchResult<Self> {
        let path = Path::new(argument);
        let name = path.file_stem().unwrap_or_default().display().to_string();
        if argument.ends_with(".npy") {
            let labels = Some(path.with_extension("labels.npy")).filter(|labels| labels.exists());
            let labels = labels.map(|labels| read_labels(&labels)).transpose()?;
            return Ok(Self { name, file: path.into(), matrix: read_matrix(path)?, labels });
        }
        let (matrix, labels) = match argument.strip_prefix("cells") {
            Some(count) => cells(count.replace('k', "000").replace('m', "000000").parse()?)?,
            None if argument == "digits" => digits()?,
            None => {
                return Err(format!(
                    "there is no data named {argument}; use digits, cells1m or an .npy file"
                )
                .into());
            }
        };
        let file = folder.join(format!("{name}.npy"));
        write_matrix(&file, matrix.columns(), matrix.values())?;
        Ok(Self { name, file, matrix, labels: Some(labels) })
    }
}

fn digits() -> BenchResult<(Matrix, Vec<i64>)> {
    let mut values = Vec::<f32>::new();
    let mut labels = Vec::new();
    for line in include_str!("../../assets/digits.csv").lines().skip(1) {
        let (label, pixels) = line.split_once(',').ok_or("digits.csv has one column")?;
        labels.push(label.parse()?);
        values.extend(pixels.split(',').map(str::parse).collect::<Result<Vec<f32>, _>>()?);
    }
    Ok((Matrix::new(labels.len(), 64, values)?, labels))
}

/// A random group for each row. The g-th group's share of the rows is proportional to 1 / g.
pub fn groups(rows: usize) -> Vec<i64> {
    let ends: Vec<f32> = (1..=GROUPS).map(|end| (1..=end).map(|group| 1.0 / group as f32).sum()).collect();
    let group = |row: usize| {
        ends.partition_point(|&end| end < ends[GROUPS - 1] * (0.5 + 0.5 * signed_unit(random_bits(!row))))
    };
    (0..rows).map(|row| group(row) as i64).collect()
}

/// Data shaped like 50 principal components of single-cell counts. Each group is a curved manifold, made by
/// passing latent variables through a small random network, plus noise.
fn cells(rows: usize) -> BenchResult<(Matrix, Vec<i64>)> {
    const GROUP_PARAMETERS: usize = COLUMNS + HIDDEN * (LATENT + COLUMNS);
    let parameters: Vec<f32> = (0..GROUPS * GROUP_PARAMETERS).map(normal).collect();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let labels = groups(rows);
    let mut values = vec![0.0; rows * COLUMNS];
    values.par_chunks_mut(COLUMNS).zip(&labels).enumerate().for_each(|(row, (out, &group))| {
        let (centre, weights) =
            parameters[group as usize * GROUP_PARAMETERS..][..GROUP_PARAMETERS].split_at(COLUMNS);
        let (to_hidden, to_columns) = weights.split_at(HIDDEN * LATENT);
        let noise = |index| normal(parameters.len() + row * (LATENT + COLUMNS) + index);
        let latent: [f32; LATENT] = std::array::from_fn(|axis| noise(axis) / (axis as f32 + 1.0).sqrt());
        let hidden: [f32; HIDDEN] =
            std::array::from_fn(|axis| (dot(&latent, &to_hidden[axis * LATENT..]) / 2.0).tanh());
        for (column, out) in out.iter_mut().enumerate() {
            let signal = 3.0 * centre[column] + dot(&hidden, &to_columns[column * HIDDEN..]);
            *out = signal / (column as f32 + 1.0).sqrt() + 0.25 * noise(LATENT + column);
        }
    });
    Ok((Matrix::new(rows, COLUMNS, values)?, labels))
}

fn open_npy(path: &Path) -> BenchResult<npyz::NpyFile<BufReader<File>>> {
    let file = File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(npyz::NpyFile::new(BufReader::new(file))?)
}

pub fn write_matrix(path: &Path, columns: usize, values: &[f32]) -> BenchResult<()> {
    let shape = [(values.len() / columns) as u64, columns as u64];
    let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
    let mut writer = options.writer(BufWriter::new(File::create(path)?)).begin_nd()?;
    writer.extend(values.iter().copied())?;
    Ok(writer.finish()?)
}

pub fn read_matrix(path: &Path) -> BenchResult<Matrix> {
    let npy = open_npy(path)?;
    let &[rows, columns] = npy.shape() else { return Err("the data must have two dimensions".into()) };
    Ok(Matrix::new(rows as usize, columns as usize, npy.into_vec()?)?)
}

fn read_labels(path: &Path) -> BenchResult<Vec<i64>> {
    open_npy(path)?
        .into_vec::<i64>()
        .or_else(|_| Ok(open_npy(path)?.into_vec::<u8>()?.into_iter().map(i64::from).collect()))
}
