//! Maps other than the plain 2-D one: 3-D, supervised and parametric.

use super::*;
use crate::linalg::squared_distance;
use crate::project::Model;

#[test]
fn a_3d_map_is_orbited_hovered_lassoed_exported_and_reopened_with_its_camera() {
    let mut window = Window::with_groups(Backend::Gpu);
    window.finished_map();
    window.change_params(|params| {
        params.n_components = 3;
        params.n_epochs = Some(60);
    });
    let first_view = window.finished_map();
    let unprojected = window.session().frame().unwrap().unprojected[0].clone();
    let middle = window.harness.get_by_label("Map").rect().center();
    window.drag(&[middle, middle + vec2(20.0, 0.0), middle + vec2(60.0, 25.0)], Modifiers::NONE);
    let orbited = window.positions();
    assert_ne!(orbited, first_view);
    // A projection makes no distance longer.
    for row in 1..ROWS {
        let [on_screen, in_space] =
            [&orbited, &*unprojected].map(|map| squared_distance(map.row(0), map.row(row)));
        assert!(on_screen <= 1.001 * in_space, "row {row}");
    }

    window.harness.hover_at(window.screen_points()[4]);
    window.wait_for_label("Row 5");
    window.lasso_group(1, Modifiers::SHIFT);
    assert_eq!(window.selected_groups()[1], ROWS / 3);
    window.press(Modifiers::NONE, Key::Escape);

    window.click("Export…");
    let exported = window.export_to("3d.csv");
    assert!(exported.contains("umap_1,umap_2,umap_3\n"));
    assert!(exported.contains(&format!(",{}\n", unprojected.row(0)[2])));

    let mut window = window.saved_and_reopened();
    assert_eq!(window.positions(), orbited);
    window.click("3-D");
    assert_eq!(window.positions(), unprojected.leading_columns(2));
    window.change_params(|params| params.n_components = 1);
    assert_eq!(window.finished_map().rows(), ROWS);
}

#[test]
fn a_label_column_is_chosen_as_the_target_named_on_the_map_refreshed_and_removed() {
    let mut window = Window::with_groups(Backend::Cpu);
    let unsupervised = window.finished_map();
    window.label_rows(0..140, "early");
    window.label_rows(150..290, "late");
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Kind of map");
    window.click_by_role(Role::ComboBox, "target");
    window.enter("Search fields", "label");
    let supervised = window.finished_map();
    assert_ne!(supervised, unsupervised);

    let mut window = window.saved_and_reopened();
    window.harness.get_by_label_contains("Shaped by its labels: \"label\"");
    window.click("Restart");
    assert_eq!(window.finished_map(), supervised);

    window.label_rows([299], "late");
    window.click("Kind of map");
    window.click("Use the edits");
    assert_ne!(window.finished_map(), supervised);
    window.click("Use no target");
    assert_eq!(window.finished_map(), unsupervised);
    assert!(window.harness.query_by_label_contains("Shaped by").is_none());
}

#[test]
fn a_network_is_trained_live_saved_and_kept_in_the_project() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.change_params(|params| {
        params.n_epochs = Some(12);
        params.hidden_sizes = vec![16];
    });
    window.click("Kind of map");
    window.click_by_role(Role::CheckBox, "parametric");
    let map = window.finished_map();
    assert_eq!(window.session().run().timeline.lock().frames.len(), 13);

    window.harness.get_by_label("Save network…").scroll_to_me();
    // Scrolling is animated.
    window.harness.run_steps(10);
    window.click("Save network…");
    window.enter_path("network.safetensors");
    window.settle();
    let warnings = Warnings::default();
    let (model, _) = Model::open(&window.path("network.safetensors"), &warnings).unwrap();
    assert_eq!(model.place(window.session().tables.source(), None, &warnings).unwrap().positions, map);

    let network = window.session().run().map().unwrap().network.unwrap();
    let mut window = window.saved_and_reopened();
    assert_eq!(window.session().run().map().unwrap().network.unwrap(), network);
    window.add_rows();
    assert_eq!(window.added_markers()[0], (map.points()[1], false));
}
