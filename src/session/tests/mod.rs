//! Tests of sessions, with no window.

mod added_rows;
mod changed_files;
mod clusters;
mod opening;
mod scores;
mod settings;
mod stored_search;
mod subsets;
mod sweeps;
mod targets;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::*;
use crate::analysis::SetOperation;
use crate::gpu::Backend;
use crate::linalg::Matrix;
use crate::table::Role;
use crate::table::read::Sample;
use crate::testing::groups_csv;
use crate::util::progress::Warnings;

/// The rows of `table.csv`.
const ROWS: usize = 90;
/// The rows of `groups.csv`. Row `r` is in group `r % 3`, and the groups are named a, b and c.
const GROUPS_ROWS: usize = 300;

/// A table with a label, `kind`, and four measurements: `a`, `b`, `c` and `dose`.
fn table_csv() -> String {
    let noise = Matrix::noise(ROWS, 4, 7);
    let line = |row: usize| {
        let [a, b, c, dose] = [0, 1, 2, 3].map(|column| noise.row(row)[column] + 5.0 * (row % 3) as f32);
        format!("{},{a:.3},{b:.3},{c:.3},{dose:.3}\n", ["x", "y", "z"][row % 3])
    };
    std::iter::once("kind,a,b,c,dose\n".to_owned()).chain((0..ROWS).map(line)).collect()
}

/// Settings whose runs take no time.
fn quick_settings() -> Settings {
    Settings { umap: Params { n_epochs: Some(10), ..Params::default() }, ..Settings::default() }
}

/// A folder that holds `table.csv`, and an engine for sessions on its files.
struct Workspace {
    folder: tempfile::TempDir,
    context: Context,
}

impl Workspace {
    fn new() -> Self {
        Self::on(Backend::Cpu)
    }

    fn on(backend: Backend) -> Self {
        let context = Context::start(backend.into(), Params::default(), Arc::new(|| ()), None).unwrap();
        let workspace = Self { folder: tempfile::tempdir().unwrap(), context };
        workspace.write("table.csv", &table_csv());
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn request(&self, name: &str, settings: Settings) -> OpenRequest {
        OpenRequest::new(TableSource::File(self.path(name)), settings)
    }

    /// Opens a file in the place of `shown`, and waits for its map.
    fn load(&self, request: OpenRequest, shown: Option<&mut Session>) -> Session {
        let loaded = request.start_loading(shown.as_deref(), &self.context).wait().unwrap();
        let mut session = Session::open(request, loaded, shown, &self.context);
        session.settle();
        session
    }

    fn open(&self, name: &str) -> Session {
        self.load(self.request(name, quick_settings()), None)
    }

    /// Writes and opens `groups.csv`, which has three groups that lie far apart.
    fn open_groups(&self, settings: Settings) -> Session {
        self.write("groups.csv", &groups_csv(GROUPS_ROWS));
        self.load(self.request("groups.csv", settings), None)
    }

    fn open_sample(&self, title: &str) -> Session {
        let sample = Sample::ALL.into_iter().find(|sample| sample.title == title).unwrap();
        self.load(OpenRequest::new(TableSource::Sample(sample), quick_settings()), None)
    }

    fn saved_and_reopened(&self, session: &Session) -> Session {
        self.save(session, "saved.umapscope");
        self.open("saved.umapscope")
    }

    fn save(&self, session: &Session, name: &str) {
        Project::save(
            &self.path(name),
            session.tables.source(),
            &session.document,
            session.runner.kept_search.for_saving().as_deref(),
            None,
            &Warnings::default(),
        )
        .unwrap();
    }

    /// The errors that sessions have reported since the last call.
    fn errors(&self) -> Vec<String> {
        let error =
            |message| if let Message::Error(error) = message { Some(error.to_string()) } else { None };
        self.context.take_messages().into_iter().filter_map(error).collect()
    }
}

impl Session {
    /// Updates the session as a window would, until `is_reached`. The time limit only turns a hang into a failure.
    #[track_caller]
    fn update_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        loop {
            self.update();
            self.advance(0.01);
            if is_reached(self) {
                return;
            }
            assert!(started.elapsed() < Duration::from_secs(180), "the session never got there");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Waits until nothing is left to do in the background, and shows the last epoch.
    #[track_caller]
    fn settle(&mut self) {
        // One result may start the next piece of work.
        for _ in 0..2 {
            self.control_playback(PlaybackCommand::SkipToEnd);
            self.update_until(|session| !session.is_working());
        }
    }

    #[track_caller]
    fn edit_and_settle(&mut self, command: DocumentCommand) {
        self.edit(command).unwrap();
        self.settle();
    }

    #[track_caller]
    fn change_view_and_settle(&mut self, command: ViewCommand) {
        self.change_view(command);
        self.settle();
    }

    #[track_caller]
    fn select_in_legend(&mut self, name: &str) {
        let entries = &self.derived.colours.colouring().unwrap().legend.entries;
        let index = entries.iter().position(|entry| entry.name == name).unwrap();
        self.edit_and_settle(DocumentCommand::SelectLegendEntry(index, SetOperation::Replace));
    }

    /// Labels the selected rows in the first label column, which is made if there is none.
    #[track_caller]
    fn name_selection(&mut self, name: &str) {
        self.edit_and_settle(DocumentCommand::EditLabels(Some(0), LabelEdit::NameSelection(name.into())));
    }

    /// The labels of the label column with this index, each with its number of rows.
    fn label_counts(&self, index: usize) -> Vec<(&str, u32)> {
        let categories = &self.document.labels[index].categories;
        categories.names.iter().map(String::as_str).zip(categories.counts.iter().copied()).collect()
    }

    /// The points on screen.
    fn displayed_positions(&self) -> Matrix {
        Matrix::from_values(2, self.frame().unwrap().points().flatten().collect())
    }

    /// The map that the document holds for the subset on show.
    fn positions(&self) -> Matrix {
        Matrix::clone(&self.document.shown().map.as_ref().unwrap().positions)
    }

    fn feature_names(&self) -> Vec<&str> {
        self.recipe().features().map(|index| self.table().columns[index].name.as_str()).collect()
    }

    /// The recipe, with another role for one column.
    fn recipe_with_role(&self, name: &str, role: Role) -> RecipeConfig {
        let mut recipe = self.recipe().clone();
        recipe.columns[self.table().column_index(name).unwrap()].role = role;
        recipe
    }
}
