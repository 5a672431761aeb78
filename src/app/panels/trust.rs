//! The Trust tab: each check of the map, with a sentence on how to read it.

use egui::{Align, Button, Rect, RichText, Ui, vec2};

use crate::analysis::Query;
use crate::analysis::reliability::{MapScores, PointScore, sampling_note};
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::style;
use crate::project::Map;
use crate::session::Session;
use crate::session::derived::{AttributionScope, Attributions, SEEDS};
use crate::util::text::{counted, format_count, percent};

const SHOWN_DRIVERS: usize = 8;

/// The title of its button, and how to read it.
pub fn about(measure: PointScore) -> (&'static str, &'static str) {
    match measure {
        PointScore::NeighborsKept => {
            ("Neighbours kept", "Red points have lost their true neighbours to other parts of the map.")
        }
        PointScore::Trustworthiness => {
            ("False neighbours", "Red points sit among rows that are far from them in the data.")
        }
        PointScore::Instability => {
            ("Stability", "Red points land in other company when only the seed is changed.")
        }
    }
}

pub fn scores_ui(ui: &mut Ui, session: &Session, map: &Map) {
    match session.derived.map_scores.of(map) {
        Some(Ok(scores)) => {
            drop(ui.label(RichText::new(scores.summary()).small()).on_hover_text(scores_help(scores)))
        }
        Some(Err(error)) => {
            drop(ui.label(RichText::new("No scores").small().weak()).on_hover_text(style::sentence(error)))
        }
        None => style::hint_ui(ui, if session.derived.map_scores.is_working() { "Scoring…" } else { " " }),
    }
}

pub fn scores_help(MapScores { k, sampled_rows, .. }: &MapScores) -> String {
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

pub fn ui(ui: &mut Ui, session: &Session, lens_stays_on: &mut bool, commands: &mut Vec<Command>) {
    session.runner.settled_map().iter().for_each(|map| scores_ui(ui, session, map));
    match (session.check_error(), session.derived.graph.current()) {
        (Some(error), _) => style::error_ui(ui, &error),
        (None, None) => waiting_ui(ui, session),
        (None, Some(_)) => {}
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for measure in [PointScore::NeighborsKept, PointScore::Trustworthiness, PointScore::Instability] {
            measure_ui(ui, session, measure, commands);
        }
        let mut shows_tears = session.document.view.shows_tears;
        ui.horizontal(|ui| {
            if ui.checkbox(&mut shows_tears, "Tears").changed() {
                commands.push(ViewCommand::ShowTears(shows_tears).into());
            }
            if let Some(tears) = session.derived.checks.tears() {
                ui.weak(if tears.is_empty() {
                    "none found".into()
                } else {
                    format!("{} drawn", tears.len())
                });
            }
        });
        style::hint_ui(ui, "Each line joins close neighbours that the map pulled apart.");
        ui.checkbox(lens_stays_on, "True distance (or hold X)");
        style::hint_ui(ui, "Point at a row: red rows are near it in the data, wherever they are drawn.");
    });
    super::cohesion::ui(ui, session, commands);
    drivers_ui(ui, session, commands);
}

/// For the run, or for an errand.
pub fn waiting_ui(ui: &mut Ui, session: &Session) {
    ui.horizontal(|ui| {
        ui.spinner();
        ui.small(session.derived.jobs.status().unwrap_or_else(|| "Waiting for the map".into()));
    });
}

fn measure_ui(ui: &mut Ui, session: &Session, measure: PointScore, commands: &mut Vec<Command>) {
    let ((title, reading), field) = (about(measure), measure.field());
    let is_shown = session.document.view.coloured_by == Some(field);
    ui.horizontal(|ui| {
        let button = ui.add(Button::new(title).selected(is_shown)).on_hover_text("Colour the map by it");
        let usual = session.table().default_colour_column().map(|index| session.table().field_at(index));
        ViewCommand::ColourBy(if is_shown { usual } else { Some(field) }).attach(button, commands);
        if is_shown && ui.button("Filter").on_hover_text("Select rows by it, under Find").clicked() {
            let mut query = Query::clone(&session.document.query);
            query.add_filter(field);
            commands.extend([DocumentCommand::SetQuery(query).into(), AppCommand::Find.into()]);
        }
    });
    style::hint_ui(ui, reading);
    ui.add_space(4.0);
}

/// In the legend's place, until a measure has values. Tells whether it has.
pub fn measuring_ui(ui: &mut Ui, session: &Session, measure: PointScore) -> bool {
    style::hint_ui(ui, about(measure).1);
    if session.derived.point_scores.column(measure).is_some() {
        let rows = session.frame().map_or(0, |picture| picture.len());
        sampling_note(rows)
            .filter(|_| measure == PointScore::Trustworthiness)
            .into_iter()
            .for_each(|note| style::hint_ui(ui, note));
        return true;
    }
    match (session.check_error(), session.derived.point_scores.progress(measure)) {
        (Some(error), _) => style::error_ui(ui, &error),
        (None, Some(fraction)) => {
            ui.add(egui::ProgressBar::new(fraction).desired_height(6.0));
            ui.request_repaint_after_secs(0.1);
        }
        (None, None) => {
            if measure == PointScore::Instability {
                ui.small(format!("Seed {} of {SEEDS}", (session.derived.reruns.maps().len() + 1).min(SEEDS)));
            }
            waiting_ui(ui, session);
        }
    }
    false
}

fn drivers_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let Some(Attributions { scope: subject, shares: drivers, rows_in_scope: asked, rows_sampled: looked_at }) =
        session.derived.checks.attributions()
    else {
        return;
    };
    style::section_ui(ui, "What holds these rows apart?");
    let whose = match subject {
        AttributionScope::Row(row) => format!("row {}", format_count(row + 1)),
        _ if looked_at < asked => {
            format!("a sample of {} of {}", format_count(*looked_at), counted(*asked, "row"))
        }
        AttributionScope::Selection(_) => format!("the {}", counted(*asked, "selected row")),
        AttributionScope::Map => "all rows".into(),
    };
    if !session.params().metric_spec().is_attributable_to_columns() {
        return style::hint_ui(
            ui,
            format!("The {} metric does not split into columns' shares.", session.params().metric),
        );
    }
    if drivers.is_empty() {
        return style::hint_ui(ui, format!("Nothing: no neighbour of {whose} differs from it."));
    }
    style::hint_ui(
        ui,
        format!("Each column's share of the distances from {whose} to the nearest neighbours."),
    );
    ui.spacing_mut().item_spacing.y = 0.0;
    for driver in drivers.iter().take(SHOWN_DRIVERS).filter(|driver| driver.share > 0.0) {
        let name = session.table().field_name(driver.field);
        let (area, response) =
            style::list_line_ui(ui, 20.0, &format!("{name}, {}", percent(driver.share)), false);
        let (words, track) = area.shrink2(vec2(4.0, 0.0)).split_left_right_at_fraction(0.5);
        style::paint_line(ui, words, Align::Min, RichText::new(&name));
        let width = (track.width() - 52.0) * (driver.share / drivers[0].share) as f32;
        ui.painter().rect_filled(
            Rect::from_min_size(track.min + vec2(2.0, 5.0), vec2(width, 10.0)),
            1.0,
            style::ACCENT,
        );
        style::paint_line(ui, track, Align::Max, RichText::new(percent(driver.share)).small().weak());
        ViewCommand::ColourBy(Some(driver.field))
            .attach(response.on_hover_text(format!("{name}\nClick to colour the map by it.")), commands);
    }
}
