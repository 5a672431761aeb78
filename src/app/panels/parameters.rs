//! The two sliders, and the rest of UMAP's parameters under "Advanced".

use egui::{DragValue, RichText, Slider, SliderClamping, Ui};

use super::variants;
use crate::app::command::Command;
use crate::app::style;
use crate::session::{SLIDER_NEIGHBORS, Session};
use crate::umap::params::{MAX_EPOCHS, MAX_NEGATIVE_SAMPLES, MAX_NEIGHBORS, MINKOWSKI_POWERS};
use crate::umap::{Metric, Params};

pub fn ui(ui: &mut Ui, session: &Session, target_search: &mut String, commands: &mut Vec<Command>) {
    let mut params = session.params().clone();
    ui.spacing_mut().slider_width = ui.available_width() - 64.0;
    let slider_end = SLIDER_NEIGHBORS.min(session.row_count().max(4) - 1);
    let n_neighbors = Slider::new(&mut params.n_neighbors, 2..=slider_end)
        .logarithmic(true)
        .clamping(SliderClamping::Never);
    slider_ui(ui, "n_neighbors", n_neighbors, "Low for fine detail, high for the overall shape.");
    params.n_neighbors = params.n_neighbors.clamp(2, MAX_NEIGHBORS);
    let min_dist = Slider::new(&mut params.min_dist, 0.0..=session.params().spread)
        .clamping(SliderClamping::Edits)
        .min_decimals(2)
        .max_decimals(3);
    slider_ui(ui, "min_dist", min_dist, "Low packs groups, high spreads them out.");

    ui.add_space(4.0);
    match session.judged_map() {
        Some(map) => super::trust::scores_ui(ui, session, &map),
        // Keeps its line, so that nothing jumps under a dragging hand.
        None => style::hint_ui(ui, " "),
    }
    ui.collapsing("Kind of map", |ui| variants::ui(ui, session, &mut params, target_search, commands));
    ui.collapsing("Advanced", |ui| advanced_ui(ui, session, &mut params, commands));
    if params != *session.params() {
        commands.push(Command::Tune(params));
    }
}

fn slider_ui(ui: &mut Ui, name: &str, slider: Slider<'_>, explanation: &str) {
    ui.add_space(6.0);
    let label = ui.label(RichText::new(name).strong());
    ui.add(slider.update_while_editing(false)).labelled_by(label.id);
    style::hint_ui(ui, explanation);
}

fn advanced_ui(ui: &mut Ui, session: &Session, params: &mut Params, commands: &mut Vec<Command>) {
    let rows = session.row_count();
    setting_ui(ui, "metric", "How the distance between rows is measured.", |ui, name| {
        style::choice_ui(ui, name, &mut params.metric)
    });
    if params.metric == Metric::Minkowski {
        number_ui(
            ui,
            "minkowski_p",
            "1 is manhattan, and 2 euclidean.",
            &mut params.minkowski_p,
            MINKOWSKI_POWERS[0]..=MINKOWSKI_POWERS[1],
            0.02,
        );
    }
    setting_ui(ui, "knn", "auto is exact while that is quick.", |ui, name| {
        style::choice_ui(ui, name, &mut params.knn)
    });
    setting_ui(ui, "init", "Where points start.", |ui, name| style::choice_ui(ui, name, &mut params.init));
    variants::files_ui(ui, session, commands);
    let mut epochs = params.epochs_for(rows);
    number_ui(ui, "n_epochs", "More gives a more settled map.", &mut epochs, 0..=MAX_EPOCHS, 2.0);
    if epochs != params.epochs_for(rows) {
        params.n_epochs = Some(epochs);
    }
    number_ui(ui, "spread", "The scale of groups; caps min_dist.", &mut params.spread, 0.01..=100.0, 0.01);
    number_ui(
        ui,
        "learning_rate",
        "How far points move at first.",
        &mut params.learning_rate,
        0.001..=100.0,
        0.01,
    );
    number_ui(
        ui,
        "negative_sample_rate",
        "Random pushes for each pull.",
        &mut params.negative_sample_rate,
        0..=MAX_NEGATIVE_SAMPLES,
        0.05,
    );
    number_ui(
        ui,
        "repulsion_strength",
        "How hard those pushes are.",
        &mut params.repulsion_strength,
        0.0..=100.0,
        0.01,
    );
    number_ui(
        ui,
        "local_connectivity",
        "Neighbours that count as fully linked.",
        &mut params.local_connectivity,
        0.0..=100.0,
        0.02,
    );
    number_ui(
        ui,
        "set_op_mix_ratio",
        "Low keeps only mutual neighbours.",
        &mut params.set_op_mix_ratio,
        0.0..=1.0,
        0.005,
    );
    number_ui(ui, "seed", "The same seed gives the same map.", &mut params.seed, 0..=u32::MAX.into(), 0.1);
    if ui.add_enabled(*params != Params::default(), egui::Button::new("Reset to defaults")).clicked() {
        *params = Params::default();
    }
}

pub fn number_ui<T: egui::emath::Numeric>(
    ui: &mut Ui,
    name: &str,
    explanation: &str,
    value: &mut T,
    range: std::ops::RangeInclusive<T>,
    speed: f64,
) {
    let field = DragValue::new(value)
        .range(range)
        .clamp_existing_to_range(false)
        .speed(speed)
        .update_while_editing(false);
    setting_ui(ui, name, explanation, |ui, name| drop(ui.add(field).accessible_name(name)));
}

pub fn setting_ui(ui: &mut Ui, name: &str, explanation: &str, control_ui: impl FnOnce(&mut Ui, &str)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        egui::Sides::new().show(ui, |ui| ui.label(name), |ui| control_ui(ui, name));
        style::hint_ui(ui, explanation);
    });
}
