//! The widgets and shortcuts that drill in, move between subsets, and undo and redo.

use super::*;

#[test]
fn a_subset_is_made_labelled_left_and_entered_again_and_each_gesture_is_one_undo_step() {
    let mut window = Window::with_sample("Digits");
    let whole_map = window.positions();
    window.click_legend_entry("1");
    let ones = window.session().selection().rows();
    window.click("Drill in");
    assert_eq!(window.finished_map().rows(), 182);
    window.drag_slider("min_dist", 0.6);
    let subset_map = window.finished_map();

    let mut points = window.screen_points();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    window.lasso_around(&points[..40], Modifiers::SHIFT);
    let lassoed = window.session().selection().rows();
    assert!((40..150).contains(&lassoed.len()), "{lassoed:?}");
    assert!(lassoed.iter().all(|row| ones.contains(row)), "{lassoed:?}");
    window.name_selection("with a foot");
    let labels = [("with a foot", lassoed.len() as u32)];

    window.click("Go to All rows");
    assert_eq!(window.positions(), whole_map);
    window.click("Undo");
    assert!(window.session().document.labels.is_empty());
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(window.labels(0), labels);
    window.click("Go to digit: 1");
    assert_eq!(window.positions(), subset_map);
    assert!(window.session().params().min_dist > 0.5);

    // The label, the lasso and the whole drag of the slider are one step each.
    for _ in 0..3 {
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert_eq!(window.session().params().min_dist, 0.1);
    assert_eq!(window.positions().rows(), 182);
    for _ in 0..3 {
        window.click("Redo");
    }
    assert_eq!(window.positions(), subset_map);
    assert_eq!(window.labels(0), labels);
}

#[test]
fn the_options_menu_refits_a_subsets_scaling_and_removes_the_subset() {
    let mut window = Window::with_sample("Penguins");
    window.click_legend_entry("Gentoo");
    window.click("Drill in");
    window.finished_map();
    window.click("Options");
    window.click("Fit the scaling on these rows");
    window.finished_map();
    assert_eq!(window.session().recipe().scope.scaled_on, *window.session().rows());

    window.click("Options");
    window.click("Forget this map");
    assert_eq!(window.session().document.subsets.len(), 1);
    assert_eq!(window.positions().rows(), MEASURED_PENGUINS);
}
