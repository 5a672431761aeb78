//! A menu of a table's fields, with a search, since there may be thirty thousand genes.

use egui::{PopupCloseBehavior, TextEdit, Ui};

use crate::app::style;
use crate::table::{Field, Table};

const LISTED: usize = 200;

/// `nothing` is shown while no field is chosen.
pub fn ui(
    ui: &mut Ui,
    name: &str,
    nothing: &str,
    table: &Table,
    field: &mut Option<Field>,
    search: &mut String,
    width: f32,
) {
    let shown = field.map_or_else(|| nothing.into(), |field| table.field_name(field));
    let menu = egui::ComboBox::from_id_salt(name).selected_text(shown).width(width).height(420.0).truncate();
    let menu = menu.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show_ui(ui, |ui| {
        ui.add(TextEdit::singleline(search).hint_text("Search"))
            .accessible_name("Search fields")
            .request_focus();
        let mut matches = table.fields_matching(search);
        let mut listed: Vec<_> =
            matches.by_ref().take(LISTED).map(|field| (Some(field), table.field_name(field))).collect();
        // The user's labels come last in the table, and would be lost behind hundreds of columns.
        if search.is_empty() {
            let labels = (0..table.columns.len())
                .filter(|&column| table.columns[column].is_user_label())
                .map(|index| table.field_at(index));
            listed
                .retain(|(field, _)| field.is_some_and(|field| !table.column(field.column).is_user_label()));
            listed.splice(..0, labels.map(|field| (Some(field), table.field_name(field))));
        }
        listed.sort_by_key(|(_, name)| !name.eq_ignore_ascii_case(search));
        if search.is_empty() && field.is_some() {
            listed.insert(0, (None, "None".into()));
        }
        let mut takes_first = ui.input(|input| input.key_pressed(egui::Key::Enter)) && !search.is_empty();
        for (option, name) in listed {
            if ui.selectable_label(*field == option, name).clicked() || std::mem::take(&mut takes_first) {
                *field = option;
                ui.close();
            }
        }
        if matches.next().is_some() {
            style::hint_ui(ui, "Search to find the rest.");
        }
    });
    if menu.inner.is_none() {
        search.clear();
    }
    menu.response.accessible_name(name);
}
