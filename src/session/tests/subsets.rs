//! Drilling in to a subset of the rows, and undo and redo across subsets.

use super::*;

/// Lassoes all points up to and including the `count`-th from the left.
fn lasso_leftmost(session: &mut Session, count: usize) {
    let mut xs: Vec<f32> = session.positions().column(0).collect();
    xs.sort_by(f32::total_cmp);
    let right = xs[count - 1].midpoint(xs[count]);
    let outline = vec![[-100.0, -100.0], [right, -100.0], [right, 100.0], [-100.0, 100.0]];
    session.edit_and_settle(DocumentCommand::Lasso(Pane::Main, outline, SetOperation::Replace));
}

/// The table rows that have a label in the first label column.
fn labelled_rows(session: &Session) -> Vec<u32> {
    let categories = &session.document.labels[0].categories;
    (0..session.table().rows as u32).filter(|&row| categories.name_of(row as usize).is_some()).collect()
}

#[test]
fn part_of_a_subset_is_labelled_and_that_is_undone_and_redone_from_the_whole_map() {
    let workspace = Workspace::new();
    let mut session = workspace.open_sample("Digits");
    let whole_map = session.positions();
    let whole_features = session.run().features.clone().unwrap();
    session.select_in_legend("1");
    let ones = session.selection().rows();
    assert_eq!(ones.len(), 182);
    session.edit_and_settle(DocumentCommand::DrillIn);
    assert_eq!(session.displayed_positions().rows(), 182);
    assert_eq!(*session.run().features.as_ref().unwrap().matrix, whole_features.matrix.select_rows(&ones));
    session.edit_and_settle(DocumentCommand::SetParams(Params { min_dist: 0.6, ..session.params().clone() }));
    let subset_map = session.positions();

    lasso_leftmost(&mut session, 40);
    let part = session.selection().rows();
    assert_eq!(part.len(), 40);
    assert!(part.iter().all(|row| ones.contains(row)), "{part:?}");
    // The selection is compared with the rest of the subset, and not of the table.
    assert_eq!(session.derived.explanation.current().unwrap().counts, [40, 182 - 40]);
    session.name_selection("with a foot");

    session.change_view_and_settle(ViewCommand::ShowSubset(0));
    assert_eq!(session.displayed_positions(), whole_map);
    assert_eq!(session.params().min_dist, 0.1);
    assert_eq!(labelled_rows(&session), part);
    assert_eq!(session.selection().rows(), part);
    session.edit_and_settle(DocumentCommand::Undo);
    assert!(session.document.labels.is_empty());
    assert_eq!(session.displayed_positions(), whole_map);
    assert_eq!(session.table().field_name(session.document.view.coloured_by.unwrap()), "digit");
    session.edit_and_settle(DocumentCommand::Redo);
    assert_eq!(labelled_rows(&session), part);

    session.change_view_and_settle(ViewCommand::ShowSubset(1));
    assert_eq!(session.displayed_positions(), subset_map);
    assert_eq!(session.params().min_dist, 0.6);
    // The label, the lasso, the parameters and drilling in are one step each.
    for _ in 0..3 {
        session.edit_and_settle(DocumentCommand::Undo);
    }
    assert_eq!(session.params().min_dist, 0.1);
    assert_eq!(session.selection().count(), 0);
    assert_eq!(session.displayed_positions().rows(), 182);
    session.edit_and_settle(DocumentCommand::Undo);
    assert_eq!(session.document.subsets.len(), 1);
    assert_eq!(session.displayed_positions(), whole_map);
    assert_eq!(session.selection().rows(), ones);

    for _ in 0..4 {
        session.edit_and_settle(DocumentCommand::Redo);
    }
    assert_eq!(session.displayed_positions(), subset_map);
    assert_eq!(labelled_rows(&session), part);
}

#[test]
fn a_subset_keeps_its_parents_scaling_until_it_is_scaled_on_its_own_rows() {
    let workspace = Workspace::new();
    let mut session = workspace.open_sample("Penguins");
    let whole_features = session.run().features.clone().unwrap();
    session.select_in_legend("Gentoo");
    session.edit_and_settle(DocumentCommand::DrillIn);
    assert_eq!(session.run().features.as_ref().unwrap().recipe, whole_features.recipe);

    session.edit_and_settle(DocumentCommand::ScaleOnOwnRows(true));
    let matrix = &session.run().features.as_ref().unwrap().matrix;
    let mean = matrix.column(2).sum::<f32>() / matrix.rows() as f32;
    assert!(mean.abs() < 0.01, "{mean}");
}
