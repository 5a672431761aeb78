//! How crowded each part of a map is, where points would only pile up.

use rayon::prelude::*;

use super::palette::{self, Ramp};
use super::{Bounds, PointColour};

/// In screen points.
const FINEST_CELL: f32 = 1.5;
const BLUR: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// About what a lone point leaves in its own cell.
const LONE_POINT: f32 = 0.14;

/// A small image, to be stretched smoothly over the view.
pub struct DensityImage {
    pub size: [usize; 2],
    /// Premultiplied, from the top left.
    pub pixels: Vec<[u8; 4]>,
}

impl DensityImage {
    /// `view` is the size of `bounds` in screen points. Dimmed points make a grey ground.
    pub fn new(
        points: &[[f32; 2]],
        styles: &[PointColour],
        bounds: Bounds,
        view: [f32; 2],
        on_dark: bool,
    ) -> Self {
        let [(left, right), (bottom, top)] = bounds;
        let share = |[x, y]: [f32; 2]| [(x - left) / (right - left), (top - y) / (top - bottom)];
        let is_in_view = |share: [f32; 2]| share.iter().all(|share| (0.0..1.0).contains(share));
        let in_view = points.par_iter().filter(|&&point| is_in_view(share(point))).count();
        // Fewer points get larger cells, or they would only be drawn again as blurs.
        let cell = (view[0].min(view[1]) / (12.0 * (in_view.max(50) as f32).cbrt())).max(FINEST_CELL);
        let size @ [width, height] = view.map(|length| (length / cell).ceil().max(1.0) as usize);
        let mut counts = [(); 2].map(|()| vec![0.0f32; width * height]);
        for (&point, style) in points.iter().zip(styles) {
            let [x, y] = share(point);
            if is_in_view([x, y]) {
                let [x, y] = [(x, width), (y, height)]
                    .map(|(share, cells)| ((share * cells as f32) as usize).min(cells - 1));
                counts[usize::from(style[3] == 0)][y * width + x] += 1.0;
            }
        }
        let [full, dimmed] =
            counts.map(|counts| blurred_and_turned(&blurred_and_turned(&counts, width), height));
        let most = full.iter().copied().fold(1.0, f32::max).ln_1p();
        let ramp = Ramp::Density { on_dark }.table();
        let pixel = |(&full, &dimmed): (&f32, &f32)| {
            let (colour, alpha) = (ramp((full.ln_1p() / most).into()), (full / LONE_POINT).min(1.0));
            let ground = 0.25 * (dimmed / LONE_POINT).min(1.0) * (1.0 - alpha);
            let channel =
                |own: usize| f32::from(colour[own]) * alpha + f32::from(palette::MISSING[own]) * ground;
            [channel(0), channel(1), channel(2), 255.0 * (alpha + ground)].map(|channel| channel as u8)
        };
        Self { size, pixels: full.iter().zip(&dimmed).map(pixel).collect() }
    }
}

/// Blurs each row of a grid, and makes it a column.
fn blurred_and_turned(grid: &[f32], width: usize) -> Vec<f32> {
    let (height, mut turned) = (grid.len() / width, vec![0.0; grid.len()]);
    for (y, row) in grid.chunks(width).enumerate() {
        for x in 0..width {
            let near = BLUR
                .iter()
                .enumerate()
                .filter_map(|(step, weight)| Some(weight * row.get((x + step).checked_sub(2)?)?));
            turned[x * height + y] = near.sum();
        }
    }
    turned
}
