//! The density view. Its image is made in the background, and moves with the map until the next is in.

use egui::{ColorImage, Rect, TextureHandle, Ui};
use egui_plot::{PlotPoint, PlotTransform};

use crate::engine::BackgroundValue;
use crate::figure::{Bounds, DensityImage, PointColour};
use crate::linalg::Matrix;
use crate::session::{DisplayFrame, Session};
use crate::util::by_address::ByAddress;

#[derive(Clone, PartialEq)]
struct Key {
    positions: ByAddress<Matrix>,
    styles: ByAddress<Vec<PointColour>>,
    bounds: Bounds,
    view: [f32; 2],
    on_dark: bool,
}

#[derive(Default)]
pub struct DensityLayer {
    density: BackgroundValue<Key, DensityImage>,
    texture: Option<TextureHandle>,
}

impl DensityLayer {
    pub fn ui(&mut self, ui: &Ui, transform: &PlotTransform, picture: &DisplayFrame, session: &Session) {
        let key = Key {
            positions: ByAddress::from_arc(&picture.nearest_frame().positions),
            styles: ByAddress(session.point_colours(picture)),
            bounds: super::bounds_of(transform),
            view: transform.frame().size().into(),
            on_dark: ui.visuals().dark_mode,
        };
        let is_fresh = self.density.request(key, &session.context.wake, |key, _| {
            Ok(DensityImage::new(key.positions.points(), &key.styles, key.bounds, key.view, key.on_dark))
        });
        let Some((Key { bounds: [(left, right), (bottom, top)], .. }, density)) = self.density.last() else {
            return;
        };
        if is_fresh {
            let image = ColorImage::from_rgba_premultiplied(density.size, density.pixels.as_flattened());
            self.texture = Some(ui.ctx().load_texture("density", image, Default::default()));
        }
        let [near, far] = [(*left, *top), (*right, *bottom)]
            .map(|(x, y)| transform.position_from_point(&PlotPoint::new(x, y)));
        if let Some(texture) = &self.texture {
            let whole = Rect::from_min_max([0.0; 2].into(), [1.0; 2].into());
            ui.painter_at(*transform.frame()).image(
                texture.id(),
                Rect::from_min_max(near, far),
                whole,
                egui::Color32::WHITE,
            );
        }
    }
}
