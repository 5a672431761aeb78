//! The window after a lost GPU or a panic, and its guards against spreadsheet formulas and stale dialogs.

use super::*;
use crate::table::read::Sample;
use crate::table::write::clipboard_text;
use crate::util::error::catch_panic;

/// A window in which group b has the label "=1+1", and its map.
fn window_with_a_formula_label(backend: Backend) -> (Window, Matrix) {
    let mut window = Window::with_groups(backend);
    let map = window.finished_map();
    window.lasso_group(1, Modifiers::SHIFT);
    window.name_selection("=1+1");
    (window, map)
}

#[test]
fn a_lost_compute_device_is_reported_and_no_work_is_lost() {
    let (mut window, map) = window_with_a_formula_label(Backend::Gpu);
    window.harness.state().context.engine.shared_gpu().wait().unwrap().simulate_device_loss();
    window.click("Restart");
    assert_eq!(window.finished_map(), map);
    assert_eq!(window.labels(0), [("=1+1", 100)]);
    window.harness.get_by_label_contains("The GPU failed, so it is opened again");
}

#[test]
fn a_panic_in_the_window_keeps_the_work_for_the_next_window() {
    let (window, map) = window_with_a_formula_label(Backend::Cpu);
    let Window { harness, folder, _window_lock } = window;
    let crash_restart = harness.state().crash_restart.clone();
    let outcome = catch_panic::<()>(move || {
        // The app is dropped while the panic unwinds.
        let _harness = harness;
        panic!("on purpose")
    });

    let mut window = Window::in_folder(folder, Backend::Cpu);
    window
        .harness
        .state_mut()
        .resume_after_crash(&outcome.unwrap_err().to_string(), crash_restart.autosave().unwrap());
    window.settle();
    assert_eq!(window.positions(), map);
    assert_eq!(window.labels(0), [("=1+1", 100)]);
    assert!(window.session().is_unsaved());
    window.harness.get_by_label_contains("on purpose. Your work is back");
}

#[test]
fn a_label_that_looks_like_a_formula_is_escaped_in_copies_and_exports_unless_raw_text_is_chosen() {
    let (mut window, _) = window_with_a_formula_label(Backend::Cpu);
    let warnings = Warnings::default();
    let copy =
        |raw_text| clipboard_text(window.session().table(), &[7], &[1], &[], raw_text, &warnings).unwrap();
    assert_eq!(copy(false), "label\n'=1+1\n");
    assert_eq!(copy(true), "label\n=1+1\n");
    assert_eq!(warnings.take().len(), 1);

    window.click("Export…");
    assert_eq!(window.export_to("safe.csv").matches(",'=1+1,").count(), 100);
    window.harness.get_by_label_contains("An apostrophe was put before 100 cells");

    window.click("Export…");
    window.click("Raw text");
    assert_eq!(window.export_to("raw.csv").matches(",=1+1,").count(), 100);
}

#[test]
fn a_dialog_closes_when_another_table_has_loaded() {
    let mut window = Window::with_groups(Backend::Cpu);
    let penguins = TableSource::Sample(Sample::ALL[1]);
    // No frame runs in between, so the load cannot end before the dialog is open.
    for command in [AppCommand::Open(penguins), AppCommand::OpenDialog(DialogKind::Export)] {
        window.harness.state_mut().queue(command);
        window.harness.state_mut().apply_commands();
    }
    assert!(window.harness.state().dialog.is_some());
    window.settle();
    assert_eq!(window.session().table().rows, PENGUIN_ROWS);
    assert!(window.harness.state().dialog.is_none());
}
