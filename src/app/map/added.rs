//! Added rows on the map, and the one under the pointer.

use egui::{Color32, Mesh, Pos2, RichText, Ui, vec2};
use egui_plot::{PlotPoint, PlotTransform};

use super::hover;
use crate::app::style;
use crate::figure::{FAR_OUTLINE_COLOUR, Marker};
use crate::session::{AddedMarker, Session};
use crate::util::text::format_count;

const RIM: f32 = 1.4;
/// Of each kind. More would cover each other, and outgrow the window's buffers.
const MOST_DRAWN: usize = 100_000;

/// Tells whether the pointer is on one.
pub fn ui(ui: &Ui, response: &egui::Response, transform: &PlotTransform, session: &Session) -> bool {
    let markers = session.markers();
    let (reach, frame) = (Marker::radius(markers.len()), *transform.frame());
    let place_of = |marker: &Marker| {
        transform.position_from_point(&PlotPoint::new(marker.position[0], marker.position[1]))
    };
    let mut mesh = Mesh::default();
    let mut diamond = |centre: Pos2, reach: f32, colour: Color32| {
        let first = mesh.vertices.len() as u32;
        [vec2(-reach, 0.0), vec2(0.0, -reach), vec2(reach, 0.0), vec2(0.0, reach)]
            .into_iter()
            .for_each(|corner| mesh.colored_vertex(centre + corner, colour));
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    };
    // The far ones last, so that none is hidden.
    for are_far in [false, true] {
        let (rim, width) = if are_far {
            (style::colour(FAR_OUTLINE_COLOUR), 2.2 * RIM)
        } else {
            (ui.visuals().strong_text_color(), RIM)
        };
        let is_due =
            |marker: &&Marker| marker.is_far == are_far && frame.expand(reach).contains(place_of(marker));
        let in_view: Vec<&Marker> = markers.iter().map(|added| &added.marker).filter(is_due).collect();
        for marker in crate::util::random::sample(in_view.len(), MOST_DRAWN)
            .into_iter()
            .map(|place| in_view[place as usize])
        {
            diamond(place_of(marker), reach + width, rim);
            diamond(place_of(marker), reach, style::colour(marker.colour));
        }
    }
    ui.painter_at(frame).add(mesh);

    let Some(pointer) =
        response.hover_pos().filter(|_| !response.dragged() && session.view.lens_row.is_none())
    else {
        return false;
    };
    let gap = |marker: &Marker| place_of(marker).distance(pointer);
    let nearest = markers.iter().min_by(|a, b| gap(&a.marker).total_cmp(&gap(&b.marker)));
    let Some(&AddedMarker { marker, table, row }) =
        nearest.filter(|nearest| gap(&nearest.marker) <= reach + RIM)
    else {
        return false;
    };
    hover::tooltip_ui(ui, response, |ui| {
        ui.label(RichText::new(format!("Added: row {} of {}", format_count(row + 1), table.name)).strong());
        if marker.is_far {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                "Far from all training data, so its place means little.",
            );
        }
        hover::cells_ui(ui, table, row, |column| table.roles[column]);
    });
    true
}
