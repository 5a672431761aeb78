//! Saving and opening projects, autosaves, and the prompts that guard unsaved work.

use egui::{ViewportCommand, ViewportEvent, ViewportId};

use super::*;
use crate::project::Theme;
use crate::table::Table;

impl Window {
    /// An autosave is two files: the work, and a lock.
    fn autosave_file_count(&self) -> usize {
        std::fs::read_dir(self.path("state/autosaves")).map_or(0, Iterator::count)
    }

    /// Presses the window's close button, and tells whether the app lets the window close.
    fn try_to_close(&mut self) -> bool {
        let viewports = &mut self.harness.input_mut().viewports;
        viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
        self.harness.step();
        let mut outputs = self.harness.output().viewport_output.values();
        let is_cancelled = outputs.any(|output| output.commands.contains(&ViewportCommand::CancelClose));
        self.harness.run_steps(3);
        !is_cancelled
    }

    /// Opens the prompt that confirms dropping a column.
    fn ask_to_drop(&mut self, column: &str) {
        self.click("Data");
        self.click_by_role(Role::Button, column);
        self.click("Drop…");
    }
}

/// Every cell of the table, with its column's name.
fn named_cells(table: &Table) -> Vec<(String, String)> {
    let columns = table.columns.iter();
    columns.flat_map(|column| (0..table.rows).map(|row| (column.name.clone(), column.cell(row)))).collect()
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
    window.settle();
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
    window.enter_path("work.umapscope");
    window.settle();
    let saved = window.session().document.clone();
    let saved_selection = window.session().selection().clone();
    let saved_points = window.screen_points();
    let saved_cells = named_cells(window.session().table());
    assert!(saved.view.bounds.is_some());
    assert!(saved.view.point_style.colour_scale.log);
    assert_eq!(saved.subsets.len(), 2);
    assert!(saved_selection.count() > 0);
    assert!(!window.session().is_unsaved());
    assert_eq!(window.autosave_file_count(), 0);
    assert!(window.try_to_close());

    let mut window = window.restarted();
    std::fs::remove_file(window.path("groups.csv")).unwrap();
    window.click("work.umapscope");
    window.settle();
    let mut opened = window.session().document.clone();
    // The window fits the saved bounds to its own shape, so they are only nearly the same.
    assert!(opened.view.bounds.is_some());
    assert!(
        window.screen_points().iter().zip(saved_points).all(|(point, saved)| point.distance(saved) < 60.0)
    );
    opened.view.bounds = saved.view.bounds;
    assert_eq!(opened, saved);
    assert_eq!(*window.session().selection(), saved_selection);
    assert_eq!(window.positions(), map);
    assert_eq!(named_cells(window.session().table()), saved_cells);
    assert!(!window.session().is_unsaved());

    window.name_selection("found");
    window.press(Modifiers::COMMAND, Key::S);
    window.settle();
    assert_eq!(window.saved_label_names("work.umapscope"), ["middle", "found"]);
}

#[test]
fn labels_come_back_after_a_crash_and_a_running_windows_autosave_is_left_alone() {
    let mut window = Window::with_a_label();
    let labels = window.session().document.labels.clone();
    let map = window.positions();
    window.wait_for_session("the autosave", Session::is_autosaved);
    #[cfg(unix)]
    for file in std::fs::read_dir(window.path("state/autosaves")).unwrap() {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_eq!(window.autosave_file_count(), 2);
    assert!(RecoveryFile::find_all(&window.path("state")).is_empty());

    let mut window = window.restarted();
    window.click("Later");
    window.click("groups.csv");
    window.wait_for_prompt();
    window.click("Recover it");
    window.settle();
    assert_eq!(window.session().document.labels, labels);
    assert_eq!(window.positions(), map);
    assert!(window.session().is_unsaved());

    let mut window = window.crashed();
    window.write("groups.csv", "id,group,p,q,r,s,t\nx,a,1,2,3,4,5\n");
    window.click("Recover it");
    window.wait_for_failed_load();
    window.harness.get_by_label_contains("only 0 of the 300 rows that the work was on can be recognised");
    let mut window = window.restarted();
    window.click("Discard it");
    assert_eq!(window.autosave_file_count(), 0);
}

#[test]
fn closing_or_opening_another_table_asks_only_when_there_is_work_to_lose() {
    assert!(Window::with_sample("Penguins").try_to_close());
    let mut window = Window::with_a_label();
    assert!(!window.try_to_close());
    window.click("Cancel");

    // Work that was discarded for a file that then fails to load is still there, and still unsaved.
    window.click("Open…");
    window.enter_path("absent.csv");
    window.click("Discard it");
    window.wait_for_failed_load();
    window.click("Close");
    assert_eq!(window.labels(0), [("middle", 100)]);
    assert!(!window.try_to_close());
    window.click("Cancel");

    window.click("Open…");
    window.click("Penguins");
    window.click("Save it");
    window.enter_path("kept.umapscope");
    window.wait_for_session("the next table", |session| session.table().rows == PENGUIN_ROWS);
    assert!(window.path("kept.umapscope").is_file());
    assert_eq!(window.autosave_file_count(), 0);
}

#[test]
fn the_help_lists_shortcuts_and_the_theme_is_remembered() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.press(Modifiers::NONE, Key::F1);
    window.harness.get_by_label("Ctrl+Shift+Z");
    window.click("Close");

    window.click("More");
    window.click("Light");
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    assert_eq!(window.restarted().harness.state().preferences.theme, Theme::Light);
}

#[test]
fn a_project_saves_the_last_epoch_after_scrubbing_back_and_no_bounds_after_an_extreme_zoom() {
    let mut window = Window::with_a_label();
    let finished = window.positions();
    window.drag_slider("Timeline", 0.1);
    window.harness.hover_at(window.screen_points()[0]);
    for _ in 0..14 {
        window.harness.event(Event::Zoom(0.001));
    }
    let window = window.saved_and_reopened();
    assert_eq!(window.positions(), finished);
    assert_eq!(window.session().document.view.bounds, None);
}

#[test]
fn a_dropped_column_is_in_no_export_project_or_recovery_and_the_other_work_stays() {
    let mut window = Window::with_a_label();
    window.press(Modifiers::NONE, Key::K);
    let map = window.positions();
    window.ask_to_drop("id");
    window.click("Drop them");
    window.settle();
    assert_eq!(window.positions(), map);
    assert_eq!(window.session().document.pins.len(), 1);
    window.click("Export…");
    assert!(window.export_to("map.csv").starts_with("group,p,q,r,s,t,label,"));

    // The column t is a feature, so the maps that were made from it go too.
    window.ask_to_drop("t");
    window.harness.get_by_label_contains("are removed: All rows, Run 1.");
    window.click("Drop them");
    window.settle();
    let mut window = window.crashed();
    window.click("Recover it");
    window.settle();
    let window = window.saved_and_reopened();
    let names: Vec<&str> =
        window.session().table().columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names, ["group", "p", "q", "r", "s", "label"]);
    assert_eq!(window.labels(0), [("middle", 100)]);
    assert!(window.session().document.pins.is_empty());
}
