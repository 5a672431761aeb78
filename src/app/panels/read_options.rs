//! The widgets that override the guesses about how a file is read, and the dialog for a file that could not be opened.

use egui::{ComboBox, DragValue, Grid, Ui};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::OpenRequest;
use crate::table::read::{Encoding, ReadOptions};
use crate::util::choice::Choice;
use crate::util::error::Error;

/// The encodings that the window offers, each with what it is used for. `--encoding` takes rarer ones too.
const ENCODINGS: [(&str, &str); 19] = [
    ("utf-8", "Unicode"),
    ("windows-1252", "Western European"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("shift_jis", "Japanese"),
    ("gbk", "Simplified Chinese"),
    ("big5", "Traditional Chinese"),
    ("euc-kr", "Korean"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("windows-1257", "Baltic"),
    ("windows-1258", "Vietnamese"),
    ("windows-874", "Thai"),
    ("euc-jp", "Japanese, from Unix"),
    ("macintosh", "Western, from a Mac"),
    ("utf-16le", "Unicode, from Windows"),
    ("utf-16be", "Unicode, big-endian"),
];

/// Each of `ENCODINGS`, with its text in a menu.
fn encodings() -> impl Iterator<Item = (Encoding, String)> {
    ENCODINGS.iter().filter_map(|&(label, use_)| {
        Some((Encoding::try_from(label.to_owned()).ok()?, format!("{use_} ({label})")))
    })
}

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
        if used.is_none_or(|used| used.encoding.is_some() || used.metadata.is_some()) {
            encoding_ui(ui, &mut overrides.encoding, used.and_then(|used| used.encoding));
        }
        if let Some(used) =
            used.map_or(Some((1, None)), |used| Some((used.header_row?, used.last_header_row)))
        {
            header_ui(ui, overrides, used);
        }
        text_override_ui(
            ui,
            "Also missing",
            "such as -9, refused",
            overrides.missing_values.join(", "),
            |text| {
                overrides.missing_values = text
                    .split(',')
                    .map(|value| value.trim().to_owned())
                    .filter(|value| !value.is_empty())
                    .collect();
            },
        );
        if overrides.metadata.is_some() {
            let hint = used.and_then(|used| used.metadata_key.as_deref()).unwrap_or("a column of ids");
            text_override_ui(
                ui,
                "Join metadata on",
                hint,
                overrides.metadata_key.clone().unwrap_or_default(),
                |text| {
                    overrides.metadata_key = (!text.is_empty()).then(|| text.into());
                },
            );
        }
        let mut counts = overrides.counts.unwrap_or_default();
        ui.label("Raw counts of genes");
        style::choice_ui(ui, "Raw counts of genes", &mut counts);
        if counts != overrides.counts.unwrap_or_default() {
            overrides.counts = Some(counts);
        }
        ui.end_row();
        ui.label("Exact spelling");
        ui.checkbox(&mut overrides.exact_spelling, "\"North\" and \"north\" differ");
        ui.end_row();
        ui.label("Transpose");
        ui.checkbox(&mut overrides.transpose, "The samples are in columns");
        ui.end_row();
    });
}

fn encoding_ui(ui: &mut Ui, value: &mut Option<Encoding>, used: Option<Encoding>) {
    ui.label("Encoding");
    let shown = used.or(*value).map_or("utf-8".into(), String::from);
    let menu = ComboBox::from_id_salt("Encoding").selected_text(shown).width(190.0).show_ui(ui, |ui| {
        for (encoding, text) in encodings() {
            ui.selectable_value(value, Some(encoding), text);
        }
    });
    menu.response.accessible_name("Encoding");
    ui.end_row();
}

/// Edits the header's first and last line. `used` has those with which the file was read.
fn header_ui(ui: &mut Ui, overrides: &mut ReadOptions, used: (usize, Option<usize>)) {
    let shown_first = overrides.header_row.unwrap_or(used.0);
    let shown_last = overrides.last_header_row.or(used.1).unwrap_or(shown_first).max(shown_first);
    let (mut first, mut last) = (shown_first, shown_last);
    let line = |line| DragValue::new(line).speed(0.05).update_while_editing(false);
    ui.label("Header row");
    ui.horizontal(|ui| {
        ui.add(line(&mut first)).accessible_name("Header row");
        if shown_first > 0 {
            ui.label("to");
            ui.add(line(&mut last)).accessible_name("Last header row");
        }
        ui.weak("0 for none");
    });
    ui.end_row();
    if (first, last) != (shown_first, shown_last) {
        overrides.header_row = Some(first);
        overrides.last_header_row = (first == shown_first).then_some(last.max(first));
    }
}

/// Shows a row of the grid with a text field. `apply` is called with the text when the user has finished editing it.
fn text_override_ui(ui: &mut Ui, name: &str, hint: &str, current: String, apply: impl FnOnce(&str)) {
    let id = egui::Id::unique(name);
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or(current);
    ui.label(name);
    let field = ui.add(style::text_field(&mut text, hint, 190.0)).accessible_name(name);
    if field.lost_focus() {
        apply(text.trim());
    } else if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    }
    ui.end_row();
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
        if error.to_string().contains("--encoding") {
            encoding_buttons_ui(ui, request, commands);
        }
        ui.collapsing("Read it another way", |ui| {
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

/// Shows a button for each encoding, which opens the file with it.
fn encoding_buttons_ui(ui: &mut Ui, request: &OpenRequest, commands: &mut Vec<Command>) {
    ui.label("Open it as:");
    Grid::new("encodings").show(ui, |ui| {
        for (index, (encoding, text)) in encodings().skip(1).enumerate() {
            if ui.add_sized([250.0, 22.0], egui::Button::new(text)).clicked() {
                let mut request = request.clone();
                request.settings.reading.encoding = Some(encoding);
                commands.push(AppCommand::Load(Box::new(request)).into());
            }
            if index % 2 == 1 {
                ui.end_row();
            }
        }
    });
}
