//! Draws the rows that were added to the map from other tables as diamonds, with a tooltip for the hovered one.
//! A click on one selects it.

use egui::{Color32, Mesh, Pos2, RichText, Ui, vec2};
use egui_plot::PlotTransform;

use super::{click_operation, hover, to_screen};
use crate::app::command::{Command, DocumentCommand};
use crate::app::pictures::RowPictures;
use crate::app::search_words::SearchWords;
use crate::app::style;
use crate::figure::{FAR_OUTLINE_COLOUR, Marker};
use crate::session::{AddedMarker, Session};
use crate::util::random;
use crate::util::text::format_count;

/// At most this many far markers are drawn, and this many others. More would cover each other, and outgrow egui's
/// vertex buffers.
const MAX_MARKERS: usize = 100_000;

/// Draws the markers, and returns whether the pointer is on one.
pub(super) fn ui(
    ui: &Ui,
    response: &egui::Response,
    transform: &PlotTransform,
    session: &Session,
    commands: &mut Vec<Command>,
) -> bool {
    let markers = session.markers();
    let radius = Marker::radius(markers.len());
    paint_markers(ui, transform, &markers, radius);

    let Some(pointer) = response.hover_pos() else { return false };
    if response.dragged() || session.view.lens_row.is_some() {
        return false;
    }
    let distance = |added: &AddedMarker| to_screen(transform, added.marker.position).distance(pointer);
    let nearest = markers.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let Some(hovered) = nearest.filter(|nearest| distance(nearest) <= radius + 1.5) else {
        return false;
    };
    hover::tooltip_ui(ui, response, |ui| description_ui(ui, session, hovered));
    if response.clicked() {
        let operation = click_operation(ui);
        commands.push(
            DocumentCommand::SelectAddedRows(hovered.table_index, vec![hovered.row as u32], operation).into(),
        );
    }
    true
}

fn paint_markers(ui: &Ui, transform: &PlotTransform, markers: &[AddedMarker], radius: f32) {
    let area = *transform.frame();
    let mut mesh = Mesh::default();
    // Markers that are far from the training data are drawn last, so that none of them is hidden.
    for is_far in [false, true] {
        let outline_colour = if is_far {
            style::colour(FAR_OUTLINE_COLOUR)
        } else {
            ui.visuals().text_color().gamma_multiply(0.8)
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
            let colour = style::colour(marker.colour);
            if marker.is_dimmed {
                add_diamond(&mut mesh, centre, radius, colour.gamma_multiply(Marker::DIMMED_OPACITY));
            } else {
                add_diamond(&mut mesh, centre, radius + marker.outline_width(radius), outline_colour);
                add_diamond(&mut mesh, centre, radius, colour);
            }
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

fn description_ui(ui: &mut Ui, session: &Session, &AddedMarker { marker, table_index, row }: &AddedMarker) {
    let table = &session.document.added_tables[table_index].table;
    ui.label(RichText::new(format!("Added: row {} of {}", format_count(row + 1), table.name)).strong());
    if marker.is_far {
        let warning = "Far from all training data, so its position means little.";
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
    row_ui(ui, session, table_index, row);
}

/// Shows the picture, the predictions and some cells of a row of the added table with this index.
pub fn row_ui(ui: &mut Ui, session: &Session, table_index: usize, row: usize) {
    let added = &session.document.added_tables[table_index];
    let table = &added.table;
    if let Some(pictures) = RowPictures::of(ui.ctx(), &table.0) {
        pictures.preview_ui(ui, row);
    }
    for column in session.derived.predictions.columns_of(added) {
        ui.label(format!("{}: {}", column.name, column.rounded_cell(row)));
    }
    hover::cells_ui(ui, table, row, &SearchWords::default(), |column| table.roles[column]);
}
