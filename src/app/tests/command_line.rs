//! The window and the command line give the same results, and the window obeys the flags that it is started with.

use super::*;
use crate::cli;
use crate::umap::Metric;

impl Window {
    /// Starts a window in this one's folder, as `umapscope ARGUMENTS` would.
    fn relaunched(self, arguments: &str) -> Self {
        let words = self.words(arguments);
        let mut launch = cli::launch_options_of(&Vec::from_iter(words.iter().map(String::as_str))).unwrap();
        let Self { harness, folder, _window_lock } = self;
        drop(harness);
        launch.state_folder = None;
        Self::launched(folder, launch)
    }

    /// Runs `umapscope ARGUMENTS`.
    #[track_caller]
    fn run_command(&self, arguments: &str) {
        cli::run_words(&Vec::from_iter(self.words(arguments).iter().map(String::as_str))).unwrap();
    }

    /// Splits arguments at spaces, and takes each word that starts with `./` for a file in the window's folder.
    fn words(&self, arguments: &str) -> Vec<String> {
        let word = |word: &str| {
            word.strip_prefix("./").map_or(word.into(), |name| self.path(name).display().to_string())
        };
        arguments.split(' ').map(word).collect()
    }

    fn write_through_dialog(&mut self, kind: DialogKind, name: &str) {
        self.send(AppCommand::OpenDialog(kind));
        self.enter_path(name);
        self.settle();
    }

    #[track_caller]
    fn assert_same_files(&self, first: &str, second: &str) {
        // `assert_eq!` would print both files whole.
        assert!(self.read(first) == self.read(second), "{first} and {second} differ");
    }
}

#[test]
fn the_window_and_embed_write_the_same_map_figure_and_settings() {
    for flags in [
        "--backend cpu --n-epochs 30",
        "--backend gpu --n-epochs 30 --n-components 3 --metric cosine",
        "--backend cpu --n-epochs 30 --target t --scale robust --pca 3 --n-neighbors 8",
        "--backend cpu --n-epochs 30 --columns p,q,r --densmap",
    ] {
        let mut window = Window::new(Backend::Cpu).relaunched(&format!("./groups.csv {flags}"));
        window.finished_map();
        window.settle();
        window.write_through_dialog(DialogKind::Export, "window.csv");
        window.write_through_dialog(DialogKind::Figure, "window.svg");
        window.write_through_dialog(DialogKind::SaveSettings, "window.toml");

        window.run_command(&format!(
            "embed ./groups.csv -o ./embed.csv --plot ./embed.svg --save-config ./embed.toml {flags}"
        ));
        for extension in ["csv", "svg", "toml"] {
            window.assert_same_files(&format!("window.{extension}"), &format!("embed.{extension}"));
        }
    }
}

#[test]
fn export_writes_the_map_labels_and_added_rows_that_the_window_saved() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    // A map that was continued from another is one that `embed` cannot make.
    window.drag_slider("min_dist", 0.4);
    window.finished_map();
    window.lasso_group(1, Modifiers::SHIFT);
    window.name_selection("middle");
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Fit");
    window.send(DocumentCommand::AddRows(window.write("new.csv", groups_csv(6))));
    window.settle();
    assert_eq!(window.session().markers().len(), 6);
    window.write_through_dialog(DialogKind::Export, "window.csv");
    window.write_through_dialog(DialogKind::Figure, "window.svg");
    window.write_through_dialog(DialogKind::SaveProject, "saved.umapscope");

    window.run_command("export ./saved.umapscope -o ./export.csv --plot ./export.svg");
    window.assert_same_files("window.csv", "export.csv");
    window.assert_same_files("window.svg", "export.svg");

    // `embed` places the added rows on its new map, so its figure has as many shapes.
    window.run_command("embed ./saved.umapscope --plot ./embed.svg --backend cpu");
    let shapes = |name: &str| window.read(name).matches('<').count();
    assert_eq!(shapes("embed.svg"), shapes("window.svg"));
}

#[test]
fn flags_apply_to_a_project_and_no_flags_leave_it_as_it_was_saved() {
    let window = Window::new(Backend::Cpu);
    window.run_command(
        "embed ./groups.csv --project ./saved.umapscope --backend cpu --n-epochs 30 --metric manhattan",
    );
    let mut window = window.relaunched("./saved.umapscope --backend cpu");
    window.settle();
    assert!(matches!(window.session().run().status, RunStatus::Stored(_)));

    let mut window = window.relaunched("./saved.umapscope --backend cpu --n-neighbors 50");
    window.finished_map();
    let params = &window.session().run().config.params;
    assert_eq!(params.n_neighbors, 50);
    assert_eq!(params.metric, Metric::Manhattan);
    window.write_through_dialog(DialogKind::Export, "window.csv");
    window.run_command("embed ./saved.umapscope -o ./embed.csv --backend cpu --n-neighbors 50");
    window.assert_same_files("window.csv", "embed.csv");
}

#[test]
fn the_next_file_starts_from_the_launch_flags_and_not_from_the_last_files_parameters() {
    let mut window = Window::new(Backend::Cpu).relaunched("./groups.csv --backend cpu --n-epochs 30");
    window.finished_map();
    let launch_params = window.session().params().clone();
    let changed = Params { metric: Metric::Cosine, min_dist: 0.7, ..launch_params.clone() };
    window.send(DocumentCommand::SetParams(changed));
    window.settle();

    window.send(AppCommand::OpenPath(window.write("next.csv", groups_csv(60))));
    window.settle();
    assert_eq!(window.session().table().rows, 60);
    assert_eq!(*window.session().params(), launch_params);
}
