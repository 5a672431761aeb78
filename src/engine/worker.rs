//! The engine's thread, which takes messages from the mailbox, runs UMAP, and caches features and stages between runs.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::timeline::TimelineRecorder;
use super::{Mailbox, RunEvent, RunId, RunOutcome, RunRequest, WakeCallback, WorkerMessage};
use crate::analysis::reliability::dominance_warning;
use crate::features::{Features, RecipeConfig};
use crate::gpu::{ComputeDevice, DeviceOptions, Gpu};
use crate::linalg::Matrix;
use crate::table::Table;
use crate::umap::{self, MetricInput, MetricSpec, Params, Pipeline};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::progress::{Monitor, Stage};

/// The least time between two progress events of one stage.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);
/// Several pipelines are cached, so that a run on a subset or a sample does not discard the whole table's search.
const MAX_CACHED_PIPELINES: usize = 3;

/// The worker's end of its connection with the `Engine`.
pub struct Channel {
    pub mailbox: Arc<Mailbox>,
    pub sender: Sender<(RunId, RunEvent)>,
    pub wake: WakeCallback,
}

impl Channel {
    fn send(&self, run: RunId, event: RunEvent) {
        // Sending only fails once the engine is dropped, and then `Message::Quit` is on its way.
        let _ = self.sender.send((run, event));
        (self.wake)();
    }

    fn wait_for_message(&self) -> WorkerMessage {
        let mut next = self.mailbox.next.lock();
        loop {
            match next.take() {
                Some(message) => return message,
                None => self.mailbox.filled.wait(&mut next),
            }
        }
    }
}

/// Opens the device, compiles the kernels for `expected_params`, and then handles messages until `Message::Quit`.
pub fn serve(channel: &Channel, pool: &rayon::ThreadPool, options: DeviceOptions, expected_params: &Params) {
    let started = Instant::now();
    let mut device = ComputeDevice::open(options);
    if let Some(gpu) = device.gpu() {
        // If this fails, the first run meets the same failure, and recovers from it.
        let _ = catch_panic(|| umap::compile(gpu, expected_params));
    }
    channel.mailbox.gpu.replace(device.gpu().cloned());
    let mut worker = Worker { device_seconds: started.elapsed().as_secs_f64(), cache: Vec::new() };
    loop {
        match channel.wait_for_message() {
            WorkerMessage::Run(run, request) => {
                let monitor = RunMonitor { channel, run, request: &request, last_report: Mutex::new(None) };
                match pool.install(|| worker.run_with_recovery(&mut device, &monitor)) {
                    Err(Error::Cancelled) => {}
                    result => channel.send(run, RunEvent::Ended(result.map(Box::new))),
                }
            }
            WorkerMessage::Stop => {}
            WorkerMessage::Quit => return,
        }
    }
}

/// The features of an earlier request, and the pipeline that holds the stages computed from them.
struct CachedPipeline {
    table: Arc<Table>,
    recipe: RecipeConfig,
    metric_input: MetricInput,
    features: Arc<Features>,
    dominance: Option<DominanceCheck>,
    pipeline: Pipeline<Arc<Matrix>>,
}

/// The result of checking whether one column outweighs all others in a metric's distances.
struct DominanceCheck {
    metric: MetricSpec,
    warning: Option<String>,
}

impl CachedPipeline {
    fn new(request: &RunRequest, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Self> {
        let metric_input = request.plan.keys().search.metric_input();
        let features = Arc::new(Features::new(&request.table, &request.recipe, metric_input, monitor)?);
        Ok(Self {
            table: request.table.clone(),
            recipe: request.recipe.clone(),
            metric_input,
            dominance: None,
            pipeline: Pipeline::for_rows(features.matrix.clone(), features.rows.clone(), gpu.cloned()),
            features,
        })
    }

    /// Whether `request`, which must be for the same table, would build the same features.
    fn has_features_of(&self, request: &RunRequest) -> bool {
        self.recipe.same_features(&request.recipe)
            && self.metric_input == request.plan.keys().search.metric_input()
    }

    /// A warning if one column outweighs all others under `metric`. The check is repeated only for a new metric.
    fn check_dominance(&mut self, metric: MetricSpec) -> Option<String> {
        self.dominance.take_if(|check| check.metric != metric);
        let check = self.dominance.get_or_insert_with(|| DominanceCheck {
            metric,
            warning: dominance_warning(&self.table, &self.features, metric),
        });
        check.warning.clone()
    }
}

struct Worker {
    /// The time taken to open the device and compile its kernels.
    device_seconds: f64,
    /// One pipeline for each set of rows that was recently embedded.
    cache: Vec<CachedPipeline>,
}

impl Worker {
    /// Runs the monitor's request. If the GPU fails, `device` runs it again with smaller buffers or on the CPU.
    fn run_with_recovery(
        &mut self,
        device: &mut ComputeDevice,
        monitor: &RunMonitor<'_>,
    ) -> Result<RunOutcome> {
        let channel = monitor.channel;
        device.run(
            |message| channel.send(monitor.run, RunEvent::Recovery(message)),
            |gpu| {
                let previous_gpu = channel.mailbox.gpu.replace(gpu.cloned());
                let is_same_device = match (&previous_gpu, gpu) {
                    (Some(previous_gpu), Some(gpu)) => previous_gpu.is_same_device(gpu),
                    (None, None) => true,
                    _ => false,
                };
                if !is_same_device {
                    self.cache.clear();
                }
                drop(previous_gpu);
                self.run(gpu, monitor)
            },
        )
    }

    fn run(&mut self, gpu: Option<&Gpu>, monitor: &RunMonitor<'_>) -> Result<RunOutcome> {
        let started = Instant::now();
        let request = monitor.request;
        request.plan.params.validate()?;
        let cached = self.pipeline_for(request, gpu, monitor)?;
        if let Some(warning) = cached.check_dominance(request.plan.params.metric_spec()) {
            monitor.warn(warning);
        }
        let features_seconds = started.elapsed().as_secs_f64();
        monitor.channel.send(monitor.run, RunEvent::Features(cached.features.clone()));

        let mut recorder = TimelineRecorder::new(request.timeline.as_deref(), &*monitor.channel.wake);
        let fit = cached.pipeline.fit(&request.plan, &mut recorder, monitor)?;
        Ok(RunOutcome {
            fit,
            adapter: gpu.map(|gpu| gpu.name.clone()),
            gpu_peak_bytes: gpu.map(Gpu::peak_bytes),
            device_seconds: self.device_seconds,
            features_seconds,
        })
    }

    /// The cached pipeline for the request's features, or a new one. Outdated pipelines are freed before that is built.
    fn pipeline_for(
        &mut self,
        request: &RunRequest,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<&mut CachedPipeline> {
        self.cache.retain(|cached| Arc::ptr_eq(&cached.table, &request.table));
        let index =
            self.cache.iter().position(|cached| cached.recipe.scope.rows == request.recipe.scope.rows);
        let of_same_rows = index.map(|index| self.cache.remove(index));
        if self.cache.len() == MAX_CACHED_PIPELINES {
            // The pipeline with the fewest rows is the cheapest to build again.
            let smallest =
                (0..MAX_CACHED_PIPELINES).min_by_key(|&index| self.cache[index].features.matrix.rows());
            self.cache.remove(smallest.unwrap_or(0));
        }
        let cached = match of_same_rows.filter(|cached| cached.has_features_of(request)) {
            Some(cached) => cached,
            None => CachedPipeline::new(request, gpu, monitor)?,
        };
        Ok(self.cache.push_mut(cached))
    }
}

/// Turns a run's progress and warnings into events, and cancels the run when a newer message is waiting.
struct RunMonitor<'a> {
    channel: &'a Channel,
    run: RunId,
    request: &'a RunRequest,
    /// The stage and the time of the last progress event.
    last_report: Mutex<Option<(Stage, Instant)>>,
}

impl RunMonitor<'_> {
    /// Whether `next` can reuse this run's features and neighbour search, once those are done.
    fn search_serves(&self, next: &RunRequest) -> bool {
        let current = self.request;
        Arc::ptr_eq(&current.table, &next.table)
            && current.plan.keys().search.will_serve(&next.plan.keys().search, current.plan.search_width)
            && current.recipe.same_features(&next.recipe)
    }
}

impl Monitor for RunMonitor<'_> {
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()> {
        let run = match &*self.channel.mailbox.next.lock() {
            None => self.run,
            // Moving min_dist during a long search must not start that search again. So the search goes on, and
            // counts as the waiting run's progress.
            Some(WorkerMessage::Run(next_run, next))
                if stage <= Stage::Neighbors && self.search_serves(next) =>
            {
                *next_run
            }
            Some(_) => return Err(Error::Cancelled),
        };
        let mut last_report = self.last_report.lock();
        if last_report
            .is_none_or(|(last_stage, time)| last_stage != stage || time.elapsed() >= PROGRESS_INTERVAL)
        {
            *last_report = Some((stage, Instant::now()));
            self.channel.send(run, RunEvent::Progress(stage, fraction));
        }
        Ok(())
    }

    fn warn(&self, message: String) {
        self.channel.send(self.run, RunEvent::Warning(message));
    }
}
