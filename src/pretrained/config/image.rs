//! The configuration of a DINOv2 model, in the files that transformers writes.

use serde::Deserialize;

use super::{CONFIG_FILE, FileSource, TransformerConfig, check_size};
use crate::util::error::Result;

/// Pillow's number for its bicubic filter.
const BICUBIC: u8 = 3;
/// The longest side of a crop. The memory for attention grows with its fourth power.
const MAX_CROP: usize = 1024;

/// How to run an image model.
pub struct ImageConfig {
    pub transformer: TransformerConfig,
    /// The side, in pixels, of the square that becomes one token.
    pub patch_size: usize,
    pub preprocessing: Preprocessing,
}

/// How a picture becomes a model's input: it is scaled, cropped to a central square, and standardised.
pub struct Preprocessing {
    /// The length that the picture's shorter side is scaled to.
    pub shorter_side: usize,
    /// The side of the square.
    pub crop: usize,
    /// Multiplies the bytes of a pixel, before `mean` is subtracted.
    pub rescale_factor: f32,
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

/// The part of `config.json` that is particular to DINOv2.
#[derive(Deserialize)]
struct PatchConfig {
    patch_size: usize,
    #[serde(default)]
    use_swiglu_ffn: bool,
}

/// `preprocessor_config.json`.
#[derive(Deserialize)]
struct ProcessorConfig {
    do_resize: bool,
    do_center_crop: bool,
    do_rescale: bool,
    do_normalize: bool,
    resample: u8,
    size: ResizeSize,
    crop_size: CropSize,
    rescale_factor: f32,
    image_mean: [f32; 3],
    image_std: [f32; 3],
}

#[derive(Deserialize)]
struct ResizeSize {
    shortest_edge: usize,
}

#[derive(Deserialize)]
struct CropSize {
    width: usize,
    height: usize,
}

impl ImageConfig {
    pub(super) fn read(source: &mut impl FileSource) -> Result<Self> {
        let transformer = TransformerConfig::read(source)?;
        let patches: PatchConfig = source.json(CONFIG_FILE)?;
        if patches.use_swiglu_ffn {
            return Err(source.refusal("its feed-forward layers are SwiGLU, which umapscope does not run"));
        }
        let preprocessing = Preprocessing::read(source)?;
        check_size(source, "patch_size", patches.patch_size)?;
        if !preprocessing.crop.is_multiple_of(patches.patch_size) {
            return Err(source.refusal("its patch_size does not divide its crop_size"));
        }
        Ok(Self { transformer, patch_size: patches.patch_size, preprocessing })
    }
}

impl Preprocessing {
    fn read(source: &mut impl FileSource) -> Result<Self> {
        let config: ProcessorConfig = source.json("preprocessor_config.json")?;
        let has_every_step =
            config.do_resize && config.do_center_crop && config.do_rescale && config.do_normalize;
        let crop = config.crop_size.width;
        if !has_every_step || config.resample != BICUBIC || config.crop_size.height != crop {
            return Err(source.refusal(
                "its preprocessing is not a bicubic resize, a central square crop, a rescaling and a normalisation",
            ));
        }
        let shorter_side = config.size.shortest_edge;
        check_size(source, "shortest_edge", shorter_side)?;
        let max_crop = shorter_side.min(MAX_CROP);
        if !(1..=max_crop).contains(&crop) {
            return Err(
                source.refusal(format!("its crop_size is {crop}, which is not between 1 and {max_crop}"))
            );
        }
        Ok(Self {
            shorter_side,
            crop,
            rescale_factor: config.rescale_factor,
            mean: config.image_mean,
            deviation: config.image_std,
        })
    }
}
