//! The engine's thread: takes orders, keeps the stage cache, and reports.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::timeline::Recorder;
use super::{Mailbox, Message, RunEvent, RunId, RunOutcome, RunRequest, WakeCallback};
use crate::analysis::reliability::dominance_warning;
use crate::features::{Features, RecipeConfig};
use crate::gpu::{Device, DeviceOptions, Gpu};
use crate::linalg::Matrix;
use crate::table::Table;
use crate::umap::neighbors::tuning_k;
use crate::umap::{self, Knn, MetricInput, MetricSpec, Params, Pipeline};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::progress::{Monitor, Stage};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);
/// So that drilling in, or sweeping a sample, does not cost the whole table's search.
const KEPT_PIPELINES: usize = 3;

pub struct Channel {
    pub mailbox: Arc<Mailbox>,
    pub sender: Sender<(RunId, RunEvent)>,
    pub wake: WakeCallback,
}

impl Channel {
    fn send(&self, run: RunId, event: RunEvent) {
        // With nobody listening, an order to quit is on its way.
        let _ = self.sender.send((run, event));
        (self.wake)();
    }

    fn next_order(&self) -> Message {
        let mut next = self.mailbox.next.lock();
        loop {
            match next.take() {
                Some(order) => return order,
                None => self.mailbox.filled.wait(&mut next),
            }
        }
    }
}

pub fn serve(post: &Channel, pool: &rayon::ThreadPool, means: DeviceOptions, likely: &Params) {
    let started = Instant::now();
    let mut device = Device::open(means);
    // The first run meets the same failure, and recovers from it.
    let _ = device.gpu().map(|gpu| catch_panic(|| umap::compile(gpu, likely)));
    *post.mailbox.gpu.lock() = device.gpu().cloned();
    let mut worker = Worker { device_seconds: started.elapsed().as_secs_f64(), prepared: Vec::new() };
    loop {
        match post.next_order() {
            Message::Run(run, request) => {
                let monitor = RunMonitor { post, run, request: &request, last_report: Mutex::new(None) };
                match pool.install(|| worker.run_on(&mut device, &monitor)) {
                    Err(Error::Cancelled) => {}
                    result => post.send(run, RunEvent::Ended(result.map(Box::new))),
                }
            }
            Message::Stop => {}
            Message::Quit => return,
        }
    }
}

/// The features of a request, and the stages computed from them.
struct Prepared {
    table: Arc<Table>,
    choices: RecipeConfig,
    intake: MetricInput,
    features: Arc<Features>,
    /// About a column that drowns the others under that gauge.
    warning: Option<(MetricSpec, Option<String>)>,
    pipeline: Pipeline<Arc<Matrix>>,
}

struct Worker {
    device_seconds: f64,
    /// One for each set of rows.
    prepared: Vec<Prepared>,
}

impl Worker {
    fn run_on(&mut self, device: &mut Device, monitor: &RunMonitor<'_>) -> Result<RunOutcome> {
        let post = monitor.post;
        device.run(
            |message| post.send(monitor.run, RunEvent::Recovery(message)),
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

    fn run(&mut self, gpu: Option<&Gpu>, monitor: &RunMonitor<'_>) -> Result<RunOutcome> {
        let (request, started) = (monitor.request, Instant::now());
        request.plan.params.validate()?;
        let adapter = gpu.map(|gpu| gpu.name.clone());
        let intake = request.plan.params.metric.intake();
        self.prepared.retain(|old| Arc::ptr_eq(&old.table, &request.table));
        let same_rows =
            self.prepared.iter().position(|old| old.choices.scope.rows == request.recipe.scope.rows);
        let same_rows = same_rows.map(|place| self.prepared.remove(place));
        if self.prepared.len() == KEPT_PIPELINES {
            // The smallest is the cheapest to make again.
            let smallest =
                (0..KEPT_PIPELINES).min_by_key(|&place| self.prepared[place].features.matrix.rows());
            self.prepared.remove(smallest.unwrap_or(0));
        }
        let is_current = |old: &Prepared| old.choices.same_features(&request.recipe) && old.intake == intake;
        let prepared = match same_rows.filter(is_current) {
            Some(prepared) => prepared,
            None => {
                let features = Arc::new(Features::new(&request.table, &request.recipe, intake, monitor)?);
                let pipeline =
                    Pipeline::of_rows(features.matrix.clone(), features.rows.clone(), gpu.cloned());
                Prepared {
                    table: request.table.clone(),
                    choices: request.recipe.clone(),
                    intake,
                    warning: None,
                    features,
                    pipeline,
                }
            }
        };
        let prepared = self.prepared.push_mut(prepared);
        let gauge = request.plan.params.metric_spec();
        prepared.warning.take_if(|old| old.0 != gauge);
        let (_, warning) = prepared
            .warning
            .get_or_insert_with(|| (gauge, dominance_warning(&request.table, &prepared.features, gauge)));
        warning.iter().for_each(|warning| monitor.warn(warning.clone()));
        let features_seconds = started.elapsed().as_secs_f64();
        monitor.post.send(monitor.run, RunEvent::Features(prepared.features.clone()));

        let mut recorder = Recorder::new(request.timeline.as_deref(), &*monitor.post.wake);
        let fit = prepared.pipeline.fit(&request.plan, &mut recorder, monitor)?;
        Ok(RunOutcome {
            fit,
            adapter,
            gpu_peak_bytes: gpu.map(Gpu::peak_bytes),
            device_seconds: self.device_seconds,
            features_seconds,
        })
    }
}

struct RunMonitor<'a> {
    post: &'a Channel,
    run: RunId,
    request: &'a RunRequest,
    last_report: Mutex<Option<(Stage, Instant)>>,
}

impl RunMonitor<'_> {
    /// Whether `next` would start by repeating the work up to the end of this run's search.
    fn search_serves(&self, next: &RunRequest) -> bool {
        let (own, theirs) = (&self.request.plan, &next.plan.params);
        Arc::ptr_eq(&self.request.table, &next.table)
            && (own.params.metric_spec(), own.params.knn) == (theirs.metric_spec(), theirs.knn)
            && own.external.neighbors == next.plan.external.neighbors
            && (theirs.knn == Knn::Exact || tuning_k(own.params.n_neighbors) == tuning_k(theirs.n_neighbors))
            && own.search_width.max(own.params.n_neighbors) >= theirs.n_neighbors
            && self.request.recipe.same_features(&next.recipe)
    }
}

impl Monitor for RunMonitor<'_> {
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()> {
        let run = match &*self.post.mailbox.next.lock() {
            None => self.run,
            // Moving min_dist during a long search must not start that search again.
            Some(Message::Run(next_run, next)) if stage <= Stage::Neighbors && self.search_serves(next) => {
                *next_run
            }
            Some(_) => return Err(Error::Cancelled),
        };
        let mut last = self.last_report.lock();
        if last.is_none_or(|(last_stage, when)| last_stage != stage || when.elapsed() >= PROGRESS_INTERVAL) {
            *last = Some((stage, Instant::now()));
            self.post.send(run, RunEvent::Progress(stage, fraction));
        }
        Ok(())
    }

    fn warn(&self, message: String) {
        self.post.send(self.run, RunEvent::Warning(message));
    }
}
