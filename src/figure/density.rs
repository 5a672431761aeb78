//! The density view, for maps whose points would only pile up: a 2-D histogram, blurred and coloured on a log scale.
//!
//! On a map that is coloured by categories, a cell has the mean colour of its points, as in Datashader, and its opacity
//! shows the density.

use rayon::prelude::*;

use super::palette::{self, Ramp};
use super::{Bounds, PointColour};

/// The least width of a histogram cell, in screen points.
const MIN_CELL_SIZE: f32 = 1.5;
/// A binomial approximation of a Gaussian.
const BLUR_KERNEL: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// About what the blur leaves of a single point in its own cell. A cell with this density is fully opaque.
const SINGLE_POINT_DENSITY: f32 = 0.14;
/// The opacity of the sparsest parts, where the points keep their colours.
const MIN_OPACITY: f32 = 0.25;

/// A small image of a map's density, to be stretched smoothly over the view.
pub struct DensityImage {
    /// The width and the height, in pixels.
    pub size: [usize; 2],
    /// RGBA with premultiplied alpha, row by row from the top left.
    pub pixels: Vec<[u8; 4]>,
}

impl DensityImage {
    /// Covers `bounds`, whose size in screen points is `view_size`. Dimmed points appear as a faint grey beneath
    /// the density of the others. `ramp` is `None` to keep the points' colours.
    pub fn new(
        points: &[[f32; 2]],
        point_colours: &[PointColour],
        bounds: Bounds,
        view_size: [f32; 2],
        ramp: Option<Ramp>,
    ) -> Self {
        let [(left, right), (bottom, top)] = bounds;
        // From [0, 0] at the view's top left to [1, 1] at its bottom right.
        let normalised = |[x, y]: [f32; 2]| [(x - left) / (right - left), (top - y) / (top - bottom)];
        let is_in_view = |position: [f32; 2]| position.iter().all(|fraction| (0.0..1.0).contains(fraction));
        let points_in_view = points.par_iter().filter(|&&point| is_in_view(normalised(point))).count();
        // Fewer points get larger cells, or the image would only show each point as a blur.
        let cells_on_shorter_side = 12.0 * (points_in_view.max(50) as f32).cbrt();
        let cell_size = (view_size[0].min(view_size[1]) / cells_on_shorter_side).max(MIN_CELL_SIZE);
        let [width, height] = view_size.map(|length| (length / cell_size).ceil().max(1.0) as usize);

        // Histograms of the points in full colour and of the dimmed points, and the sums of the former's channels.
        let mut histograms: [Vec<f32>; 5] = std::array::from_fn(|_| vec![0.0; width * height]);
        let cell_index = |fraction: f32, cells: usize| ((fraction * cells as f32) as usize).min(cells - 1);
        for (&point, colour) in points.iter().zip(point_colours) {
            let [x, y] = normalised(point);
            if is_in_view([x, y]) {
                let is_dimmed = colour[3] == 0;
                let cell = cell_index(y, height) * width + cell_index(x, width);
                histograms[usize::from(is_dimmed)][cell] += 1.0;
                for channel in (0..3).filter(|_| !is_dimmed && ramp.is_none()) {
                    histograms[2 + channel][cell] += f32::from(colour[channel]);
                }
            }
        }
        let [full, dimmed, channel_sums @ ..] =
            histograms.map(|counts| blur_and_transpose(&blur_and_transpose(&counts, width), height));

        let max_log_density = full.iter().copied().fold(1.0, f32::max).ln_1p();
        let colour_at = ramp.map(Ramp::lookup_table);
        let pixel = |cell: usize| {
            let level = full[cell].ln_1p() / max_log_density;
            let coverage = (full[cell] / SINGLE_POINT_DENSITY).min(1.0);
            let (colour, alpha) = match &colour_at {
                Some(colour_at) => (colour_at(level.into()).map(f32::from), coverage),
                None => {
                    let mean =
                        channel_sums.each_ref().map(|sums| sums[cell] / full[cell].max(f32::MIN_POSITIVE));
                    (mean, coverage * (MIN_OPACITY + (1.0 - MIN_OPACITY) * level))
                }
            };
            let grey_alpha = 0.25 * (dimmed[cell] / SINGLE_POINT_DENSITY).min(1.0) * (1.0 - alpha);
            let channel =
                |index: usize| colour[index] * alpha + f32::from(palette::MISSING[index]) * grey_alpha;
            [channel(0), channel(1), channel(2), 255.0 * (alpha + grey_alpha)].map(|channel| channel as u8)
        };
        Self { size: [width, height], pixels: (0..full.len()).map(pixel).collect() }
    }
}

/// Blurs each row of a grid, and transposes the result. Doing so twice blurs in both directions.
fn blur_and_transpose(grid: &[f32], width: usize) -> Vec<f32> {
    let height = grid.len() / width;
    let mut transposed = vec![0.0; grid.len()];
    for (y, row) in grid.chunks(width).enumerate() {
        for x in 0..width {
            // Cells beyond the ends of the row count as empty.
            let terms = BLUR_KERNEL
                .iter()
                .enumerate()
                .filter_map(|(tap, weight)| Some(weight * row.get((x + tap).checked_sub(2)?)?));
            transposed[x * height + y] = terms.sum();
        }
    }
    transposed
}
