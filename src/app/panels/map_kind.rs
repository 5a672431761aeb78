//! Other kinds of map: more dimensions, supervised, densMAP, parametric, and from given neighbours or a given start.

use egui::{RichText, Ui};

use super::field_picker;
use super::param_widgets::{group_ui, named_param_ui, setting_ui};
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::table::external_inputs::ExternalInputSettings;
use crate::umap::Params;
use crate::umap::external::ExternalInputs;
use crate::umap::params::ParamGroup;
use crate::util::text::truncate_line;

pub fn ui(
    ui: &mut Ui,
    session: &Session,
    params: &mut Params,
    search: &mut String,
    commands: &mut Vec<Command>,
) {
    let rows = session.row_count();
    named_param_ui(ui, "n_components", params, rows);
    target_ui(ui, session, params, search, commands);
    // densMAP and a network cannot be combined, so switching one on switches the other off.
    named_param_ui(ui, "densmap", params, rows);
    if params.densmap {
        params.parametric = false;
        ui.indent("densmap", |ui| group_ui(ui, ParamGroup::DensMap, params, rows));
    }
    named_param_ui(ui, "parametric", params, rows);
    if params.parametric {
        params.densmap = false;
        ui.indent("parametric", |ui| {
            group_ui(ui, ParamGroup::Parametric, params, rows);
            let has_network = session.run().map().is_some_and(|map| map.network.is_some());
            AppCommand::OpenDialog(DialogKind::SaveNetwork).enabled_button_ui(ui, has_network, commands);
        });
    }
}

fn target_ui(
    ui: &mut Ui,
    session: &Session,
    params: &mut Params,
    search: &mut String,
    commands: &mut Vec<Command>,
) {
    let (given, table) = (&session.document.config().external, session.table());
    let mut aim_at = |target: Option<String>, target_metric| {
        commands.push(
            DocumentCommand::SetExternalInputs(
                ExternalInputSettings { target, target_metric, ..ExternalInputSettings::default() },
                ExternalInputs { target: None, ..given.clone() },
            )
            .into(),
        )
    };
    let name = given.target.as_ref().map(|target| target.name.clone());
    // A column is found at once. A gene, or labels that were since renamed, show only their name.
    let old = name.as_ref().and_then(|name| table.column_index(name).ok()).map(|index| table.field_at(index));
    let mut field = old;
    setting_ui(ui, "target", "Labels or numbers that pull like rows together.", |ui, label| {
        field_picker::ui(ui, label, name.as_deref().unwrap_or("none"), table, &mut field, search, 130.0)
    });
    if field != old {
        aim_at(field.map(|field| table.field_name(field)), None);
    }
    let Some(target) = &given.target else { return };
    ui.indent("target", |ui| {
        group_ui(ui, ParamGroup::Supervised, params, session.row_count());
        let mut metric = target.metric;
        setting_ui(ui, "target_metric", "l2 takes the values as numbers.", |ui, name| {
            style::choice_ui(ui, name, &mut metric)
        });
        let is_outdated = session.derived.target_status.is_outdated();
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

pub fn files_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let given = &session.document.config().external;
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
                DocumentCommand::SetExternalInputs(ExternalInputSettings::default(), without)
                    .attach(button, commands);
                ui.weak(truncate_line(&file, 18));
            }
            None => AppCommand::OpenDialog(purpose)
                .attach(ui.button("File…").accessible_name(format!("File of {name}")), commands),
        });
    }
}
