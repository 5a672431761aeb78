//! Decodes a picture. Its format is told by its first bytes, and its size is checked before any pixel is read.

use std::io::{BufRead, BufReader, Cursor, ErrorKind, Seek};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb, RgbImage};

use crate::util::error::catch_panic;

/// A phone's 64-megapixel photograph is within this.
const MAX_PIXELS: u64 = 80_000_000;
/// The limit on a file's size, and on the memory of its decoded pixels.
const MAX_BYTES: u64 = 400_000_000;
const TOO_LARGE: &str = "the picture is too large (over 80 megapixels or 400 MB)";
const DAMAGED: &str = "the picture is damaged";
/// A drawing whose mean brightness is above this, out of 255, would be lost on white.
const NEARLY_WHITE: u64 = 235;

pub(super) fn from_file(path: &Path) -> Result<DynamicImage, String> {
    let reason_of = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "the file is missing".to_owned(),
        kind => format!("the file cannot be read ({kind})"),
    };
    // Opening a pipe, or reading a device, might never end. The files of /proc have no length.
    let metadata = path.metadata().map_err(reason_of)?;
    match metadata.len() {
        _ if !metadata.is_file() => Err("it is not an ordinary file".into()),
        0 => Err("the file is empty".into()),
        length if length > MAX_BYTES => Err(TOO_LARGE.into()),
        _ => from_reader(BufReader::new(std::fs::File::open(path).map_err(reason_of)?)),
    }
}

pub(super) fn from_bytes(bytes: &[u8]) -> Result<DynamicImage, String> {
    from_reader(Cursor::new(bytes))
}

fn from_reader(reader: impl BufRead + Seek) -> Result<DynamicImage, String> {
    catch_panic(|| Ok(upright(reader).map(opaque))).unwrap_or_else(|_| Err(DAMAGED.into()))
}

fn upright(reader: impl BufRead + Seek) -> Result<DynamicImage, String> {
    let reason_of = |error: ImageError| match error {
        ImageError::Limits(_) => TOO_LARGE,
        ImageError::Unsupported(_) => "it is not a picture in a format that can be read",
        _ => DAMAGED,
    };
    let reader = ImageReader::new(reader).with_guessed_format().map_err(|error| reason_of(error.into()))?;
    let mut decoder = reader.into_decoder().map_err(reason_of)?;
    let (width, height) = decoder.dimensions();
    if width == 0 || height == 0 {
        return Err(DAMAGED.into());
    }
    if u64::from(width) * u64::from(height) > MAX_PIXELS || decoder.total_bytes() > MAX_BYTES {
        return Err(TOO_LARGE.into());
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(reason_of)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Lays a picture that has transparency on white, or on black if it is nearly white itself. Dropping the alpha
/// channel instead would turn a black drawing on a clear ground into a black square.
fn opaque(picture: DynamicImage) -> DynamicImage {
    if !picture.has_alpha() {
        return picture;
    }
    let picture = picture.into_rgba8();
    let mut coverage = 0;
    let mut light = 0;
    for [red, green, blue, alpha] in picture.pixels().map(|pixel| pixel.0.map(u64::from)) {
        coverage += alpha;
        light += alpha * (red + green + blue) / 3;
    }
    let ground = if light > NEARLY_WHITE * coverage { 0 } else { 255 };
    let blended = RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|value| ((value * alpha + ground * (255 - alpha) + 127) / 255) as u8))
    });
    blended.into()
}
