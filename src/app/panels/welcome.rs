//! The first page: every way to open something.

use egui::{Align, Align2, Color32, FontId, Layout, Rect, RichText, Sense, TextEdit, Ui, UiBuilder, vec2};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::dialog::{DialogKind, typed_path};
use crate::app::style;
use crate::figure::palette;
use crate::project::Preferences;
use crate::table::read::{Sample, TableSource};
use crate::util::random::signed_unit;

const PAGE: egui::Vec2 = vec2(580.0, 470.0);

pub fn ui(ui: &mut Ui, path: &mut String, preferences: &Preferences, commands: &mut Vec<Command>) {
    let page = Rect::from_center_size(
        ui.max_rect().center(),
        PAGE + vec2(0.0, if preferences.recent.is_empty() { 0.0 } else { 70.0 }),
    );
    ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
        ui.vertical_centered(|ui| {
            emblem_ui(ui);
            ui.label(RichText::new("umapscope").size(32.0).strong());
            ui.weak("Open a table and watch its map form.");
        });
        ui.add_space(18.0);
        style::floating(ui).inner_margin(16).show(ui, |ui| {
            ui.label("Drop a file on this window, type its path and press Enter, or browse.");
            if path_ui(ui, path, false, DialogKind::Open, commands) && !path.trim().is_empty() {
                commands.push(AppCommand::OpenPath(typed_path(path)).into());
            }
            style::hint_ui(
                ui,
                "CSV, TSV, Excel, ODS, Parquet, Arrow, JSON Lines, NumPy, AnnData or a saved project",
            );
        });
        recent_ui(ui, preferences, commands);
        samples_ui(ui, commands);
    });
}

fn emblem_ui(ui: &mut Ui) {
    let centre = ui.allocate_exact_size(vec2(160.0, 84.0), Sense::hover()).0.center();
    for (group, place) in [vec2(-42.0, 14.0), vec2(0.0, -16.0), vec2(42.0, 16.0)].into_iter().enumerate() {
        for dot in 0..34 {
            // Sunflower spacing, shaken a little.
            let offset = egui::Vec2::angled(2.4 * dot as f32) * 3.9 * (dot as f32 + 0.5).sqrt()
                + egui::Vec2::splat(signed_unit(group as u32, dot));
            ui.painter().circle_filled(centre + place + offset, 2.2, style::colour(palette::category(group)));
        }
    }
}

/// A field for a path, with a button for the system's dialog. True when Enter was pressed in it.
pub fn path_ui(
    ui: &mut Ui,
    text: &mut String,
    take_focus: bool,
    purpose: DialogKind,
    commands: &mut Vec<Command>,
) -> bool {
    let row = ui.allocate_ui_with_layout(
        vec2(ui.available_width(), 28.0),
        Layout::right_to_left(Align::Center),
        |ui| {
            AppCommand::Browse(purpose).button_ui(ui, commands);
            let field = ui
                .add(
                    TextEdit::singleline(text)
                        // It keeps the focus while what is typed changes the lines above it.
                        .id(egui::Id::unique(("path", std::mem::discriminant(&purpose))))
                        .hint_text("Path to the file")
                        .desired_width(f32::INFINITY)
                        .margin(vec2(8.0, 5.0)),
                )
                .accessible_name("Path");
            let entered = style::was_entered(&field);
            if take_focus {
                field.request_focus();
            }
            entered
        },
    );
    row.inner
}

pub fn recent_ui(ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
    if preferences.recent.is_empty() {
        return;
    }
    style::section_ui(ui, "Recent");
    ui.horizontal_wrapped(|ui| {
        for path in &preferences.recent {
            let source = TableSource::File(path.clone());
            let button = egui::Button::new(crate::util::text::truncate_line(&source.name(), 30))
                .wrap_mode(egui::TextWrapMode::Extend);
            AppCommand::Open(source)
                .attach(ui.add(button).on_hover_text(path.display().to_string()), commands);
        }
    });
}

pub fn samples_ui(ui: &mut Ui, commands: &mut Vec<Command>) {
    style::section_ui(ui, "Or try a sample");
    ui.columns(Sample::ALL.len(), |columns| {
        for (ui, sample) in columns.iter_mut().zip(Sample::ALL) {
            let layout = Layout::top_down(Align::Min);
            style::floating(ui).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.with_layout(layout, |ui| {
                    ui.set_min_height(84.0);
                    AppCommand::Open(TableSource::Sample(sample))
                        .attach(ui.add(style::primary_button(sample.title)), commands);
                    ui.label(sample.about);
                    style::hint_ui(ui, sample.credit);
                });
            });
        }
    });
}

pub fn drop_hint_ui(egui: &egui::Context) {
    if egui.input(|input| !input.raw.hovered_files.is_empty()) {
        let (painter, window) = (
            egui.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop"))),
            egui.content_rect(),
        );
        painter.rect_filled(window, 0.0, Color32::from_black_alpha(170));
        painter.text(
            window.center(),
            Align2::CENTER_CENTER,
            "Drop to open",
            FontId::proportional(28.0),
            Color32::WHITE,
        );
    }
}
