//! Reads a model's weights, and checks their shapes, so that running the model needs no checks.

use std::collections::HashMap;
use std::path::Path;

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::linalg::Matrix;
use crate::pretrained::config::{CONFIG_FILE, WEIGHTS_FILE, unusable};
use crate::util::capacity::check_memory;
use crate::util::error::{Error, Result};

/// A model that was saved with a head for some task has one of these before the names of its own weights.
const PREFIXES: [&str; 4] = ["bert.", "roberta.", "mpnet.", "dinov2."];

/// The tensors of a weights file, by name.
pub struct Weights<'a> {
    model_name: &'a str,
    tensors: HashMap<String, TensorView<'a>>,
}

/// Lets `build` take what it needs of the weights in `folder`. The file is read rather than mapped, because a mapped
/// file that another program changes crashes the process.
pub fn with_weights<T>(
    model_name: &str,
    folder: &Path,
    build: impl FnOnce(&Weights<'_>) -> Result<T>,
) -> Result<T> {
    let path = folder.join(WEIGHTS_FILE);
    let file_bytes = path.metadata().map_err(|error| Error::read(&path, error))?.len();
    // The file and its values are in memory together, and 16-bit values double in size.
    check_memory(3.0 * file_bytes as f64, || format!("the model {model_name}"))?;
    let bytes = std::fs::read(&path).map_err(|error| Error::read(&path, error))?;
    let file = SafeTensors::deserialize(&bytes)
        .map_err(|error| unusable(model_name, format!("its {WEIGHTS_FILE} is not valid ({error})")))?;
    let tensors = file.iter().map(|(name, tensor)| (standard_name(name), tensor)).collect();
    build(&Weights { model_name, tensors })
}

/// The name of a weight without its prefix, and with today's words for those of the first BERT models.
fn standard_name(name: &str) -> String {
    let name = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}

impl Weights<'_> {
    /// The values of a tensor, which must have this shape.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name)?;
        if tensor.shape() != shape {
            let actual = tensor.shape();
            return Err(
                self.error(name, format!("has the shape {actual:?}, and {CONFIG_FILE} implies {shape:?}"))
            );
        }
        let halves = tensor.data().as_chunks().0.iter();
        match tensor.dtype() {
            Dtype::F32 => {
                Ok(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
            }
            Dtype::F16 => Ok(halves.map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect()),
            Dtype::BF16 => Ok(halves.map(|&bytes| bf16::from_le_bytes(bytes).to_f32()).collect()),
            other => Err(self.error(name, format!("is of type {other:?}, not F32, F16 or BF16"))),
        }
    }

    /// A table of embeddings with at least one row.
    pub fn table(&self, name: &str, columns: usize) -> Result<Matrix> {
        let rows = self.size(name, 0)?;
        Matrix::new(rows, columns, self.values(name, &[rows, columns])?)
    }

    /// The size of a tensor along one axis, which is never 0.
    pub fn size(&self, name: &str, axis: usize) -> Result<usize> {
        let size = self.tensor(name)?.shape().get(axis).copied();
        size.filter(|&size| size > 0).ok_or_else(|| self.error(name, "is empty"))
    }

    /// The error for a weight that is not as the architecture needs it.
    pub fn error(&self, name: &str, fault: impl std::fmt::Display) -> Error {
        unusable(self.model_name, format!("its weight {name} {fault}"))
    }

    fn tensor(&self, name: &str) -> Result<&TensorView<'_>> {
        self.tensors.get(name).ok_or_else(|| self.error(name, "is missing"))
    }
}
