//! Files that change, or move, under a window with work on them.

use super::*;
use crate::table::Table;
use crate::testing::rewrite;
use crate::util::progress::Warnings;

impl Window {
    fn open(&mut self, path: PathBuf) {
        self.harness.state_mut().commands.push(AppCommand::OpenPath(path).into());
        self.harness.run_steps(2);
        self.settle();
    }

    fn label_rows(&mut self, rows: &[u32], name: &str) {
        self.harness
            .state_mut()
            .commands
            .push(DocumentCommand::SelectRows(rows.into(), SetOperation::Replace).into());
        self.harness.run_steps(2);
        self.settle();
        self.name_selection(name);
    }

    fn save(&mut self) {
        self.press(Modifiers::COMMAND, Key::S);
        self.settle();
        self.harness.run_steps(3);
    }

    fn save_as(&mut self, name: &str) {
        self.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
        self.enter_path(&self.path(name));
        self.settle();
    }

    fn crashed(mut self) -> Self {
        self.wait_for("the autosave", |app| app.session.as_ref().unwrap().is_autosaved());
        self.restarted()
    }

    fn locate(&mut self, name: &str) {
        self.wait_for("the failure", |app| app.failed_load.is_some());
        self.harness.run_steps(3);
        self.click("Locate the file…");
        // The dialog's field has the focus.
        self.harness.event(Event::Text(self.path(name).display().to_string()));
        self.harness.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn add_metadata(&mut self, rows: usize) {
        std::fs::write(self.path("more.csv"), "site\n".to_owned() + &"x\ny\n".repeat(rows / 2)).unwrap();
        self.harness.state_mut().commands.push(AppCommand::OpenDialog(DialogKind::Metadata).into());
        self.harness.run_steps(3);
        self.enter_path(&self.path("more.csv"));
    }

    /// Checks that "middle" is the label of just the rows of group b.
    #[track_caller]
    fn assert_group_b_is_labelled(&self) {
        let session = self.session();
        let groups = &session.table().columns[session.table().column_index("group").unwrap()];
        for row in 0..session.table().rows {
            let expected = (groups.cell(row) == "b").then_some("middle");
            assert_eq!(session.document.labels[0].categories.name_of(row), expected, "row {row}");
        }
    }
}

fn open_project(path: PathBuf) -> Project {
    Project::open(&TableSource::File(path), &Default::default(), &Warnings::default()).unwrap()
}

fn label_names(path: PathBuf) -> Vec<String> {
    open_project(path).document.unwrap().labels[0].categories.names.clone()
}

fn gene(table: &Table) -> Result<Vec<f64>> {
    table.numbers(table.find_field("gene1")?)
}

/// `groups.csv` sorted by group. `edit` makes each line from its new index, its id and its other cells.
fn sorted_groups(edit: impl Fn(usize, &str, &str) -> String) -> String {
    let text = groups_csv(ROWS);
    let mut lines: Vec<_> = text.lines().map(|line| line.split_once(',').unwrap()).collect();
    let (id_name, names) = lines.remove(0);
    lines.sort_by_key(|(_, cells)| *cells);
    let rows = lines.iter().enumerate().map(|(index, (id, cells))| edit(index, id, cells));
    format!("{id_name},{names}\n{}", rows.collect::<String>())
}

fn keeping_ids(_: usize, id: &str, cells: &str) -> String {
    format!("{id},{cells}\n")
}

fn renumbered(index: usize, _: &str, cells: &str) -> String {
    format!("{index:04},{cells}\n")
}

fn cells_window() -> Window {
    let mut window = Window::new(Backend::Cpu);
    std::fs::copy("tests/fixtures/formats/cells_csr.h5ad", window.path("cells.h5ad")).unwrap();
    window.open(window.path("cells.h5ad"));
    window.label_rows(&[0, 1, 2], "first");
    window
}

#[test]
fn the_later_of_two_windows_does_not_erase_the_others_labels() {
    let mut first = Window::with_a_label();
    first.save_as("work.umapscope");
    let mut second = Window::new(Backend::Cpu);
    second.open(first.path("work.umapscope"));

    first.label_rows(&[0, 3], "by the first");
    first.save();
    second.label_rows(&[2, 5], "by the second");
    second.save();
    second.harness.get_by_label("The project has changed");
    assert!(second.session().is_unsaved());
    second.click("Save under a new name…");
    second.click("Save it");
    second.settle();
    assert_eq!(label_names(first.path("work.umapscope")), ["middle", "by the first"]);
    assert_eq!(label_names(first.path("work-2.umapscope")), ["middle", "by the second"]);

    // Each goes on saving to its own file unasked.
    for window in [&mut first, &mut second] {
        window.label_rows(&[6], "more");
        window.save();
        assert!(!window.session().is_unsaved());
    }
}

#[test]
fn work_recovered_after_a_crash_does_not_erase_what_another_window_has_saved_since() {
    let mut first = Window::with_a_label();
    first.save_as("work.umapscope");
    first.label_rows(&[0], "unsaved");
    let mut first = first.crashed();
    let mut second = Window::new(Backend::Cpu);
    second.open(first.path("work.umapscope"));
    second.label_rows(&[2], "saved");
    second.save();

    first.click("Recover it");
    first.settle();
    first.save();
    first.harness.get_by_label("The project has changed");
    assert_eq!(label_names(first.path("work.umapscope")), ["middle", "saved"]);
}

#[test]
fn a_rewritten_h5ad_gives_no_genes_and_the_work_is_saved_without_them() {
    let mut window = cells_window();
    window.click("Colour by");
    window.enter("Search fields", "gene1");
    window.settle();
    let map = window.positions();
    rewrite(&window.path("cells.h5ad"), std::fs::read("tests/fixtures/formats/cells_csc.h5ad").unwrap());
    window.click("Colour by");
    window.enter("Search fields", "gene2");
    window.settle();
    window.harness.get_by_label_contains("it has changed since it was opened");

    window.save_as("work.umapscope");
    window
        .harness
        .get_by_label_contains("cells.h5ad changed while it was open, so these could not be kept: X.");
    let Project { table, document: work } = open_project(window.path("work.umapscope"));
    let work = work.unwrap();
    assert!(table.column_index("X").is_err());
    assert!(table.column_index("X_pca").is_ok());
    assert_eq!(work.labels, window.session().document.labels);
    assert_eq!(*work.subsets[0].map.as_ref().unwrap().positions, map);

    window.label_rows(&[5], "later");
    let mut window = window.crashed();
    window.click("Recover it");
    window.settle();
    assert_eq!(window.labels(0), [("first", 3), ("later", 1)]);
}

#[test]
fn genes_that_were_saved_once_outlast_a_change_to_their_source_but_not_to_the_project_too() {
    let mut window = cells_window();
    let expected = gene(window.session().table()).unwrap();
    window.save_as("work.umapscope");
    rewrite(&window.path("cells.h5ad"), "other contents");
    window.label_rows(&[5], "later");
    window.save();
    assert_eq!(gene(window.session().table()).unwrap(), expected);
    let reopened = open_project(window.path("work.umapscope")).table;
    assert_eq!(gene(&reopened).unwrap(), expected);

    let mut bytes = std::fs::read(window.path("work.umapscope")).unwrap();
    bytes.reverse();
    rewrite(&window.path("work.umapscope"), bytes);
    for table in [window.session().table(), &reopened] {
        assert!(gene(table).unwrap_err().to_string().contains("it has changed since it was opened"));
    }
}

#[test]
fn labels_maps_and_levels_follow_their_rows_when_the_file_was_sorted_before_a_recovery() {
    for edit in [keeping_ids, renumbered] {
        let mut window = Window::with_a_label();
        window.press(Modifiers::NONE, Key::K);
        window.click("Drill in");
        window.finished_map();
        // Every row has its own value of p.
        let places = |window: &Window| {
            let (table, work) = (window.session().table(), window.session().document.clone());
            let maps = [&work.pins[0].map, work.subsets[1].map.as_ref().unwrap()];
            maps.map(|map| {
                let keys = map.rows.iter(ROWS).map(|row| table.columns[2].cell(row));
                keys.zip(map.positions.points().to_vec()).collect::<std::collections::BTreeMap<_, _>>()
            })
        };
        let before = places(&window);
        let mut window = window.crashed();
        rewrite(&window.path("groups.csv"), sorted_groups(edit));
        window.click("Recover it");
        window.settle();
        window.assert_group_b_is_labelled();
        assert_eq!(places(&window), before);
        assert!(window.session().rows().iter(ROWS).eq(100..200));
    }
}

#[test]
fn labels_follow_their_rows_when_the_file_was_sorted_before_it_is_read_again() {
    for edit in [keeping_ids, renumbered] {
        let mut window = Window::with_a_label();
        rewrite(&window.path("groups.csv"), sorted_groups(edit));
        window.add_metadata(ROWS);
        window.settle();
        assert!(window.session().table().column_index("site").is_ok());
        window.assert_group_b_is_labelled();
    }
}

#[test]
fn labels_whose_rows_are_gone_are_not_given_up_unasked() {
    let without_ten = || {
        sorted_groups(|index, id, cells| match index {
            100..110 => String::new(),
            _ => keeping_ids(index, id, cells),
        })
    };
    let mut window = Window::with_a_label();
    rewrite(&window.path("groups.csv"), without_ten());
    window.add_metadata(ROWS - 10);
    window.wait_for("the question", |app| app.prompt.is_some());
    window.harness.run_steps(3);
    window.harness.get_by_label_contains("10 labelled rows could not be found");
    window.click("Cancel");
    assert_eq!(window.labels(0), [("middle", 100)]);

    let mut window = window.crashed();
    rewrite(&window.path("groups.csv"), without_ten());
    window.click("Recover it");
    window.settle();
    window.assert_group_b_is_labelled();
    window.harness.get_by_label_contains("The earlier work is kept");
    assert_eq!(RecoveryFile::find_all(&window.path("state")).len(), 1);
}

#[test]
fn the_user_can_point_to_a_file_that_has_moved() {
    let mut window = Window::with_a_label();
    std::fs::rename(window.path("groups.csv"), window.path("moved.csv")).unwrap();
    window.add_metadata(ROWS);
    window.locate("moved.csv");
    window.settle();
    window.assert_group_b_is_labelled();

    let mut window = window.crashed();
    std::fs::remove_file(window.path("moved.csv")).unwrap();
    std::fs::write(window.path("copy.csv"), groups_csv(ROWS)).unwrap();
    std::fs::rename(window.path("more.csv"), window.path("sites.csv")).unwrap();
    window.click("Recover it");
    for name in ["copy.csv", "sites.csv"] {
        window.locate(name);
    }
    window.settle();
    window.assert_group_b_is_labelled();

    // The next autosave knows the new places.
    let mut window = window.crashed();
    window.click("Recover it");
    window.settle();
    window.assert_group_b_is_labelled();
}
