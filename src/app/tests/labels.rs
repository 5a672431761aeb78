//! The widgets that find clusters and edit label columns.

use super::*;

const RESOLUTION_SLIDER: &str = "Resolution";

#[test]
fn clusters_follow_the_slider_and_are_renamed_recoloured_merged_and_removed() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Find clusters");
    window.settle();
    window.drag_slider(RESOLUTION_SLIDER, 0.9);
    window.settle();
    assert!(window.labels(0).len() > 12);
    window.drag_slider(RESOLUTION_SLIDER, 0.1);
    window.settle();
    assert_eq!(window.labels(0), [("group c", 100), ("group a", 100), ("group b", 100)]);
    window.click("group b on the map");
    assert_eq!(window.selected_groups(), [0, 100, 0]);
    window.click("Clear");

    window.click("Edit group c");
    window.enter("New name", "first");
    window.settle();
    window.harness.get_by_role_and_label(Role::Slider, RESOLUTION_SLIDER);
    window.click("Edit group b");
    window.click("Colour 9");
    assert_eq!(window.session().document.labels[0].colours[2], palette::category(8));
    window.click("Merge into");
    window.click("Merge into first");
    window.settle();
    assert_eq!(window.labels(0), [("first", 200), ("group a", 100)]);
    assert!(window.harness.query_by_label(RESOLUTION_SLIDER).is_none(), "the slider would erase the merge");

    window.click("Labels");
    window.enter("Column name", "group");
    window.harness.get_by_label_contains("cannot be named \"group\"");
    window.click("Dismiss");
    window.click("Labels");
    window.click("Remove the column");
    assert_eq!(window.session().table().columns.len(), 7);
    assert_eq!(window.session().document.view.coloured_by, None);
    window.click("Undo");
    assert_eq!(window.labels(0), [("first", 200), ("group a", 100)]);
}
