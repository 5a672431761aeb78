use super::*;
use crate::gpu::Backend;
use crate::linalg::Matrix;
use crate::testing::{groups_csv, open_text};
use crate::umap::Continuation;

fn request(table: &Arc<Table>, params: &Params) -> RunRequest {
    let plan = FitPlan { params: params.clone(), search_width: 40, ..FitPlan::default() };
    RunRequest { table: table.clone(), recipe: RecipeConfig::guessed(table), plan, timeline: None }
}

fn start_engine(backend: Backend) -> (Engine, Arc<Table>, Params) {
    let params = Params { n_epochs: Some(60), ..Params::default() };
    let engine = Engine::start(backend.into(), params.clone(), Arc::new(|| ())).unwrap();
    (engine, Arc::new(open_text(&groups_csv(300))), params)
}

fn continuation_of(map: &Arc<Matrix>) -> Continuation {
    Continuation { frames: [map.clone(), map.clone()], blend: 0.0, learning_rate_share: 0.0 }
}

/// Sends `request` and waits for its outcome. No other run may end before it.
fn run_to_end(engine: &Engine, request: RunRequest) -> Result<Box<RunOutcome>> {
    let id = engine.request(request);
    loop {
        if let (run, RunEvent::Ended(outcome)) = engine.wait().unwrap() {
            assert_eq!(run, id);
            return outcome;
        }
    }
}

#[test]
fn only_the_affected_stages_are_redone_and_caching_never_changes_the_map() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let (engine, table, params) = start_engine(backend);
        // Each step has its parameters, and whether the search and the graph must be redone.
        let steps = [
            (params.clone(), (true, true)),
            (Params { min_dist: 0.5, ..params.clone() }, (false, false)),
            (Params { n_neighbors: 40, ..params.clone() }, (false, true)),
            (Params { n_neighbors: 41, ..params.clone() }, (true, true)),
            (Params { n_neighbors: 7, set_op_mix_ratio: 0.5, ..params.clone() }, (false, true)),
        ];
        for (params, redone) in steps {
            let recorded = RunRequest { timeline: Some(Arc::default()), ..request(&table, &params) };
            let fit = run_to_end(&engine, recorded).unwrap().fit;
            assert_eq!((fit.timings.neighbors.is_some(), fit.timings.graph.is_some()), redone, "{params:?}");
            let features = Features::new(
                &table,
                &RecipeConfig::guessed(&table),
                crate::umap::MetricInput::Differences,
                &crate::util::progress::Warnings::default(),
            )
            .unwrap();
            assert_eq!(
                fit.map,
                crate::embed(&features.matrix, &params, backend).unwrap().map,
                "{backend}, {params:?}"
            );
        }
    }
}

#[test]
fn the_newest_request_cancels_older_ones() {
    let (engine, table, params) = start_engine(Backend::Cpu);
    let endless = Params { n_epochs: Some(100_000), negative_sample_rate: 100, ..params.clone() };
    engine.request(request(&table, &endless));
    while !matches!(engine.wait().unwrap().1, RunEvent::Progress(Stage::Layout, _)) {}
    engine.request(request(&table, &endless));
    assert_eq!(run_to_end(&engine, request(&table, &params)).unwrap().fit.params, params);
}

#[test]
fn a_continued_run_starts_where_the_map_was_and_keeps_its_orientation() {
    let (engine, table, params) = start_engine(Backend::Cpu);
    let params = Params { n_epochs: None, ..params };
    let before = Arc::new(run_to_end(&engine, request(&table, &params)).unwrap().fit.map);
    let timeline = Arc::<Mutex<Timeline>>::default();
    let mut next = request(&table, &Params { min_dist: 0.6, n_neighbors: 25, ..params });
    next.plan.continuation = Some(continuation_of(&before));
    next.timeline = Some(timeline.clone());
    let after = run_to_end(&engine, next).unwrap().fit;

    let timeline = timeline.lock();
    assert!(timeline.frames.iter().map(|frame| frame.epoch).eq(0..=100));
    assert_eq!(timeline.frames[0].positions, before);
    assert_eq!(*timeline.frames[100].positions, after.map);
    assert_eq!(after.timings.init, None);
    for axis in 0..2 {
        assert!(
            crate::testing::correlation(before.column(axis), after.map.column(axis)) > 0.9,
            "axis {axis}"
        );
    }
}

#[test]
fn a_continued_run_reaches_about_the_loss_of_a_fresh_one() {
    let (engine, ..) = start_engine(Backend::Cpu);
    let table = Arc::new(open_text(include_str!("../../assets/digits.csv")));
    let before = Arc::new(run_to_end(&engine, request(&table, &Params::default())).unwrap().fit.map);
    let params = Params { min_dist: 0.5, n_neighbors: 25, ..Params::default() };
    let [fresh, continued] = [None, Some(continuation_of(&before))].map(|continuation| {
        let timeline = Arc::<Mutex<Timeline>>::default();
        let mut next = request(&table, &params);
        next.plan.continuation = continuation;
        next.timeline = Some(timeline.clone());
        run_to_end(&engine, next).unwrap();
        timeline.lock().frames.last().unwrap().loss
    });
    assert!(continued < 1.1 * fresh, "{continued} against {fresh}");
}

#[test]
fn a_failed_run_leaves_the_engine_working() {
    let (engine, table, params) = start_engine(Backend::Cpu);
    let error = run_to_end(&engine, request(&Arc::new(open_text("a,b\n1,2\n3,1\n")), &params)).err().unwrap();
    assert!(error.to_string().contains("the data has 2 rows"));
    assert_eq!(run_to_end(&engine, request(&table, &params)).unwrap().fit.map.rows(), 300);
}

#[test]
fn a_timeline_stays_within_its_budget_and_keeps_both_ends() {
    for (epochs, rows) in [(500, 10_000), (200, 1_000_000), (201, 10_000_000), (100_000, 100)] {
        let mut timeline = Timeline::new(epochs, 8 * rows);
        for epoch in 0..=epochs {
            timeline.push(Frame::new(epoch, Matrix::zeros(1, 2), 0.0));
        }
        let frames = &timeline.frames;
        assert!(frames.len() * 8 * rows <= 256 << 20, "{rows} rows");
        assert!(frames.len() <= 2000, "{rows} rows");
        assert_eq!(frames[0].epoch, 0);
        assert_eq!(frames[frames.len() - 1].epoch, epochs);
        assert_eq!(frames.len() == epochs + 1, rows == 10_000);
    }
}
