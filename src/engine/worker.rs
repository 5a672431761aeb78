//! The engine's thread: takes orders, keeps the stage cache, and reports.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::timeline::Recorder;
use super::{Event, Mailbox, Order, Outcome, Request, RunId, Wake};
use crate::analysis::reliability::dominance_warning;
use crate::error::{Error, Result, catch_panic};
use crate::gpu::{Device, Gpu, Means};
use crate::linalg::Matrix;
use crate::progress::{Monitor, Stage};
use crate::table::Table;
use crate::table::recipe::{Choices, Features, Intake};
use crate::umap::neighbors::tuning_k;
use crate::umap::{self, Gauge, Knn, Params, Pipeline};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);
/// So that drilling in, or sweeping a sample, does not cost the whole table's search.
const KEPT_PIPELINES: usize = 3;

pub struct Post {
    pub mailbox: Arc<Mailbox>,
    pub sender: Sender<(RunId, Event)>,
    pub wake: Wake,
}

impl Post {
    fn send(&self, run: RunId, event: Event) {
        // With nobody listening, an order to quit is on its way.
        let _ = self.sender.send((run, event));
        (self.wake)();
    }

    fn next_order(&self) -> Order {
        let mut next = self.mailbox.next.lock();
        loop {
            match next.take() {
                Some(order) => return order,
                None => self.mailbox.filled.wait(&mut next),
            }
        }
    }
}

pub fn serve(post: &Post, pool: &rayon::ThreadPool, means: Means, likely: &Params) {
    let started = Instant::now();
    let mut device = Device::open(means);
    // The first run meets the same failure, and recovers from it.
    let _ = device.gpu().map(|gpu| catch_panic(|| umap::compile(gpu, likely)));
    *post.mailbox.gpu.lock() = device.gpu().cloned();
    let mut worker = Worker { device_seconds: started.elapsed().as_secs_f64(), prepared: Vec::new() };
    loop {
        match post.next_order() {
            Order::Run(run, request) => {
                let monitor = RunMonitor { post, run, request: &request, last_report: Mutex::new(None) };
                match pool.install(|| worker.run_on(&mut device, &monitor)) {
                    Err(Error::Cancelled) => {}
                    result => post.send(run, Event::Ended(result.map(Box::new))),
                }
            }
            Order::Stop => {}
            Order::Quit => return,
        }
    }
}

/// The features of a request, and the stages computed from them.
struct Prepared {
    table: Arc<Table>,
    choices: Choices,
    intake: Intake,
    features: Arc<Features>,
    /// About a column that drowns the others under that gauge.
    warning: Option<(Gauge, Option<String>)>,
    pipeline: Pipeline<Arc<Matrix>>,
}

struct Worker {
    device_seconds: f64,
    /// One for each set of rows.
    prepared: Vec<Prepared>,
}

impl Worker {
    fn run_on(&mut self, device: &mut Device, monitor: &RunMonitor<'_>) -> Result<Outcome> {
        let post = monitor.post;
        device.run(
            |message| post.send(monitor.run, Event::Recovery(message)),
            |gpu| {
                let last = std::mem::replace(&mut *post.mailbox.gpu.lock(), gpu.cloned());
                let is_same_device = match (&last, gpu) {
                    (Some(last), Some(gpu)) => last.is_same_device(gpu),
                    (last, gpu) => last.is_none() && gpu.is_none(),
                };
                if !is_same_device {
                    self.prepared.clear();
                }
                drop(last);
                self.run(gpu, monitor)
            },
        )
    }

    fn run(&mut self, gpu: Option<&Gpu>, monitor: &RunMonitor<'_>) -> Result<Outcome> {
        let (request, started) = (monitor.request, Instant::now());
        request.plan.params.validate()?;
        let adapter = gpu.map(|gpu| gpu.name.clone());
        let intake = request.plan.params.metric.intake();
        self.prepared.retain(|old| Arc::ptr_eq(&old.table, &request.table));
        let same_rows =
            self.prepared.iter().position(|old| old.choices.scope.rows == request.choices.scope.rows);
        let same_rows = same_rows.map(|place| self.prepared.remove(place));
        if self.prepared.len() == KEPT_PIPELINES {
            // The smallest is the cheapest to make again.
            let smallest =
                (0..KEPT_PIPELINES).min_by_key(|&place| self.prepared[place].features.matrix.rows());
            self.prepared.remove(smallest.unwrap_or(0));
        }
        let is_current = |old: &Prepared| old.choices.same_features(&request.choices) && old.intake == intake;
        let prepared = match same_rows.filter(is_current) {
            Some(prepared) => prepared,
            None => {
                let features = Arc::new(Features::new(&request.table, &request.choices, intake, monitor)?);
                let pipeline =
                    Pipeline::of_rows(features.matrix.clone(), features.rows.clone(), gpu.cloned());
                Prepared {
                    table: request.table.clone(),
                    choices: request.choices.clone(),
                    intake,
                    warning: None,
                    features,
                    pipeline,
                }
            }
        };
        let prepared = self.prepared.push_mut(prepared);
        let gauge = request.plan.params.gauge();
        prepared.warning.take_if(|old| old.0 != gauge);
        let (_, warning) = prepared
            .warning
            .get_or_insert_with(|| (gauge, dominance_warning(&request.table, &prepared.features, gauge)));
        warning.iter().for_each(|warning| monitor.warn(warning.clone()));
        let features_seconds = started.elapsed().as_secs_f64();
        monitor.post.send(monitor.run, Event::Features(prepared.features.clone()));

        let mut recorder = Recorder::new(request.timeline.as_deref(), &*monitor.post.wake);
        let fit = prepared.pipeline.fit(&request.plan, &mut recorder, monitor)?;
        Ok(Outcome {
            fit,
            adapter,
            gpu_peak_bytes: gpu.map(Gpu::peak_bytes),
            device_seconds: self.device_seconds,
            features_seconds,
        })
    }
}

struct RunMonitor<'a> {
    post: &'a Post,
    run: RunId,
    request: &'a Request,
    last_report: Mutex<Option<(Stage, Instant)>>,
}

impl RunMonitor<'_> {
    /// Whether `next` would start by repeating the work up to the end of this run's search.
    fn search_serves(&self, next: &Request) -> bool {
        let (own, theirs) = (&self.request.plan, &next.plan.params);
        Arc::ptr_eq(&self.request.table, &next.table)
            && (own.params.gauge(), own.params.knn) == (theirs.gauge(), theirs.knn)
            && own.given.neighbors == next.plan.given.neighbors
            && (theirs.knn == Knn::Exact || tuning_k(own.params.n_neighbors) == tuning_k(theirs.n_neighbors))
            && own.search_width.max(own.params.n_neighbors) >= theirs.n_neighbors
            && self.request.choices.same_features(&next.choices)
    }
}

impl Monitor for RunMonitor<'_> {
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()> {
        let run = match &*self.post.mailbox.next.lock() {
            None => self.run,
            // Moving min_dist during a long search must not start that search again.
            Some(Order::Run(next_run, next)) if stage <= Stage::Neighbors && self.search_serves(next) => {
                *next_run
            }
            Some(_) => return Err(Error::Cancelled),
        };
        let mut last = self.last_report.lock();
        if last.is_none_or(|(last_stage, when)| last_stage != stage || when.elapsed() >= PROGRESS_INTERVAL) {
            *last = Some((stage, Instant::now()));
            self.post.send(run, Event::Progress(stage, fraction));
        }
        Ok(())
    }

    fn warn(&self, message: String) {
        self.post.send(self.run, Event::Warning(message));
    }
}
