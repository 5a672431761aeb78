//! Supervised maps whose target is a label column.

use std::ops::Range;

use super::*;
use crate::figure::PageOptions;
use crate::linalg::squared_distance;
use crate::table::external_inputs::ExternalInputSettings;

/// Rows that are labelled "early". They come from all three groups alike.
const EARLY_ROWS: Range<u32> = 0..140;

fn label_rows(session: &mut Session, rows: Range<u32>, name: &str) {
    session.edit_and_settle(DocumentCommand::SelectRows(rows.collect(), SetOperation::Replace));
    session.name_selection(name);
}

fn set_target(session: &mut Session, column: Option<&str>) {
    let settings = ExternalInputSettings { target: column.map(String::from), ..Default::default() };
    session.edit_and_settle(DocumentCommand::SetExternalInputs(settings, Default::default()));
}

/// How many of `EARLY_ROWS` have their nearest point on the map in the first half of the table.
fn early_rows_with_an_early_neighbor(map: &Matrix) -> usize {
    let nearest = |row: usize| {
        let distance = |other: usize| squared_distance(map.row(row), map.row(other));
        let others = (0..GROUPS_ROWS).filter(|&other| other != row);
        others.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap()
    };
    EARLY_ROWS.filter(|&row| nearest(row as usize) < GROUPS_ROWS / 2).count()
}

#[test]
fn a_label_column_supervises_a_map_that_keeps_its_target_until_that_is_set_again() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(Settings::default());
    let unsupervised = session.positions();
    label_rows(&mut session, EARLY_ROWS, "early");
    label_rows(&mut session, 150..290, "late");
    set_target(&mut session, Some("label"));
    let supervised = session.positions();
    let [by_chance, with_target] = [&unsupervised, &supervised].map(early_rows_with_an_early_neighbor);
    assert!(by_chance < 100, "{by_chance}");
    assert!(with_target > 125, "{with_target}");

    let mut session = workspace.saved_and_reopened(&session);
    assert_eq!(session.displayed_positions(), supervised);
    assert!(!session.derived.target_status.is_outdated());
    let figure = session.figure(PageOptions::new(String::new(), Default::default())).unwrap();
    assert_eq!(figure.target_name.as_deref(), Some("label"));

    label_rows(&mut session, 299..300, "late");
    assert!(session.derived.target_status.is_outdated());
    session.edit_and_settle(DocumentCommand::Restart);
    assert_eq!(session.positions(), supervised);
    set_target(&mut session, Some("label"));
    assert_ne!(session.positions(), supervised);
    set_target(&mut session, None);
    assert_eq!(session.positions(), unsupervised);
}
