//! Work that follows its rows when the table's file is read again, or recovered after the file has changed.

use std::collections::BTreeMap;

use super::*;
use crate::project::{Map, RecoveryFile};
use crate::table::read::ReadOptions;
use crate::testing::rewrite;

/// What becomes of the `id` column when the file is sorted.
#[derive(Clone, Copy)]
enum Ids {
    Kept,
    /// The ids count the sorted rows, so only the other cells tell which row is which.
    Renumbered,
}

impl Workspace {
    /// Opens `groups.csv`, in which group b is then selected and labelled "middle".
    fn open_labelled_groups(&self) -> Session {
        let mut session = self.open_groups(quick_settings());
        session.select_in_legend("b");
        session.name_selection("middle");
        session
    }

    /// Rewrites `groups.csv` with its rows sorted by group.
    fn sort_groups_file(&self, ids: Ids) {
        let text = groups_csv(GROUPS_ROWS);
        let (header, rows) = text.split_once('\n').unwrap();
        let mut rows: Vec<(&str, &str)> = rows.lines().map(|line| line.split_once(',').unwrap()).collect();
        rows.sort_by_key(|&(_, cells)| cells);
        let lines = rows.iter().enumerate().map(|(index, (id, cells))| match ids {
            Ids::Kept => format!("{id},{cells}\n"),
            Ids::Renumbered => format!("{index:04},{cells}\n"),
        });
        rewrite(&self.path("groups.csv"), format!("{header}\n{}", lines.collect::<String>()));
    }

    /// Reads the session's file again with a metadata file of one column. Checks that the user need not be asked.
    fn reread_with_metadata(&self, mut shown: Session, column: &str) -> Session {
        let metadata = self.write("more.csv", &format!("{column}\n{}", "x\ny\n".repeat(GROUPS_ROWS / 2)));
        let request =
            shown.request_to_reread(ReadOptions { metadata: Some(metadata), ..shown.origin.reading.clone() });
        assert!(shown.hands_on_all_to(&request));
        let loaded = request.start_loading(Some(&shown), &self.context).wait().unwrap();
        assert_eq!(shown.labels_lost_to(&loaded), None);
        let mut session = Session::open(request, loaded, Some(&mut shown), &self.context);
        session.settle();
        session
    }
}

/// Checks that "middle" is the label of just the rows of group b.
#[track_caller]
fn assert_group_b_is_labelled(session: &Session) {
    let groups = &session.table().columns[session.table().column_index("group").unwrap()];
    for row in 0..session.table().rows {
        let expected = (groups.cell(row) == "b").then_some("middle");
        assert_eq!(session.document.labels[0].categories.name_of(row), expected, "row {row}");
    }
}

/// The points of a map by their rows' values of `p`, which differ for all rows and so do not depend on their order.
fn points_by_p(session: &Session, map: &Map) -> BTreeMap<String, [f32; 2]> {
    let p = &session.table().columns[session.table().column_index("p").unwrap()];
    let keys = map.rows.iter(GROUPS_ROWS).map(|row| p.cell(row));
    keys.zip(map.positions.points().iter().copied()).collect()
}

#[test]
fn labels_pins_and_subsets_follow_their_rows_when_the_file_was_sorted_before_a_recovery() {
    let pinned_points = |session: &Session| points_by_p(session, &session.document.pins[0].map);
    let subset_points =
        |session: &Session| points_by_p(session, session.document.subsets[1].map.as_ref().unwrap());
    for ids in [Ids::Kept, Ids::Renumbered] {
        let mut workspace = Workspace::new();
        workspace.context.state_folder = Some(workspace.path("state"));
        let mut session = workspace.open_labelled_groups();
        session.edit_and_settle(DocumentCommand::Pin);
        session.edit_and_settle(DocumentCommand::DrillIn);
        let pinned_before = pinned_points(&session);
        let subset_before = subset_points(&session);
        session.update_until(Session::is_autosaved);
        // A session that is dropped and not closed leaves its autosave, as in a crash.
        drop(session);

        workspace.sort_groups_file(ids);
        let recovery = RecoveryFile::find_all(&workspace.path("state")).pop().unwrap();
        let recovered = workspace.load(OpenRequest::to_recover(recovery), None);
        assert_group_b_is_labelled(&recovered);
        assert_eq!(pinned_points(&recovered), pinned_before);
        assert_eq!(subset_points(&recovered), subset_before);
        assert!(recovered.rows().iter(GROUPS_ROWS).eq(100..200));
    }
}

#[test]
fn labels_follow_their_rows_when_the_file_was_sorted_before_it_is_read_again() {
    for ids in [Ids::Kept, Ids::Renumbered] {
        let workspace = Workspace::new();
        let session = workspace.open_labelled_groups();
        workspace.sort_groups_file(ids);
        let session = workspace.reread_with_metadata(session, "site");
        assert!(session.table().column_index("site").is_ok());
        assert_group_b_is_labelled(&session);
    }
}

#[test]
fn a_label_column_is_renamed_when_added_metadata_has_its_name() {
    let workspace = Workspace::new();
    let session = workspace.reread_with_metadata(workspace.open_labelled_groups(), "label");
    assert_eq!(session.label_counts(0), [("middle", 100)]);
    assert_eq!(session.document.labels[0].name, "label_2");
    assert_eq!(session.tables.source().columns.len(), 8);
    assert!(session.is_unsaved());
}
