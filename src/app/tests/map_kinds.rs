//! Added rows, and the other kinds of map.

use super::*;
use crate::app::command::DocumentCommand;
use crate::linalg::squared_distance;
use crate::umap::Params;

impl Window {
    fn tune(&mut self, change: impl FnOnce(&mut Params)) {
        let mut params = self.session().params().clone();
        change(&mut params);
        self.harness.state_mut().commands.push(DocumentCommand::SetParams(params).into());
        self.harness.run_steps(2);
    }

    /// The second group's first row again, and a stranger.
    fn add_rows(&mut self) {
        let text = groups_csv(ROWS);
        let lines: Vec<&str> = text.lines().collect();
        std::fs::write(self.path("new.csv"), format!("{}\n{}\n9999,z,500,0,-500,0,0\n", lines[0], lines[2]))
            .unwrap();
        self.click("Add rows…");
        self.enter_path(&self.path("new.csv"));
        self.settle();
    }

    fn added_places(&self) -> Vec<([f32; 2], bool)> {
        self.session()
            .markers()
            .into_iter()
            .map(|added| (added.marker.position, added.marker.is_far))
            .collect()
    }
}

#[test]
fn added_rows_follow_the_map_are_exported_undone_and_kept_in_the_project() {
    let mut window = Window::with_groups(Backend::Cpu);
    let map = window.finished_map();
    std::fs::write(window.path("short.csv"), "p,q,r,s\n1,2,3,4\n").unwrap();
    window.click("Add rows…");
    window.enter_path(&window.path("short.csv"));
    window.settle();
    window.harness.get_by_label_contains("lacks 1 column that the map was made from: \"t\"");
    assert!(window.session().document.added_tables.is_empty());

    window.add_rows();
    let places = window.added_places();
    assert!(window.positions() == map && places[0] == (map.points()[1], false) && places[1].1, "{places:?}");
    window.harness.event(Event::PointerMoved(window.on_screen()[1]));
    window.wait_for_label("Added: row 1 of new.csv");

    window.click("Export these…");
    window.enter_path(&window.path("placed.csv"));
    window.settle();
    let exported = std::fs::read_to_string(window.path("placed.csv")).unwrap();
    assert!(
        exported.contains("t,umap_1,umap_2,far_from_training\n") && exported.ends_with(",true\n"),
        "{exported}"
    );

    window.click("Remove these");
    assert!(window.added_places().is_empty());
    window.click("Undo");
    assert_eq!(window.added_places(), places);

    window.tune(|params| params.min_dist = 0.6);
    let moved = window.finished_map();
    window.settle();
    let places = window.added_places();
    assert!(moved != map && places[0].0 == moved.points()[1]);
    assert_eq!(window.saved_and_reopened().added_places(), places);
}

#[test]
fn a_solid_map_is_orbited_hovered_lassoed_exported_and_reopened_as_it_was_turned() {
    let mut window = Window::with_groups(Backend::Gpu);
    window.finished_map();
    window.tune(|params| (params.n_components, params.n_epochs) = (3, Some(60)));
    let before = window.finished_map();
    let (whole, middle) = (
        window.session().frame().unwrap().unprojected[0].clone(),
        window.harness.get_by_label("Map").rect().center(),
    );
    window.drag(&[middle, middle + egui::vec2(20.0, 0.0), middle + egui::vec2(60.0, 25.0)], Modifiers::NONE);
    let turned = window.positions();
    assert!(
        turned != before
            && (1..ROWS).all(|row| squared_distance(turned.row(0), turned.row(row))
                <= 1.001 * squared_distance(whole.row(0), whole.row(row)))
    );

    window.harness.event(Event::PointerMoved(window.on_screen()[4]));
    window.wait_for_label("Row 5");
    window.lasso_group(1, Modifiers::SHIFT);
    assert_eq!(window.selected_groups()[1], ROWS / 3);
    window.press(Modifiers::NONE, Key::Escape);

    window.click("Export…");
    window.enter_path(&window.path("solid.csv"));
    window.settle();
    let exported = std::fs::read_to_string(window.path("solid.csv")).unwrap();
    assert!(
        exported.contains("umap_1,umap_2,umap_3\n") && exported.contains(&format!(",{}\n", whole.row(0)[2]))
    );

    let mut window = window.saved_and_reopened();
    assert_eq!(window.positions(), turned);
    window.click("3-D");
    assert_eq!(window.positions(), whole.leading_columns(2));
    window.tune(|params| params.n_components = 1);
    assert_eq!(window.finished_map().rows(), ROWS);
}

#[test]
fn labels_made_here_shape_a_map_that_says_so_and_keeps_its_target() {
    let mut window = Window::with_groups(Backend::Cpu);
    let plain = window.finished_map();
    for (name, first) in [("early", 0), ("late", ROWS as u32 / 2)] {
        window.harness.state_mut().commands.push(
            DocumentCommand::SelectRows(
                Vec::from_iter(first..first + 140),
                crate::analysis::SetOperation::Replace,
            )
            .into(),
        );
        window.settle();
        window.name_selection(name);
    }
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Kind of map");
    window.harness.get_by_role_and_label(Role::ComboBox, "target").click();
    window.harness.run_steps(3);
    window.enter("Search fields", "label");
    let shaped = window.finished_map();
    let agreeing = |map: &Matrix| {
        let nearest = |row: usize| {
            (0..ROWS)
                .filter(|&other| other != row)
                .min_by_key(|&other| squared_distance(map.row(row), map.row(other)).to_bits())
        };
        (0..140).filter(|&row| nearest(row).unwrap() < ROWS / 2).count()
    };
    assert!(
        agreeing(&plain) < 100 && agreeing(&shaped) > 125,
        "{} and {}",
        agreeing(&plain),
        agreeing(&shaped)
    );

    let mut window = window.saved_and_reopened();
    window.harness.get_by_label_contains("Shaped by its labels: \"label\"");
    assert!(
        window.positions() == shaped
            && !window.session().derived.target_status.is_outdated()
            && window
                .session()
                .figure(crate::figure::PageOptions { title: String::new(), pixels: [64, 64], is_dark: false })
                .unwrap()
                .target_name
                .as_deref()
                == Some("label")
    );
    window.click("Restart");
    assert_eq!(window.finished_map(), shaped);

    window
        .harness
        .state_mut()
        .commands
        .push(DocumentCommand::SelectRows(vec![299], crate::analysis::SetOperation::Replace).into());
    window.settle();
    window.name_selection("late");
    window.click("Kind of map");
    window.click("Use the edits");
    assert_ne!(window.finished_map(), shaped);
    window.click("Use no target");
    assert!(window.finished_map() == plain && window.harness.query_by_label_contains("Shaped by").is_none());
}

#[test]
fn a_network_is_trained_live_saved_and_kept_in_the_project() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.tune(|params| (params.n_epochs, params.hidden_sizes) = (Some(12), vec![16]));
    window.click("Kind of map");
    window.harness.get_by_role_and_label(Role::CheckBox, "parametric").click();
    window.harness.run_steps(3);
    let map = window.finished_map();
    assert_eq!(window.session().run().timeline.lock().frames.len(), 13);
    window.harness.get_by_label("Save network…").scroll_to_me();
    window.harness.run_steps(10);
    window.click("Save network…");
    window.enter_path(&window.path("w.safetensors"));
    window.settle();
    let quiet = crate::util::progress::Warnings::default();
    let model = crate::project::Model::open(&window.path("w.safetensors"), &quiet).unwrap();
    assert_eq!(model.place(window.session().tables.source(), None, &quiet).unwrap().positions, map);

    let network = window.session().run().map().unwrap().network.unwrap();
    let mut window = window.saved_and_reopened();
    assert_eq!(window.session().run().map().unwrap().network.unwrap(), network);
    window.add_rows();
    assert_eq!(window.added_places()[0], (map.points()[1], false));
}
