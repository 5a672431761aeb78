//! Turns a picture into the input of an image model.
//!
//! Only the central square is resampled. Scaling the whole picture first would take gigabytes for a long thin one.

use std::borrow::Cow;

use image::{DynamicImage, Rgb, RgbImage};

use super::resampling::Taps;
use crate::pretrained::config::Preprocessing;

/// The standardised red, green and blue of each pixel of the crop, row after row. The picture must not be empty.
pub fn preprocess(picture: &DynamicImage, config: &Preprocessing) -> Vec<[f32; 3]> {
    let rgb = on_white(picture);
    let (pixels, _) = rgb.as_raw().as_chunks::<3>();
    let width = rgb.width() as usize;
    let height = rgb.height() as usize;
    let taps_along = |side: usize| -> Vec<Taps> {
        let scaled_side = config.shorter_side * side / width.min(height);
        let margin = (scaled_side - config.crop) / 2;
        (margin..margin + config.crop).map(|index| Taps::like_pillow(index, side, scaled_side)).collect()
    };
    let horizontal = taps_along(width);
    let vertical = taps_along(height);
    let top = vertical[0].start;
    let bottom = vertical[config.crop - 1].end();

    let narrowed: Vec<[u8; 3]> = pixels[top * width..bottom * width]
        .chunks(width)
        .flat_map(|row| horizontal.iter().map(|taps| blend(taps, row[taps.start..].iter())))
        .collect();
    let mut values = Vec::with_capacity(config.crop.pow(2));
    for taps in &vertical {
        let rows = &narrowed[(taps.start - top) * config.crop..];
        for column in 0..config.crop {
            let pixel = blend(taps, rows[column..].iter().step_by(config.crop));
            values.push([0, 1, 2].map(|channel| {
                (f32::from(pixel[channel]) * config.rescale_factor - config.mean[channel])
                    / config.deviation[channel]
            }));
        }
    }
    values
}

/// The picture in 8-bit RGB, with white behind its transparent parts.
fn on_white(picture: &DynamicImage) -> Cow<'_, RgbImage> {
    if !picture.has_alpha() {
        return picture.as_rgb8().map_or_else(|| Cow::Owned(picture.to_rgb8()), Cow::Borrowed);
    }
    let rgba = picture.as_rgba8().map_or_else(|| Cow::Owned(picture.to_rgba8()), Cow::Borrowed);
    Cow::Owned(RgbImage::from_fn(rgba.width(), rgba.height(), |x, y| {
        let [red, green, blue, alpha] = rgba[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    }))
}

/// The weighted sum of the first pixels. Like Pillow, this rounds to bytes after each axis.
fn blend<'a>(taps: &Taps, pixels: impl Iterator<Item = &'a [u8; 3]>) -> [u8; 3] {
    let mut sums = [0.5; 3];
    for (weight, pixel) in taps.weights.iter().zip(pixels) {
        for (sum, &value) in sums.iter_mut().zip(pixel) {
            *sum += weight * f32::from(value);
        }
    }
    sums.map(|sum: f32| sum as u8)
}
