//! Sweeps over n_neighbors and min_dist.

use super::*;
use crate::session::derived::SweepGrid;

#[test]
fn a_large_table_is_swept_on_a_sample_and_adopts_only_the_parameters() {
    let workspace = Workspace::new();
    let mut session = workspace.open_sample("Digits");
    session.change_view(ViewCommand::ShowSweep(Some(SweepGrid::default())));
    session.update_until(|session| session.derived.sweep.cells()[0].result.is_some());
    let first_result = session.derived.sweep.cells()[0].result.as_ref().unwrap();
    assert_eq!(first_result.as_ref().unwrap().thumbnail.len(), 500);

    session.edit_and_settle(DocumentCommand::AdoptSweepCell(0));
    assert_eq!(session.displayed_positions().rows(), 1797);
    assert_eq!(session.params().n_neighbors, 5);
    let RunStatus::Done { timings, .. } = &session.run().status else { panic!("the run is not done") };
    assert!(timings.neighbors.is_none(), "the whole table's neighbours must stay cached during the sweep");
}
