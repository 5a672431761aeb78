//! The Trust tab, which shows how faithful the map is to the data: the scores of the whole map and of each point,
//! tears, the distance lens, the selection's cohesion, and each column's share of the distances. Each check comes with
//! a sentence on how to read it.

use egui::{Align, Button, ProgressBar, Rect, RichText, Ui, vec2};

use super::cohesion;
use crate::analysis::Query;
use crate::analysis::reliability::{MapScores, PointScore, sampling_note};
use crate::analysis::row_scores::RowScore;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::style;
use crate::project::Map;
use crate::session::Session;
use crate::session::derived::{AttributionScope, Attributions, RERUN_COUNT};
use crate::util::text::{counted, format_count, percent};

const MAX_LISTED_ATTRIBUTIONS: usize = 8;

/// `lens_stays_on` is the state of the checkbox that keeps the distance lens on.
pub fn ui(ui: &mut Ui, session: &Session, lens_stays_on: &mut bool, commands: &mut Vec<Command>) {
    if let Some(map) = session.runner.settled_map() {
        if let Some(Ok(scores)) = session.derived.map_scores.of(&map) {
            ui.label(RichText::new(scores.verdict()).strong());
        }
        map_scores_ui(ui, session, &map);
    }
    if let Some(error) = session.checks_error() {
        style::error_ui(ui, &error);
    } else if session.derived.neighbor_graph.current().is_none() {
        waiting_ui(ui, session);
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for score in [PointScore::NeighborsKept, PointScore::Trustworthiness, PointScore::Instability] {
            point_score_button_ui(ui, session, score, commands);
        }
        tears_ui(ui, session, commands);
        ui.checkbox(lens_stays_on, "True distance (or hold X)");
        style::hint_ui(ui, "Point at a row: red rows are near it in the data, wherever they are drawn.");
    });
    cohesion::ui(ui, session, commands);
    attributions_ui(ui, session, commands);
}

/// Shows the scores of a whole map in one line. The line is blank, but keeps its height, if none are being computed.
pub fn map_scores_ui(ui: &mut Ui, session: &Session, map: &Map) {
    match session.derived.map_scores.of(map) {
        Some(Ok(scores)) => {
            ui.label(RichText::new(scores.summary()).small()).on_hover_text(map_scores_help(scores));
        }
        Some(Err(error)) => {
            ui.label(RichText::new("No scores").small().weak()).on_hover_text(style::error_sentence(error));
        }
        None => style::hint_ui(ui, if session.derived.map_scores.is_working() { "Scoring…" } else { " " }),
    }
}

/// The tooltip that explains the scores of a whole map.
pub fn map_scores_help(MapScores { k, sampled_rows, .. }: &MapScores) -> String {
    let sample = sampled_rows.map(|rows| format!("{} rows and ", format_count(rows))).unwrap_or_default();
    format!(
        "Higher is better, and all settings are judged alike.\n\
         trust: 1 if a point's {k} nearest on the map are also near in the data, 0.5 by chance.\n\
         kept: the share of its {k} true neighbours that are among them.\n\
         global: how well far and near on the map agree with the data, from 0 to 1.\n\
         ≈ marks an estimate, from a sample of {sample}{} pairs.",
        format_count(MapScores::PAIRS)
    )
}

/// Shows a spinner with what is being waited for: a background job, or else the map's run.
pub fn waiting_ui(ui: &mut Ui, session: &Session) {
    ui.horizontal(|ui| {
        ui.spinner();
        ui.small(session.derived.jobs.status().unwrap_or_else(|| "Waiting for the map".into()));
    });
}

fn point_score_title(score: PointScore) -> &'static str {
    match score {
        PointScore::NeighborsKept => "Neighbours kept",
        PointScore::Trustworthiness => "False neighbours",
        PointScore::Instability => "Stability",
    }
}

/// How to read a map that is coloured by this score.
fn point_score_help(score: PointScore) -> &'static str {
    match score {
        PointScore::NeighborsKept => "Red points have lost their true neighbours to other parts of the map.",
        PointScore::Trustworthiness => "Red points sit among rows that are far from them in the data.",
        PointScore::Instability => {
            "Red points get other neighbours on the map when only the seed is changed."
        }
    }
}

/// Shows the button that colours the map by a score. A second click goes back to the default colour column.
fn point_score_button_ui(ui: &mut Ui, session: &Session, score: PointScore, commands: &mut Vec<Command>) {
    let field = score.field();
    let is_shown = session.document.view.coloured_by == Some(field);
    ui.horizontal(|ui| {
        let button = Button::new(point_score_title(score)).selected(is_shown);
        let response = ui.add(button).on_hover_text("Colour the map by it");
        let default_field = session.recipe().default_colour_field(session.table());
        ViewCommand::ColourBy(if is_shown { default_field } else { Some(field) }).attach(response, commands);
        if is_shown && ui.button("Filter").on_hover_text("Select rows by it, under Find").clicked() {
            let mut query = Query::clone(&session.document.query);
            query.add_filter(field);
            commands.extend([DocumentCommand::SetQuery(query).into(), AppCommand::Find.into()]);
        }
    });
    style::hint_ui(ui, point_score_help(score));
    ui.add_space(4.0);
}

/// Shows how to read the score that colours the map, and its progress or error while it has no values. Returns
/// whether it has values, and so whether a legend can follow.
pub fn point_score_status_ui(ui: &mut Ui, session: &Session, score: PointScore) -> bool {
    style::hint_ui(ui, point_score_help(score));
    if session.derived.point_scores.column(score).is_some() {
        let rows = session.frame().map_or(0, |frame| frame.len());
        if score == PointScore::Trustworthiness
            && let Some(note) = sampling_note(rows)
        {
            style::hint_ui(ui, note);
        }
        return true;
    }
    if let Some(error) = session.checks_error() {
        style::error_ui(ui, &error);
    } else if let Some(fraction) = session.derived.point_scores.progress(score) {
        ui.add(ProgressBar::new(fraction).desired_height(6.0));
        ui.request_repaint_after_secs(0.1);
    } else {
        if score == PointScore::Instability {
            let rerun_number = (session.derived.reruns.maps().len() + 1).min(RERUN_COUNT);
            ui.small(format!("Seed {rerun_number} of {RERUN_COUNT}"));
        }
        waiting_ui(ui, session);
    }
    false
}

/// Shows the progress or the error of a row score, while that has no values.
pub fn row_score_status_ui(ui: &mut Ui, session: &Session, score: RowScore) {
    let scores = &session.derived.row_scores;
    let graph_error = session.derived.neighbor_graph.current().and_then(Result::err);
    if let Some(error) = scores.error_of(score).or(graph_error) {
        style::error_ui(ui, error);
    } else if score.checks_labels() && session.document.checked_labels(session.table()).is_none() {
        style::hint_ui(ui, "Choose the labels to check, under Rows: Likely wrong labels.");
    } else if scores.is_working() {
        ui.spinner();
    } else if !scores.has(score) {
        waiting_ui(ui, session);
    }
}

fn tears_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let mut shows_tears = session.document.view.shows_tears;
    ui.horizontal(|ui| {
        if ui.checkbox(&mut shows_tears, "Tears").changed() {
            commands.push(ViewCommand::ShowTears(shows_tears).into());
        }
        if let Some(tears) = session.derived.checks.tears() {
            if tears.is_empty() {
                ui.weak("none found");
            } else {
                ui.weak(format!("{} drawn", tears.len()));
            }
        }
    });
    style::hint_ui(ui, "Each line joins close neighbours that the map pulled apart.");
}

/// Lists the fields that contribute most to the distances from the clicked row, the selection or all rows to their
/// nearest neighbours. A click on a field colours the map by it.
fn attributions_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let Some(attributions) = session.derived.checks.attributions() else { return };
    style::section_ui(ui, "What holds these rows apart?");
    if !session.params().metric_spec().is_attributable_to_columns() {
        let metric = &session.params().metric;
        style::hint_ui(ui, format!("The {metric} metric does not split into columns' shares."));
        return;
    }
    let scope = describe_scope(attributions);
    let Some(largest) = attributions.shares.first() else {
        style::hint_ui(ui, format!("Nothing: no neighbour of {scope} differs from it."));
        return;
    };
    style::hint_ui(
        ui,
        format!("Each column's share of the distances from {scope} to the nearest neighbours."),
    );
    ui.spacing_mut().item_spacing.y = 0.0;
    let listed = attributions.shares.iter().take(MAX_LISTED_ATTRIBUTIONS);
    for attribution in listed.filter(|attribution| attribution.share > 0.0) {
        let name = session.table().field_name(attribution.field);
        let percentage = percent(attribution.share);
        let (area, response) = style::list_row_ui(ui, 20.0, &format!("{name}, {percentage}"), false);
        let (name_area, bar_area) = area.shrink2(vec2(4.0, 0.0)).split_left_right_at_fraction(0.5);
        style::paint_text(ui, name_area, Align::Min, RichText::new(&name));
        let width = (bar_area.width() - 52.0) * (attribution.share / largest.share) as f32;
        let bar = Rect::from_min_size(bar_area.min + vec2(2.0, 5.0), vec2(width, 10.0));
        ui.painter().rect_filled(bar, 1.0, style::ACCENT);
        style::paint_text(ui, bar_area, Align::Max, RichText::new(percentage).small().weak());
        let response = response.on_hover_text(format!("{name}\nClick to colour the map by it."));
        ViewCommand::ColourBy(Some(attribution.field)).attach(response, commands);
    }
}

/// Names the rows that the attributions were computed from, for use within a sentence.
fn describe_scope(attributions: &Attributions) -> String {
    let Attributions { rows_in_scope, rows_sampled, .. } = *attributions;
    match &attributions.scope {
        AttributionScope::Row(row) => format!("row {}", format_count(row + 1)),
        _ if rows_sampled < rows_in_scope => {
            format!("a sample of {} of {}", format_count(rows_sampled), counted(rows_in_scope, "row"))
        }
        AttributionScope::Selection(_) => format!("the {}", counted(rows_in_scope, "selected row")),
        AttributionScope::Map => "all rows".into(),
    }
}
