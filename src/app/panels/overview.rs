//! "What shapes the map": the columns in groups, with the surprising guesses first. One click turns a column on or
//! off, or undoes its guessed missing-value codes.

use std::collections::BTreeSet;

use egui::{Button, RichText, Ui};

use crate::app::command::{AppCommand, Command, DocumentCommand};
use crate::app::style;
use crate::features::overview::{ColumnGroup, column_groups};
use crate::session::Session;
use crate::table::read::{NO_GUESSED_CODES, NO_GUESSED_CODES_IN};
use crate::table::{Column, ColumnKind, Role};
use crate::util::text::{counted, format_count, format_number, listed, truncate_line};

/// How many columns of a group get a button of their own. The Data tab lists them all.
const MAX_BUTTONS: usize = 8;
const MAX_NAME_CHARS: usize = 24;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let groups = column_groups(session.tables.source(), session.recipe());
    if !groups.is_empty() {
        style::section_ui(ui, "What shapes the map");
    }
    missing_codes_ui(ui, session, commands);
    for (group, indices) in groups {
        let heading = RichText::new(group.heading()).small();
        ui.label(if group < ColumnGroup::InUse { heading.strong() } else { heading.weak() });
        button_row_ui(ui, |ui| group_ui(ui, session, group, &indices, commands));
    }
}

/// A wrapping row with the tight spacing of this section's small buttons.
fn button_row_ui(ui: &mut Ui, add_buttons: impl FnOnce(&mut Ui)) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [4.0, 3.0].into();
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().button_padding = [6.0, 1.0].into();
        add_buttons(ui);
    });
}

fn group_ui(
    ui: &mut Ui,
    session: &Session,
    group: ColumnGroup,
    indices: &[usize],
    commands: &mut Vec<Command>,
) {
    let table = session.tables.source();
    if group.is_used() && indices.iter().all(|&index| table.columns[index].is_in_bare_matrix()) {
        return style::hint_ui(ui, format!("{} of the matrix", counted(indices.len(), "column")));
    }
    let mut button_ui = |ui: &mut Ui, text: String, action: String, indices: &[usize]| {
        let button = ui.add(Button::new(RichText::new(text).small()).selected(group.is_used()));
        if button.on_hover_text(&action).accessible_name(action).clicked() {
            let mut recipe = session.recipe().clone();
            for &index in indices {
                recipe.columns[index].role = match table.roles[index] {
                    _ if !group.is_used() => Role::Feature,
                    Role::Feature => Role::Label,
                    guessed => guessed,
                };
            }
            commands.push(DocumentCommand::SetRecipe(recipe).into());
        }
    };
    let (sign, verb) = if group.is_used() { ("×", "Stop using") } else { ("+", "Start using") };
    let (named, rest) = indices.split_at(indices.len().min(MAX_BUTTONS));
    for &index in named {
        let column = &table.columns[index];
        button_ui(ui, format!("{} {sign}", short_name(column)), format!("{verb} {}", column.name), &[index]);
    }
    if !rest.is_empty() {
        let names = listed(rest.iter().map(|&index| &table.columns[index].name));
        button_ui(ui, format!("{} more {sign}", format_count(rest.len())), format!("{verb} {names}"), rest);
    }
}

fn short_name(column: &Column) -> String {
    let name = truncate_line(&column.name, MAX_NAME_CHARS);
    if column.kind == ColumnKind::Vector {
        format!("{name} ({})", counted(column.width(), "number"))
    } else {
        name
    }
}

/// Names the numbers that were guessed to mean "missing", with buttons that read the file again without that guess.
fn missing_codes_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let table = session.tables.source();
    let declared: Vec<f64> =
        table.read_options.missing_values.iter().filter_map(|value| value.parse().ok()).collect();
    let guessed_in = |column: &Column| {
        column
            .missing_codes
            .iter()
            .filter(|code| !declared.contains(code))
            .map(|&code| format_number(code))
            .collect::<Vec<_>>()
    };
    let codes: BTreeSet<String> = table.columns.iter().flat_map(guessed_in).collect();
    if codes.is_empty() {
        return;
    }
    let columns = Vec::from_iter(table.columns.iter().filter(|column| !guessed_in(column).is_empty()));
    ui.label(RichText::new(format!("Taken for missing values: {}", listed(codes))).small().strong());
    if session.origin.is_project {
        return style::hint_ui(ui, format!("In {}.", listed(columns.iter().map(|column| &column.name))));
    }
    let mut button_ui = |ui: &mut Ui, text: String, action: String, switch: String| {
        if ui.button(RichText::new(text).small()).on_hover_text(&action).accessible_name(action).clicked() {
            let mut options = session.origin.reading.clone();
            options.missing_values.push(switch);
            commands.push(AppCommand::Reread(options).into());
        }
    };
    button_row_ui(ui, |ui| {
        for column in columns.iter().take(MAX_BUTTONS) {
            let action = format!("Keep {} in {} as numbers", listed(guessed_in(column)), column.name);
            button_ui(
                ui,
                format!("in {} ×", short_name(column)),
                action,
                format!("{NO_GUESSED_CODES_IN}{}", column.name),
            );
        }
        if columns.len() > 1 {
            let action = format!("Keep them as numbers in all {}", counted(columns.len(), "column"));
            button_ui(
                ui,
                format!("in all {} ×", format_count(columns.len())),
                action,
                NO_GUESSED_CODES.into(),
            );
        }
    });
}
