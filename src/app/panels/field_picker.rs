//! A drop-down menu of a table's fields. It has a search, because a table may have thirty thousand genes.

use egui::{ComboBox, Key, PopupCloseBehavior, TextEdit, Ui};

use crate::app::style;
use crate::table::{Field, Table};

const MAX_LISTED_FIELDS: usize = 200;

/// Lets the user choose `field`. `name` is the menu's id and accessibility label, and `placeholder` is shown while no
/// field is chosen. The caller keeps `search` between frames.
pub fn ui(
    ui: &mut Ui,
    name: &str,
    placeholder: &str,
    table: &Table,
    field: &mut Option<Field>,
    search: &mut String,
    width: f32,
) {
    let selected_text = field.map_or_else(|| placeholder.into(), |field| table.field_name(field));
    let menu = ComboBox::from_id_salt(name)
        .selected_text(selected_text)
        .width(width)
        .height(420.0)
        .truncate()
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show_ui(ui, |ui| menu_contents_ui(ui, table, field, search));
    let is_closed = menu.inner.is_none();
    if is_closed {
        search.clear();
    }
    menu.response.accessible_name(name);
}

fn menu_contents_ui(ui: &mut Ui, table: &Table, chosen: &mut Option<Field>, search: &mut String) {
    ui.add(TextEdit::singleline(search).hint_text("Search")).accessible_name("Search fields").request_focus();
    let mut matches = table.fields_matching(search);
    let mut fields: Vec<Field> = matches.by_ref().take(MAX_LISTED_FIELDS).collect();
    // Label columns are listed first. They come last in the table, and would be lost behind hundreds of columns.
    if search.is_empty() {
        let label_fields = (0..table.columns.len())
            .filter(|&index| table.columns[index].is_user_label())
            .map(|index| table.field_at(index));
        fields.retain(|field| !table.column(field.column).is_user_label());
        fields.splice(..0, label_fields);
    }
    let mut options: Vec<_> =
        fields.into_iter().map(|field| (Some(field), table.field_name(field))).collect();
    // An exact match goes to the top, where Enter chooses it.
    options.sort_by_key(|(_, name)| !name.eq_ignore_ascii_case(search));
    if search.is_empty() && chosen.is_some() {
        options.insert(0, (None, "None".into()));
    }
    let mut chooses_first = ui.input(|input| input.key_pressed(Key::Enter)) && !search.is_empty();
    for (option, name) in options {
        if ui.selectable_label(*chosen == option, name).clicked() || std::mem::take(&mut chooses_first) {
            *chosen = option;
            ui.close();
        }
    }
    if matches.next().is_some() {
        style::hint_ui(ui, "Search to find the rest.");
    }
}
