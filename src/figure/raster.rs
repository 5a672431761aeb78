//! Draws the parts of a figure to pixels, on the CPU.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use resvg::tiny_skia::{FilterQuality, IntSize, Pixmap, PixmapPaint, Transform};
use resvg::usvg::{self, fontdb};

use super::DensityImage;
use super::drawing::Disc;
use super::occupancy::Area;
use crate::util::error::{Error, Result};

/// A transparent image, or an error if there is not enough memory for it.
pub fn blank([width, height]: [u32; 2]) -> Result<Pixmap> {
    let mut bytes = Vec::new();
    let length = 4 * width as usize * height as usize;
    let too_large = || Error::Data(format!("there is no memory for {width} x {height} pixels"));
    crate::util::capacity::check_memory(length as f64, || format!("an image of {width} x {height} pixels"))?;
    bytes.try_reserve_exact(length).map_err(|_| too_large())?;
    bytes.resize(length, 0);
    IntSize::from_wh(width, height).and_then(|size| Pixmap::from_vec(bytes, size)).ok_or_else(too_large)
}

/// Blends antialiased discs into `image`, as `shaders/draw/discs.wgsl` does. Filling a path for each of a million
/// discs would be slow. Each thread draws one horizontal band.
pub fn draw_discs(image: &mut Pixmap, discs: &[Disc], pixels_per_unit: f32) {
    let width = image.width() as usize;
    let band_height = (image.height() as usize).div_ceil(rayon::current_num_threads());
    let (pixels, _) = image.data_mut().as_chunks_mut::<4>();
    pixels.par_chunks_mut(band_height * width).enumerate().for_each(|(band, pixels)| {
        let top = (band * band_height) as f32;
        let height = pixels.len() / width;
        for disc in discs {
            let radius = (disc.radius * pixels_per_unit).max(0.6);
            // The rows or columns, out of `length`, that the disc may touch.
            let covered = |centre: f32, length: usize| {
                (centre - radius - 0.5) as usize..length.min((centre + radius + 1.5) as usize)
            };
            let [x, y] = disc.centre.map(|length| length * pixels_per_unit);
            let [red, green, blue] = disc.colour;
            for row in covered(y - top, height) {
                for column in covered(x, width) {
                    let distance =
                        ((column as f32 + 0.5 - x).powi(2) + (row as f32 + top + 0.5 - y).powi(2)).sqrt();
                    let alpha = disc.opacity * (radius + 0.5 - distance).clamp(0.0, 1.0);
                    for (old, new) in pixels[row * width + column].iter_mut().zip([red, green, blue, u8::MAX])
                    {
                        *old = (f32::from(*old) + alpha * (f32::from(new) - f32::from(*old)) + 0.5) as u8;
                    }
                }
            }
        }
    });
}

/// Stretches `density` over the map's frame.
pub fn draw_density(
    image: &mut Pixmap,
    density: &DensityImage,
    frame: Area,
    pixels_per_unit: f32,
) -> Result<()> {
    let mut cells = blank(density.size.map(|length| length as u32))?;
    cells.data_mut().copy_from_slice(density.pixels.as_flattened());
    let [left, top] = frame.min.map(|length| length * pixels_per_unit);
    let [width, height] = frame.size().map(|length| length * pixels_per_unit);
    let stretch = Transform::from_row(
        width / cells.width() as f32,
        0.0,
        0.0,
        height / cells.height() as f32,
        left,
        top,
    );
    let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..Default::default() };
    image.draw_pixmap(0, 0, cells.as_ref(), &paint, stretch, None);
    Ok(())
}

/// Renders `svg` over `image`, in the system's fonts. A machine with none falls back on the font built into egui.
pub fn draw_svg(image: &mut Pixmap, svg: &str) -> Result<()> {
    static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
        let mut fonts = fontdb::Database::new();
        fonts.load_font_data(epaint_default_fonts::UBUNTU_LIGHT.into());
        let built_in = fonts.faces().flat_map(|face| &face.families).next().map(|(name, _)| name.clone());
        fonts.load_system_fonts();
        fonts.set_sans_serif_family(built_in.unwrap_or_default());
        Arc::new(fonts)
    });
    let font = &usvg::FontdbResolver::new(|| FONTS.clone());
    let tree =
        usvg::Tree::from_str(svg, &Default::default(), &usvg::Resolvers { font, ..Default::default() })
            .map_err(|error| Error::Internal(error.to_string()))?;
    resvg::render(&tree, Transform::identity(), &mut image.as_mut());
    Ok(())
}
