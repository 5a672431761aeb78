//! Paints one group's box plot or violin plot, lying along a line of the table of groups.

use egui::{Color32, Mesh, Rect, Stroke, StrokeKind, Ui, pos2, remap};

use crate::analysis::groups::GroupSpread;

/// `range` is the span of values that `area` covers. Values beyond it are drawn at its ends.
pub(super) fn paint(
    ui: &Ui,
    area: Rect,
    range: [f64; 2],
    spread: &GroupSpread,
    colour: Color32,
    as_violin: bool,
) {
    let [low, high] = if range[0] < range[1] { range } else { [range[0] - 1.0, range[1] + 1.0] };
    let x_of = |value: f64| {
        let fraction = ((value - low) / (high - low)).clamp(0.0, 1.0);
        remap(fraction as f32, 0.0..=1.0, area.x_range())
    };
    let painter = ui.painter();
    let middle = area.center().y;
    let half_height = 0.5 * area.height() - 2.0;
    let ink = ui.visuals().text_color();
    let [lower, median, upper] = spread.quartiles.map(x_of);
    if as_violin {
        let mut mesh = Mesh::default();
        for (step, &[value, density]) in (0..).zip(&spread.violin) {
            for side in [-1.0, 1.0] {
                mesh.colored_vertex(pos2(x_of(value), middle + side * half_height * density as f32), colour);
            }
            if step > 0 {
                mesh.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| 2 * (step - 1) + corner));
            }
        }
        painter.add(mesh);
        painter.hline(lower..=upper, middle, Stroke::new(1.5, ink));
        painter.circle_filled(pos2(median, middle), 3.0, ui.visuals().strong_text_color());
    } else {
        let [left, right] = spread.whiskers.map(x_of);
        painter.hline(left..=right, middle, Stroke::new(1.0, ink));
        let quartile_box = Rect::from_x_y_ranges(lower..=upper, area.y_range().shrink(4.0));
        painter.rect(quartile_box, 1.0, colour, Stroke::new(1.0, colour), StrokeKind::Outside);
        painter.vline(median, area.y_range().shrink(2.0), Stroke::new(2.0, ui.visuals().strong_text_color()));
    }
    for &outlier in &spread.outliers {
        painter.circle_filled(pos2(x_of(outlier), middle), 1.5, ink.gamma_multiply(0.6));
    }
}
