//! Runs the models on the CPU. Nearly all the work is in the matrix products of the gemm crate.
//!
//! All the architectures share the layers in `transformer.rs`. Each thread takes whole texts or pictures through them,
//! so threads never wait for each other. `docs/performance.md` compares this with candle and rten, which divide each
//! operation between threads.

mod image;
mod layers;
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
use crate::util::error::Result;

/// Fails if a model's output holds a NaN or an infinity, as damaged weights cause.
fn check_finite(model_name: &str, values: &[f32]) -> Result<()> {
    if values.iter().all(|value| value.is_finite()) {
        Ok(())
    } else {
        Err(unusable(model_name, "it gives values that are not finite, so its files are probably damaged"))
    }
}
