//! The way from the whole table to the map on show, and on to those made from it.

use egui::{Align, Layout, Ui};

use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::session::Session;
use crate::util::text::truncate_line;

const LETTERS: usize = 28;
/// More than this many parts go in a menu.
const LISTED_PARTS: usize = 2;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let (work, scope) = (&session.document, &session.recipe().scope);
    ui.allocate_ui_with_layout(
        [ui.available_width(), 24.0].into(),
        Layout::right_to_left(Align::Center),
        |ui| {
            if work.shown_subset > 0 {
                ui.menu_button("Options", |ui| {
                    let mut is_own = scope.scaled_on == scope.rows;
                    let help = "Otherwise columns keep the scaling that they have on the map above.";
                    if ui.checkbox(&mut is_own, "Fit the scaling on these rows").on_hover_text(help).changed()
                    {
                        commands.push(DocumentCommand::ScaleOnOwnRows(is_own).into());
                    }
                    DocumentCommand::RemoveSubset.button_ui(ui, commands);
                });
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                egui::ScrollArea::horizontal()
                    .stick_to_right(true)
                    .show(ui, |ui| path_ui(ui, session, commands));
            });
        },
    );
}

fn path_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let (work, arrow) = (&session.document, || egui::RichText::new(" › ").size(19.0));
    let mut crumb_ui = |ui: &mut Ui, level: usize| {
        let name = truncate_line(&work.subsets[level].name, LETTERS);
        let crumb =
            ui.selectable_label(level == work.shown_subset, &name).accessible_name(format!("Go to {name}"));
        ViewCommand::ShowSubset(level).attach(crumb, commands);
    };
    ui.spacing_mut().item_spacing.x = 3.0;
    for level in work.path_to(work.shown_subset) {
        if level > 0 {
            ui.weak(arrow());
        }
        crumb_ui(ui, level);
    }
    let parts: Vec<usize> = (0..work.subsets.len())
        .filter(|&level| work.subsets[level].parent == Some(work.shown_subset))
        .collect();
    if parts.len() > LISTED_PARTS {
        ui.weak(arrow());
        ui.menu_button(format!("{} maps", parts.len()), |ui| {
            parts.into_iter().for_each(|level| crumb_ui(ui, level))
        });
    } else {
        for (level, sign) in parts.into_iter().zip([arrow(), "or".into()]) {
            ui.weak(sign);
            crumb_ui(ui, level);
        }
    }
}
