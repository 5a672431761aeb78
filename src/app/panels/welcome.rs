//! The page that is shown while no table is open: a field for a path, the recent files and the sample data sets. The
//! file dialog uses the same widgets.

use egui::{
    Align, Align2, Button, Color32, FontId, Id, LayerId, Layout, Order, Rect, RichText, Sense, TextEdit,
    TextWrapMode, Ui, UiBuilder, Vec2, vec2,
};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::dialog::{DialogKind, parse_typed_path};
use crate::app::style;
use crate::figure::palette;
use crate::project::Preferences;
use crate::table::read::{Sample, TableSource};
use crate::util::random::signed_unit;
use crate::util::text::truncate_line;

/// The size of the page without the list of recent files.
const PAGE_SIZE: Vec2 = vec2(580.0, 510.0);

pub fn ui(ui: &mut Ui, path: &mut String, preferences: &Preferences, commands: &mut Vec<Command>) {
    let recent_height = if preferences.recent.is_empty() { 0.0 } else { 70.0 };
    let page = Rect::from_center_size(ui.max_rect().center(), PAGE_SIZE + vec2(0.0, recent_height));
    ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
        ui.vertical_centered(|ui| {
            logo_ui(ui);
            ui.label(RichText::new("umapscope").size(32.0).strong());
            ui.weak("Open a table and watch its map form.");
        });
        ui.add_space(18.0);
        style::card_frame(ui).inner_margin(16).show(ui, |ui| {
            ui.label("Drop a file on this window, type its path and press Enter, or browse.");
            let was_entered = path_field_ui(ui, path, false, DialogKind::Open, commands);
            if was_entered && !path.trim().is_empty() {
                commands.push(AppCommand::OpenPath(parse_typed_path(path)).into());
            }
            style::hint_ui(
                ui,
                "CSV, TSV, Excel, ODS, Parquet, Arrow, JSON Lines, NumPy, AnnData or a saved project",
            );
            ui.horizontal(|ui| {
                AppCommand::Browse(DialogKind::OpenFolder).button_ui(ui, commands);
                style::hint_ui(ui, "of pictures");
            });
        });
        recent_files_ui(ui, preferences, commands);
        samples_ui(ui, commands);
    });
}

/// Draws three clusters of dots.
fn logo_ui(ui: &mut Ui) {
    let (area, _) = ui.allocate_exact_size(vec2(160.0, 84.0), Sense::hover());
    let cluster_offsets = [vec2(-42.0, 14.0), vec2(0.0, -16.0), vec2(42.0, 16.0)];
    for (cluster, cluster_offset) in cluster_offsets.into_iter().enumerate() {
        let centre = area.center() + cluster_offset;
        let colour = style::colour(palette::category(cluster));
        for dot in 0..34 {
            // The dots lie on a sunflower spiral: each is turned from the last by the golden angle, 2.4 radians.
            let on_spiral = Vec2::angled(2.4 * dot as f32) * 3.9 * (dot as f32 + 0.5).sqrt();
            let jitter = Vec2::splat(signed_unit(cluster as u32, dot));
            ui.painter().circle_filled(centre + (on_spiral + jitter), 2.2, colour);
        }
    }
}

/// Shows a text field for a path, with a button for the system's file dialog. Returns whether Enter was pressed in
/// the field.
pub fn path_field_ui(
    ui: &mut Ui,
    text: &mut String,
    wants_focus: bool,
    kind: DialogKind,
    commands: &mut Vec<Command>,
) -> bool {
    let size = vec2(ui.available_width(), 28.0);
    let line = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        AppCommand::Browse(kind).button_ui(ui, commands);
        let text_edit = TextEdit::singleline(text)
            // With a fixed id, the field keeps the focus when typing changes the widgets above it.
            .id(Id::unique(("path", std::mem::discriminant(&kind))))
            .hint_text("Path to the file")
            .desired_width(f32::INFINITY)
            .margin(vec2(8.0, 5.0));
        let response = ui.add(text_edit).accessible_name("Path");
        let was_entered = style::enter_pressed_in(&response);
        if wants_focus {
            response.request_focus();
        }
        was_entered
    });
    line.inner
}

/// Shows a button for each recently opened file.
pub fn recent_files_ui(ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
    if preferences.recent.is_empty() {
        return;
    }
    style::section_ui(ui, "Recent");
    ui.horizontal_wrapped(|ui| {
        for path in &preferences.recent {
            let source = TableSource::File(path.clone());
            let button = Button::new(truncate_line(&source.name(), 30)).wrap_mode(TextWrapMode::Extend);
            let response = ui.add(button).on_hover_text(path.display().to_string());
            AppCommand::Open(source).attach(response, commands);
        }
    });
}

/// Shows a card for each built-in sample data set, with a button that opens it.
pub fn samples_ui(ui: &mut Ui, commands: &mut Vec<Command>) {
    style::section_ui(ui, "Or try a sample");
    ui.columns(Sample::ALL.len(), |columns| {
        for (ui, sample) in columns.iter_mut().zip(Sample::ALL) {
            style::card_frame(ui).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.with_layout(Layout::top_down(Align::Min), |ui| {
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

/// Dims the window while a file is being dragged over it, and says that dropping opens the file.
pub fn drop_hint_ui(egui: &egui::Context) {
    if egui.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = egui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop")));
        let window = egui.content_rect();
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
