//! Rows of another table that are placed on the map.

use super::*;

/// The position of each added row, and whether it is marked as far from the map's rows.
fn markers(session: &Session) -> Vec<([f32; 2], bool)> {
    session.markers().iter().map(|added| (added.marker.position, added.marker.is_far)).collect()
}

#[test]
fn added_rows_follow_a_retuned_map_and_are_kept_in_the_project() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    let first_map = session.positions();
    // The file has a copy of row 1, and a row that is far from all others.
    let text = groups_csv(GROUPS_ROWS);
    let lines: Vec<&str> = text.lines().collect();
    let new_rows =
        workspace.write("new.csv", &format!("{}\n{}\n9999,z,500,0,-500,0,0\n", lines[0], lines[2]));
    session.edit_and_settle(DocumentCommand::AddRows(new_rows));
    assert_eq!(markers(&session)[0], (first_map.points()[1], false));

    session.edit_and_settle(DocumentCommand::SetParams(Params { min_dist: 0.6, ..session.params().clone() }));
    let retuned_map = session.positions();
    assert_ne!(retuned_map, first_map);
    assert_eq!(markers(&session)[0], (retuned_map.points()[1], false));
    assert_eq!(markers(&workspace.saved_and_reopened(&session)), markers(&session));
}
