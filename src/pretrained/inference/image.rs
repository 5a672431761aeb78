//! Image models: the DINOv2 vision transformer. A picture's vector is the final state of its class token.

use image::DynamicImage;

use super::check_finite;
use super::layers::{LayerNorm, Linear, add};
use super::preprocessing::preprocess;
use super::resampling::Taps;
use super::transformer::{LayerNames, NormPosition, Transformer};
use super::weights::{Weights, with_weights};
use crate::linalg::{MatrixView, multiply};
use crate::pretrained::config::{ImageConfig, ModelConfig};
use crate::pretrained::folder::ModelFolder;
use crate::util::error::{Error, Result};

const DINOV2_LAYER: LayerNames = LayerNames {
    query: "attention.attention.query",
    key: "attention.attention.key",
    value: "attention.attention.value",
    attention_output: "attention.output.dense",
    attention_norm: "norm1",
    expansion: "mlp.fc1",
    contraction: "mlp.fc2",
    feed_forward_norm: "norm2",
    output_scales: Some(["layer_scale1.lambda1", "layer_scale2.lambda1"]),
};

/// A model that turns a picture into a vector.
pub struct ImageModel {
    name: String,
    revision: String,
    network: ImageNetwork,
}

impl ImageModel {
    /// Loads the model with this canonical name from its folder or from the cache. Never goes online.
    pub fn open(name: &str, revision: Option<&str>) -> Result<Self> {
        let folder = ModelFolder::find(name, revision)?;
        let ModelConfig::Image(config) = folder.config else {
            return Err(Error::Setting(format!("the model {name} is for text, not for pictures")));
        };
        let network = with_weights(name, &folder.path, |weights| ImageNetwork::load(weights, config))?;
        Ok(Self { name: name.to_owned(), revision: folder.revision, network })
    }

    /// The hub's commit, or a hash of a folder's files.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.network.config.transformer.hidden_size
    }

    /// The vector of a picture of any size. It is computed on the calling thread.
    pub fn embed(&self, picture: &DynamicImage) -> Result<Vec<f32>> {
        if picture.width() == 0 || picture.height() == 0 {
            return Err(Error::Data("the picture has no pixels".into()));
        }
        let pixels = preprocess(picture, &self.network.config.preprocessing);
        let vector = self.network.apply(&pixels);
        check_finite(&self.name, &vector)?;
        Ok(vector)
    }
}

/// The steps from standardised pixels to a vector.
struct ImageNetwork {
    config: ImageConfig,
    patch_projection: Linear,
    /// Includes the embedding of its position.
    class_token: Vec<f32>,
    patch_positions: Vec<f32>,
    transformer: Transformer,
    final_norm: LayerNorm,
}

impl ImageNetwork {
    fn load(weights: &Weights<'_>, config: ImageConfig) -> Result<Self> {
        const POSITIONS: &str = "embeddings.position_embeddings";
        let width = config.transformer.hidden_size;
        let patch = config.patch_size;
        let trained_patches = weights.size(POSITIONS, 1)? - 1;
        if trained_patches == 0 || trained_patches.isqrt().pow(2) != trained_patches {
            return Err(weights.error(POSITIONS, "is not for a square of patches"));
        }
        let positions = weights.values(POSITIONS, &[1, 1 + trained_patches, width])?;
        let (class_position, trained_positions) = positions.split_at(width);
        let mut class_token = weights.values("embeddings.cls_token", &[1, 1, width])?;
        add(&mut class_token, class_position);
        Ok(Self {
            patch_projection: Linear::load(
                weights,
                "embeddings.patch_embeddings.projection",
                &[width, 3, patch, patch],
            )?,
            class_token,
            patch_positions: resize_grid(trained_positions, width, config.preprocessing.crop / patch),
            transformer: Transformer::load(
                weights,
                &config.transformer,
                &DINOV2_LAYER,
                NormPosition::Before,
            )?,
            final_norm: LayerNorm::load(weights, "layernorm", &config.transformer)?,
            config,
        })
    }

    fn apply(&self, pixels: &[[f32; 3]]) -> Vec<f32> {
        let width = self.config.transformer.hidden_size;
        let mut patch_tokens = Vec::new();
        self.patch_projection.apply(&self.patches(pixels), &mut patch_tokens);
        add(&mut patch_tokens, &self.patch_positions);
        let mut tokens = [&self.class_token[..], &patch_tokens].concat();
        let all_rows = 0..tokens.len() / width;
        self.transformer.apply(&mut tokens, &[all_rows]);
        let mut vector = tokens[..width].to_vec();
        self.final_norm.apply(&mut vector);
        vector
    }

    /// A row for each patch, which holds its red values, then its green ones, then its blue ones.
    fn patches(&self, pixels: &[[f32; 3]]) -> Vec<f32> {
        let patch = self.config.patch_size;
        let crop = self.config.preprocessing.crop;
        let mut patches = Vec::with_capacity(3 * pixels.len());
        for band in pixels.chunks(patch * crop) {
            for left in (0..crop).step_by(patch) {
                for channel in 0..3 {
                    let patch_pixels = band.chunks(crop).flat_map(|row| &row[left..left + patch]);
                    patches.extend(patch_pixels.map(|pixel| pixel[channel]));
                }
            }
        }
        patches
    }
}

/// Resamples a square grid, with `width` values in each cell, to `side` by `side` cells. DINOv2's position embeddings
/// were learnt for larger pictures than its preprocessing makes.
fn resize_grid(grid: &[f32], width: usize, side: usize) -> Vec<f32> {
    let old_side = (grid.len() / width).isqrt();
    let weights: Vec<f32> =
        (0..side).flat_map(|index| Taps::like_pytorch(index, old_side, side).weights).collect();
    let weights = MatrixView::new(&weights, old_side);
    let mut rows = vec![0.0; side * old_side * width];
    multiply(weights, MatrixView::new(grid, old_side * width), &mut rows);
    let mut resized = vec![0.0; side * side * width];
    for (row, resized_row) in rows.chunks(old_side * width).zip(resized.chunks_mut(side * width)) {
        multiply(weights, MatrixView::new(row, width), resized_row);
    }
    resized
}
