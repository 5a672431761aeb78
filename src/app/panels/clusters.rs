//! The Clusters section of the right panel: the button that finds clusters, and the controls for those on show.

use std::ops::RangeInclusive;

use egui::{DragValue, Slider, Ui};

use super::tables::BottomTab;
use super::trust;
use crate::analysis::clusters::{Granularity, MAX_CLUSTERS};
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::style;
use crate::session::Session;
use crate::util::text::listed;

/// The range of the slider for the clustering's resolution.
const RESOLUTION_RANGE: RangeInclusive<f64> = 0.02..=10.0;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let pending = session.cluster_search.granularity();
    match session.shown_clusters() {
        Some(index) => controls_ui(ui, session, index, commands),
        None if pending.is_none() => {
            let command = DocumentCommand::Cluster { granularity: Granularity::DEFAULT, replaces: None };
            let size = [ui.available_width(), 26.0];
            let button = style::primary_button(command.label().text);
            let response = ui.add_enabled_ui(session.frame().is_some(), |ui| ui.add_sized(size, button));
            command.attach(response.inner, commands);
        }
        None => {}
    }
    if pending.is_some() {
        ui.horizontal(|ui| {
            if session.derived.neighbor_graph.current().is_some() {
                ui.spinner();
                ui.small("Finding clusters");
            } else {
                trust::waiting_ui(ui, session);
            }
            DocumentCommand::CancelClusters.attach(ui.small_button("Cancel"), commands);
        });
    }
}

/// The controls that cluster the label column with this index again: by a number of clusters, or by a resolution.
fn controls_ui(ui: &mut Ui, session: &Session, index: usize, commands: &mut Vec<Command>) {
    let labels = &session.document.labels[index];
    let own = labels.clustering.as_ref().map(|clustering| clustering.granularity);
    let (shown_resolution, shown_count) = match session.cluster_search.granularity().or(own) {
        Some(Granularity::Resolution(resolution)) => (Some(resolution), labels.colours.len()),
        Some(Granularity::Count(count)) => (None, count),
        None => (None, labels.colours.len()),
    };
    let mut cluster =
        |granularity| commands.push(DocumentCommand::Cluster { granularity, replaces: Some(index) }.into());
    let compare = ui.horizontal(|ui| {
        let mut count = shown_count;
        let field =
            DragValue::new(&mut count).range(1..=MAX_CLUSTERS).speed(0.05).update_while_editing(false);
        ui.add(field)
            .accessible_name("Number of clusters")
            .on_hover_text("Type or drag the number of clusters");
        if count != shown_count {
            cluster(Granularity::Count(count));
        }
        ui.label("clusters");
        ui.button("Compare them").on_hover_text("Show the clusters side by side, under Groups").clicked()
    });
    ui.horizontal(|ui| {
        let label = ui.small("Resolution");
        let mut resolution = shown_resolution.unwrap_or(1.0);
        let before = resolution;
        ui.spacing_mut().slider_width = ui.available_width() - 58.0;
        let slider = Slider::new(&mut resolution, RESOLUTION_RANGE)
            .logarithmic(true)
            .clamping(egui::SliderClamping::Edits)
            .max_decimals(2)
            .show_value(shown_resolution.is_some())
            .update_while_editing(false);
        ui.add(slider).labelled_by(label.id).on_hover_text("A higher resolution gives more clusters");
        if resolution != before {
            cluster(Granularity::Resolution(resolution));
        }
    });
    if compare.inner {
        commands.push(ViewCommand::GroupBy(None).into());
        commands.push(AppCommand::ShowTab(BottomTab::Groups).into());
    }
    let unused: Vec<&str> = labels.unused_user_names().collect();
    if !unused.is_empty() {
        style::hint_ui(ui, format!("Your names return when a cluster fits them again: {}.", listed(unused)));
    }
    if session.document.shown_subset > 0 {
        fold_ui(ui, session, index, commands);
    }
}

/// Offers to fold the clusters of a drilled map into each label column that has more rows.
fn fold_ui(ui: &mut Ui, session: &Session, finer: usize, commands: &mut Vec<Command>) {
    let labels = &session.document.labels;
    let labelled_rows = |index: usize| labels[index].categories.present_count();
    for into in (0..labels.len()).filter(|&index| labelled_rows(index) > labelled_rows(finer)) {
        let button = ui.add(egui::Button::new(format!("Fold into {}", labels[into].name)).truncate());
        DocumentCommand::FoldLabels { finer, into }.attach(button, commands);
    }
}
