//! Image models: the DINOv2 vision transformer. A picture's vector is the final state of its class token.

use candle_core::{Device, Module, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder};
use image::DynamicImage;

use super::preprocessing::preprocess;
use super::resampling::Taps;
use super::transformer::{LayerNames, NormPosition, Transformer, load_norm};
use super::weights::read_weights;
use super::{check_finite, model_error};
use crate::pretrained::config::{ImageConfig, ModelConfig};
use crate::pretrained::folder::ModelFolder;
use crate::util::error::{Error, Result};

const DINOV2_LAYER: LayerNames = LayerNames {
    query_key_value: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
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
        let weights = read_weights(name, &folder.path)?;
        let network = ImageNetwork::load(&weights, config).map_err(|error| model_error(name, error))?;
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

    /// The vector of a picture of any size. Transparency is ignored.
    pub fn embed(&self, picture: &DynamicImage) -> Result<Vec<f32>> {
        if picture.width() == 0 || picture.height() == 0 {
            return Err(Error::Data("the picture has no pixels".into()));
        }
        let pixels = preprocess(picture, &self.network.config.preprocessing);
        let vector = self.network.forward(pixels).map_err(|error| model_error(&self.name, error))?;
        check_finite(&self.name, &vector)?;
        Ok(vector)
    }
}

/// The steps from standardised pixels to a vector.
struct ImageNetwork {
    config: ImageConfig,
    patch_projection: Linear,
    /// Includes the embedding of its position.
    class_token: Tensor,
    patch_positions: Tensor,
    transformer: Transformer,
    final_norm: LayerNorm,
}

impl ImageNetwork {
    fn load(weights: &VarBuilder<'_>, config: ImageConfig) -> candle_core::Result<Self> {
        let width = config.transformer.hidden_size;
        let patch = config.patch_size;
        let embeddings = weights.pp("embeddings");
        let projection = embeddings.pp("patch_embeddings.projection");
        let position_count = embeddings.get_unchecked("position_embeddings")?.dim(1)?;
        let positions = embeddings.get((1, position_count, width), "position_embeddings")?.get(0)?;
        if position_count < 2 {
            candle_core::bail!("it has no position embeddings for patches");
        }
        let trained_positions = positions.narrow(0, 1, position_count - 1)?;
        Ok(Self {
            patch_projection: Linear::new(
                projection.get((width, 3, patch, patch), "weight")?.flatten_from(1)?,
                Some(projection.get(width, "bias")?),
            ),
            class_token: (embeddings.get((1, 1, width), "cls_token")?.get(0)?
                + positions.narrow(0, 0, 1)?)?,
            patch_positions: resize_grid(&trained_positions, config.preprocessing.crop / patch)?,
            transformer: Transformer::load(
                weights,
                &config.transformer,
                &DINOV2_LAYER,
                NormPosition::Before,
            )?,
            final_norm: load_norm(&weights.pp("layernorm"), &config.transformer)?,
            config,
        })
    }

    fn forward(&self, pixels: Vec<f32>) -> candle_core::Result<Vec<f32>> {
        let patch = self.config.patch_size;
        let side = self.config.preprocessing.crop / patch;
        // A row for each patch, which holds its red pixels, then its green ones, then its blue ones.
        let patches = Tensor::from_vec(pixels, (side, patch, side, patch, 3), &Device::Cpu)?
            .permute((0, 2, 4, 1, 3))?
            .reshape((side * side, ()))?;
        let patch_tokens = (self.patch_projection.forward(&patches)? + &self.patch_positions)?;
        let tokens = Tensor::cat(&[&self.class_token, &patch_tokens], 0)?;
        let tokens = self.transformer.forward(tokens, &[1 + side * side])?;
        self.final_norm.forward(&tokens.narrow(0, 0, 1)?)?.get(0)?.to_vec1()
    }
}

/// Resamples a square grid, which has a row for each cell, to `side` by `side` cells. DINOv2's position embeddings
/// were learnt for larger pictures than its preprocessing makes.
fn resize_grid(grid: &Tensor, side: usize) -> candle_core::Result<Tensor> {
    let (cells, width) = grid.dims2()?;
    let old_side = cells.isqrt();
    let weights = (0..side).flat_map(|index| Taps::like_pytorch(index, old_side, side).weights);
    let weights = Tensor::from_iter(weights, &Device::Cpu)?.reshape((side, old_side))?;
    let rows_resized = weights.matmul(&grid.reshape((old_side, old_side * width))?)?;
    weights.broadcast_matmul(&rows_resized.reshape((side, old_side, width))?)?.reshape((side * side, width))
}
