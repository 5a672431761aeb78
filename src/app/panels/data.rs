//! The Data panel: the recipe from columns to features, and how the file was read.

use egui::{DragValue, Ui};

use super::column_list::ColumnList;
use super::param_widgets::setting_ui;
use super::{field_picker, read_options};
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::features::RecipeConfig;
use crate::session::Session;
use crate::table::read::ReadOptions;
use crate::table::{Field, FileCoordinates};
use crate::util::text::listed;

const SUGGESTED_COMPONENTS: usize = 50;

#[derive(Default)]
pub struct DataPanel {
    columns: ColumnList,
    /// The fields picked as coordinates, once the section has been opened.
    axes: Option<[Option<Field>; 2]>,
    axis_searches: [String; 2],
}

impl DataPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let mut choices = session.recipe().clone();
        self.columns.ui(ui, session.tables.source(), &mut choices, commands);
        if !session.origin.reading.drop.is_empty() {
            dropped_ui(ui, session, commands);
        }
        style::section_ui(ui, "All features");
        whole_table_ui(ui, &mut choices);
        if choices != *session.recipe() {
            commands.push(DocumentCommand::SetRecipe(choices).into());
        }

        ui.add_space(6.0);
        ui.collapsing("How the file is read", |ui| {
            if session.origin.is_project {
                return style::hint_ui(ui, "A project holds its table as it was read.");
            }
            let mut options = session.origin.reading.clone();
            read_options::options_ui(
                ui,
                &mut options,
                Some(&session.tables.source().read_options),
                &session.tables.source().sheets,
            );
            ui.horizontal(|ui| {
                AppCommand::OpenDialog(DialogKind::Metadata).button_ui(ui, commands);
                if options.metadata.is_some() && ui.button("Remove metadata").clicked() {
                    options.metadata = None;
                }
            });
            if options != session.origin.reading {
                commands.push(AppCommand::Reread(options).into());
            }
        });
        ui.collapsing("Show coordinates from the file", |ui| self.coordinates_ui(ui, session, commands));
    }

    fn coordinates_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let axes = self.axes.get_or_insert_with(|| {
            FileCoordinates::find(session.tables.source()).map_or([None; 2], |axes| axes.map(Some))
        });
        ui.horizontal(|ui| {
            for ((name, axis), search) in
                ["x", "y"].into_iter().zip(axes.iter_mut()).zip(&mut self.axis_searches)
            {
                ui.label(name);
                field_picker::ui(
                    ui,
                    &format!("{name} axis"),
                    "None",
                    session.tables.source(),
                    axis,
                    search,
                    150.0,
                );
            }
            if ui.add_enabled(axes.iter().all(Option::is_some), egui::Button::new("Show")).clicked()
                && let [Some(x), Some(y)] = *axes
            {
                commands.push(DocumentCommand::ShowCoordinates([x, y]).into());
            }
        });
    }
}

fn dropped_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    ui.horizontal_wrapped(|ui| {
        ui.label(format!("Dropped: {}.", listed(&session.origin.reading.drop)));
        if !session.origin.is_project
            && ui.button("Bring back").on_hover_text("Read the file again, with all its columns").clicked()
        {
            commands.push(
                AppCommand::Reread(ReadOptions { drop: Vec::new(), ..session.origin.reading.clone() }).into(),
            );
        }
    });
}

fn whole_table_ui(ui: &mut Ui, choices: &mut RecipeConfig) {
    let scaling = "auto standardises mixed units, and leaves vectors and pixel-like blocks as they are.";
    setting_ui(ui, "Scaling", scaling, |ui, name| style::choice_ui(ui, name, &mut choices.scale));
    let missing = "Put the column's median in their place, drop their rows, or refuse.";
    setting_ui(ui, "Missing or infinite values", missing, |ui, name| {
        style::choice_ui(ui, name, &mut choices.missing)
    });
    setting_ui(ui, "PCA first", "Fewer features are quicker to search, and carry less noise.", |ui, name| {
        let mut is_on = choices.pca.is_some();
        ui.checkbox(&mut is_on, "").accessible_name(name);
        choices.pca = is_on.then(|| choices.pca.unwrap_or(SUGGESTED_COMPONENTS));
        if let Some(components) = &mut choices.pca {
            ui.add(
                DragValue::new(components).range(1..=1000).suffix(" components").update_while_editing(false),
            )
            .accessible_name("PCA components");
        }
    });
}
