//! Runs the models on the CPU, with candle.
//!
//! All the architectures share the layers in `transformer.rs`. The models of candle-transformers are not used: its
//! BERT pads texts to one length, and its DINOv2 reads another weight format and gives other vectors than the original.

mod image;
mod preprocessing;
mod relative_positions;
mod resampling;
mod text;
mod tokenizer;
mod transformer;
mod weights;

pub use self::image::ImageModel;
pub use self::text::TextModel;
use super::config::unusable;
use crate::util::error::{Error, Result};

/// The error for a failure inside candle, without the backtrace that candle may attach.
fn model_error(model_name: &str, error: candle_core::Error) -> Error {
    match error {
        candle_core::Error::WithBacktrace { inner, .. } => model_error(model_name, *inner),
        error => unusable(model_name, error),
    }
}

/// Fails if a model's output holds a NaN or an infinity, as damaged weights cause.
fn check_finite(model_name: &str, values: &[f32]) -> Result<()> {
    if values.iter().all(|value| value.is_finite()) {
        Ok(())
    } else {
        Err(unusable(model_name, "it gives values that are not finite, so its files are probably damaged"))
    }
}
