//! What floats over the map: the tools, and how the run is going.

use egui::{Align, Label, Layout, ProgressBar, Rect, RichText, Ui, UiBuilder, vec2};

use super::{Tool, Tools};
use crate::analysis::SetOperation;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand};
use crate::app::style;
use crate::session::{RunStatus, Session};
use crate::util::progress::Stage;
use crate::util::text::{counted, truncate_line};

const CARD_WIDTH: f32 = 320.0;
const STAGES: [Stage; 6] =
    [Stage::Device, Stage::Features, Stage::Neighbors, Stage::Graph, Stage::Init, Stage::Layout];

pub fn tools_ui(
    ui: &mut Ui,
    area: Rect,
    session: &Session,
    tools: &mut Tools,
    is_fitted: bool,
    shows_rows: bool,
    commands: &mut Vec<Command>,
) {
    let Some(picture) = &session.frame() else { return };
    let mut ui = ui.new_child(UiBuilder::new().max_rect(area.shrink(12.0)));
    style::floating(&ui).inner_margin(4).show(&mut ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(2.0, 4.0);
        ui.horizontal(|ui| {
            for tool in [Tool::Pan, Tool::Lasso, Tool::Box] {
                let command = AppCommand::UseTool(tool);
                let label =
                    if tool == Tool::Pan && picture.has_depth() { "Orbit" } else { command.label().text };
                let button = ui.selectable_label(tools.tool == tool, label);
                command.attach(button, commands);
            }
            if tools.tool != Tool::Pan {
                let ways = [
                    (SetOperation::Replace, "New", "Start a new selection"),
                    (SetOperation::Add, "Add", "Or hold Shift"),
                    (SetOperation::Subtract, "Subtract", "Or hold Alt"),
                    (SetOperation::Intersect, "Intersect", "Or hold Shift and Alt"),
                ];
                let shown = ways.iter().find(|way| way.0 == tools.how).map_or("", |way| way.1);
                let menu =
                    egui::ComboBox::from_id_salt("how").selected_text(shown).width(60.0).show_ui(ui, |ui| {
                        for (how, name, help) in ways {
                            ui.selectable_value(&mut tools.how, how, name).on_hover_text(help);
                        }
                    });
                menu.response.accessible_name("Way of selecting");
            }
            ui.add_space(6.0);
            AppCommand::FitView.enabled_button_ui(ui, !is_fitted, commands);
            AppCommand::ToggleRows.attach(
                ui.add(egui::Button::new(AppCommand::ToggleRows.label().text).selected(shows_rows)),
                commands,
            );
        });
    });
    let mut bar_ui = |contents: &mut dyn FnMut(&mut Ui)| {
        style::floating(&ui)
            .inner_margin(egui::Margin::symmetric(8, 3))
            .show(&mut ui, |ui| ui.horizontal(contents));
    };
    if picture.dimensions() > 2 {
        bar_ui(&mut |ui| {
            super::depth::chooser_ui(ui, session.document.view.camera, picture.dimensions(), commands)
        });
    }
    let Some(map) = session.document.shown().map.clone() else { return };
    let warning_ui = |ui: &mut Ui, text: String| {
        ui.add(Label::new(RichText::new(text).color(ui.visuals().warn_fg_color)).truncate())
    };
    if let Some(target) = map.target() {
        let text = format!(
            "Shaped by its labels: \"{}\" made these groups, not the data alone.",
            truncate_line(&target.name, 30)
        );
        bar_ui(&mut |ui| drop(warning_ui(ui, text.clone()).on_hover_ui(|ui| drop(ui.label(target.note())))));
    }
    if !map.disconnected.is_empty() {
        bar_ui(&mut |ui| {
            warning_ui(ui, format!("× {} disconnected", counted(map.disconnected.len(), "row")))
                .on_hover_text("They have no neighbour, so their places mean nothing.");
            if ui.small_button("Select them").clicked() {
                commands.push(
                    DocumentCommand::SelectRows(map.disconnected.to_vec(), SetOperation::Replace).into(),
                );
            }
        });
    }
}

/// In the middle while there is no map, and out of its way once there is.
pub fn status_ui(ui: &mut Ui, area: Rect, session: &Session, commands: &mut Vec<Command>) {
    let has_map = session.frame().is_some();
    let corner = if has_map {
        area.right_top() + vec2(-CARD_WIDTH - 38.0, if area.width() > 2.2 * CARD_WIDTH { 12.0 } else { 56.0 })
    } else {
        area.center() - vec2(CARD_WIDTH / 2.0 + 13.0, 120.0)
    };
    let mut card = |contents: &mut dyn FnMut(&mut Ui)| {
        let place = UiBuilder::new()
            .max_rect(Rect::from_min_size(corner, vec2(CARD_WIDTH + 26.0, area.height())))
            .layout(Layout::top_down(Align::Min));
        let mut ui = ui.new_child(place);
        style::floating(&ui).show(&mut ui, |ui| {
            ui.set_width(CARD_WIDTH);
            contents(ui);
        });
    };
    match session.run().status {
        // The timeline shows the layout's progress.
        RunStatus::Working(stage, _) if has_map && matches!(stage, Stage::Layout | Stage::Device) => {}
        RunStatus::Working(stage, fraction) if has_map => card(&mut |ui| stage_ui(ui, stage, fraction)),
        RunStatus::Working(current, fraction) => card(&mut |ui| {
            // Reading vectors that were left on disk is part of preparing the features.
            let current = if current == Stage::Load { Stage::Features } else { current };
            for stage in STAGES {
                stage_ui(ui, stage, if stage == current { fraction } else { f32::from(stage < current) });
            }
        }),
        RunStatus::Failed(ref error) => card(&mut |ui| {
            style::error_ui(ui, error);
            style::hint_ui(
                ui,
                if has_map {
                    "The map shown is the one from before."
                } else {
                    "Features are chosen under Data."
                },
            );
        }),
        RunStatus::Stopped if !has_map => card(&mut |ui| {
            ui.label("There is no map yet.");
            DocumentCommand::Restart.attach(ui.add(style::primary_button("Compute it")), commands);
        }),
        RunStatus::Stopped | RunStatus::Done { .. } | RunStatus::Stored(_) => {}
    }
}

fn stage_ui(ui: &mut Ui, stage: Stage, fraction: f32) {
    ui.horizontal(|ui| {
        let label = RichText::new(stage.label());
        ui.label(if fraction == 0.0 { label.weak() } else { label });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(ProgressBar::new(fraction).desired_height(6.0).desired_width(160.0))
        });
    });
}
