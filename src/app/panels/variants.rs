//! Other kinds of map: more dimensions, supervised, densMAP, parametric, and from given neighbours or a given start.

use egui::{DragValue, RichText, Ui};

use super::field_picker;
use super::parameters::{number_ui, setting_ui};
use crate::app::command::Command;
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::table::external_inputs::ExternalInputSettings;
use crate::umap::Params;
use crate::umap::external::ExternalInputs;
use crate::umap::params::{MAX_BATCH, MAX_EPOCHS, MAX_HIDDEN_LAYERS, MAX_HIDDEN_SIZE};
use crate::util::capacity::MAX_COMPONENTS;
use crate::util::text::clipped;

pub fn ui(
    ui: &mut Ui,
    session: &Session,
    params: &mut Params,
    search: &mut String,
    commands: &mut Vec<Command>,
) {
    number_ui(
        ui,
        "n_components",
        "3 can be orbited. More are for export.",
        &mut params.n_components,
        1..=MAX_COMPONENTS,
        0.03,
    );
    target_ui(ui, session, params, search, commands);
    if switch_ui(ui, "densmap", "Keeps dense regions dense.", &mut params.densmap) {
        params.parametric = false;
    }
    if params.densmap {
        ui.indent("densmap", |ui| {
            number_ui(
                ui,
                "dens_lambda",
                "How much density counts.",
                &mut params.dens_lambda,
                0.0..=100.0,
                0.02,
            );
            number_ui(
                ui,
                "dens_frac",
                "The last share of epochs that seek it.",
                &mut params.dens_frac,
                0.0..=1.0,
                0.005,
            );
        });
    }
    if switch_ui(ui, "parametric", "Trains a network that places any row.", &mut params.parametric) {
        params.densmap = false;
    }
    if params.parametric {
        ui.indent("parametric", |ui| network_ui(ui, session, params, commands));
    }
}

/// Tells whether it was just switched on.
fn switch_ui(ui: &mut Ui, name: &str, explanation: &str, is_on: &mut bool) -> bool {
    let was_on = *is_on;
    setting_ui(ui, name, explanation, |ui, name| drop(ui.checkbox(is_on, "").accessible_name(name)));
    *is_on && !was_on
}

fn target_ui(
    ui: &mut Ui,
    session: &Session,
    params: &mut Params,
    search: &mut String,
    commands: &mut Vec<Command>,
) {
    let (given, table) = (&session.document.setup().external, &session.table);
    let mut aim_at = |target: Option<String>, target_metric| {
        commands.push(Command::Give(
            ExternalInputSettings { target, target_metric, ..ExternalInputSettings::default() },
            ExternalInputs { target: None, ..given.clone() },
        ))
    };
    let name = given.target.as_ref().map(|target| target.name.clone());
    // A column is found at once. A gene, or labels that were since renamed, show only their name.
    let old = name.as_ref().and_then(|name| table.find(name).ok()).map(crate::table::Field::whole);
    let mut field = old;
    setting_ui(ui, "target", "Labels or numbers that pull like rows together.", |ui, label| {
        field_picker::ui(ui, label, name.as_deref().unwrap_or("none"), table, &mut field, search, 130.0)
    });
    if field != old {
        aim_at(field.map(|field| table.field_name(field)), None);
    }
    let Some(target) = &given.target else { return };
    ui.indent("target", |ui| {
        number_ui(
            ui,
            "target_weight",
            "0 favours the data, 1 the target.",
            &mut params.target_weight,
            0.0..=1.0,
            0.005,
        );
        let mut metric = target.metric;
        setting_ui(ui, "target_metric", "l2 takes the values as numbers.", |ui, name| {
            style::choice_ui(ui, name, &mut metric)
        });
        let is_outdated = session.target_is_outdated();
        if is_outdated {
            ui.label(
                RichText::new("The labels have been edited since.").small().color(ui.visuals().warn_fg_color),
            );
        }
        ui.horizontal(|ui| {
            if metric != target.metric || (is_outdated && ui.button("Use the edits").clicked()) {
                aim_at(name.clone(), Some(metric));
            }
            if ui.button("Use no target").clicked() {
                aim_at(None, None);
            }
        });
    });
}

fn network_ui(ui: &mut Ui, session: &Session, params: &mut Params, commands: &mut Vec<Command>) {
    let (mut layers, last) = (params.hidden_sizes.len(), params.hidden_sizes.last().copied().unwrap_or(1));
    number_ui(ui, "hidden layers", "Their sizes:", &mut layers, 1..=MAX_HIDDEN_LAYERS, 0.02);
    params.hidden_sizes.resize(layers, last);
    ui.horizontal_wrapped(|ui| {
        for (layer, size) in (1..).zip(&mut params.hidden_sizes) {
            ui.add(DragValue::new(size).range(1..=MAX_HIDDEN_SIZE).update_while_editing(false))
                .accessible_name(format!("Size of layer {layer}"));
        }
    });
    number_ui(
        ui,
        "batch_size",
        "Edges in a step of training.",
        &mut params.batch_size,
        params.negative_sample_rate + 1..=MAX_BATCH,
        4.0,
    );
    number_ui(
        ui,
        "network_learning_rate",
        "Adam's first step size.",
        &mut params.network_learning_rate,
        0.000_01..=1.0,
        0.0001,
    );
    number_ui(
        ui,
        "weight_decay",
        "More gives a smoother network.",
        &mut params.weight_decay,
        0.0..=100.0,
        0.002,
    );
    number_ui(
        ui,
        "patience",
        "Epochs without gain that stop it; 0 is never.",
        &mut params.patience,
        0..=MAX_EPOCHS,
        0.2,
    );
    Command::Ask(DialogKind::SaveNetwork).enabled_button_ui(
        ui,
        session.run.map().is_some_and(|map| map.network.is_some()),
        commands,
    );
}

pub fn files_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let given = &session.document.setup().external;
    let files = [
        (
            "neighbors",
            "From --save-neighbors, in place of a search.",
            DialogKind::Neighbors,
            given.neighbors.as_ref().map(|file| file.name()),
            ExternalInputs { neighbors: None, ..given.clone() },
        ),
        (
            "start",
            "Coordinates to start from, in place of init.",
            DialogKind::Start,
            given.start.as_ref().map(|file| file.name()),
            ExternalInputs { start: None, ..given.clone() },
        ),
    ];
    for (name, explanation, purpose, file, without) in files {
        setting_ui(ui, name, explanation, |ui, name| match file {
            Some(file) => {
                let button = ui.small_button("×").accessible_name(format!("Use no given {name}"));
                Command::Give(ExternalInputSettings::default(), without).attach(button, commands);
                ui.weak(clipped(&file, 18));
            }
            None => Command::Ask(purpose)
                .attach(ui.button("File…").accessible_name(format!("File of {name}")), commands),
        });
    }
}
