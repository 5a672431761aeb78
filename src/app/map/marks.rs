//! Paints the marks that lie over a map's points: torn edges, crosses on disconnected rows, a small
//! selection, and rings around the focused row, its neighbours, the lens's row and the hovered row.

use egui::{Color32, Painter, Pos2, Stroke, Ui, vec2};
use egui_plot::PlotTransform;

use super::{Canvas, points, to_screen};
use crate::app::style;
use crate::figure::{PointColour, emphasised_radius};
use crate::session::{DisplayFrame, Pane, Session};

/// At most this many disconnected rows get a cross. More would hide the map.
const MAX_CROSSES: usize = 2000;

pub fn ui(ui: &Ui, transform: &PlotTransform, canvas: Canvas<'_>, hovered_row: Option<usize>) {
    let Canvas { pane, frame, session, panel, .. } = canvas;
    let marks = MarkPainter {
        painter: ui.painter_at(*transform.frame()),
        transform,
        frame,
        session,
        point_radius: points::radius(frame, &session.document.view.point_style, transform),
        foreground: ui.visuals().strong_text_color(),
        background: ui.visuals().extreme_bg_color,
    };
    if pane == Pane::Main {
        marks.paint_tears();
        marks.paint_disconnected_rows(ui.visuals().warn_fg_color);
    }
    marks.paint_small_selection(&panel.point_colours);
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

    /// Enlarges and outlines the selected points if they are few, since they would be lost among the others.
    fn paint_small_selection(&self, point_colours: &[PointColour]) {
        let selection = self.session.selection();
        let Some(radius) = emphasised_radius(self.point_radius, selection.count()) else { return };
        let points =
            selection.rows_if_few().iter().filter_map(|&row| self.frame.rows.matrix_row(row as usize));
        // A panel of a split map dims the rows of the other panels.
        let points = points.filter(|&point| point_colours[point][3] > 0);
        // All outlines lie under all discs, or a crowd would be nothing but outlines.
        for point in points.clone() {
            self.painter.circle_filled(
                self.point_position(point),
                radius + (0.3 * radius).min(1.2),
                self.foreground,
            );
        }
        for point in points {
            let [red, green, blue, _] = point_colours[point];
            self.painter.circle_filled(self.point_position(point), radius, style::colour([red, green, blue]));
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
