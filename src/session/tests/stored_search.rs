//! The neighbour search that a project keeps.

use super::*;
use crate::analysis::clusters::Granularity;
use crate::project::search_in;

fn set_min_dist(session: &mut Session, min_dist: f64) {
    let params = Params { min_dist, ..session.document.config().params.clone() };
    session.edit_and_settle(DocumentCommand::SetParams(params));
}

/// Whether the last run for the map on show made a new search.
fn has_searched(session: &Session) -> bool {
    let RunStatus::Done { timings, .. } = &session.run().status else { panic!("the run has not ended") };
    timings.neighbors.is_some()
}

#[test]
fn a_reopened_project_clusters_and_retunes_with_its_search_and_restarts_with_a_new_one() {
    let workspace = Workspace::new();
    let mut original = workspace.open_groups(quick_settings());
    let mut reopened = workspace.saved_and_reopened(&original);
    let stored = reopened.runner.kept_search.for_runs().unwrap();
    let found = original.runner.kept_search.for_saving().unwrap();
    assert_eq!(stored.neighbors.by_row(30), found.neighbors.by_row(30));

    reopened.edit_and_settle(DocumentCommand::Cluster {
        granularity: Granularity::Resolution(5.0),
        replaces: None,
    });
    assert!(Arc::ptr_eq(&reopened.derived.neighbor_graph.current().unwrap().unwrap().search, &stored));
    set_min_dist(&mut reopened, 0.5);
    assert!(!has_searched(&reopened));
    reopened.edit_and_settle(DocumentCommand::Restart);
    assert!(has_searched(&reopened));

    original.edit_and_settle(DocumentCommand::Cluster {
        granularity: Granularity::Resolution(5.0),
        replaces: None,
    });
    assert_eq!(reopened.document.labels[0].categories.codes, original.document.labels[0].categories.codes);
}

#[test]
fn the_search_of_the_whole_table_is_saved_from_a_subset_and_by_a_session_that_made_no_run() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(quick_settings());
    session.edit_and_settle(DocumentCommand::SelectRows((0..100).collect(), SetOperation::Replace));
    session.edit_and_settle(DocumentCommand::DrillIn);
    let reopened = workspace.saved_and_reopened(&session);
    workspace.save(&reopened, "again.umapscope");
    assert_eq!(search_in(&workspace.path("again.umapscope")).unwrap().neighbors.vertices(), GROUPS_ROWS);
}

#[test]
fn the_search_of_other_features_is_not_used() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    let outdated = session.runner.kept_search.for_saving().unwrap();
    session.edit_and_settle(DocumentCommand::SetRecipe(session.recipe_with_role("dose", Role::Label)));
    let path = workspace.path("mixed.umapscope");
    let table = session.tables.source();
    Project::save(&path, table, &session.document, Some(&outdated), None, &Warnings::default()).unwrap();
    let mut reopened = workspace.open("mixed.umapscope");
    assert!(reopened.runner.kept_search.for_runs().is_some());
    set_min_dist(&mut reopened, 0.5);
    assert!(has_searched(&reopened));
}

#[test]
fn dropping_a_column_drops_the_search() {
    let workspace = Workspace::new();
    let mut reopened = workspace.saved_and_reopened(&workspace.open("table.csv"));
    reopened.edit(DocumentCommand::DropColumns(vec!["dose".into()])).unwrap();
    assert!(reopened.runner.kept_search.for_saving().is_none());

    let mut settings = quick_settings();
    settings.reading.drop = vec!["kind".into()];
    let without_kind = workspace.load(workspace.request("saved.umapscope", settings), None);
    assert!(without_kind.runner.kept_search.for_runs().is_none());
}
