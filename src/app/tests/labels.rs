//! The widgets that find clusters and edit label columns.

use super::*;

const RESOLUTION_SLIDER: &str = "Resolution: higher gives more clusters";

#[test]
fn clusters_follow_the_slider_and_are_renamed_recoloured_merged_and_removed() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Labels");
    window.click("Find clusters");
    window.settle();
    window.drag_slider(RESOLUTION_SLIDER, 0.9);
    window.settle();
    assert!(window.labels(0).len() > 12);
    window.drag_slider(RESOLUTION_SLIDER, 0.1);
    window.settle();
    assert_eq!(window.labels(0), [("1", 100), ("2", 100), ("3", 100)]);

    window.click("Edit 1");
    window.enter("New name", "first");
    window.settle();
    assert!(
        window.harness.query_by_label(RESOLUTION_SLIDER).is_none(),
        "the slider would erase the new name"
    );
    window.click("Edit 3");
    window.click("Colour 9");
    assert_eq!(window.session().document.labels[0].colours[2], palette::category(8));
    window.click("Merge into");
    window.click("Merge into first");
    window.settle();
    assert_eq!(window.labels(0), [("first", 200), ("2", 100)]);

    window.click("Labels");
    window.enter("Column name", "group");
    window.harness.get_by_label_contains("cannot be named \"group\"");
    window.click("Dismiss");
    window.click("Labels");
    window.click("Remove the column");
    assert_eq!(window.session().table().columns.len(), 7);
    assert_eq!(window.session().document.view.coloured_by, None);
    window.click("Undo");
    assert_eq!(window.labels(0), [("first", 200), ("2", 100)]);
}
