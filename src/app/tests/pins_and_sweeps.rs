//! The Runs tab, which pins maps, sweeps parameters, and shows two maps side by side.

use super::*;
use crate::analysis::align_to;

#[test]
fn a_sweeps_map_is_adopted_and_a_pin_is_shown_beside_it_aligned_and_linked() {
    const THUMBNAIL: &str = "Adopt n_neighbors 50, min_dist 0.5";
    let aligned = |map: &Matrix, reference: &Matrix| align_to((map, &RowMap::All), (reference, &RowMap::All));
    let mut window = Window::with_groups(Backend::Cpu);
    let pinned = window.finished_map();
    window.click("Runs");
    window.click("Pin this map");
    window.settle();
    window.click("Sweep settings");
    window.wait_for_session("nine maps", |session| {
        session.derived.sweep.cells().iter().filter(|cell| cell.result.is_some()).count() == 9
    });
    let thumbnail = window.harness.get_by_label(THUMBNAIL).rect();
    let image = window.harness.render().unwrap();
    let bright_pixels = image
        .enumerate_pixels()
        .filter(|&(x, y, pixel)| thumbnail.contains(pos2(x as f32, y as f32)) && pixel.0[0] > 200);
    assert!(bright_pixels.count() > 100);

    window.click(THUMBNAIL);
    let adopted = window.positions();
    window.click("Restart");
    let restarted = window.finished_map();
    assert_eq!(window.session().params().n_neighbors, 50);
    assert_eq!(adopted, aligned(&restarted, &pinned));

    window.settle();
    window.click("Compare Run 1");
    window.wait_for_session("the pinned map", |session| session.frame_in(Pane::Beside).is_some());
    window.harness.run_steps(2);
    let beside = &window.session().frame_in(Pane::Beside).unwrap().frames[0].positions;
    assert_eq!(**beside, aligned(&pinned, &restarted));
    let transform = window.harness.state().panels.beside_map.screen_from_map.unwrap();
    let to_screen = |&[x, y]: &[f32; 2]| transform.position_from_point(&PlotPoint::new(x, y));
    let group_c: Vec<Pos2> = beside.points().iter().skip(2).step_by(3).map(to_screen).collect();
    window.lasso_around(&group_c, Modifiers::SHIFT);
    assert_eq!(window.selected_groups(), [0, 0, 100]);
    window.harness.remove_cursor();
    window.settle();
    assert!(window.saturation_at(2) > 100, "the main map must show the selection");
    assert!(window.saturation_at(1) < 70, "the main map must dim the other rows");

    window.click("Use Run 1");
    assert_eq!(window.positions(), pinned);
    assert_eq!(window.session().params().n_neighbors, 15);
}
