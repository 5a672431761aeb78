//! Watching a run, moving over its epochs, and changing its parameters with the sliders.

use super::*;

#[test]
fn a_run_is_watched_retuned_lassoed_exported_and_restarted() {
    let mut window = Window::with_groups(Backend::Gpu);
    let mut seen = Vec::new();
    window.step_until("the end of playback", |window| {
        seen.push(window.positions());
        seen.dedup();
        !window.session().run().is_playing()
    });
    assert!(seen.len() > 30, "four seconds at ten frames a second showed {} epochs", seen.len());
    let first = window.finished_map();
    window.harness.get_by_label("Epoch 500 of 500");

    window.drag_slider("n_neighbors", 0.6);
    window.finished_map();
    window.drag_slider("min_dist", 0.3);
    let retuned = window.finished_map();
    let params = window.session().params().clone();
    assert!(params.n_neighbors > 20, "{params:?}");
    assert!(params.min_dist > 0.2, "{params:?}");
    assert_ne!(retuned, first);
    let RunStatus::Done { timings, .. } = &window.session().run().status else {
        panic!("the run is not done")
    };
    assert!(timings.neighbors.is_none(), "the neighbours must be reused");
    assert!(timings.graph.is_none(), "the graph must be reused");
    window.harness.get_by_label_contains("Continued from the last map");

    window.click("Lasso");
    window.lasso_group(1, Modifiers::NONE);
    window.harness.get_by_label("100 rows selected");
    window.harness.remove_cursor();
    window.settle();
    assert!(window.saturation_at(1) > 150, "a selected row must keep its colour");
    assert!((10..70).contains(&window.saturation_at(0)), "the other rows must stay, dimmed");

    window.click("Export…");
    let written = window.export_to("selected.csv");
    let lines: Vec<&str> = written.lines().collect();
    assert_eq!(lines[0], "id,group,p,q,r,s,t,umap_1,umap_2");
    assert_eq!(lines.len(), 1 + ROWS / 3);
    for (line, row) in lines[1..].iter().zip((1..).step_by(3)) {
        assert!(line.starts_with(&format!("{row:04},b,")), "{line}");
        let position: Vec<f32> = line.split(',').skip(7).map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(position, retuned.row(row));
    }

    window.click("Restart");
    let restarted = window.finished_map();
    let features = window.session().run().features.as_ref().unwrap();
    assert_eq!(restarted, crate::embed(&features.matrix, &params, Backend::Gpu).unwrap().map);
    assert_eq!(window.selected_groups(), [0, 100, 0]);
}

#[test]
fn pausing_stepping_and_scrubbing_reach_every_epoch_and_change_nothing() {
    let mut window = Window::with_groups(Backend::Cpu);
    let expected = window.finished_map();
    window.click("Restart");
    window.click("Play or pause");
    window.wait_for_session("the run's end", Session::is_settled);
    let paused_at = window.session().run().playhead;
    for (button, offset) in [("Step forward", 1.0), ("Step forward", 2.0), ("Step back", 1.0)] {
        window.click(button);
        window.harness.get_by_label(&format!("Epoch {} of 500", paused_at + offset));
    }
    window.drag_slider("Timeline", 0.5);
    window.harness.get_by_label("Epoch 250 of 500");
    assert_eq!(window.finished_map(), expected);
}
