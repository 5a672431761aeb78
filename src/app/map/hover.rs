//! The row under the pointer.

use std::sync::Arc;

use egui::{RichText, Ui};
use egui_plot::PlotTransform;

use crate::analysis::PointIndex;
use crate::analysis::reliability::PointScore;
use crate::app::style;
use crate::engine::{Task, WakeCallback};
use crate::linalg::Matrix;
use crate::session::{DisplayFrame, Session};
use crate::table::{Role, Table};
use crate::util::choice::Choice;
use crate::util::text::{counted, format_count, format_rounded, truncate_line};

/// How far from a point, in screen points, the pointer still counts as on it.
const REACH: f32 = 10.0;
/// So many are looked through in about half a millisecond.
const SCANNED_POINTS: usize = if cfg!(test) { 200 } else { 80_000 };
const SHOWN_COLUMNS: usize = 12;
const SHOWN_LETTERS: usize = 60;

#[derive(Default)]
pub struct Hover {
    /// For the positions that were last hovered at rest.
    indexed: Option<(Arc<Matrix>, Indexing)>,
}

enum Indexing {
    Working(Task<PointIndex>),
    Done(Option<PointIndex>),
}

impl Hover {
    /// The row and position of the point nearest to a place on the map. A large map has none while it
    /// moves, and for a moment after.
    pub fn nearest(
        &mut self,
        picture: &DisplayFrame,
        place: [f32; 2],
        wake: &WakeCallback,
    ) -> Option<(usize, [f32; 2])> {
        if picture.len() <= SCANNED_POINTS {
            return picture
                .points()
                .enumerate()
                .min_by(|a, b| distance(a.1, place).total_cmp(&distance(b.1, place)));
        }
        let positions = picture.is_at_rest.then_some(&picture.frames[0].positions)?;
        if !self.indexed.as_ref().is_some_and(|(indexed, _)| Arc::ptr_eq(indexed, positions)) {
            // One at a time, or scrubbing would pile them up.
            if self.is_indexing() {
                return None;
            }
            let (old, new) = (self.indexed.take().map(|indexed| indexed.1), positions.clone());
            let task = Task::spawn(wake, move |_| {
                drop(old);
                Ok(PointIndex::new(&new))
            });
            self.indexed = Some((positions.clone(), Indexing::Working(task)));
        }
        self.is_indexing();
        let Some((_, Indexing::Done(index))) = &self.indexed else { return None };
        index.as_ref()?.nearest(place)
    }

    #[cfg(test)]
    pub fn is_indexed(&self) -> bool {
        matches!(self.indexed, Some((_, Indexing::Done(_))))
    }

    /// Takes in the index if it has been finished.
    fn is_indexing(&mut self) -> bool {
        let Some((_, indexing)) = &mut self.indexed else { return false };
        if let Indexing::Working(task) = indexing
            && let Some(index) = task.poll()
        {
            *indexing = Indexing::Done(index.ok());
        }
        matches!(indexing, Indexing::Working(_))
    }

    /// Returns the table row under the pointer.
    pub fn ui(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        transform: &PlotTransform,
        session: &Session,
        picture: &DisplayFrame,
    ) -> Option<usize> {
        let pointer = transform.value_from_position(response.hover_pos()?);
        let (pointer, reach) =
            ([pointer.x as f32, pointer.y as f32], REACH / transform.dpos_dvalue_x() as f32);
        let nearest = self.nearest(picture, pointer, &session.context.wake);
        let row = picture.rows.table_row(nearest.filter(|&(_, point)| distance(point, pointer) <= reach)?.0);
        // It would cover just what the lens shows.
        if session.view.lens_row.is_some() {
            return Some(row);
        }
        tooltip_ui(ui, response, |ui| {
            row_ui(ui, session, row);
            if session.is_main(picture) {
                measures_ui(ui, session, row);
            }
        });
        Some(row)
    }
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    crate::linalg::squared_distance(&a, &b).sqrt()
}

pub fn tooltip_ui(ui: &Ui, response: &egui::Response, contents: impl FnOnce(&mut Ui)) {
    let tooltip =
        egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, egui::PopupAnchor::Pointer);
    tooltip.gap(16.0).show(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        contents(ui)
    });
}

pub fn row_ui(ui: &mut Ui, session: &Session, row: usize) {
    let coloured = session.document.view.coloured_by.and_then(|field| session.table().index_of(field.column));
    ui.spacing_mut().interact_size.y = 0.0;
    ui.label(RichText::new(format!("Row {}", format_count(row + 1))).strong());
    cells_ui(ui, session.table(), row, |column| {
        if Some(column) == coloured { Role::Label } else { session.recipe().column_at(column).role }
    });
}

fn measures_ui(ui: &mut Ui, session: &Session, row: usize) {
    for (measure, column) in PointScore::ALL
        .iter()
        .filter_map(|&measure| Some((measure, session.derived.point_scores.column(measure)?)))
    {
        column
            .cell(row)
            .parse()
            .into_iter()
            .for_each(|value| style::hint_ui(ui, format!("{measure} {}", format_rounded(value))));
    }
}

/// The user's own labels first, then ids and the file's labels, then the rest.
pub fn cells_ui(ui: &mut Ui, table: &Table, row: usize, role_of: impl Fn(usize) -> Role) {
    let (count, is_telling) =
        (table.columns.len(), |&column: &usize| matches!(role_of(column), Role::Id | Role::Label));
    let own = table.columns.partition_point(|column| !column.is_user_label());
    let (telling, others) =
        ((own..count).chain(0..own).filter(is_telling), (0..count).filter(|column| !is_telling(column)));
    // A few of hundreds of features say nothing about a row.
    let others = others.take(if count > 3 * SHOWN_COLUMNS { 3 } else { SHOWN_COLUMNS });
    let shown: Vec<usize> = telling.chain(others).take(SHOWN_COLUMNS).collect();
    egui::Grid::new("row").spacing([14.0, 2.0]).show(ui, |ui| {
        for column in shown.iter().map(|&column| &table.columns[column]) {
            ui.weak(truncate_line(&column.name, SHOWN_LETTERS));
            ui.add(egui::Label::new(truncate_line(&column.cell(row), SHOWN_LETTERS)).extend());
            ui.end_row();
        }
    });
    if shown.len() < count {
        style::hint_ui(ui, format!("and {}", counted(count - shown.len(), "more column")));
    }
}
