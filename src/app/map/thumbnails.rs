//! Shows rows' pictures in place of their points, once few enough points are in view.
//!
//! Pictures do not overlap. The points take their turns in a fixed random order, and one whose place is taken stays a
//! point, so the same pictures stay on show while the map is panned.

use egui::load::SizedTexture;
use egui::{Color32, Pos2, Rect, Stroke, StrokeKind, Ui, Vec2};
use egui_plot::PlotTransform;

use super::{Canvas, to_screen, visible_bounds};
use crate::app::pictures::{self, RowPictures, Thumbnail};
use crate::app::style;
use crate::figure::Bounds;
use crate::linalg::Matrix;
use crate::util::by_address::ByAddress;
use crate::util::random;

const MAX_POINTS_IN_VIEW: usize = 1000;
/// The sides of a picture in screen points, each with the area that it takes for every point in view.
const SIDES: [(f32, f32); 3] = [(88.0, 16_000.0), (58.0, 4_500.0), (36.0, 700.0)];
const BORDER_WIDTH: f32 = 2.0;

/// The pictures on one canvas.
#[derive(Default)]
pub struct ThumbnailLayer {
    /// The positions and the bounds that `points_in_view` was found for.
    view: Option<(ByAddress<Matrix>, Bounds)>,
    /// Has one more than `MAX_POINTS_IN_VIEW` if there are too many.
    points_in_view: Vec<usize>,
    /// The side of the pictures, while they are shown.
    side: Option<f32>,
    pub placed: Vec<PlacedPicture>,
}

pub struct PlacedPicture {
    pub row: usize,
    pub area: Rect,
    texture: SizedTexture,
    colour: Color32,
}

impl ThumbnailLayer {
    /// Chooses the pictures of this frame. There are none while the map moves.
    pub(super) fn place(&mut self, ui: &Ui, transform: &PlotTransform, canvas: Canvas<'_>) {
        self.placed.clear();
        self.side = None;
        let Some(pictures) = canvas.pictures.filter(|_| canvas.frame.is_at_rest) else { return };
        self.find_points_in_view(canvas, visible_bounds(transform));
        let room = transform.frame().area() / self.points_in_view.len() as f32;
        let Some((side, _)) = SIDES.into_iter().find(|&(_, needed)| room >= needed) else { return };
        if self.points_in_view.len() > MAX_POINTS_IN_VIEW {
            return;
        }
        self.side = Some(side);
        let mut taken: Vec<Pos2> = Vec::new();
        // Dimmed points, which are outside the selection or belong to another panel, stay points.
        for &point in self.points_in_view.iter().filter(|&&point| canvas.panel.point_colours[point][3] > 0) {
            let centre = to_screen(transform, canvas.frame.point(point));
            if taken.iter().all(|&other| (other - centre).abs().max_elem() > side + 2.0 * BORDER_WIDTH) {
                taken.push(centre);
                self.placed.extend(PlacedPicture::of(ui, pictures, canvas, point, centre, side));
            }
        }
    }

    fn find_points_in_view(&mut self, canvas: Canvas<'_>, bounds: Bounds) {
        let view = Some((ByAddress::from_arc(&canvas.frame.frames[0].positions), bounds));
        if self.view == view {
            return;
        }
        self.view = view;
        let [(left, right), (bottom, top)] = bounds;
        let points = canvas.frame.points().enumerate();
        let in_view = points.filter(|&(_, [x, y])| (left <= x) & (x <= right) & (bottom <= y) & (y <= top));
        self.points_in_view = in_view.map(|(point, _)| point).take(MAX_POINTS_IN_VIEW + 1).collect();
        self.points_in_view.sort_by_key(|&point| random::hash(point as u32));
    }

    /// The row whose picture is at `pointer`.
    pub fn row_at(&self, pointer: Pos2) -> Option<usize> {
        self.placed.iter().find(|picture| picture.area.contains(pointer)).map(|picture| picture.row)
    }

    /// Paints the pictures, each framed in its point's colour. Those of the clicked and the hovered row lie on top.
    pub(super) fn paint(
        &self,
        ui: &Ui,
        transform: &PlotTransform,
        canvas: Canvas<'_>,
        hovered_row: Option<usize>,
    ) {
        let (Some(side), Some(pictures)) = (self.side, canvas.pictures) else { return };
        let painter = ui.painter_at(*transform.frame());
        let border = |area, width, colour| {
            painter.rect_stroke(area, 0.0, Stroke::new(width, colour), StrokeKind::Outside)
        };
        // With the frames apart from the pictures, egui draws them all in one batch.
        for picture in &self.placed {
            border(picture.area, BORDER_WIDTH, picture.colour);
        }
        for picture in &self.placed {
            pictures::paint_texture(&painter, picture.texture, picture.area);
        }
        let marked_rows = [canvas.session.view.focused_row, hovered_row].into_iter().flatten();
        for point in marked_rows.filter_map(|row| canvas.frame.rows.matrix_row(row)) {
            let centre = to_screen(transform, canvas.frame.point(point));
            if let Some(picture) = PlacedPicture::of(ui, pictures, canvas, point, centre, side) {
                border(picture.area, BORDER_WIDTH + 2.5, ui.visuals().strong_text_color());
                border(picture.area, BORDER_WIDTH, picture.colour);
                pictures::paint_texture(&painter, picture.texture, picture.area);
            }
        }
    }
}

impl PlacedPicture {
    /// `None` while the picture loads, and if the point's row has none.
    fn of(
        ui: &Ui,
        pictures: &RowPictures,
        canvas: Canvas<'_>,
        point: usize,
        centre: Pos2,
        side: f32,
    ) -> Option<Self> {
        let row = canvas.frame.rows.table_row(point);
        let Thumbnail::Ready(texture) = pictures.thumbnail(ui, row, side) else { return None };
        let [red, green, blue, _] = canvas.panel.point_colours[point];
        let area = pictures::fitted(texture, Rect::from_center_size(centre.round(), Vec2::splat(side)));
        Some(Self { row, area, texture, colour: style::colour([red, green, blue]) })
    }
}
