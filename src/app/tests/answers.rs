//! From a map to an answer in the window: the Groups tab, the lists of rows worth a look, and the split view.

use super::*;
use crate::analysis::row_scores::RowScore;

impl Window {
    /// Chooses a field in the menu of fields with this name.
    #[track_caller]
    fn pick_field(&mut self, menu: &str, field: &str) {
        self.click_by_role(Role::ComboBox, menu);
        self.enter("Search fields", field);
        self.settle();
    }

    #[track_caller]
    fn list_rows(&mut self, list: &str) {
        self.click("Rows to list");
        self.click(list);
        self.settle();
        self.wait_for("the listed rows", |app| !app.panels.is_sorting_rows());
    }

    /// A window on `groups.csv` in which row 4 has a wild value, row 9 is a copy of row 0, and row 2 the wrong group.
    fn with_planted_faults() -> Self {
        let text = groups_csv(ROWS);
        let mut rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        rows[1 + 4][5] = "900";
        rows[1 + 9] = [&["0009"], &rows[1][1..]].concat();
        rows[1 + 2][1] = "a";
        let mut window = Self::new(Backend::Cpu);
        window.write("faults.csv", rows.iter().map(|cells| cells.join(",") + "\n").collect::<String>());
        window.enter_path("faults.csv");
        window.finished_map();
        window
    }
}

#[test]
fn groups_are_selected_sorted_exported_crossed_and_plotted() {
    let mut window = Window::with_sample("Penguins");
    window.click("Groups");
    window.settle();
    window.pick_field("Outcome", "sex");
    window.click("Group Gentoo");
    window.settle();
    assert_eq!(window.session().selection().count(), 124);
    let explanation = window.session().derived.explanation.current().unwrap();
    assert_eq!(explanation.made_by, [window.session().table().id_at(0)]);
    assert!(
        window.harness.query_by_label("Colour by species").is_none(),
        "the column that made the selection"
    );
    let legend = window.session().derived.colours.legend().unwrap();
    assert_eq!(legend.entries[2].count_text(), "124 of 124, 100%");

    window.click("Sort by rows");
    window.click("Export table…");
    let written = window.export_to("summary.csv");
    let lines: Vec<&str> = written.lines().collect();
    assert!(lines[0].starts_with("group,rows,share,sex=female,sex=male,rule,"), "{written}");
    assert!(lines[1].starts_with("Gentoo,124,"), "sorted by the selection's part: {written}");

    window.click("View of the groups");
    window.click("Cross-table");
    window.pick_field("Cross with", "island");
    let cell = pos2(
        window.harness.get_by_label("Sort by Dream").rect().center().x,
        window.harness.get_by_label("Group Adelie").rect().center().y,
    );
    window.drag(&[cell], Modifiers::NONE);
    assert_eq!(window.session().selection().count(), 56);

    window.click("View of the groups");
    window.click("Box plots");
    window.pick_field("Number to plot", "body_mass_g");
    window.click("Violins");
    let details = window.session().derived.groups.details().unwrap();
    let gentoo = details.spreads.as_ref().unwrap().groups[2].as_ref().unwrap();
    assert_eq!(gentoo.quartiles, [4700.0, 5000.0, 5500.0]);
}

#[test]
fn outliers_and_duplicates_are_listed_picked_one_by_one_and_exported() {
    let mut window = Window::with_planted_faults();
    window.click("Rows");
    window.list_rows("Outliers");
    window.click("Export rows…");
    let written = window.export_to("outliers.csv");
    assert!(
        written.lines().next().unwrap().contains("outlier_score,outlier_columns,nearest_row"),
        "{written}"
    );
    assert!(written.lines().nth(1).unwrap().starts_with("0004,"), "{written}");

    window.list_rows("In file order");
    window.click("Pick row 2");
    window.click("Pick row 4");
    window.click("Pick row 3");
    window.click("Pick row 4");
    assert_eq!(window.session().selection().rows(), [1, 2]);
    window.harness.get_by_label("All: 300 rows");
    window.click("Export rows…");
    assert_eq!(window.export_to("picked.csv").lines().count(), 1 + 2);
    window.click_legend_entry("b");
    window.wait_for_label("Selected: 100 rows");

    window.click("Clear");
    window.list_rows("Near-duplicates");
    window.click("Export rows…");
    let written = window.export_to("pairs.csv");
    let ids: Vec<&str> = written.lines().skip(1).take(2).map(|line| &line[..4]).collect();
    assert_eq!(ids, ["0000", "0009"]);

    window.list_rows("Least trusted");
    window.wait_for_label("Sort by neighbors_kept");
}

#[test]
fn a_wrong_label_is_found_by_a_filter_and_accepted_into_a_copy_of_its_column() {
    let mut window = Window::with_planted_faults();
    window.press(Modifiers::COMMAND, Key::F);
    window.pick_field("Add a filter", "group");
    window.pick_field("Compare group with", "suggested_label");
    assert_eq!(window.session().selection().rows(), [2]);
    window.click("Clear");

    window.click("Rows");
    window.list_rows("Likely wrong labels");
    window.click("Accept for row 3");
    window.settle();
    assert_eq!(window.session().document.labels[0].name, "group_edited");
    assert_eq!(window.labels(0), [("a", 100), ("b", 100), ("c", 100)]);
    assert_eq!(window.session().tables.source().columns[1].cell(2), "a");
    window.wait_for_label("0 rows");
    window.click("Undo");
    window.wait_for_label("Accept for row 3");
    assert!(window.session().derived.row_scores.has(RowScore::LabelAgreement));
}

#[test]
fn the_panels_of_a_split_share_their_zoom_and_selection_and_are_saved() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Split");
    window.pick_field("Split by values", "group");
    window.harness.get_by_label("Panel c");
    window.lasso_group(1, Modifiers::SHIFT);
    window.settle();
    assert_eq!(window.selected_groups(), [0, 100, 0]);
    let subtitles = |window: &Window| {
        let panels = window.session().split_panels(window.session().frame().unwrap()).unwrap();
        panels.iter().map(|panel| panel.subtitle.clone()).collect::<Vec<_>>()
    };
    assert_eq!(subtitles(&window), ["0 of 100, 0%", "100 of 100, 100%", "0 of 100, 0%"]);

    let start = window.screen_points()[0];
    window.drag(&[start, start + vec2(15.0, 5.0), start + vec2(30.0, 10.0)], Modifiers::NONE);
    let bounds = |window: &Window| window.harness.state().panels.map.user_bounds().unwrap();
    let panned = bounds(&window);
    window.harness.hover_at(window.harness.get_by_label("Panel c").rect().center() + vec2(0.0, 60.0));
    window.harness.run_steps(3);
    assert!(window.screen_points()[0].distance(start) > 100.0, "the third panel leads now");
    assert!((bounds(&window)[0].0 - panned[0].0).abs() < 0.05);

    let mut window = window.saved_and_reopened();
    assert_eq!(subtitles(&window).len(), 3);
    window.pick_field("Add a colouring", "p");
    window.harness.get_by_label("Panel p");
    window.click("Close the panel of p");
    assert_eq!(window.session().document.view.split, None);
}

#[test]
fn added_rows_are_predicted_counted_in_groups_selected_and_explained() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    let text = groups_csv(ROWS);
    // The rows of group b, without their group.
    let lines = text.lines().skip(2).step_by(3).take(20).map(|line| format!("{}\n", &line[7..]));
    window.write("new.csv", format!("p,q,r,s,t\n{}", lines.collect::<String>()));
    window.send(DocumentCommand::AddRows(window.path("new.csv")));
    window.settle();
    let mut window = window.saved_and_reopened();

    window.click("Groups");
    window.settle();
    assert_eq!(window.session().derived.groups.details().unwrap().added[0].counts, [0, 20, 0]);
    assert!(!window.session().is_unsaved(), "finding the rows' neighbours again is no edit");

    window.click("List these");
    window.wait_for_label("Sort by predicted_group_confidence");
    window.lasso_group(1, Modifiers::SHIFT);
    window.click("Only the added rows");
    window.settle();
    let explanation = window.session().derived.explanation.current().unwrap();
    assert_eq!(explanation.counts[1], ROWS);
    assert!(explanation.counts[0] >= 18, "{:?}", explanation.counts);
    assert!(["q", "t"].contains(&window.session().table().field_name(explanation.numbers[0].field).as_str()));
}

#[test]
fn a_figure_takes_a_preset_and_is_copied_as_an_image() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Figure…");
    window.click("Slide");
    window.harness.get_by_label("Copy image").click();
    let copied_size = |window: &Window| {
        window.harness.output().platform_output.commands.iter().find_map(|command| match command {
            egui::OutputCommand::CopyImage(image) => Some(image.resolution()),
            _ => None,
        })
    };
    window.step_until("the copied image", |window| copied_size(window).is_some());
    assert_eq!(copied_size(&window), Some([2560, 1440]));
}

#[test]
fn the_panels_return_to_their_width_after_a_narrow_window() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    let map_area = |window: &Window| window.harness.state().panels.map_area;
    let before = map_area(&window);
    window.click("Data");
    window.harness.set_size(vec2(500.0, 600.0));
    window.harness.run_steps(3);
    window.harness.set_size(WINDOW_SIZE);
    window.harness.run_steps(3);
    window.click("Parameters");
    assert_eq!(map_area(&window), before);
}
