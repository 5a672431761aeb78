//! The Trust tab and the true-distance lens, which show where a map misleads.

use super::*;
use crate::analysis::reliability::PointScore;

impl Window {
    /// A window on a file of three groups and their map, on which row 0, of group a, has been put among group b.
    fn with_a_misplaced_row(backend: Backend) -> Self {
        let mut map = Self::with_groups(Backend::Cpu).finished_map();
        let [x, y] = map.points()[1];
        map.row_mut(0).copy_from_slice(&[x + 0.01, y]);
        let coordinates = map.points().iter().map(|[x, y]| format!("{x},{y}"));
        let new_cells = std::iter::once("umap_1,umap_2".to_owned()).chain(coordinates);
        let text: String = groups_csv(ROWS)
            .lines()
            .zip(new_cells)
            .map(|(line, cells)| format!("{line},{cells}\n"))
            .collect();

        let mut window = Self::new(backend);
        window.write("map.csv", text);
        window.enter_path("map.csv");
        window.settle();
        window
    }

    /// The tab may have to find the neighbour graph, and its buttons move up when that is done.
    fn open_trust_tab(&mut self) {
        self.click("Trust");
        self.settle();
    }

    /// Waits for a score that colours or filters the map, and returns its value for each row.
    fn point_scores(&mut self, score: PointScore) -> Vec<f64> {
        self.wait_for_session("the point scores", |session| {
            session.derived.point_scores.column(score).is_some()
        });
        self.settle();
        self.session().tables.scored().numbers(score.field()).unwrap()
    }
}

#[test]
fn a_misplaced_row_has_a_tear_and_a_low_score_that_is_filtered_exported_and_saved() {
    let mut window = Window::with_a_misplaced_row(Backend::Cpu);
    window.open_trust_tab();
    window.click("Tears");
    window.click("False neighbours");
    let trust = window.point_scores(PointScore::Trustworthiness);
    assert!(trust[0] < 0.2, "{trust:?}");
    assert!(trust[1..].iter().all(|&value| value > 0.6), "{trust:?}");
    window.wait_for_session("the tears", |session| session.derived.checks.tears().is_some());
    assert!(window.session().derived.checks.tears().unwrap()[0].contains(&0));
    window.wait_for_label_containing("trust 0.9");

    window.click("Filter");
    window.settle();
    let left = window.harness.get_by_label("Histogram of trustworthiness").rect().left_center();
    window.drag(&[left + vec2(40.0, 0.0), left + vec2(9.0, 0.0), left - vec2(4.0, 0.0)], Modifiers::NONE);
    window.settle();
    assert_eq!(window.session().selection().rows(), [0]);

    // A new label column comes before the score columns in the table. The filter must stay on its score.
    window.name_selection("misplaced");
    assert_eq!(window.point_scores(PointScore::Trustworthiness), trust);
    assert_eq!(window.session().selection().rows(), [0]);
    assert!(window.session().document.fields().any(|field| field == PointScore::Trustworthiness.field()));

    window.click("Export…");
    window.click("Include trustworthiness");
    let written = window.export_to("out.csv");
    assert!(written.lines().next().unwrap().ends_with("label,umap_1,umap_2,trustworthiness"));
    assert!(written.lines().nth(1).unwrap().ends_with(&format!(",{}", trust[0] as f32)));

    let mut window = window.saved_and_reopened();
    assert_eq!(window.point_scores(PointScore::Trustworthiness), trust);
    assert_eq!(window.session().selection().rows(), [0]);
}

#[test]
fn the_lens_shows_where_a_misplaced_row_belongs_while_its_key_is_held() {
    let mut window = Window::with_a_misplaced_row(Backend::Gpu);
    let point_colours = |window: &Window| window.session().point_colours(window.session().frame().unwrap());
    let usual_colours = point_colours(&window);
    window.harness.key_down(Key::X);
    window.harness.hover_at(window.screen_points()[0]);
    window.wait_for_session("the lens", |session| session.derived.lens.row() == Some(0));
    window.harness.get_by_label("distance from row 1");
    let lens_colours = point_colours(&window);
    for row in 0..ROWS {
        let is_red = lens_colours[row][0] > lens_colours[row][2];
        assert_eq!(is_red, row % 3 == 0, "row {row}");
    }

    window.harness.key_up(Key::X);
    window.harness.run_steps(3);
    assert_eq!(point_colours(&window), usual_colours);
}

#[test]
fn the_tab_colours_by_each_score_and_describes_the_selected_group() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.open_trust_tab();
    for (button, score) in
        [("Neighbours kept", PointScore::NeighborsKept), ("Stability", PointScore::Instability)]
    {
        window.click(button);
        assert_eq!(window.session().document.view.coloured_by, Some(score.field()));
        assert_eq!(window.point_scores(score).len(), ROWS);
    }

    window.lasso_group(1, Modifiers::SHIFT);
    window.wait_for_label("100% of its links stay inside");
    window.wait_for_label_containing("from the 100 selected rows");
}
