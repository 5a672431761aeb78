//! Clusters, which become a label column.

use super::*;

const THE_THREE_GROUPS: [(&str, u32); 3] = [("1", 100), ("2", 100), ("3", 100)];

/// Finds clusters as a drag of the resolution slider does, which asks to replace the first label column.
fn find_clusters(session: &mut Session, resolution: f64) {
    session.edit_and_settle(DocumentCommand::Cluster { resolution, replaces: Some(0) });
    session.history.end_gesture();
}

#[test]
fn clusters_follow_the_resolution_in_one_label_column_and_leave_the_map_alone() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    let map = session.positions();
    find_clusters(&mut session, 5.0);
    assert!(session.label_counts(0).len() > 12);

    find_clusters(&mut session, 0.04);
    assert_eq!(session.document.labels.len(), 1);
    assert_eq!(session.label_counts(0), THE_THREE_GROUPS);
    let codes = &session.document.labels[0].categories.codes;
    assert!((0..GROUPS_ROWS).all(|row| codes[row] == codes[row % 3]));
    assert_eq!(session.displayed_positions(), map);
}

#[test]
fn the_clusters_of_a_subset_get_a_new_column_and_are_undone_in_one_step() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    find_clusters(&mut session, 0.04);
    session.select_in_legend("2");
    // The clusters are asked for while the subset's run is still under way.
    session.edit(DocumentCommand::DrillIn).unwrap();
    find_clusters(&mut session, 1.5);
    assert_eq!(session.label_counts(0), THE_THREE_GROUPS);
    assert_eq!(session.label_counts(1).iter().map(|(_, rows)| rows).sum::<u32>(), 100);

    session.edit_and_settle(DocumentCommand::Undo);
    assert_eq!(session.document.labels.len(), 1);
    session.edit_and_settle(DocumentCommand::Undo);
    assert_eq!(session.document.subsets.len(), 1);
    assert_eq!(session.label_counts(0), THE_THREE_GROUPS);
    assert_eq!(
        session.document.view.coloured_by.and_then(|field| session.document.label_index(field)),
        Some(0)
    );
}
