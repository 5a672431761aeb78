//! Overrides for the guesses about how a file is read.

use egui::{DragValue, Ui};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::dialog::DialogKind;
use crate::app::{OpenRequest, style};
use crate::table::read::ReadOptions;
use crate::util::choice::Choice;
use crate::util::error::Error;

/// `used` is how the file was read, or `None` if it could not be. Only options that apply are shown.
pub fn options_ui(ui: &mut Ui, options: &mut ReadOptions, used: Option<&ReadOptions>, sheets: &[String]) {
    egui::Grid::new("reading").num_columns(2).show(ui, |ui| {
        if sheets.len() > 1 {
            let names = sheets.iter().map(|sheet| (sheet.clone(), sheet.as_str()));
            override_ui(ui, "Sheet", &mut options.sheet, used.and_then(|used| used.sheet.as_deref()), names);
        }
        choice_ui(ui, "Separator", &mut options.separator, used.map(|used| used.separator));
        choice_ui(ui, "Decimal mark", &mut options.decimal, used.map(|used| used.decimal));
        choice_ui(ui, "Encoding", &mut options.encoding, used.map(|used| used.encoding));
        if let Some(shown) = options.header_row.or(used.map_or(Some(1), |used| used.header_row)) {
            let mut line = shown;
            ui.label("Header row");
            ui.horizontal(|ui| {
                ui.add(DragValue::new(&mut line).speed(0.05).update_while_editing(false))
                    .accessible_name("Header row");
                ui.weak("0 for none");
            });
            ui.end_row();
            if line != shown {
                options.header_row = Some(line);
            }
        }
    });
}

fn choice_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut Option<T>, used: Option<Option<T>>) {
    if used != Some(None) {
        override_ui(
            ui,
            name,
            value,
            used.flatten().map(T::name),
            T::ALL.iter().map(|&choice| (choice, choice.name())),
        );
    }
}

fn override_ui<'a, T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    used: Option<&str>,
    among: impl Iterator<Item = (T, &'a str)>,
) {
    let among: Vec<_> = among.collect();
    let guessed = || used.map_or("guess".into(), |used| format!("{used} (guessed)"));
    let shown = among
        .iter()
        .find(|option| Some(&option.0) == value.as_ref())
        .map_or_else(guessed, |option| option.1.to_owned());
    ui.label(name);
    let menu = egui::ComboBox::from_id_salt(name).selected_text(shown).width(190.0).show_ui(ui, |ui| {
        ui.selectable_value(value, None, "guess");
        for (option, name) in among {
            ui.selectable_value(value, Some(option), name);
        }
    });
    menu.response.accessible_name(name);
    ui.end_row();
}

pub fn failure_ui(
    egui: &egui::Context,
    opening: &mut OpenRequest,
    error: &Error,
    commands: &mut Vec<Command>,
) {
    let modal = style::modal(egui, "The file could not be opened", |ui| {
        style::error_ui(ui, error);
        ui.collapsing("If it is text, read it another way", |ui| {
            options_ui(ui, &mut opening.settings.reading, None, &[]);
            AppCommand::Load(Box::new(opening.clone()))
                .attach(ui.add(style::primary_button("Try again")), commands);
        });
        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            if opening.file_to_locate().is_some() {
                let locate = AppCommand::OpenDialog(DialogKind::Locate);
                let button = ui.add(style::primary_button(locate.label().text));
                locate.attach(button, commands);
            }
            ui.button("Close").clicked()
        });
        buttons.inner
    });
    if modal.inner || modal.should_close() {
        commands.push(AppCommand::CloseDialog.into());
    }
}
