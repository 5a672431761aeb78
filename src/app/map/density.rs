//! Shows the map as a density image instead of as points.
//!
//! The image is computed in the background. Until it arrives, the previous image is panned and zoomed with the map.

use egui::{Color32, ColorImage, Rect, TextureHandle, Ui, pos2};
use egui_plot::PlotTransform;

use super::{Canvas, to_screen, visible_bounds};
use crate::engine::BackgroundValue;
use crate::figure::palette::Ramp;
use crate::figure::{Bounds, DensityImage, PointColour};
use crate::linalg::Matrix;
use crate::util::by_address::ByAddress;

/// Everything that the density image depends on.
#[derive(Clone, PartialEq)]
struct DensityKey {
    positions: ByAddress<Matrix>,
    colours: ByAddress<Vec<PointColour>>,
    bounds: Bounds,
    /// The size of the view, in screen points.
    size: [f32; 2],
    is_dark: bool,
    /// Whether the image keeps the points' colours, as it does for categories and in a split by colourings.
    keeps_colours: bool,
}

/// The density image of one map, and its texture.
#[derive(Default)]
pub struct DensityLayer {
    image: BackgroundValue<DensityKey, DensityImage>,
    texture: Option<TextureHandle>,
}

impl DensityLayer {
    pub fn ui(&mut self, ui: &Ui, transform: &PlotTransform, canvas: Canvas<'_>) {
        let Canvas { frame, session, panel, .. } = canvas;
        let legend = session.derived.colours.legend();
        let key = DensityKey {
            positions: ByAddress::from_arc(&frame.nearest_frame().positions),
            colours: ByAddress::from_arc(&panel.point_colours),
            bounds: visible_bounds(transform),
            size: transform.frame().size().into(),
            is_dark: ui.visuals().dark_mode,
            keeps_colours: panel.legend.is_some() || legend.is_some_and(|legend| legend.has_categories()),
        };
        let has_arrived = self.image.request(key, &session.context.wake, |key, _| {
            let ramp = (!key.keeps_colours).then_some(Ramp::Density { on_dark: key.is_dark });
            Ok(DensityImage::new(key.positions.points(), &key.colours, key.bounds, key.size, ramp))
        });
        let Some((image_key, image)) = self.image.last() else { return };
        if has_arrived {
            let image = ColorImage::from_rgba_premultiplied(image.size, image.pixels.as_flattened());
            self.texture = Some(ui.ctx().load_texture("density", image, Default::default()));
        }
        if let Some(texture) = &self.texture {
            let [(left, right), (bottom, top)] = image_key.bounds;
            let area =
                Rect::from_min_max(to_screen(transform, [left, top]), to_screen(transform, [right, bottom]));
            let uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            ui.painter_at(*transform.frame()).image(texture.id(), area, uv, Color32::WHITE);
        }
    }
}
