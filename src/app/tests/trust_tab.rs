//! Where the map misleads.

use super::*;
use crate::analysis::reliability::PointScore;

impl Window {
    fn measured(&mut self, measure: PointScore) -> Vec<f64> {
        self.wait_for("the measure", |app| {
            app.session.as_ref().unwrap().derived.point_scores.column(measure).is_some()
        });
        self.settle();
        self.session().tables.scored().numbers(measure.field()).unwrap()
    }
}

/// Three groups with a map of their own, on which row 0 has been put among the wrong one.
fn with_a_planted_stranger(backend: Backend) -> Window {
    let mut first = Window::with_groups(Backend::Cpu);
    let (mut map, text) = (first.finished_map(), groups_csv(ROWS));
    drop(first);
    let [x, y] = map.points()[1];
    map.row_mut(0).copy_from_slice(&[x + 0.01, y]);
    let places = std::iter::once("umap_1,umap_2".to_owned())
        .chain(map.points().iter().map(|[x, y]| format!("{x},{y}")));
    let mut window = Window::new(backend);
    std::fs::write(
        window.path("map.csv"),
        text.lines().zip(places).map(|(line, place)| format!("{line},{place}\n")).collect::<String>(),
    )
    .unwrap();
    window.enter_path(&window.path("map.csv"));
    window.settle();
    window
}

#[test]
fn a_planted_stranger_is_coloured_filtered_torn_exported_and_found_again_in_the_project() {
    let mut window = with_a_planted_stranger(Backend::Cpu);
    window.click("Trust");
    window.click("Tears");
    window.click("False neighbours");
    let trust = window.measured(PointScore::Trustworthiness);
    assert!(trust[0] < 0.2 && trust[1..].iter().all(|&value| value > 0.6), "{trust:?}");
    window.wait_for("the tears", |app| app.session.as_ref().unwrap().derived.checks.tears().is_some());
    assert!(window.session().derived.checks.tears().unwrap()[0].contains(&0));
    window.wait_for("the scores", |app| !app.session.as_ref().unwrap().derived.map_scores.is_working());
    window.harness.get_by_label_contains("trust 0.9");

    window.click("Filter");
    window.settle();
    let chart = window.harness.get_by_label("Histogram of trustworthiness").rect();
    window.drag(
        &[
            chart.left_center() + vec2(40.0, 0.0),
            chart.left_center() + vec2(9.0, 0.0),
            chart.left_center() - vec2(4.0, 0.0),
        ],
        Modifiers::NONE,
    );
    window.settle();
    assert_eq!(window.session().selection().rows(), [0]);
    // A new label column comes before the measures, whose fields must move along.
    window.name_selection("stranger");
    assert_eq!(window.measured(PointScore::Trustworthiness), trust);
    assert_eq!(
        (
            window.session().selection().rows(),
            window
                .session()
                .document
                .fields()
                .any(|field| PointScore::of_field(field) == Some(PointScore::Trustworthiness))
        ),
        (vec![0], true)
    );

    window.click("Export…");
    window.click("Include trustworthiness");
    window.enter_path(&window.path("out.csv"));
    window.settle();
    let written = std::fs::read_to_string(window.path("out.csv")).unwrap();
    assert!(written.lines().next().unwrap().ends_with("label,umap_1,umap_2,trustworthiness"));
    assert!(written.lines().nth(1).unwrap().ends_with(&format!(",{}", trust[0] as f32)));

    let mut window = window.saved_and_reopened();
    assert_eq!(
        (window.measured(PointScore::Trustworthiness), window.session().selection().rows()),
        (trust, vec![0])
    );
}

#[test]
fn the_lens_shows_where_a_stranger_belongs_while_its_key_is_held() {
    let mut window = with_a_planted_stranger(Backend::Gpu);
    let usual = window.session().point_colours(window.session().frame().unwrap());
    window.harness.key_down(Key::X);
    window.harness.hover_at(window.on_screen()[0]);
    window.wait_for("the lens", |app| app.session.as_ref().unwrap().derived.lens.row() == Some(0));
    window.harness.get_by_label("distance from row 1");
    let styles = window.session().point_colours(window.session().frame().unwrap());
    assert!((0..ROWS).all(|row| (styles[row][0] > styles[row][2]) == (row % 3 == 0)));
    window.harness.key_up(Key::X);
    window.harness.run_steps(3);
    assert_eq!(window.session().point_colours(window.session().frame().unwrap()), usual);
}

#[test]
fn a_retune_drops_the_old_measure_and_groups_seeds_and_columns_are_judged() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Trust");
    window.click("Neighbours kept");
    let before = window.measured(PointScore::NeighborsKept);
    let params = crate::umap::Params { n_neighbors: 100, ..Default::default() };
    window.harness.state_mut().apply(DocumentCommand::SetParams(params));
    window.harness.step();
    assert!(window.session().derived.point_scores.column(PointScore::NeighborsKept).is_none());
    assert!(
        window.measured(PointScore::NeighborsKept) == [1.0; ROWS]
            && before.iter().sum::<f64>() < 0.8 * ROWS as f64
    );

    let map = window.finished_map();
    window.click("Stability");
    assert!(window.measured(PointScore::Instability) == [0.0; ROWS] && window.positions() == map);
    let reruns = window.session().derived.reruns.maps();
    assert!(reruns.len() == 4 && reruns[0] != reruns[1]);

    window.lasso_group(1, Modifiers::SHIFT);
    window.wait_for("the group", |app| app.session.as_ref().unwrap().derived.checks.cohesion().is_some());
    window.harness.get_by_label("100% of its links stay inside");
    window.wait_for("the columns", |app| {
        let attributions = app.session.as_ref().unwrap().derived.checks.attributions();
        attributions.is_some_and(|attributions| attributions.rows_in_scope == 100)
    });
    window.harness.get_by_label_contains("from the 100 selected rows");
}
