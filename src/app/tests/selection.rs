//! Finding, explaining, labelling, drilling in and comparing.

use super::*;

#[test]
fn the_gentoo_island_is_explained_named_exported_and_compared() {
    let mut window = Window::new(Backend::Cpu);
    std::fs::write(window.path("penguins.csv"), include_str!("../../../assets/penguins.csv")).unwrap();
    window.enter_path(&window.path("penguins.csv"));
    window.finished_map();
    let explained = |window: &mut Window, species: &str| {
        let table = window.session().table().clone();
        let is_measured = |row: usize| !["", "NA"].contains(&table.columns[2].cell(row).as_str());
        let points = window.on_screen().into_iter().enumerate();
        let own = points.filter(|&(row, _)| table.columns[0].cell(row) == species && is_measured(row));
        window.lasso_around(&own.map(|(_, place)| place).collect::<Vec<_>>(), Modifiers::SHIFT);
        window.wait_for("the explanation", |app| {
            app.session.as_ref().unwrap().derived.explanation.current().is_some()
        });
        let explanation = window.session().derived.explanation.current().unwrap().clone();
        (table.field_name(explanation.numbers[0].field), explanation)
    };

    let (leader, gentoo) = explained(&mut window, "Gentoo");
    assert!(["flipper_length_mm", "bill_depth_mm"].contains(&leader.as_str()), "{leader}");
    let rule = gentoo.rule.as_ref().unwrap();
    assert!(gentoo.categories[0].levels[0].name == "Gentoo" && rule.precision.min(rule.recall) > 0.95);
    window.harness.get_by_label(&rule.conditions.join("\nand "));
    window.click(&format!("Colour by {leader}"));
    assert_eq!(window.session().document.view.coloured_by, Some(gentoo.numbers[0].field));

    window.click("Export list…");
    window.enter_path(&window.path("why.csv"));
    window.wait_for("the export", |app| app.writing.is_empty());
    let written = std::fs::read_to_string(window.path("why.csv")).unwrap();
    assert!(written.lines().nth(1).unwrap().starts_with(&format!("{leader},auc,")), "{written}");

    window.name_selection("Deep divers");
    assert!(window.session().derived.colours.names(Pane::Main, &RowMap::All).is_some());
    window.click("Export…");
    window.enter_path(&window.path("named.csv"));
    window.settle();
    let written = std::fs::read_to_string(window.path("named.csv")).unwrap();
    let lines: Vec<Vec<&str>> = written.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((lines.len(), &lines[0][8..]), (345, &["label", "umap_1", "umap_2"][..]));
    for cells in lines[1..].iter().filter(|cells| !cells[2].is_empty()) {
        assert_eq!(cells[8], if cells[0] == "Gentoo" { "Deep divers" } else { "" });
    }

    window.click("Compare with…");
    assert!(
        window.session().derived.explanation.current().is_none() && window.session().selection().count() == 0
    );
    assert_eq!(explained(&mut window, "Chinstrap").1.counts[1], gentoo.counts[0]);
}

#[test]
fn a_part_of_a_drilled_group_is_labelled_and_that_is_undone_and_redone_from_above() {
    let mut window = Window::with_sample("Digits");
    let (whole_map, whole_features) = (window.positions(), window.session().run().features.clone().unwrap());
    window.click("1");
    let ones = window.session().selection().rows();
    assert_eq!(ones.len(), 182);
    window.click("Drill in");
    assert_eq!(window.finished_map().rows(), 182);
    assert_eq!(
        *window.session().run().features.as_ref().unwrap().matrix,
        whole_features.matrix.select_rows(&ones)
    );
    window.drag_slider("min_dist", 0.6);
    let own_map = window.finished_map();

    let mut places = window.on_screen();
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    window.lasso_around(&places[..40], Modifiers::SHIFT);
    let part = window.session().selection().rows();
    assert!((40..150).contains(&part.len()) && part.iter().all(|row| ones.contains(row)), "{part:?}");
    window.settle();
    assert_eq!(
        window.session().derived.explanation.current().unwrap().counts,
        [part.len(), 182 - part.len()]
    );
    window.name_selection("with a foot");

    window.click("Go to All rows");
    let labelled = |window: &Window| {
        let codes = window.session().document.labels.iter().flat_map(|labels| &labels.categories.codes);
        (0..).zip(codes).filter(|(_, code)| **code == 0).map(|(row, _)| row).collect::<Vec<u32>>()
    };
    assert!(window.positions() == whole_map && window.session().params().min_dist == 0.1);
    assert_eq!((labelled(&window), window.session().selection().rows()), (part.clone(), part.clone()));
    window.click("Undo");
    assert!(window.session().document.labels.is_empty() && window.positions() == whole_map);
    assert_eq!(
        window.session().table().field_name(window.session().document.view.coloured_by.unwrap()),
        "digit"
    );
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(labelled(&window), part);

    window.click("Go to digit: 1");
    assert!(window.positions() == own_map && window.session().params().min_dist > 0.5);
    // The label, the lasso, the slider and the drilling, each in one step.
    (0..3).for_each(|_| window.press(Modifiers::COMMAND, Key::Z));
    assert_eq!(
        (window.session().params().min_dist, window.session().selection().count(), window.positions().rows()),
        (0.1, 0, 182)
    );
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(
        window.session().document.subsets.len() == 1
            && window.positions() == whole_map
            && window.session().selection().rows() == ones
    );
    (0..4).for_each(|_| window.click("Redo"));
    assert!(window.positions() == own_map && labelled(&window) == part);
}

#[test]
fn a_drilled_map_keeps_its_parents_scaling_until_told_otherwise() {
    let mut window = Window::with_sample("Penguins");
    let whole = window.session().run().features.clone().unwrap();
    window.click("Gentoo");
    window.click("Drill in");
    window.finished_map();
    assert_eq!(window.session().run().features.as_ref().unwrap().recipe, whole.recipe);
    window.click("Options");
    window.click("Fit the scaling on these rows");
    window.finished_map();
    let mean = |matrix: &Matrix| matrix.column(2).sum::<f32>() / matrix.rows() as f32;
    assert!(mean(&window.session().run().features.as_ref().unwrap().matrix).abs() < 0.01);
    window.click("Options");
    window.click("Forget this map");
    assert_eq!((window.session().document.subsets.len(), window.positions().rows()), (1, 344));
}

#[test]
fn search_filters_legend_box_and_invert_select_the_right_rows() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.press(Modifiers::COMMAND, Key::F);
    window.enter("Search rows", "001");
    window.settle();
    assert_eq!(window.session().selection().rows(), [1].into_iter().chain(10..20).collect::<Vec<_>>());
    window.click("Clear");

    for column in ["p", "group"] {
        window.click("Add a filter");
        window.enter("Search fields", column);
        window.settle();
    }
    // p is about 20 in group a, and about 0 in the others.
    let chart = window.harness.get_by_label("Histogram of p").rect();
    window.drag(
        &[chart.center(), chart.left_center() + vec2(30.0, 0.0), chart.left_center() - vec2(4.0, 0.0)],
        Modifiers::NONE,
    );
    window.settle();
    assert_eq!(window.selected_groups(), [0, 100, 100]);
    window.click("group is a");
    window.settle();
    window.harness.get_by_label("0 rows selected");
    window.click("group is c");
    window.settle();
    assert_eq!(window.selected_groups(), [0, 0, 100]);

    window.click("Invert");
    assert_eq!(window.selected_groups(), [100, 100, 0]);
    window.click("Box");
    let around =
        Rect::from_points(&window.on_screen().into_iter().step_by(3).collect::<Vec<_>>()).expand(4.0);
    window.drag(
        &[around.left_bottom(), around.center(), around.right_top()],
        Modifiers::SHIFT | Modifiers::ALT,
    );
    assert_eq!(window.selected_groups(), [100, 0, 0]);
    window.click("b");
    assert_eq!(window.selected_groups(), [0, 100, 0]);
    (0..3).for_each(|_| window.click("Undo"));
    window.settle();
    assert!(
        window.selected_groups() == [0, 0, 100] && window.session().document.query.has_search_or_condition()
    );
}

#[test]
fn the_table_sorts_copies_and_is_linked_with_the_map_and_its_neighbours() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("b");
    window.click("Rows");
    (0..2).for_each(|_| window.click("Sort by p"));
    let table = window.session().table().clone();
    let p = table.numbers(crate::table::Field::whole(crate::table::ColumnId::Source(2))).unwrap();
    let mut expected: Vec<usize> = (1..ROWS).step_by(3).collect();
    expected.sort_by(|&a, &b| p[b].total_cmp(&p[a]));

    window.harness.get_by_label("Copy rows").click();
    let copied = (0..100_000).find_map(|_| {
        window.harness.step();
        let mut commands = window.harness.output().platform_output.commands.iter();
        commands.find_map(|command| {
            if let egui::OutputCommand::CopyText(text) = command { Some(text.clone()) } else { None }
        })
    });
    let copied = copied.unwrap();
    assert_eq!(copied.lines().next(), Some("id\tgroup\tp\tq\tr\ts\tt"));
    assert_eq!(
        copied.lines().skip(1).map(|line| line[..4].parse().unwrap()).collect::<Vec<usize>>(),
        expected
    );

    window.wait_for("the order", |app| !app.panels.is_listing());
    let line_of = |row: usize| format!("Table row {}", row + 1);
    assert!(
        window.harness.query_by_label(&line_of(expected[99])).is_none(),
        "only rows in view are laid out"
    );
    window.click(&line_of(expected[0]));
    assert_eq!(window.session().view.focused_row, Some(expected[0]));

    let own = expected[80];
    window.harness.hover_at(window.on_screen()[own]);
    window.wait_for("the index", |app| app.panels.map.hover.is_indexed());
    window.click_at(window.on_screen()[own]);
    window
        .wait_for("the neighbours", |app| app.session.as_ref().unwrap().derived.nearest.current().is_some());
    window.harness.get_by_label(&line_of(own));
    let features = window.session().run().features.clone().unwrap();
    let square = |row: usize| {
        features
            .matrix
            .row(row)
            .iter()
            .zip(features.matrix.row(own))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
    };
    let mut nearest = Vec::from_iter(0..ROWS);
    nearest.sort_by(|&a, &b| square(a).total_cmp(&square(b)));
    let listed = window.session().derived.nearest.current().unwrap().unwrap().clone();
    assert!(listed.iter().map(|other| other.0 as usize).eq(nearest[1..15].iter().copied()));
    assert!((listed[0].1 - square(nearest[1]).sqrt()).abs() < 1e-5);
    window.harness.get_by_label(&format!("Neighbour {:04}", nearest[1]));
}

#[test]
fn clusters_follow_the_slider_until_they_are_renamed_merged_or_recoloured() {
    let mut window = Window::with_groups(Backend::Cpu);
    let map = window.finished_map();
    window.click("Labels");
    window.click("Find clusters");
    window.settle();
    let slider = "Resolution: higher gives more clusters";
    window.drag_slider(slider, 0.9);
    window.settle();
    assert!(window.labels(0).len() > 12);
    window.drag_slider(slider, 0.1);
    window.settle();
    assert!(
        window.labels(0) == [("1", 100), ("2", 100), ("3", 100)]
            && window.session().document.labels.len() == 1
    );
    let codes = &window.session().document.labels[0].categories.codes;
    assert!((0..ROWS).all(|row| codes[row] == codes[row % 3]) && window.positions() == map);

    window.click("2");
    window.click("Drill in");
    window.drag_slider(slider, 0.7);
    window.settle();
    assert!(window.labels(0).len() == 3 && window.labels(1).iter().map(|label| label.1).sum::<u32>() == 100);
    (0..2).for_each(|_| window.click("Undo"));
    window.settle();

    window.click("Edit 1");
    window.enter("New name", "first");
    window.settle();
    assert!(window.harness.query_by_label(slider).is_none());
    window.click("Edit 3");
    window.click("Colour 9");
    assert_eq!(window.session().document.labels[0].colours[2], crate::figure::palette::category(8));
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
    assert_eq!(
        (window.session().table().columns.len(), window.session().document.view.coloured_by),
        (7, None)
    );
    window.click("Undo");
    assert_eq!(window.labels(0), [("first", 200), ("2", 100)]);
}

#[test]
fn a_pin_is_shown_turned_and_linked_and_a_thumbnail_is_adopted() {
    let mut window = Window::with_groups(Backend::Cpu);
    let first = window.finished_map();
    window.click("Runs");
    window.click("Pin this map");
    window.click("Sweep settings");
    window.wait_for("nine maps", |app| {
        app.session
            .as_ref()
            .unwrap()
            .derived
            .sweep
            .cells()
            .iter()
            .filter(|cell| cell.result.is_some())
            .count()
            == 9
    });
    let thumbnail = window.harness.get_by_label("Adopt n_neighbors 50, min_dist 0.5").rect();
    let image = window.harness.render().unwrap();
    let coloured = image
        .enumerate_pixels()
        .filter(|(x, y, pixel)| thumbnail.contains(pos2(*x as f32, *y as f32)) && pixel.0[0] > 200);
    assert!(coloured.count() > 100);
    window.click("Adopt n_neighbors 50, min_dist 0.5");
    let shown = window.positions();
    window.click("Restart");
    let adopted = window.finished_map();
    assert_eq!(window.session().params().n_neighbors, 50);
    assert_eq!(shown, crate::analysis::align_to((&adopted, &RowMap::All), (&first, &RowMap::All)));

    window.click("Compare Run 1");
    window.wait_for("the pin", |app| app.session.as_ref().unwrap().frame_in(Pane::Beside).is_some());
    window.harness.run_steps(2);
    let turned = window.session().frame_in(Pane::Beside).unwrap().frames[0].positions.clone();
    assert_eq!(*turned, crate::analysis::align_to((&first, &RowMap::All), (&adopted, &RowMap::All)));
    let transform = window.harness.state().panels.beside.screen_from_map.unwrap();
    let group = turned
        .points()
        .iter()
        .skip(2)
        .step_by(3)
        .map(|&[x, y]| transform.position_from_point(&egui_plot::PlotPoint::new(x, y)));
    window.lasso_around(&group.collect::<Vec<_>>(), Modifiers::SHIFT);
    assert_eq!(window.selected_groups(), [0, 0, 100]);
    window.harness.remove_cursor();
    window.harness.step();
    assert!(
        window.saturation_at(2) > 100 && window.saturation_at(1) < 70,
        "the other map must show the selection"
    );

    window.click("Use Run 1");
    assert_eq!((window.positions(), window.session().params().n_neighbors), (first, 15));
}

#[test]
fn a_large_table_is_swept_on_a_sample_and_adopts_only_the_settings() {
    let mut window = Window::with_sample("Digits");
    window.click("Runs");
    window.click("Sweep settings");
    window.wait_for("a thumbnail", |app| {
        app.session.as_ref().unwrap().derived.sweep.cells()[0].result.is_some()
    });
    assert_eq!(
        window.session().derived.sweep.cells()[0].result.as_ref().unwrap().as_ref().unwrap().thumbnail.len(),
        500
    );
    window.click("Adopt n_neighbors 5, min_dist 0");
    assert_eq!((window.finished_map().rows(), window.session().params().n_neighbors), (1797, 5));
    assert!(
        matches!(window.session().run().status, RunStatus::Done { timings, .. } if timings.neighbors.is_none())
    );
}
