//! The widgets that override the guesses about how a file is read, and the dialog for a file that could not be opened.

use egui::{ComboBox, DragValue, Grid, Ui};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::OpenRequest;
use crate::table::read::ReadOptions;
use crate::util::choice::Choice;
use crate::util::error::Error;

/// Edits the user's `overrides`. `used` is how the file was read, and only the options that it sets are shown. If the
/// file could not be read, `used` is `None` and all options for text files are shown.
pub fn overrides_ui(ui: &mut Ui, overrides: &mut ReadOptions, used: Option<&ReadOptions>, sheets: &[String]) {
    Grid::new("reading").num_columns(2).show(ui, |ui| {
        if sheets.len() > 1 {
            let options = sheets.iter().map(|sheet| (sheet.clone(), sheet.as_str())).collect();
            let used_sheet = used.and_then(|used| used.sheet.as_deref());
            override_ui(ui, "Sheet", &mut overrides.sheet, used_sheet, options);
        }
        choice_override_ui(ui, "Separator", &mut overrides.separator, used.map(|used| used.separator));
        choice_override_ui(ui, "Decimal mark", &mut overrides.decimal, used.map(|used| used.decimal));
        choice_override_ui(ui, "Encoding", &mut overrides.encoding, used.map(|used| used.encoding));

        let used_header_row = used.map_or(Some(1), |used| used.header_row);
        if let Some(shown) = overrides.header_row.or(used_header_row) {
            let mut header_row = shown;
            ui.label("Header row");
            ui.horizontal(|ui| {
                ui.add(DragValue::new(&mut header_row).speed(0.05).update_while_editing(false))
                    .accessible_name("Header row");
                ui.weak("0 for none");
            });
            ui.end_row();
            if header_row != shown {
                overrides.header_row = Some(header_row);
            }
        }
    });
}

/// Shows the menu of an option whose values are an enum. `used` is `None` if the file could not be read, and
/// `Some(None)` if the option does not apply to the file's format.
fn choice_override_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut Option<T>, used: Option<Option<T>>) {
    if used == Some(None) {
        return;
    }
    let options = T::ALL.iter().map(|&option| (option, option.name())).collect();
    override_ui(ui, name, value, used.flatten().map(T::name), options);
}

/// Shows a row of the grid, with a menu of "guess" and the named `options`. A `value` of `None` means "guess", and
/// `used` names the value with which the file was read.
fn override_ui<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    used: Option<&str>,
    options: Vec<(T, &str)>,
) {
    let chosen = options.iter().find(|(option, _)| Some(option) == value.as_ref());
    let selected_text = match (chosen, used) {
        (Some(&(_, option_name)), _) => option_name.to_owned(),
        (None, Some(used)) => format!("{used} (guessed)"),
        (None, None) => "guess".to_owned(),
    };
    ui.label(name);
    let menu = ComboBox::from_id_salt(name).selected_text(selected_text).width(190.0).show_ui(ui, |ui| {
        ui.selectable_value(value, None, "guess");
        for (option, option_name) in options {
            ui.selectable_value(value, Some(option), option_name);
        }
    });
    menu.response.accessible_name(name);
    ui.end_row();
}

/// Shows why a file could not be opened, and lets the user try again with other read options or locate a missing file.
pub fn open_failure_ui(
    egui: &egui::Context,
    request: &mut OpenRequest,
    error: &Error,
    commands: &mut Vec<Command>,
) {
    let modal = style::modal(egui, "The file could not be opened", |ui| {
        style::error_ui(ui, error);
        ui.collapsing("If it is text, read it another way", |ui| {
            overrides_ui(ui, &mut request.settings.reading, None, &[]);
            AppCommand::Load(Box::new(request.clone()))
                .attach(ui.add(style::primary_button("Try again")), commands);
        });
        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            if request.file_to_locate().is_some() {
                let locate = AppCommand::OpenDialog(DialogKind::Locate);
                let button = ui.add(style::primary_button(locate.label().text));
                locate.attach(button, commands);
            }
            ui.button("Close").clicked()
        });
        buttons.inner
    });
    let is_close_clicked = modal.inner;
    if is_close_clicked || modal.should_close() {
        commands.push(AppCommand::CloseDialog.into());
    }
}
