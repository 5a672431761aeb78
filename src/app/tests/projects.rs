//! Projects, autosaves and figures.

use super::*;

impl Window {
    pub(super) fn with_a_label() -> Self {
        let mut window = Self::with_groups(Backend::Cpu);
        window.finished_map();
        window.click("b");
        window.name_selection("middle");
        window
    }

    fn autosaves(&self) -> usize {
        std::fs::read_dir(self.path("state/autosaves")).map_or(0, Iterator::count)
    }

    /// As the window's close button does. Tells whether the window lets itself be closed.
    fn lets_close(&mut self) -> bool {
        let viewports = &mut self.harness.input_mut().viewports;
        viewports.entry(egui::ViewportId::ROOT).or_default().events.push(egui::ViewportEvent::Close);
        self.harness.step();
        let is_cancelled = self.has_sent(&egui::ViewportCommand::CancelClose);
        self.harness.run_steps(3);
        !is_cancelled
    }

    fn has_sent(&self, command: &egui::ViewportCommand) -> bool {
        self.harness.output().viewport_output.values().any(|viewport| viewport.commands.contains(command))
    }
}

#[test]
fn a_saved_project_opens_with_everything_equal_when_its_source_is_gone() {
    let mut window = Window::with_a_label();
    window.press(Modifiers::NONE, Key::K);
    window.click("Invert");
    window.click("Drill in");
    window.click("Parameters");
    window.drag_slider("min_dist", 0.4);
    let map = window.finished_map();
    window.click("Find");
    window.enter("Search rows", "02");
    window.click("Add a filter");
    window.enter("Search fields", "group");
    window.settle();
    window.click("group is a");
    window.click("Colour by");
    window.enter("Search fields", "q");
    window.settle();
    window.click("Log");
    window.click("Runs");
    window.click("Compare Run 1");
    let middle = window.harness.get_by_label("Map").rect().center();
    window.drag(&[middle, middle + vec2(20.0, 5.0), middle + vec2(40.0, 10.0)], Modifiers::NONE);
    window.settle();

    window.press(Modifiers::COMMAND, Key::S);
    window.enter_path(&window.path("work.umapscope"));
    window.settle();
    let (work, selection, places) =
        (window.session().document.clone(), window.session().selection().clone(), window.on_screen());
    let cells = |table: &crate::table::Table| {
        Vec::from_iter(
            table
                .columns
                .iter()
                .flat_map(|column| (0..ROWS).map(|row| (column.name.clone(), column.cell(row)))),
        )
    };
    let saved_cells = cells(window.session().table());
    assert!(
        work.view.bounds.is_some()
            && work.view.point_style.colour_scale.log
            && selection.count() > 0
            && work.subsets.len() == 2
    );
    assert!(!window.session().is_unsaved() && window.autosaves() == 0 && window.lets_close());

    let mut window = window.restarted();
    std::fs::remove_file(window.path("groups.csv")).unwrap();
    window.click("work.umapscope");
    window.settle();
    let mut opened = window.session().document.clone();
    assert!(
        window.on_screen().iter().zip(&places).all(|(now, then)| now.distance(*then) < 60.0)
            && opened.view.bounds.is_some()
    );
    // The window fits the saved bounds to its own shape.
    opened.view.bounds = work.view.bounds;
    assert_eq!((opened, window.session().selection(), window.positions()), (work, &selection, map));
    assert!(cells(window.session().table()) == saved_cells && !window.session().is_unsaved());

    window.name_selection("found");
    window.press(Modifiers::COMMAND, Key::S);
    window.settle();
    let source = TableSource::File(window.path("work.umapscope"));
    let again =
        Project::open(&source, &Default::default(), &crate::util::progress::Warnings::default()).unwrap();
    assert_eq!(again.document.unwrap().labels[0].categories.names, ["middle", "found"]);
}

#[test]
fn labels_come_back_after_a_crash_and_a_running_windows_autosave_is_left_alone() {
    let mut window = Window::with_a_label();
    let (labels, map) = (window.session().document.labels.clone(), window.positions());
    window.wait_for("the autosave", |app| app.session.as_ref().unwrap().is_autosaved());
    #[cfg(unix)]
    for file in std::fs::read_dir(window.path("state/autosaves")).unwrap() {
        let permissions = file.unwrap().metadata().unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }
    assert!(window.autosaves() == 2 && RecoveryFile::find_all(&window.path("state")).is_empty());

    let mut window = window.restarted();
    window.click("Later");
    window.click("groups.csv");
    window.wait_for("the offer", |app| app.prompt.is_some());
    window.harness.run_steps(2);
    window.click("Recover it");
    window.settle();
    assert!(
        window.session().document.labels == labels
            && window.positions() == map
            && window.session().is_unsaved()
    );

    let mut window = window.restarted();
    std::fs::write(window.path("groups.csv"), "id,group,p,q,r,s,t\nx,a,1,2,3,4,5\n").unwrap();
    window.click("Recover it");
    window.wait_for("the refusal", |app| app.failed_load.is_some());
    window.harness.get_by_label_contains("only 0 of the 300 rows that the work was on can be recognised");
    let mut window = window.restarted();
    window.click("Discard it");
    assert_eq!(window.autosaves(), 0);
}

#[test]
fn closing_or_opening_another_table_asks_only_when_there_is_work_to_lose() {
    assert!(Window::with_sample("Penguins").lets_close());
    let mut window = Window::with_a_label();
    assert!(!window.lets_close());
    window.click("Cancel");

    window.click("Open…");
    window.enter_path(&window.path("absent.csv"));
    window.click("Discard it");
    window.wait_for("the error", |app| app.failed_load.is_some());
    window.harness.run_steps(2);
    window.click("Close");
    assert!(window.labels(0) == [("middle", 100)] && !window.lets_close());
    window.click("Cancel");

    window.click("Open…");
    window.click("Penguins");
    window.click("Save it");
    window.enter_path(&window.path("kept.umapscope"));
    window.wait_for("the next table", |app| app.session.as_ref().unwrap().table().rows == 344);
    assert!(window.path("kept.umapscope").is_file() && window.autosaves() == 0);
}

#[test]
fn a_figure_has_the_title_legend_and_names_on_screen_and_the_theme_is_remembered() {
    let mut window = Window::with_a_label();
    window.click("Figure…");
    window.enter("Title", "Three groups");
    window.enter_path(&window.path("map.svg"));
    window.settle();
    let svg = std::fs::read_to_string(window.path("map.svg")).unwrap();
    let counts =
        [">Three groups<", ">middle<", ">unlabelled<", "<circle"].map(|part| svg.matches(part).count());
    assert_eq!(counts, [1, 2, 1, ROWS + 2]);

    window.press(Modifiers::NONE, Key::F1);
    window.harness.get_by_label("Ctrl+Shift+Z");
    window.click("Close");
    window.click("More");
    window.click("Light");
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    assert_eq!(window.restarted().harness.state().preferences.theme, crate::project::Theme::Light);
}

#[test]
fn neither_scrubbing_back_nor_zooming_without_end_spoils_a_save() {
    let mut window = Window::with_a_label();
    let finished = window.positions();
    window.drag_slider("Timeline", 0.1);
    window.harness.hover_at(window.on_screen()[0]);
    (0..14).for_each(|_| window.harness.event(Event::Zoom(0.001)));
    let window = window.saved_and_reopened();
    assert_eq!((window.positions(), window.session().document.view.bounds), (finished, None));
}

#[test]
fn labels_outlast_adding_metadata() {
    let mut window = Window::with_a_label();
    std::fs::write(window.path("more.csv"), "label\n".to_owned() + &"x\ny\n".repeat(ROWS / 2)).unwrap();
    window.harness.state_mut().commands.push(AppCommand::OpenDialog(DialogKind::Metadata).into());
    window.harness.run_steps(3);
    window.enter_path(&window.path("more.csv"));
    window.settle();
    assert!(window.labels(0) == [("middle", 100)] && window.session().document.labels[0].name == "label_2");
    assert!(window.session().tables.source().columns.len() == 8 && window.session().is_unsaved());
}

#[test]
fn a_dropped_column_is_in_no_export_project_or_recovery_and_the_other_work_stays() {
    let mut window = Window::with_a_label();
    window.press(Modifiers::NONE, Key::K);
    let map = window.positions();
    let drop = |window: &mut Window, name: &str| {
        window.click("Data");
        window.harness.get_by_role_and_label(Role::Button, name).click();
        window.harness.run_steps(3);
        window.click("Drop…");
    };
    drop(&mut window, "id");
    window.click("Drop them");
    window.settle();
    assert_eq!((window.positions(), window.session().document.pins.len()), (map, 1));
    window.click("Export…");
    window.enter_path(&window.path("map.csv"));
    window.settle();
    assert!(std::fs::read_to_string(window.path("map.csv")).unwrap().starts_with("group,p,q,r,s,t,label,"));

    drop(&mut window, "t");
    window.harness.get_by_label_contains("are removed: All rows, Run 1.");
    window.click("Drop them");
    window.settle();
    window.wait_for("the autosave", |app| app.session.as_ref().unwrap().is_autosaved());
    let mut window = window.restarted();
    window.click("Recover it");
    window.settle();
    let window = window.saved_and_reopened();
    let names = window.session().table().columns.iter().map(|column| column.name.as_str());
    assert_eq!(names.collect::<Vec<_>>(), ["group", "p", "q", "r", "s", "label"]);
    assert_eq!(window.labels(0), [("middle", 100)]);
    assert!(window.session().document.pins.is_empty());
}
