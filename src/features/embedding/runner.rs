//! An embedder that is loaded, and so ready to encode values.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::distinct::{DistinctValues, Values};
use crate::pretrained::{ImageModel, Modality, TextModel};
use crate::table::embeddings::{Embedder, ModelVersion, ValueVector};
use crate::tfidf::TfIdf;
use crate::util::error::{Error, Result};

/// A pretrained model comes with its name.
pub enum Runner {
    TfIdf(Arc<TfIdf>),
    Text(String, Box<TextModel>),
    Image(String, Box<ImageModel>),
}

impl Runner {
    /// Loads a model from its folder or from the cache. Without a `revision`, the newest one there is taken.
    pub fn open(modality: Modality, name: &str, revision: Option<&str>) -> Result<Self> {
        Ok(match modality {
            Modality::Text => Self::Text(name.into(), TextModel::open(name, revision)?.into()),
            Modality::Image => Self::Image(name.into(), ImageModel::open(name, revision)?.into()),
        })
    }

    pub fn of(embedder: &Embedder) -> Result<Self> {
        match embedder {
            Embedder::TfIdf(tfidf) => Ok(Self::TfIdf(tfidf.clone())),
            Embedder::Pretrained(model) => Self::open(model.modality, &model.name, Some(&model.revision)),
        }
    }

    pub fn embedder(&self) -> Embedder {
        let (modality, name, revision) = match self {
            Self::TfIdf(tfidf) => return Embedder::TfIdf(tfidf.clone()),
            Self::Text(name, model) => (Modality::Text, name, model.revision()),
            Self::Image(name, model) => (Modality::Image, name, model.revision()),
        };
        Embedder::Pretrained(ModelVersion { modality, name: name.clone(), revision: revision.into() })
    }

    pub fn width(&self) -> usize {
        match self {
            Self::TfIdf(tfidf) => tfidf.width(),
            Self::Text(_, model) => model.width(),
            Self::Image(_, model) => model.width(),
        }
    }

    /// Encodes the `batch` of `values`, on all cores.
    pub fn embed(&self, values: &DistinctValues, batch: Range<usize>) -> Result<Vec<ValueVector>> {
        match (&values.values, self) {
            (Values::Texts(texts), _) => {
                self.embed_texts(&Vec::from_iter(texts[batch].iter().map(String::as_str)))
            }
            (Values::Pictures(pictures, rows), Self::Image(_, model)) => {
                let embed_row = |&row: &usize| match pictures.decode(row) {
                    Ok(picture) => Ok(normalised(model.embed(&picture)?, NO_VECTOR)),
                    Err(reason) => Ok(Err(reason)),
                };
                rows[batch].par_iter().map(embed_row).collect()
            }
            (Values::Pictures(..), _) => Err(Error::Internal("pictures need an image model".into())),
        }
    }

    pub fn embed_texts(&self, texts: &[&str]) -> Result<Vec<ValueVector>> {
        match self {
            Self::TfIdf(tfidf) => {
                let embed_text =
                    |text: &&str| normalised(tfidf.embed(text), "it has no word that the vocabulary knows");
                Ok(texts.par_iter().map(embed_text).collect())
            }
            Self::Text(_, model) => {
                let vectors = model.embed(texts)?;
                Ok((0..texts.len()).map(|row| normalised(vectors.row(row).to_vec(), NO_VECTOR)).collect())
            }
            Self::Image(..) => Err(Error::Internal("an image model cannot embed text".into())),
        }
    }
}

const NO_VECTOR: &str = "the model gave no usable vector";

/// `vector` with a length of 1. If it has no direction, the error is `reason`.
fn normalised(mut vector: Vec<f32>, reason: &str) -> ValueVector {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(reason.into());
    }
    for value in &mut vector {
        *value /= length;
    }
    Ok(vector)
}
