//! Opening, watching, retuning and drawing.

use super::*;

#[test]
fn load_watch_retune_lasso_and_export() {
    let mut window = Window::with_groups(Backend::Gpu);
    let mut seen: Vec<Arc<Matrix>> = Vec::new();
    while window.session().run().is_playing() {
        let positions = Arc::new(window.positions());
        seen.extend((seen.last() != Some(&positions)).then_some(positions));
        window.harness.step();
    }
    assert!(seen.len() >= 30, "four seconds at ten frames a second showed {} epochs", seen.len());
    let first = window.finished_map();
    window.harness.get_by_label("Epoch 500 of 500");

    window.drag_slider("n_neighbors", 0.6);
    window.finished_map();
    window.drag_slider("min_dist", 0.3);
    let retuned = window.finished_map();
    let params = window.session().params().clone();
    assert!(params.n_neighbors > 20 && params.min_dist > 0.2 && retuned != first, "{params:?}");
    assert!(
        matches!(window.session().run().status, RunStatus::Done { timings, .. } if timings.neighbors.is_none() && timings.graph.is_none())
    );
    window.harness.get_by_label_contains("Continued from the last map");

    window.click("Lasso");
    window.lasso_group(1, Modifiers::NONE);
    window.harness.get_by_label("100 rows selected");
    window.harness.remove_cursor();
    window.harness.step();
    assert!(
        window.saturation_at(1) > 150 && (10..70).contains(&window.saturation_at(0)),
        "the rest must stay, dimmed"
    );

    window.click("Export…");
    window.enter_path(&window.path("picked.csv"));
    window.wait_for("the export", |app| app.writing.is_empty());
    let expected =
        groups_csv(ROWS).lines().skip(2).step_by(3).map(|line| line[..6].to_owned()).collect::<Vec<_>>();
    let written = std::fs::read_to_string(window.path("picked.csv")).unwrap();
    assert_eq!(written.lines().next(), Some("id,group,p,q,r,s,t,umap_1,umap_2"));
    assert_eq!(written.lines().skip(1).map(|line| &line[..6]).collect::<Vec<_>>(), expected);
    for (line, row) in written.lines().skip(1).zip((1..).step_by(3)) {
        assert!(
            line.split(',')
                .skip(7)
                .map(|cell| cell.parse::<f32>().unwrap())
                .eq(retuned.row(row).iter().copied())
        );
    }

    window.click("Restart");
    let restarted = window.finished_map();
    let features = window.session().run().features.clone().unwrap();
    assert_eq!(restarted, crate::embed(&features.matrix, &params, Backend::Gpu).unwrap().map);
    assert_eq!(window.selected_groups(), [0, 100, 0]);
}

#[test]
fn shift_adds_alt_subtracts_and_a_retune_keeps_view_and_selection() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.lasso_group(0, Modifiers::SHIFT);
    window.lasso_group(2, Modifiers::SHIFT);
    assert_eq!(window.selected_groups(), [100, 0, 100]);
    window.lasso_group(0, Modifiers::ALT);
    assert_eq!(window.selected_groups(), [0, 0, 100]);

    let before = window.on_screen()[0];
    window.drag(&[before, before + vec2(20.0, 5.0), before + vec2(40.0, 10.0)], Modifiers::NONE);
    assert!(window.on_screen()[0].distance(before + vec2(40.0, 10.0)) < 1.0, "dragging must pan");
    let bounds = |window: &Window| *window.harness.state().panels.map.screen_from_map.unwrap().bounds();
    let panned = bounds(&window);
    window.drag_slider("min_dist", 0.9);
    window.finished_map();
    assert_eq!((bounds(&window), window.selected_groups()), (panned, [0, 0, 100]));

    window.click("Fit");
    window.harness.hover_at(window.on_screen()[41]);
    window.harness.run_steps(3);
    window.wait_for("the index", |app| app.panels.map.hover.is_indexed());
    window.harness.run_steps(3);
    window.harness.get_by_label("0041");
    window.click("Clear");
    assert_eq!(window.selected_groups(), [0; 3]);
}

#[test]
fn the_lasso_works_while_the_map_moves() {
    let mut window = Window::with_groups(Backend::Cpu);
    let around = window.harness.get_by_label("Map").rect().shrink(3.0);
    window.drag(
        &[around.left_bottom(), around.right_bottom(), around.right_top(), around.left_top()],
        Modifiers::SHIFT,
    );
    assert!(window.session().run().is_playing() && window.selected_groups() == [100; 3]);
}

#[test]
fn pausing_stepping_and_scrubbing_reach_every_epoch_and_change_nothing() {
    let mut window = Window::with_groups(Backend::Cpu);
    let expected = window.finished_map();
    window.click("Restart");
    window.click("Play or pause");
    window.wait_for("the run's end", |app| app.session.as_ref().is_some_and(Session::is_settled));
    let paused_at = window.session().run().playhead;
    for (button, offset) in [("Step forward", 1.0), ("Step forward", 2.0), ("Step back", 1.0)] {
        window.click(button);
        window.harness.get_by_label(&format!("Epoch {} of 500", paused_at + offset));
    }
    window.drag_slider("Timeline", 0.5);
    window.harness.get_by_label("Epoch 250 of 500");
    assert_eq!(window.finished_map(), expected);
}

#[test]
fn a_bad_file_is_explained_and_the_open_table_stays() {
    let mut window = Window::with_groups(Backend::Cpu);
    std::fs::write(window.path("bad.csv"), "a,b\n1,2\n3,4\n5,6,7\n").unwrap();
    window.click("Open…");
    window.enter_path(&window.path("bad.csv"));
    window.wait_for("the error", |app| app.failed_load.is_some());
    window.harness.get_by_label_contains("line 4 has 3 cells");
    window.click("Close");
    assert_eq!(window.session().table().rows, ROWS);

    window.click("Export…");
    window.enter_path(&window.path("groups.csv"));
    window.harness.get_by_label_contains("it is the input");
    assert_eq!(std::fs::read_to_string(window.path("groups.csv")).unwrap(), groups_csv(ROWS));
}

#[test]
fn the_data_panel_changes_the_recipe_and_saved_settings_replay_it() {
    let mut window = Window::new(Backend::Cpu);
    window.click("Penguins");
    window.finished_map();
    window.harness.get_by_label("Chinstrap");
    window.click("Data");
    window.click("Use body_mass_g");
    window.click("Use island");
    let map = window.finished_map();
    window.harness.get_by_label("344 rows, 6 features");
    window.harness.get_by_label("One-hot encoded: island.");

    window.click("More");
    window.click("Save settings…");
    window.enter_path(&window.path("saved.toml"));
    window.wait_for("the save", |app| app.writing.is_empty());
    let mut other = Window::new(Backend::Cpu);
    other.enter_path(&window.path("saved.toml"));
    other.click("Penguins");
    assert_eq!(other.finished_map(), map);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> std::result::Result<Vec<u8>, String> {
        Err("only the path is used".into())
    }
}

#[test]
fn a_dropped_anndata_file_shows_its_own_map_coloured_by_a_gene() {
    let mut window = Window::new(Backend::Cpu);
    window
        .harness
        .input_mut()
        .dropped_files
        .push(Arc::new(Dropped("tests/fixtures/formats/cells_csr.h5ad".into())));
    window.wait_for("the stored map", |app| {
        app.session.as_ref().is_some_and(|session| session.frame().is_some())
    });
    window.harness.get_by_label("Showing X_umap[0] and X_umap[1] from the file.");

    window.click("Colour by");
    window.harness.event(Event::Text("gene7".into()));
    window.harness.run_steps(2);
    window.click("gene7");
    window.settle();
    assert_eq!(
        window.session().derived.colours.colouring().unwrap().legend.bar.as_ref().unwrap().ticks,
        ["0", "53.5", "107"]
    );
}

#[test]
fn points_of_one_pixel_keep_their_colours_and_the_selection_lies_on_top() {
    // Two crowded places. In the first, one row in a hundred is of the kind that also has the second.
    const CROWD: usize = 300_000;
    let row = |row: usize| match row % 100 {
        0 => "0,0,b\n",
        1..50 => "0,0,a\n",
        _ => "5,3,b\n",
    };
    let mut window = Window::new(Backend::Cpu);
    std::fs::write(
        window.path("map.csv"),
        "umap_1,umap_2,label\n".to_owned() + &(0..CROWD).map(row).collect::<String>(),
    )
    .unwrap();
    window.enter_path(&window.path("map.csv"));
    window.wait_for("the colours", |app| {
        app.session
            .as_ref()
            .is_some_and(|session| session.frame().is_some() && session.derived.colours.colouring().is_some())
    });
    window.harness.run_steps(3);
    // How many pixels beside a row's point have the very colour of a kind.
    let pixels_of = |window: &mut Window, row: usize, kind: usize| {
        let (place, image) = (window.on_screen()[row], window.harness.render().unwrap());
        let around =
            (0..25).map(|step| image.get_pixel(place.x as u32 + step % 5 - 2, place.y as u32 + step / 5 - 2));
        around.filter(|pixel| pixel.0[..3] == crate::figure::palette::category(kind)).count()
    };
    assert_eq!([(1, 0), (1, 1), (50, 1)].map(|(row, kind)| pixels_of(&mut window, row, kind)), [1, 0, 1]);

    let session = window.harness.state_mut().session.as_mut().unwrap();
    session
        .edit(DocumentCommand::SelectRows((0..CROWD as u32).step_by(100).collect(), SetOperation::Replace))
        .unwrap();
    window.harness.run_steps(3);
    assert_eq!([(1, 0), (1, 1), (50, 1)].map(|(row, kind)| pixels_of(&mut window, row, kind)), [0, 1, 0]);

    // Row 0 is at one crowded place and row 50 at the other, with nothing between them.
    let between = window.on_screen()[0].lerp(window.on_screen()[50], 0.5);
    let pixel_between =
        |window: &mut Window| *window.harness.render().unwrap().get_pixel(between.x as u32, between.y as u32);
    let canvas = pixel_between(&mut window);
    window.harness.state_mut().session.as_mut().unwrap().document.view.point_style.opacity = Some(1.0);
    window.harness.run_steps(3);
    assert_eq!(pixel_between(&mut window), canvas, "opacity 1 must leave the empty canvas alone");
}

#[test]
fn the_class_that_comes_last_in_the_file_does_not_lie_on_top() {
    const CROWD: usize = 100_000;
    let places = Matrix::noise(CROWD, 2, 3);
    let line = |row: usize| {
        format!("{},{},{}\n", places.row(row)[0], places.row(row)[1], ["a", "b"][2 * row / CROWD])
    };
    let mut window = Window::new(Backend::Cpu);
    std::fs::write(
        window.path("map.csv"),
        "umap_1,umap_2,label\n".to_owned() + &(0..CROWD).map(line).collect::<String>(),
    )
    .unwrap();
    window.enter_path(&window.path("map.csv"));
    window.settle();
    let look = &mut window.harness.state_mut().session.as_mut().unwrap().document.view.point_style;
    (look.point_size, look.opacity) = (4.0, Some(1.0));
    window.harness.run_steps(2);
    let count = |window: &mut Window, colour| {
        window.harness.render().unwrap().pixels().filter(|pixel| pixel.0[..3] == colour).count() as f32
    };
    let [first, last] = [0, 1].map(|class| count(&mut window, crate::figure::palette::category(class)));
    assert!(first > 10_000.0 && (first / last - 1.0).abs() < 0.1, "{first} against {last}");

    window.click("Look");
    window.click("Show density");
    assert!(count(&mut window, crate::figure::palette::category(0)) < 200.0, "only the legend may be left");
}
