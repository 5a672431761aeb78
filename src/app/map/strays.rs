//! Tells of the few far points that a fitted view leaves out, offers to show them, and rings them once they are in view.

use egui::{Align, Layout, Margin, Ui, UiBuilder};
use egui_plot::PlotTransform;

use super::{to_screen, visible_bounds};
use crate::app::style;
use crate::figure::Bounds;
use crate::linalg::Matrix;
use crate::session::DisplayFrame;
use crate::util::by_address::ByAddress;
use crate::util::text::counted;

/// At most this many far points get a ring.
const MAX_RINGS: usize = 500;

#[derive(Default)]
pub struct Strays {
    /// The positions that were last looked at, with their whole extent and the points that their frame's leaves out.
    found: Option<(ByAddress<Matrix>, Bounds, Vec<[f32; 2]>)>,
}

impl Strays {
    /// Returns bounds that hold every point, if the user asks for them.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        transform: &PlotTransform,
        frame: &DisplayFrame,
        is_fitted: bool,
    ) -> Option<Bounds> {
        if !frame.is_at_rest || frame.has_depth() {
            return None;
        }
        let epoch = frame.nearest_frame();
        let is_outside = |point: &[f32; 2], bounds: Bounds| {
            point.iter().zip(bounds).any(|(value, (low, high))| !(low..=high).contains(value))
        };
        self.found.take_if(|(positions, ..)| *positions != ByAddress::from_arc(&epoch.positions));
        let (_, whole, strays) = self.found.get_or_insert_with(|| {
            let strays = epoch.positions.points().iter().filter(|point| is_outside(point, epoch.extent));
            (ByAddress::from_arc(&epoch.positions), epoch.positions.extent(), strays.copied().collect())
        });
        let painter = ui.painter_at(*transform.frame());
        for &point in strays.iter().take(MAX_RINGS) {
            painter.circle_stroke(to_screen(transform, point), 5.0, (1.0, ui.visuals().weak_text_color()));
        }
        let count = strays.iter().filter(|point| is_outside(point, visible_bounds(transform))).count();
        if count == 0 || !is_fitted {
            return None;
        }
        let area = transform.frame().shrink(10.0);
        let line = area.with_min_y(area.bottom() - 30.0);
        let mut ui =
            ui.new_child(UiBuilder::new().max_rect(line).layout(Layout::left_to_right(Align::Center)));
        let card = style::card_frame(&ui).inner_margin(Margin::symmetric(8, 2)).show(&mut ui, |ui| {
            ui.small(format!("{} out of view", counted(count, "far row")));
            ui.small_button("Show all").clicked()
        });
        // Both axes have one scale, so the shorter one is widened to the view's shape.
        let size = transform.frame().size();
        let [(left, right), (bottom, top)] = *whole;
        let half_unit = 0.56 * ((right - left) / size.x).max((top - bottom) / size.y);
        let around = |middle: f32, length: f32| (middle - half_unit * length, middle + half_unit * length);
        card.inner.then(|| [around(left.midpoint(right), size.x), around(bottom.midpoint(top), size.y)])
    }
}
