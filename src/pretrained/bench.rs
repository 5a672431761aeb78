//! What `benches/encoding.rs` needs of the models.

use super::{Download, TextModel, canonical_name, is_available};
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::progress::Warnings;

/// Loads a text model, after downloading it if need be, and returns a function that embeds texts with it.
///
/// # Errors
/// If the model cannot be downloaded or loaded.
pub fn text_embedder(model: &str) -> Result<impl Fn(&[&str]) -> Result<Matrix>> {
    let name = canonical_name(model)?;
    if !is_available(&name, None) {
        Download::plan(&name, None)?.run(&Warnings::default())?;
    }
    let model = TextModel::open(&name, None)?;
    Ok(move |texts: &[&str]| model.embed(texts))
}
