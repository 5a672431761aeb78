//! Finds, downloads and runs pretrained models, which turn a text or a picture into a vector.
//!
//! A model is named by an absolute path to its folder, or by its id on the Hugging Face Hub. Only `Download` goes
//! online.

#[cfg(feature = "bench")]
pub mod bench;
#[cfg(feature = "models")]
mod config;
#[cfg(feature = "models")]
mod folder;
#[cfg(feature = "models")]
mod hub;
#[cfg(feature = "models")]
mod inference;
mod name;
#[cfg(test)]
#[cfg(feature = "models")]
mod tests;
#[cfg(not(feature = "models"))]
mod without_models;

pub use self::name::{canonical_name, short_model_name};
#[cfg(not(feature = "models"))]
pub use self::without_models::{Download, ImageModel, TextModel, is_available};
#[cfg(feature = "models")]
pub use self::{
    folder::is_available,
    hub::Download,
    inference::{ImageModel, TextModel},
};

/// What a model takes as input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    Text,
    Image,
}

/// A model that the window lists, and that may be named without its owner.
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window shows more than the id"))]
pub struct OfferedModel {
    pub id: &'static str,
    pub modality: Modality,
    /// What the model understands, such as "English".
    pub description: &'static str,
    /// The size to show before the hub has been asked.
    pub download_bytes: u64,
}

impl OfferedModel {
    /// The id without its owner.
    pub fn short_name(&self) -> &'static str {
        short_model_name(self.id)
    }
}

/// The model for pictures, unless the user names another.
pub const DEFAULT_IMAGE_MODEL: &str = "facebook/dinov2-small";

pub const OFFERED_MODELS: &[OfferedModel] = &[
    OfferedModel {
        id: "sentence-transformers/all-MiniLM-L6-v2",
        modality: Modality::Text,
        description: "English",
        download_bytes: 91_000_000,
    },
    OfferedModel {
        id: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        modality: Modality::Text,
        description: "50 languages",
        download_bytes: 480_000_000,
    },
    OfferedModel {
        id: DEFAULT_IMAGE_MODEL,
        modality: Modality::Image,
        description: "pictures",
        download_bytes: 88_000_000,
    },
];
