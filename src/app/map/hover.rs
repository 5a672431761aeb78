//! Finds the point under the pointer, and shows its table row in a tooltip.
//!
//! A small map is searched point by point. A large one gets a `PointIndex`, which is built in the background once the
//! map has stopped moving.

use std::sync::Arc;

use egui::{RichText, Ui};
use egui_plot::PlotTransform;

use crate::analysis::PointIndex;
use crate::analysis::reliability::PointScore;
use crate::app::pictures::RowPictures;
use crate::app::search_words::SearchWords;
use crate::app::style;
use crate::engine::{Task, WakeCallback};
use crate::linalg::{Matrix, squared_distance};
use crate::session::{DisplayFrame, Session};
use crate::table::{Role, Table};
use crate::util::choice::Choice;
use crate::util::text::{counted, format_count, format_rounded, truncate_line};

/// How far from a point, in screen points, the pointer still counts as on it.
const HOVER_RADIUS: f32 = 10.0;
/// A map of up to this many points is searched without an index, which takes about half a millisecond.
const MAX_POINTS_WITHOUT_INDEX: usize = if cfg!(test) { 200 } else { 80_000 };
const MAX_TOOLTIP_COLUMNS: usize = 12;
const MAX_NAME_CHARS: usize = 60;
/// A long text is cut to this length, and wrapped to this width. The right panel shows the whole of a clicked row's.
const MAX_TEXT_CHARS: usize = 300;
const TEXT_WIDTH: f32 = 380.0;

/// The search for the hovered point of one map.
#[derive(Default)]
pub struct Hover {
    /// The positions that were last hovered while they were at rest, and their index.
    index: Option<(Arc<Matrix>, IndexState)>,
}

enum IndexState {
    Building(Task<PointIndex>),
    /// Holds `None` if the task failed.
    Done(Option<PointIndex>),
}

impl Hover {
    /// The index and position of the point nearest to `target`, in map coordinates. A large map gives `None` while it
    /// moves, and until its index is built.
    pub fn nearest(
        &mut self,
        frame: &DisplayFrame,
        target: [f32; 2],
        wake: &WakeCallback,
    ) -> Option<(usize, [f32; 2])> {
        if frame.len() <= MAX_POINTS_WITHOUT_INDEX {
            let points = frame.points().enumerate();
            return points.min_by(|(_, a), (_, b)| distance(*a, target).total_cmp(&distance(*b, target)));
        }
        if !frame.is_at_rest {
            return None;
        }
        let positions = &frame.frames[0].positions;
        self.poll_index();
        match &self.index {
            // Only one index is built at a time, or scrubbing through the epochs would pile up tasks.
            Some((_, IndexState::Building(_))) => None,
            Some((indexed, IndexState::Done(index))) if Arc::ptr_eq(indexed, positions) => {
                index.as_ref()?.nearest(target)
            }
            _ => {
                self.start_indexing(positions, wake);
                None
            }
        }
    }

    #[cfg(test)]
    pub fn is_indexed(&self) -> bool {
        matches!(self.index, Some((_, IndexState::Done(_))))
    }

    fn start_indexing(&mut self, positions: &Arc<Matrix>, wake: &WakeCallback) {
        let old_index = self.index.take().map(|(_, state)| state);
        let task_positions = positions.clone();
        let task = Task::spawn(wake, move |_| {
            // Freeing a large index is kept off the UI thread too.
            drop(old_index);
            Ok(PointIndex::new(&task_positions))
        });
        self.index = Some((positions.clone(), IndexState::Building(task)));
    }

    /// Takes the index from its task, if the task has finished.
    fn poll_index(&mut self) {
        if let Some((_, state)) = &mut self.index
            && let IndexState::Building(task) = state
            && let Some(result) = task.poll()
        {
            *state = IndexState::Done(result.ok());
        }
    }

    /// Shows the tooltip of the point under the pointer, and returns that point's table row. `pictured_row` is the row
    /// whose picture is under the pointer, which counts before any point.
    pub fn ui(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        transform: &PlotTransform,
        session: &Session,
        frame: &DisplayFrame,
        pictured_row: Option<usize>,
    ) -> Option<usize> {
        let pointer = transform.value_from_position(response.hover_pos()?);
        let pointer = [pointer.x as f32, pointer.y as f32];
        let radius_on_map = HOVER_RADIUS / transform.dpos_dvalue_x() as f32;
        let nearest = self.nearest(frame, pointer, &session.context.wake);
        let nearest = nearest.filter(|&(_, position)| distance(position, pointer) <= radius_on_map);
        let row = pictured_row.or(nearest.map(|(point, _)| frame.rows.table_row(point)))?;
        // While the lens is on, a tooltip would cover the very points that the user is looking at.
        if session.view.lens_row.is_none() {
            tooltip_ui(ui, response, |ui| {
                row_ui(ui, session, row);
                if session.is_main(frame) {
                    scores_ui(ui, session, row);
                }
            });
        }
        Some(row)
    }
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    squared_distance(&a, &b).sqrt()
}

/// Shows a tooltip beside the pointer, without egui's usual delay.
pub fn tooltip_ui(ui: &Ui, response: &egui::Response, contents: impl FnOnce(&mut Ui)) {
    let tooltip =
        egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, egui::PopupAnchor::Pointer);
    tooltip.gap(16.0).show(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        contents(ui)
    });
}

/// Shows a table row's number, its picture and some of its cells. The column that colours the map is listed among the labels.
pub fn row_ui(ui: &mut Ui, session: &Session, row: usize) {
    let coloured_by = session.document.view.coloured_by;
    let colour_column = coloured_by.and_then(|field| session.table().index_of(field.column));
    ui.spacing_mut().interact_size.y = 0.0;
    ui.label(RichText::new(format!("Row {}", format_count(row + 1))).strong());
    if let Some(pictures) = RowPictures::of(ui.ctx(), session.tables.source()) {
        pictures.preview_ui(ui, row);
    }
    let words = SearchWords::of(ui, session);
    cells_ui(ui, session.table(), row, &words, |column| {
        if Some(column) == colour_column { Role::Label } else { session.recipe().column_at(column).role }
    });
}

/// Shows the row's value of each point score that has been computed.
fn scores_ui(ui: &mut Ui, session: &Session, row: usize) {
    for &score in PointScore::ALL {
        if let Some(column) = session.derived.point_scores.column(score)
            && let Ok(value) = column.cell(row).parse()
        {
            style::hint_ui(ui, format!("{score} {}", format_rounded(value)));
        }
    }
}

/// Shows some of a row's cells: the user's label columns first, then the file's ids, labels and free text, then the rest.
pub fn cells_ui(
    ui: &mut Ui,
    table: &Table,
    row: usize,
    words: &SearchWords,
    role_of: impl Fn(usize) -> Role,
) {
    let column_count = table.columns.len();
    let describes_row = |&column: &usize| {
        matches!(role_of(column), Role::Id | Role::Label) || table.columns[column].is_free_text()
    };
    let first_user_label = table.columns.partition_point(|column| !column.is_user_label());
    let describing = (first_user_label..column_count).chain(0..first_user_label).filter(describes_row);
    // A dozen out of hundreds of features would say little about a row, so a wide table shows only three.
    let max_others = if column_count > 3 * MAX_TOOLTIP_COLUMNS { 3 } else { MAX_TOOLTIP_COLUMNS };
    let others = (0..column_count).filter(|column| !describes_row(column)).take(max_others);
    let shown: Vec<usize> = describing.chain(others).take(MAX_TOOLTIP_COLUMNS).collect();
    egui::Grid::new("row").spacing([14.0, 2.0]).show(ui, |ui| {
        for &index in &shown {
            let column = &table.columns[index];
            ui.weak(truncate_line(&column.name, MAX_NAME_CHARS));
            let words = words.within(column, role_of(index));
            let text = words.marked(
                ui,
                &words.excerpt(&column.rounded_cell(row), MAX_TEXT_CHARS, MAX_TEXT_CHARS),
                |text| text,
            );
            ui.label(style::wrapped_text(ui, text, TEXT_WIDTH));
            ui.end_row();
        }
    });
    if shown.len() < column_count {
        style::hint_ui(ui, format!("and {}", counted(column_count - shown.len(), "more column")));
    }
}
