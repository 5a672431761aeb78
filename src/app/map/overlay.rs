//! What floats over the map: the tools, and how the run is going.

use egui::{Align, Layout, ProgressBar, Rect, RichText, Ui, UiBuilder, vec2};

use super::{Tool, Tools};
use crate::analysis::Combine;
use crate::app::command::Command;
use crate::app::playback::Status;
use crate::app::session::Session;
use crate::app::style;
use crate::progress::Stage;

const CARD_WIDTH: f32 = 320.0;
const STAGES: [Stage; 6] =
    [Stage::Device, Stage::Features, Stage::Neighbors, Stage::Graph, Stage::Init, Stage::Layout];

pub fn tools_ui(
    ui: &mut Ui,
    area: Rect,
    tools: &mut Tools,
    is_fitted: bool,
    shows_rows: bool,
    commands: &mut Vec<Command>,
) {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(area.shrink(12.0)));
    style::floating(&ui).inner_margin(4).show(&mut ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(2.0, 4.0);
        ui.horizontal(|ui| {
            for tool in [Tool::Pan, Tool::Lasso, Tool::Box] {
                let command = Command::UseTool(tool);
                let button = ui.selectable_label(tools.tool == tool, command.face().label);
                command.attach(button, commands);
            }
            if tools.tool != Tool::Pan {
                let ways = [
                    (Combine::Replace, "New", "Start a new selection"),
                    (Combine::Add, "Add", "Or hold Shift"),
                    (Combine::Subtract, "Subtract", "Or hold Alt"),
                    (Combine::Intersect, "Intersect", "Or hold Shift and Alt"),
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
            Command::FitView.enabled_button_ui(ui, !is_fitted, commands);
            Command::ToggleRows.attach(
                ui.add(egui::Button::new(Command::ToggleRows.face().label).selected(shows_rows)),
                commands,
            );
        });
    });
}

/// In the middle while there is no map, and out of its way once there is.
pub fn status_ui(ui: &mut Ui, area: Rect, session: &Session, commands: &mut Vec<Command>) {
    let has_map = session.picture.is_some();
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
    match session.run.status {
        // The timeline shows the layout's progress.
        Status::Working(stage, _) if has_map && matches!(stage, Stage::Layout | Stage::Device) => {}
        Status::Working(stage, fraction) if has_map => card(&mut |ui| stage_ui(ui, stage, fraction)),
        Status::Working(current, fraction) => card(&mut |ui| {
            // Reading vectors that were left on disk is part of preparing the features.
            let current = if current == Stage::Load { Stage::Features } else { current };
            for stage in STAGES {
                stage_ui(ui, stage, if stage == current { fraction } else { f32::from(stage < current) });
            }
        }),
        Status::Failed(ref error) => card(&mut |ui| {
            ui.label(RichText::new(style::sentence(error)).color(ui.visuals().error_fg_color));
            style::hint_ui(
                ui,
                if has_map {
                    "The map shown is the one from before."
                } else {
                    "Features are chosen under Data."
                },
            );
        }),
        Status::Stopped if !has_map => card(&mut |ui| {
            ui.label("There is no map yet.");
            Command::Restart.attach(ui.add(style::primary_button("Compute it")), commands);
        }),
        Status::Stopped | Status::Done { .. } | Status::Kept(_) => {}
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
