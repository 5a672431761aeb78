//! Reads a model's weights.

use std::path::Path;

use candle_core::{DType, Device};
use candle_nn::VarBuilder;

use super::model_error;
use crate::pretrained::config::WEIGHTS_FILE;
use crate::util::capacity::check_memory;
use crate::util::error::{Error, Result};

/// A model that was saved with a head for some task has one of these before the names of its own weights.
const PREFIXES: [&str; 4] = ["bert.", "roberta.", "mpnet.", "dinov2."];

/// The weights in `folder`, which are converted to `f32` as they are taken. The file is read rather than mapped,
/// because a mapped file that another program changes crashes the process.
pub fn read_weights(model_name: &str, folder: &Path) -> Result<VarBuilder<'static>> {
    let path = folder.join(WEIGHTS_FILE);
    let file_bytes = path.metadata().map_err(|error| Error::read(&path, error))?.len();
    check_memory(3.0 * file_bytes as f64, || format!("the model {model_name}"))?;
    let bytes = std::fs::read(&path).map_err(|error| Error::read(&path, error))?;
    let tensors = candle_core::safetensors::load_buffer(&bytes, &Device::Cpu).map_err(|error| {
        model_error(model_name, error.context(format!("its {WEIGHTS_FILE} is not valid")))
    })?;
    let renamed = tensors.into_iter().map(|(name, tensor)| (standard_name(&name), tensor)).collect();
    Ok(VarBuilder::from_tensors(renamed, DType::F32, &Device::Cpu))
}

/// The name of a weight without its prefix, and with today's words for those of the first BERT models.
fn standard_name(name: &str) -> String {
    let name = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}
