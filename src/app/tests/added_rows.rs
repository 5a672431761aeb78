//! Placing the rows of another table on the map.

use super::*;

impl Window {
    /// Adds `new.csv`, which has a copy of row 1, and a row that is far from all others.
    pub(super) fn add_rows(&mut self) {
        let text = groups_csv(ROWS);
        let lines: Vec<&str> = text.lines().collect();
        self.write("new.csv", format!("{}\n{}\n9999,z,500,0,-500,0,0\n", lines[0], lines[2]));
        self.click("Add rows…");
        self.enter_path("new.csv");
        self.settle();
    }

    /// The position of each added row, and whether it is marked as far from the map's rows.
    pub(super) fn added_markers(&self) -> Vec<([f32; 2], bool)> {
        let markers = self.session().markers();
        markers.iter().map(|added| (added.marker.position, added.marker.is_far)).collect()
    }
}

#[test]
fn added_rows_are_placed_hovered_exported_and_removed() {
    let mut window = Window::with_groups(Backend::Cpu);
    let map = window.finished_map();
    window.write("short.csv", "p,q,r,s\n1,2,3,4\n");
    window.click("Add rows…");
    window.enter_path("short.csv");
    window.settle();
    window.harness.get_by_label_contains("lacks 1 column that the map was made from: \"t\"");
    assert!(window.session().document.added_tables.is_empty());

    window.add_rows();
    let markers = window.added_markers();
    assert_eq!(window.positions(), map);
    assert_eq!(markers[0], (map.points()[1], false));
    let (_, is_far) = markers[1];
    assert!(is_far);
    window.harness.hover_at(window.screen_points()[1]);
    window.wait_for_label("Added: row 1 of new.csv");

    window.click("Export these…");
    let exported = window.export_to("placed.csv");
    assert!(
        exported.contains("t,umap_1,umap_2,far_from_training,predicted_group,predicted_group_confidence\n"),
        "{exported}"
    );
    assert!(exported.contains(",false,b,1"), "{exported}");
    assert!(exported.lines().nth(2).unwrap().contains(",true,"), "{exported}");

    window.click("Remove these");
    assert_eq!(window.added_markers(), []);
    window.click("Undo");
    assert_eq!(window.added_markers(), markers);
}
