//! Paints the marks that lie over a map's points: category names, torn edges, crosses on disconnected rows, a small
//! selection, and rings around the focused row, its neighbours, the lens's row and the hovered row.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, StrokeKind, Ui, vec2};
use egui_plot::PlotTransform;

use super::{points, to_screen};
use crate::app::style;
use crate::figure::palette;
use crate::session::{DisplayFrame, Pane, Session};
use crate::util::text::truncate_line;

const MAX_NAME_CHARS: usize = 32;
/// At most this many disconnected rows get a cross. More would hide the map.
const MAX_CROSSES: usize = 2000;
/// If the points are smaller than this, the rows of a small selection are drawn again, larger.
const TINY_POINT_RADIUS: f32 = 1.2;

pub fn ui(
    ui: &Ui,
    transform: &PlotTransform,
    pane: Pane,
    frame: &DisplayFrame,
    session: &Session,
    hovered_row: Option<usize>,
) {
    let marks = MarkPainter {
        painter: ui.painter_at(*transform.frame()),
        transform,
        frame,
        session,
        point_radius: points::radius(frame, &session.document.view.point_style, transform),
        foreground: ui.visuals().strong_text_color(),
        background: ui.visuals().extreme_bg_color,
    };
    marks.paint_names(pane);
    if pane == Pane::Main {
        marks.paint_tears();
        marks.paint_disconnected_rows(ui.visuals().warn_fg_color);
    }
    if marks.point_radius < TINY_POINT_RADIUS {
        marks.paint_small_selection();
    }
    marks.paint_focused_row();
    if let Some(centre) = session.derived.lens.row().and_then(|row| marks.row_position(row)) {
        marks.paint_ring(centre, 4.0, 2.5);
    }
    if let Some(centre) = hovered_row.and_then(|row| marks.row_position(row)) {
        marks.paint_ring(centre, 3.0, 1.5);
    }
}

struct MarkPainter<'a> {
    painter: Painter,
    transform: &'a PlotTransform,
    frame: &'a DisplayFrame,
    session: &'a Session,
    point_radius: f32,
    foreground: Color32,
    background: Color32,
}

impl MarkPainter<'_> {
    fn point_position(&self, point: usize) -> Pos2 {
        to_screen(self.transform, self.frame.point(point))
    }

    /// The screen position of a table row. `None` if the map does not hold the row.
    fn row_position(&self, row: usize) -> Option<Pos2> {
        self.frame.rows.matrix_row(row).map(|point| self.point_position(point))
    }

    /// Writes each category's name in a box on the map.
    fn paint_names(&self, pane: Pane) {
        let Some(names) = self.session.derived.colours.names(pane, &self.frame.rows) else { return };
        let lay_out = |name: &str| {
            let text = truncate_line(name, MAX_NAME_CHARS);
            self.painter.layout_no_wrap(text, FontId::proportional(13.0), self.foreground)
        };
        let padding = vec2(10.0, 3.0);
        let box_size = |name: &str| (lay_out(name).size() + padding).into();
        for (entry, centre) in names.place_names(|point| self.point_position(point).into(), box_size) {
            let galley = lay_out(&entry.name);
            let area = Rect::from_center_size(centre.into(), galley.size() + padding);
            let border = Stroke::new(1.0, style::colour(entry.colour));
            self.painter.rect(area, 5.0, self.background.gamma_multiply(0.78), border, StrokeKind::Inside);
            let text_area = Align2::CENTER_CENTER.anchor_size(area.center(), galley.size());
            self.painter.galley(text_area.min, galley, self.foreground);
        }
    }

    /// Joins the pairs of close neighbours that the map has pulled apart.
    fn paint_tears(&self) {
        let Some(tears) = self.session.derived.checks.tears() else { return };
        let stroke = Stroke::new(1.0, self.foreground.gamma_multiply(0.45));
        for rows in tears.iter() {
            if let [Some(from), Some(to)] = rows.map(|row| self.row_position(row)) {
                self.painter.line_segment([from, to], stroke);
            }
        }
    }

    fn paint_disconnected_rows(&self, colour: Color32) {
        let Some(map) = &self.session.document.shown().map else { return };
        for &row in map.disconnected.iter().take(MAX_CROSSES) {
            let Some(centre) = self.row_position(row as usize) else { continue };
            for arm in [vec2(3.5, 3.5), vec2(3.5, -3.5)] {
                self.painter.line_segment([centre - arm, centre + arm], Stroke::new(1.3, colour));
            }
        }
    }

    /// Enlarges the selected points if they are few, since they would be lost among a million tiny ones.
    fn paint_small_selection(&self) {
        let colouring = self.session.derived.colours.colouring();
        for &row in self.session.selection().rows_if_few() {
            let Some(centre) = self.row_position(row as usize) else { continue };
            let colour = colouring.map_or(palette::DEFAULT, |colouring| colouring.colours[row as usize]);
            let outline = Stroke::new(1.0, self.foreground);
            self.painter.circle(centre, 2.0 * TINY_POINT_RADIUS, style::colour(colour), outline);
        }
    }

    /// Rings the row that was clicked, and joins it to its nearest neighbours.
    fn paint_focused_row(&self) {
        let Some(centre) = self.session.view.focused_row.and_then(|row| self.row_position(row)) else {
            return;
        };
        if let Some(Ok(neighbours)) = self.session.derived.nearest.current() {
            let stroke = Stroke::new(1.0, self.foreground.gamma_multiply(0.5));
            for &(row, _) in neighbours {
                let Some(neighbour) = self.row_position(row as usize) else { continue };
                self.painter.line_segment([centre, neighbour], stroke);
                self.paint_ring(neighbour, 1.0, 1.0);
            }
        }
        self.paint_ring(centre, 4.0, 2.5);
    }

    /// Paints a ring at a distance of `gap` around a point. A halo makes the ring visible on any colour.
    fn paint_ring(&self, centre: Pos2, gap: f32, width: f32) {
        let radius = self.point_radius.max(1.5) + gap;
        self.painter.circle_stroke(
            centre,
            radius,
            Stroke::new(width + 2.0, self.background.gamma_multiply(0.7)),
        );
        self.painter.circle_stroke(centre, radius, Stroke::new(width, self.foreground));
    }
}
