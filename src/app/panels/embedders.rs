//! The section that chooses what embeds a table's texts or pictures, and shows a model's download.

use egui::{Button, ProgressBar, RadioButton, Ui};

use crate::analysis::meaning::searched_column;
use crate::app::command::{Command, CommandUi, DocumentCommand};
use crate::app::style;
use crate::features::RecipeConfig;
use crate::pretrained::{self, Modality, OFFERED_MODELS, OfferedModel, short_model_name};
use crate::session::{DownloadStatus, ModelChoice, Session};
use crate::table::ColumnKind;
use crate::util::capacity::format_bytes;
use crate::util::error::Error;
use crate::util::text::truncate_line;

const MAX_NAME_CHARS: usize = 24;
/// Each kind of column that is embedded, with the title of its section.
const SECTIONS: [(ColumnKind, Modality, &str); 2] =
    [(ColumnKind::Text, Modality::Text, "Text"), (ColumnKind::Image, Modality::Image, "Pictures")];

/// What the section remembers between frames.
#[derive(Default)]
pub struct EmbedderPanel {
    /// The id or folder that is being typed, for text and for pictures.
    typed_names: [String; 2],
    /// Why the name that was last entered is no model's.
    name_error: Option<Error>,
}

impl EmbedderPanel {
    /// Shows the section if the table has free text or pictures.
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        for (kind, modality, title) in SECTIONS {
            let Some(index) = main_column(session, kind) else { continue };
            // The card in the place of the map makes this offer.
            if Some(index) == unmapped_pictures(session) && session.frame().is_none() {
                continue;
            }
            style::section_ui(ui, title);
            if session.recipe().embeds(kind) {
                embedders_ui(ui, session, kind, modality, index, commands);
                ui.push_id(title, |ui| self.other_model_ui(ui, modality, commands));
            } else {
                map_by_column_ui(ui, session, kind, index, commands);
            }
        }
        if let Some(error) = &self.name_error {
            style::error_ui(ui, error);
        }
    }

    fn other_model_ui(&mut self, ui: &mut Ui, modality: Modality, commands: &mut Vec<Command>) {
        let typed = &mut self.typed_names[modality as usize];
        let field = ui.add(style::text_field(typed, "Another model's id or folder", f32::INFINITY));
        let field = field.accessible_name(if modality == Modality::Text {
            "Another text model"
        } else {
            "Another image model"
        });
        if field.changed() {
            self.name_error = None;
        }
        if style::enter_pressed_in(&field) && !typed.trim().is_empty() {
            match pretrained::canonical_name(typed.trim()) {
                Ok(name) => commands.push(DocumentCommand::ChooseModel(choice_of(modality, &name)).into()),
                Err(error) => self.name_error = Some(error),
            }
        }
    }
}

/// The index of the column of this kind that the section is about.
fn main_column(session: &Session, kind: ColumnKind) -> Option<usize> {
    let recipe = session.recipe();
    if kind == ColumnKind::Text {
        return searched_column(session.tables.source(), recipe);
    }
    recipe.features().chain(0..recipe.columns.len()).find(|&index| recipe.columns[index].kind == kind)
}

/// The choice of the newest revision of a model, whose size the user has not seen.
fn choice_of(modality: Modality, name: &str) -> ModelChoice {
    ModelChoice { modality, name: name.into(), revision: None, shown_bytes: 0, only_column: None }
}

/// The choice of a model for the column with this index, and the words that say what it would download, if anything.
fn offer(session: &Session, modality: Modality, name: &str, index: usize) -> (ModelChoice, Option<String>) {
    let known = session.tables.source().columns[index].embeddings.own(Some(name));
    let revision = known.and_then(|known| Some(known.embedder.model()?.revision.clone()));
    let is_available = session.model_downloads.is_available(name, revision.as_deref());
    let bytes = OFFERED_MODELS.iter().find(|model| model.id == name).map(|model| model.download_bytes);
    let cost = match bytes {
        Some(bytes) => format!("{} download", format_bytes(bytes as f64)),
        None => "not downloaded".into(),
    };
    let choice = ModelChoice { revision, shown_bytes: bytes.unwrap_or(0), ..choice_of(modality, name) };
    (choice, (!is_available).then_some(cost))
}

/// Text models are told apart by their languages.
fn title_of(model: &OfferedModel) -> String {
    format!(
        "Model: {}",
        if model.modality == Modality::Text { model.description } else { model.short_name() }
    )
}

/// A radio button for each way to embed the features of this kind.
fn embedders_ui(
    ui: &mut Ui,
    session: &Session,
    kind: ColumnKind,
    modality: Modality,
    index: usize,
    commands: &mut Vec<Command>,
) {
    let current = session.recipe().model_for(kind);
    if modality == Modality::Text {
        let button = ui
            .radio(current.is_none(), "Shared words (TF-IDF)")
            .on_hover_text("Quick, in any language, with nothing to download");
        if button.clicked() && current.is_some() {
            let recipe = RecipeConfig { text_model: None, ..session.recipe().clone() };
            commands.push(DocumentCommand::SetRecipe(recipe).into());
        }
    }
    let offered = OFFERED_MODELS.iter().filter(|model| model.modality == modality);
    let mut models: Vec<(&str, String)> = offered.map(|model| (model.id, title_of(model))).collect();
    if let Some(name) = current.filter(|&name| models.iter().all(|(id, _)| *id != name)) {
        models.push((name, truncate_line(short_model_name(name), MAX_NAME_CHARS)));
    }
    for (name, title) in models {
        let (choice, cost) = offer(session, modality, name, index);
        let text = cost.map_or(title.clone(), |cost| format!("{title} ({cost})"));
        let button = ui.add(RadioButton::new(current == Some(name), text));
        if button
            .on_hover_text(name)
            .accessible_name(format!("Embed with {}", short_model_name(name)))
            .clicked()
        {
            commands.push(DocumentCommand::ChooseModel(choice).into());
        }
    }
}

/// A button that makes the column with this index the only feature.
fn map_by_column_ui(
    ui: &mut Ui,
    session: &Session,
    kind: ColumnKind,
    index: usize,
    commands: &mut Vec<Command>,
) {
    let column = &session.tables.source().columns[index];
    let contents = if kind == ColumnKind::Image { "pictures" } else { "text" };
    let mut text = format!("Map the {contents} in {}", truncate_line(&column.name, MAX_NAME_CHARS));
    let command = match kind.modality().zip(session.recipe().model_for(kind)) {
        Some((modality, name)) => {
            let (choice, cost) = offer(session, modality, name, index);
            text.extend(cost.map(|cost| format!(" ({cost})")));
            DocumentCommand::ChooseModel(ModelChoice { only_column: Some(column.name.clone()), ..choice })
        }
        None => {
            let mut recipe = session.recipe().clone();
            recipe.use_only(index, kind);
            DocumentCommand::SetRecipe(recipe)
        }
    };
    let button = if session.frame().is_some() { Button::new(&text) } else { style::primary_button(&text) };
    command.attach(ui.add(button.wrap()).on_hover_text("Use this column as the only feature"), commands);
}

/// The index of the column of pictures, if the table has one and no feature.
pub fn unmapped_pictures(session: &Session) -> Option<usize> {
    main_column(session, ColumnKind::Image).filter(|_| session.recipe().features().next().is_none())
}

/// Offers to map the column of `unmapped_pictures`.
pub fn picture_offer_ui(ui: &mut Ui, session: &Session, index: usize, commands: &mut Vec<Command>) {
    ui.label("A pretrained model can map these pictures by what they show. It runs on this computer.");
    map_by_column_ui(ui, session, ColumnKind::Image, index, commands);
}

/// A button for each model that the features need, and that is not on this computer.
pub fn missing_models_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let recipe = session.recipe();
    for (kind, modality, _) in SECTIONS {
        if recipe.embeds(kind)
            && let Some((index, name)) = main_column(session, kind).zip(recipe.model_for(kind))
            && let (choice, Some(cost)) = offer(session, modality, name, index)
        {
            let text = format!("Get {} ({cost})", short_model_name(name));
            DocumentCommand::ChooseModel(choice)
                .attach(ui.add(style::primary_button(&text).wrap()), commands);
        }
    }
}

/// The state of the download of the model called `name`, with its buttons.
pub fn download_ui(ui: &mut Ui, name: &str, status: DownloadStatus, commands: &mut Vec<Command>) {
    ui.strong(name);
    match &status {
        DownloadStatus::AskingForSize => style::hint_ui(ui, "Asking Hugging Face for its size."),
        DownloadStatus::NeedsConsent { bytes } => {
            ui.label(format!("The download is {}. None of your data is sent.", format_bytes(*bytes as f64)));
        }
        DownloadStatus::Running { fraction, time_left } => {
            ui.add(ProgressBar::new(*fraction).desired_height(6.0));
            let time_left = time_left.as_ref().map(|time| format!(", {time}")).unwrap_or_default();
            style::hint_ui(ui, format!("Downloading{time_left}. None of your data is sent."));
            ui.request_repaint_after_secs(0.1);
        }
    }
    ui.horizontal(|ui| {
        if matches!(status, DownloadStatus::NeedsConsent { .. }) {
            DocumentCommand::ConfirmDownload.button_ui(ui, commands);
        }
        DocumentCommand::CancelDownload.button_ui(ui, commands);
    });
}
