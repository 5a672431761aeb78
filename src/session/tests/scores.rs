//! The scores of each point, which tell how far the map can be trusted there.

use super::*;
use crate::analysis::reliability::PointScore;

/// Colours the map by a score, and returns the score of each row once it is computed.
fn colour_by_score(session: &mut Session, score: PointScore) -> Vec<f64> {
    session.change_view(ViewCommand::ColourBy(Some(score.field())));
    session.update_until(|session| session.derived.point_scores.column(score).is_some());
    session.settle();
    session.tables.scored().numbers(score.field()).unwrap()
}

#[test]
fn a_retune_drops_the_old_scores_and_reruns_with_other_seeds_leave_the_map_alone() {
    let workspace = Workspace::new();
    let mut session = workspace.open_groups(Settings::default());
    let kept = colour_by_score(&mut session, PointScore::NeighborsKept);
    assert!(kept.iter().sum::<f64>() < 0.8 * GROUPS_ROWS as f64);

    // With 100 neighbours, each row's neighbourhood is its whole group, in the data and on any map.
    session.edit(DocumentCommand::SetParams(Params { n_neighbors: 100, ..Params::default() })).unwrap();
    session.update();
    assert!(session.derived.point_scores.column(PointScore::NeighborsKept).is_none());
    assert_eq!(colour_by_score(&mut session, PointScore::NeighborsKept), [1.0; GROUPS_ROWS]);

    let map = session.positions();
    assert_eq!(colour_by_score(&mut session, PointScore::Instability), [0.0; GROUPS_ROWS]);
    assert_eq!(session.displayed_positions(), map);
    let reruns = session.derived.reruns.maps();
    assert_eq!(reruns.len(), 4);
    assert_ne!(reruns[0], reruns[1]);
}
