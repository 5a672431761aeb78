//! The row under the pointer.

use egui::{RichText, Stroke, Ui};
use egui_plot::{PlotPoint, PlotTransform};

use super::points;
use crate::app::playback::Picture;
use crate::app::session::Session;
use crate::app::style;
use crate::table::Role;
use crate::text::{counted, grouped};

/// How far from a point, in screen points, the pointer still counts as on it.
const REACH: f32 = 10.0;
const SHOWN_COLUMNS: usize = 12;
const SHOWN_LETTERS: usize = 60;

pub fn ui(
    ui: &Ui,
    response: &egui::Response,
    transform: &PlotTransform,
    session: &Session,
    picture: &Picture,
) {
    let Some(pointer) = response.hover_pos().map(|place| transform.value_from_position(place)) else {
        return;
    };
    let (pointer, reach) = ([pointer.x as f32, pointer.y as f32], REACH / transform.dpos_dvalue_x() as f32);
    let square = |point: [f32; 2]| (point[0] - pointer[0]).powi(2) + (point[1] - pointer[1]).powi(2);
    let near = picture.points().enumerate().filter(|&(_, point)| square(point) <= reach * reach);
    let Some((row, [x, y])) = near.min_by(|a, b| square(a.1).total_cmp(&square(b.1))) else { return };

    let ring = Stroke::new(1.5, ui.visuals().strong_text_color());
    ui.painter_at(*transform.frame()).circle_stroke(
        transform.position_from_point(&PlotPoint::new(x, y)),
        points::radius(picture, transform) + 3.0,
        ring,
    );
    let tooltip =
        egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, egui::PopupAnchor::Pointer);
    tooltip.gap(16.0).show(|ui| row_ui(ui, session, picture.rows.table_row(row)));
}

fn row_ui(ui: &mut Ui, session: &Session, row: usize) {
    let table = &session.table;
    let coloured = session.coloured_by.map(|field| field.column);
    let is_telling = |&column: &usize| {
        Some(column) == coloured || matches!(session.choices.columns[column].role, Role::Id | Role::Label)
    };
    let (telling, others) = (
        (0..table.columns.len()).filter(is_telling),
        (0..table.columns.len()).filter(|column| !is_telling(column)),
    );
    // A few of hundreds of features say nothing about a row.
    let others = others.take(if table.columns.len() > 3 * SHOWN_COLUMNS { 3 } else { SHOWN_COLUMNS });
    let shown: Vec<usize> = telling.chain(others).take(SHOWN_COLUMNS).collect();

    ui.spacing_mut().interact_size.y = 0.0;
    ui.label(RichText::new(format!("Row {}", grouped(row + 1))).strong());
    egui::Grid::new("row").spacing([14.0, 2.0]).show(ui, |ui| {
        for column in shown.iter().map(|&column| &table.columns[column]) {
            ui.weak(clipped(&column.name));
            ui.add(egui::Label::new(clipped(&column.cell(row))).extend());
            ui.end_row();
        }
    });
    if shown.len() < table.columns.len() {
        style::hint_ui(ui, format!("and {}", counted(table.columns.len() - shown.len(), "more column")));
    }
}

fn clipped(text: &str) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let head: String = letters.by_ref().take(SHOWN_LETTERS).collect();
    if letters.next().is_some() { head + "…" } else { head }
}
