//! Lost devices, panics, and text that must stay text.

use super::*;
use crate::util::error::catch_panic;

fn labelled_window(backend: Backend) -> (Window, Matrix) {
    let mut window = Window::with_groups(backend);
    let map = window.finished_map();
    window.lasso_group(1, Modifiers::SHIFT);
    window.name_selection("=1+1");
    (window, map)
}

#[test]
fn a_lost_compute_device_is_told_of_and_costs_no_work() {
    let (mut window, map) = labelled_window(Backend::Gpu);
    window.harness.state().context.engine.shared_gpu().wait().unwrap().simulate_device_loss();
    window.click("Restart");
    assert!(window.finished_map() == map && window.labels(0) == [("=1+1", 100)]);
    window.harness.get_by_label_contains("The GPU failed, so it is opened again");
}

#[test]
fn a_panic_in_the_window_keeps_the_work_for_the_next_one() {
    let (window, map) = labelled_window(Backend::Cpu);
    let Window { harness, folder, _turn } = window;
    let rescue = harness.state().crash_restart.clone();
    let ended = catch_panic::<()>(move || {
        let _harness = harness;
        panic!("on purpose")
    });
    let mut window = Window::in_folder(folder, Backend::Cpu);
    window.harness.state_mut().resume(&ended.unwrap_err().to_string(), rescue.autosave().unwrap());
    window.settle();
    assert!(
        window.positions() == map && window.labels(0) == [("=1+1", 100)] && window.session().is_unsaved()
    );
    window.harness.get_by_label_contains("on purpose. Your work is back");
}

#[test]
fn a_label_is_no_formula_in_the_clipboard_or_an_export_unless_that_is_asked_for() {
    let (mut window, _) = labelled_window(Backend::Cpu);
    let (table, notes) = (window.session().table().clone(), crate::util::progress::Warnings::default());
    let copied = [false, true]
        .map(|raw| crate::table::write::clipboard_text(&table, &[7], &[1], &[], raw, &notes).unwrap());
    assert!(copied == ["label\n'=1+1\n", "label\n=1+1\n"] && notes.take().len() == 1);
    for (name, cell) in [("safe.csv", ",'=1+1,"), ("raw.csv", ",=1+1,")] {
        window.click("Export…");
        if name == "raw.csv" {
            window.click("Raw text");
        }
        window.enter_path(&window.path(name));
        window.settle();
        assert_eq!(std::fs::read_to_string(window.path(name)).unwrap().matches(cell).count(), 100);
    }
    window.harness.get_by_label_contains("An apostrophe was put before 100 cells");
}

#[test]
fn a_dialog_does_not_outlive_its_table() {
    let mut window = Window::with_groups(Backend::Cpu);
    let commands = [
        AppCommand::Open(TableSource::Sample(crate::table::read::Sample::ALL[1])),
        AppCommand::OpenDialog(DialogKind::Export),
    ];
    for command in commands {
        window.harness.state_mut().queue(command);
        window.harness.state_mut().apply_commands();
    }
    assert!(window.harness.state().dialog.is_some());
    window.settle();
    assert!(window.session().table().rows == 344 && window.harness.state().dialog.is_none());
}
