//! What a session holds once it has been opened, saved and opened again.

use super::*;
use crate::analysis::{Query, SetOperation};
use crate::project::MapOrigin;
use crate::table::ColumnId;

#[test]
fn the_document_holds_a_map_as_soon_as_its_run_has_ended() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    let first = session.positions();
    session.edit(DocumentCommand::SetParams(Params { seed: 1, ..session.params().clone() })).unwrap();
    assert!(session.document.shown().needs_run);

    session.update_until(Session::is_settled);
    let subset = session.document.shown();
    assert!(!subset.needs_run);
    assert_eq!(subset.map, session.run().map());
    assert_eq!(subset.map.as_ref().unwrap().origin, MapOrigin::Fresh);
    assert_ne!(session.positions(), first);
}

#[test]
fn a_reopened_project_has_the_notes_and_warnings_of_its_run() {
    let workspace = Workspace::new();
    let mut settings = quick_settings();
    settings.umap.n_neighbors = 2 * ROWS;
    let session = workspace.load(workspace.request("table.csv", settings), None);
    let notes = session.run().notes.clone();
    assert!(notes.remarks.iter().any(|remark| remark.contains("kind")), "{notes:?}");
    assert!(notes.warnings[0].contains("n_neighbors was lowered"), "{notes:?}");

    workspace.save(&session, "saved.umapscope");
    assert_eq!(workspace.open("saved.umapscope").run().notes, notes);
}

#[test]
fn a_dropped_column_is_named_in_no_note_of_the_maps_that_stay() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    let map = session.positions();
    session.edit_and_settle(DocumentCommand::DropColumns(vec!["kind".into()]));
    assert_eq!(session.positions(), map);
    assert!(session.run().notes.remarks.iter().all(|remark| !remark.contains("kind")));
}

#[test]
fn rows_that_are_added_just_after_opening_wait_for_the_gpu() {
    let workspace = Workspace::new();
    workspace.save(&workspace.open("table.csv"), "saved.umapscope");
    let new_rows = workspace.write("new.csv", &table_csv().replace('1', "2"));
    let opening_lock = crate::gpu::DEVICE_OPEN_LOCK.lock();
    let on_gpu = Workspace::on(Backend::Gpu);
    let request = workspace.request("saved.umapscope", Settings::default());
    let loaded = request.start_loading(None, &on_gpu.context).wait().unwrap();
    let mut session = Session::open(request, loaded, None, &on_gpu.context);

    // The device cannot be opened while the lock is held, so these rows are added before there is one.
    session.edit(DocumentCommand::AddRows(new_rows.clone())).unwrap();
    std::thread::sleep(Duration::from_millis(200));
    session.update();
    drop(opening_lock);
    assert_eq!(session.document.added_tables, [], "the rows were placed without the GPU");

    session.settle();
    session.edit_and_settle(DocumentCommand::AddRows(new_rows));
    let positions = |index: usize| &session.document.added_tables[index].placed.as_ref().unwrap().1.positions;
    assert_eq!(positions(0), positions(1));
}

#[test]
fn a_field_keeps_its_column_while_label_columns_come_and_go() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    session.edit_and_settle(DocumentCommand::SelectRows(vec![0, 1], SetOperation::Replace));
    for name in ["first", "second"] {
        session.edit_and_settle(DocumentCommand::EditLabels(None, LabelEdit::NameSelection(name.into())));
    }
    let second = session.document.view.coloured_by.unwrap();
    assert!(matches!(second.column, ColumnId::Label(_)));

    session.edit_and_settle(DocumentCommand::EditLabels(Some(0), LabelEdit::RemoveColumn));
    assert_eq!(session.document.view.coloured_by, Some(second));
    assert_eq!(session.table().column(second.column).cell(0), "second");

    workspace.save(&session, "saved.umapscope");
    let reopened = workspace.open("saved.umapscope");
    assert_eq!(reopened.table().column(reopened.document.view.coloured_by.unwrap().column).cell(0), "second");
}

#[test]
fn a_command_for_a_label_column_that_has_just_been_undone_is_ignored() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    let usual_colours = session.document.view.coloured_by;
    session.edit_and_settle(DocumentCommand::SelectRows(vec![0], SetOperation::Replace));
    session.edit_and_settle(DocumentCommand::EditLabels(None, LabelEdit::NameSelection("one".into())));
    let labels = session.document.label_field(0);
    let mut query = Query::default();
    query.add_filter(labels);

    session.edit(DocumentCommand::Undo).unwrap();
    session.change_view(ViewCommand::ColourBy(Some(labels)));
    session.change_view(ViewCommand::NameBy(Some(labels)));
    session.edit_and_settle(DocumentCommand::SetQuery(query));
    assert!(session.document.fields().eq(usual_colours));
}
