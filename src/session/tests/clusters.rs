//! Clusters, which become a label column.

use super::*;
use crate::analysis::clusters::Granularity;
use crate::analysis::{Condition, Filter, Query};

const THE_THREE_GROUPS: [(&str, u32); 3] = [("group c", 100), ("group a", 100), ("group b", 100)];

/// Finds clusters as a drag of the resolution slider does, which asks to replace the first label column.
fn find_clusters(session: &mut Session, resolution: f64) {
    session.edit_and_settle(DocumentCommand::Cluster {
        granularity: Granularity::Resolution(resolution),
        replaces: Some(0),
    });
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
    session.select_in_legend("group b");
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

#[test]
fn a_renamed_cluster_keeps_its_name_through_other_resolutions_and_a_saved_project() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    find_clusters(&mut session, 0.04);
    let rename = LabelEdit::Rename { old: "group b".into(), new: "middle".into() };
    session.edit_and_settle(DocumentCommand::EditLabels(Some(0), rename));
    let mut session = workspace.saved_and_reopened(&session);
    assert_eq!(session.shown_clusters(), Some(0));
    find_clusters(&mut session, 5.0);
    assert_eq!(Vec::from_iter(session.document.labels[0].unused_user_names()), ["middle"]);
    find_clusters(&mut session, 0.04);
    assert_eq!(session.label_counts(0), [("group c", 100), ("group a", 100), ("middle", 100)]);
}

#[test]
fn the_clusters_of_a_drilled_map_are_folded_into_those_of_its_parent() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    find_clusters(&mut session, 0.04);
    session.select_in_legend("group b");
    session.edit_and_settle(DocumentCommand::DrillIn);
    session.edit_and_settle(DocumentCommand::Cluster { granularity: Granularity::Count(2), replaces: None });
    session.edit_and_settle(DocumentCommand::FoldLabels { finer: 1, into: 0 });
    assert_eq!(session.document.labels.len(), 1);
    let labels = session.label_counts(0);
    assert_eq!(labels[..2], THE_THREE_GROUPS[..2]);
    assert_eq!(
        labels[2..]
            .iter()
            .filter(|(name, _)| name.starts_with("group b: "))
            .map(|(_, rows)| rows)
            .sum::<u32>(),
        100
    );
    assert_eq!(labels.len(), 4);
    session.edit_and_settle(DocumentCommand::Undo);
    assert_eq!(session.label_counts(0), THE_THREE_GROUPS);
}

#[test]
fn a_dropped_column_leaves_no_trace_in_the_names_of_clusters() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    find_clusters(&mut session, 0.04);
    session.select_in_legend("group b");
    session.edit_and_settle(DocumentCommand::DrillIn);
    assert_eq!(session.document.shown().name, "cluster: group b");
    let condition = Condition::Among([Some("group b".into())].into());
    let filters = vec![Filter { field: session.document.label_field(0), condition }];
    session.edit_and_settle(DocumentCommand::SetQuery(Query { filters, ..Query::default() }));

    session.edit_and_settle(DocumentCommand::DropColumns(vec!["group".into()]));
    assert_eq!(session.document.shown().name, "100 rows");
    assert_eq!(session.document.query.filters[0].condition, Condition::Among([Some("3".into())].into()));
    assert_eq!(session.selection().count(), 100);
    assert_eq!(session.label_counts(0), [("1", 100), ("2", 100), ("3", 100)]);
}

#[test]
fn settings_start_the_analyses_that_they_ask_for_and_record_them() {
    let workspace = Workspace::new();
    let mut settings = quick_settings();
    settings.analysis.set_granularity(Granularity::Count(3));
    settings.analysis.row_scores = true;
    settings.analysis.check_label = Some("group".into());
    let session = workspace.open_groups(settings.clone());
    assert_eq!(session.label_counts(0), THE_THREE_GROUPS);
    assert_eq!(session.settings().analysis, settings.analysis);
}
