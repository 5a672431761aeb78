//! Draws the rows that were added to the map from other tables as diamonds, with a tooltip for the hovered one.

use egui::{Color32, Mesh, Pos2, RichText, Ui, vec2};
use egui_plot::PlotTransform;

use super::{hover, to_screen};
use crate::app::style;
use crate::figure::{FAR_OUTLINE_COLOUR, Marker};
use crate::session::{AddedMarker, Session};
use crate::util::random;
use crate::util::text::format_count;

const OUTLINE_WIDTH: f32 = 1.4;
/// At most this many far markers are drawn, and this many others. More would cover each other, and outgrow egui's
/// vertex buffers.
const MAX_MARKERS: usize = 100_000;

/// Draws the markers, and returns whether the pointer is on one.
pub fn ui(ui: &Ui, response: &egui::Response, transform: &PlotTransform, session: &Session) -> bool {
    let markers = session.markers();
    let radius = Marker::radius(markers.len());
    paint_markers(ui, transform, &markers, radius);

    let Some(pointer) = response.hover_pos() else { return false };
    if response.dragged() || session.view.lens_row.is_some() {
        return false;
    }
    let distance = |added: &AddedMarker<'_>| to_screen(transform, added.marker.position).distance(pointer);
    let nearest = markers.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let Some(hovered) = nearest.filter(|nearest| distance(nearest) <= radius + OUTLINE_WIDTH) else {
        return false;
    };
    hover::tooltip_ui(ui, response, |ui| description_ui(ui, hovered));
    true
}

fn paint_markers(ui: &Ui, transform: &PlotTransform, markers: &[AddedMarker<'_>], radius: f32) {
    let area = *transform.frame();
    let mut mesh = Mesh::default();
    // Markers that are far from the training data are drawn last, so that none of them is hidden.
    for is_far in [false, true] {
        let (outline_colour, outline_width) = if is_far {
            (style::colour(FAR_OUTLINE_COLOUR), 2.2 * OUTLINE_WIDTH)
        } else {
            (ui.visuals().strong_text_color(), OUTLINE_WIDTH)
        };
        let visible: Vec<&Marker> = markers
            .iter()
            .map(|added| &added.marker)
            .filter(|marker| marker.is_far == is_far)
            .filter(|marker| area.expand(radius).contains(to_screen(transform, marker.position)))
            .collect();
        for index in random::sample(visible.len(), MAX_MARKERS) {
            let marker = visible[index as usize];
            let centre = to_screen(transform, marker.position);
            add_diamond(&mut mesh, centre, radius + outline_width, outline_colour);
            add_diamond(&mut mesh, centre, radius, style::colour(marker.colour));
        }
    }
    ui.painter_at(area).add(mesh);
}

fn add_diamond(mesh: &mut Mesh, centre: Pos2, radius: f32, colour: Color32) {
    let first_vertex = mesh.vertices.len() as u32;
    for corner in [vec2(-radius, 0.0), vec2(0.0, -radius), vec2(radius, 0.0), vec2(0.0, radius)] {
        mesh.colored_vertex(centre + corner, colour);
    }
    mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first_vertex + corner));
}

fn description_ui(ui: &mut Ui, &AddedMarker { marker, table, row }: &AddedMarker<'_>) {
    ui.label(RichText::new(format!("Added: row {} of {}", format_count(row + 1), table.name)).strong());
    if marker.is_far {
        let warning = "Far from all training data, so its position means little.";
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
    hover::cells_ui(ui, table, row, |column| table.roles[column]);
}
