//! The Runs tab: pinned maps, and the way to a sweep.

use egui::{Align, Layout, Rect, RichText, Ui, UiBuilder};

use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::style;
use crate::project::{Map, MapOrigin, Pin};
use crate::session::{PinEdit, Session};
use crate::util::text::counted;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        DocumentCommand::Pin.enabled_button_ui(ui, session.frame().is_some(), commands);
        ViewCommand::ShowSweep((!session.view.shows_sweep).then_some(session.view.sweep_grid))
            .button_ui(ui, commands);
    });
    session.runner.settled_map().iter().for_each(|map| super::trust::scores_ui(ui, session, map));
    if session.document.pins.is_empty() {
        style::hint_ui(ui, "Pin a map, change the settings, and see the two side by side.");
    }
    for (place, pin) in session.document.pins.iter().enumerate() {
        let is_beside = session.document.view.compared_pin == Some(place);
        let named =
            |response: egui::Response, verb: &str| response.accessible_name(format!("{verb} {}", pin.name));
        ui.push_id(place, |ui| {
            style::floating(ui).inner_margin(8).show(ui, |ui| {
                let mut name = pin.name.clone();
                if named(ui.add(style::text_field(&mut name, "Name", f32::INFINITY)), "Name of").changed() {
                    commands.push(DocumentCommand::EditPin(place, PinEdit::Rename(name)).into());
                }
                style::hint_ui(ui, described(&pin.map, session));
                super::trust::scores_ui(ui, session, &pin.map);
                ui.horizontal(|ui| {
                    let compare = ui
                        .add(egui::Button::new("Compare").selected(is_beside))
                        .on_hover_text("Show it beside the map");
                    ViewCommand::ShowBeside((!is_beside).then_some(place))
                        .attach(named(compare, "Compare"), commands);
                    let adopt = ui.button("Use").on_hover_text("Make it the map, with its settings");
                    DocumentCommand::EditPin(place, PinEdit::Adopt).attach(named(adopt, "Use"), commands);
                    DocumentCommand::EditPin(place, PinEdit::Remove)
                        .attach(named(ui.button("Remove"), "Remove"), commands);
                });
            })
        });
    }
}

/// Its two main settings, and whatever else sets it apart from today's.
fn described(map: &Map, session: &Session) -> String {
    if let MapOrigin::File(names) = &map.origin {
        return format!("{names}, from the file");
    }
    let (own, today) = (&map.config, session.document.config());
    let mut parts = vec![own.summary()];
    if let (Ok(serde_json::Value::Object(own)), Ok(today)) =
        (serde_json::to_value(&own.params), serde_json::to_value(&today.params))
    {
        let others = own.iter().filter(|(name, value)| {
            !["n_neighbors", "min_dist"].contains(&name.as_str()) && today[name] != **value
        });
        parts.extend(others.map(|(name, value)| {
            format!("{name} {}", value.to_string().trim_matches('"').replace("null", "default"))
        }));
    }
    if own.recipe.scope.rows != today.recipe.scope.rows {
        parts.push(counted(map.positions.rows(), "row"));
    } else if !own.recipe.same_features(&today.recipe) {
        parts.push("another recipe".into());
    }
    parts.extend(map.target().map(|target| format!("shaped by {}", target.name)));
    parts.extend(own.external.neighbors.iter().map(|file| format!("neighbours from {}", file.name())));
    parts.extend(own.external.start.iter().map(|file| format!("start from {}", file.name())));
    parts.extend(match map.origin {
        MapOrigin::Continued => Some("continued".into()),
        MapOrigin::Unfinished => Some("unfinished".into()),
        MapOrigin::Fresh | MapOrigin::Aligned | MapOrigin::File(_) => None,
    });
    parts.join(", ")
}

/// Under the two maps that are side by side.
pub fn captions_ui(
    ui: &mut Ui,
    [main, beside]: [Rect; 2],
    pin: &Pin,
    session: &Session,
    commands: &mut Vec<Command>,
) {
    let now = session
        .run()
        .map()
        .map_or_else(|| session.document.config().summary(), |map| described(&map, session));
    for (area, name, about) in
        [(main, "Now", now), (beside, pin.name.as_str(), described(&pin.map, session) + "; turned to match")]
    {
        let foot = area.shrink(8.0).with_min_y(area.bottom() - 38.0);
        let mut ui =
            ui.new_child(UiBuilder::new().max_rect(foot).layout(Layout::left_to_right(Align::Center)));
        style::floating(&ui).inner_margin(egui::Margin::symmetric(8, 2)).show(&mut ui, |ui| {
            if area == beside {
                ViewCommand::ShowBeside(None)
                    .attach(ui.small_button("×").accessible_name("Stop comparing"), commands);
            }
            ui.add(egui::Label::new(RichText::new(name).strong()).truncate());
            ui.add(egui::Label::new(RichText::new(about).small().weak()).truncate());
        });
    }
}
