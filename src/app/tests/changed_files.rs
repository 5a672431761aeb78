//! Files that change or move while a window has work on them.

use super::*;
use crate::table::Table;
use crate::testing::rewrite;
use crate::util::error::Result;

impl Window {
    /// A window on `cells.h5ad`, whose first three rows have the label "first".
    fn with_labelled_cells() -> Self {
        let mut window = Self::new(Backend::Cpu);
        std::fs::copy("tests/fixtures/formats/cells_csr.h5ad", window.path("cells.h5ad")).unwrap();
        window.open(window.path("cells.h5ad"));
        window.label_rows([0, 1, 2], "first");
        window
    }

    fn open(&mut self, path: PathBuf) {
        self.send(AppCommand::OpenPath(path));
        self.settle();
    }

    fn save(&mut self) {
        self.press(Modifiers::COMMAND, Key::S);
        self.settle();
        self.harness.run_steps(3);
    }

    fn save_as(&mut self, name: &str) {
        self.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
        self.enter_path(name);
        self.settle();
    }

    /// Answers a load that fails by pointing to the file's new name.
    fn locate(&mut self, name: &str) {
        self.wait_for_failed_load();
        self.click("Locate the file…");
        // The dialog's field has the focus.
        self.harness.event(Event::Text(self.path(name).display().to_string()));
        self.harness.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Adds a column, `site`, from a metadata file. That reads the table again.
    fn add_metadata(&mut self, rows: usize) {
        self.write("more.csv", "site\n".to_owned() + &"x\ny\n".repeat(rows / 2));
        self.send(AppCommand::OpenDialog(DialogKind::Metadata));
        self.enter_path("more.csv");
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

/// The values of one gene, which are read from the table's file on demand.
fn read_gene(table: &Table) -> Result<Vec<f64>> {
    table.numbers(table.find_field("gene1")?)
}

/// `groups.csv` sorted by group, without ten rows of group b.
fn sorted_groups_without_ten_rows() -> String {
    let text = groups_csv(ROWS);
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[1..].sort_by_key(|line| line.split_once(',').unwrap().1);
    lines.drain(101..111);
    lines.concat()
}

#[test]
fn the_later_of_two_windows_does_not_erase_the_others_labels() {
    let mut first = Window::with_a_label();
    first.save_as("work.umapscope");
    let mut second = Window::new(Backend::Cpu);
    second.open(first.path("work.umapscope"));

    first.label_rows([0, 3], "by the first");
    first.save();
    second.label_rows([2, 5], "by the second");
    second.save();
    second.harness.get_by_label("The project has changed");
    assert!(second.session().is_unsaved());
    second.click("Save under a new name…");
    second.click("Save it");
    second.settle();
    assert_eq!(first.saved_label_names("work.umapscope"), ["middle", "by the first"]);
    assert_eq!(first.saved_label_names("work-2.umapscope"), ["middle", "by the second"]);

    // Each window goes on saving to its own file, without a prompt.
    for window in [&mut first, &mut second] {
        window.label_rows([6], "more");
        window.save();
        assert!(!window.session().is_unsaved());
    }
}

#[test]
fn work_recovered_after_a_crash_does_not_erase_what_another_window_has_saved_since() {
    let mut first = Window::with_a_label();
    first.save_as("work.umapscope");
    first.label_rows([0], "unsaved");
    let mut first = first.crashed();
    let mut second = Window::new(Backend::Cpu);
    second.open(first.path("work.umapscope"));
    second.label_rows([2], "saved");
    second.save();

    first.click("Recover it");
    first.settle();
    first.save();
    first.harness.get_by_label("The project has changed");
    assert_eq!(first.saved_label_names("work.umapscope"), ["middle", "saved"]);
}

#[test]
fn a_rewritten_h5ad_gives_no_genes_and_the_work_is_saved_without_them() {
    let mut window = Window::with_labelled_cells();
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
    let Project { table, document } = window.read_project("work.umapscope");
    let document = document.unwrap();
    assert!(table.column_index("X").is_err());
    assert!(table.column_index("X_pca").is_ok());
    assert_eq!(document.labels, window.session().document.labels);
    assert_eq!(*document.subsets[0].map.as_ref().unwrap().positions, map);

    window.label_rows([5], "later");
    let mut window = window.crashed();
    window.click("Recover it");
    window.settle();
    assert_eq!(window.labels(0), [("first", 3), ("later", 1)]);
}

#[test]
fn saved_genes_can_be_read_after_their_source_has_changed_but_not_after_the_project_has_too() {
    let mut window = Window::with_labelled_cells();
    let expected = read_gene(window.session().table()).unwrap();
    window.save_as("work.umapscope");
    rewrite(&window.path("cells.h5ad"), "other contents");
    window.label_rows([5], "later");
    window.save();
    assert_eq!(read_gene(window.session().table()).unwrap(), expected);
    let reopened = window.read_project("work.umapscope").table;
    assert_eq!(read_gene(&reopened).unwrap(), expected);

    let mut bytes = std::fs::read(window.path("work.umapscope")).unwrap();
    bytes.reverse();
    rewrite(&window.path("work.umapscope"), bytes);
    for table in [window.session().table(), &reopened] {
        assert!(read_gene(table).unwrap_err().to_string().contains("it has changed since it was opened"));
    }
}

#[test]
fn labels_whose_rows_are_gone_are_not_dropped_without_asking() {
    let mut window = Window::with_a_label();
    rewrite(&window.path("groups.csv"), sorted_groups_without_ten_rows());
    window.add_metadata(ROWS - 10);
    window.wait_for_prompt();
    window.harness.get_by_label_contains("10 labelled rows could not be found");
    window.click("Cancel");
    assert_eq!(window.labels(0), [("middle", 100)]);

    let mut window = window.crashed();
    rewrite(&window.path("groups.csv"), sorted_groups_without_ten_rows());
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
    assert!(window.session().table().column_index("site").is_ok());
    window.assert_group_b_is_labelled();

    let mut window = window.crashed();
    std::fs::remove_file(window.path("moved.csv")).unwrap();
    window.write("copy.csv", groups_csv(ROWS));
    std::fs::rename(window.path("more.csv"), window.path("sites.csv")).unwrap();
    window.click("Recover it");
    for name in ["copy.csv", "sites.csv"] {
        window.locate(name);
    }
    window.settle();
    window.assert_group_b_is_labelled();

    // The next autosave has the new paths.
    let mut window = window.crashed();
    window.click("Recover it");
    window.settle();
    window.assert_group_b_is_labelled();
}
