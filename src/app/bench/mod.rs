//! The whole window without a screen, timed for `benches/window.rs`.

mod checks;
mod workbench;

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::App as _;
use eframe::egui_wgpu::{RenderState, ScreenDescriptor, WgpuConfiguration};

use super::command::{Command, DocumentCommand, PlaybackCommand};
use super::map::plumbing::{clearing_pass, render_target};
use super::{App, LaunchOptions};
use crate::analysis::SetOperation;
use crate::features::Scale;
use crate::gpu::Backend;
use crate::linalg::Matrix;
use crate::project::Settings;
use crate::session::{DisplayFrame, OpenRequest, Pane, RunStatus, Session};
use crate::table::read::TableSource;
use crate::umap::Params;
use crate::util::error::{Error, Result};

const PIXELS: [u32; 2] = [2560, 1440];
/// Above this, ten more runs would keep a CPU busy for minutes, so the sliders are not timed.
const CPU_TUNING_ROWS: usize = 250_000;
const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// What was timed, and each of its times.
type Times = Vec<(String, Vec<Duration>)>;

/// Embeds a table, and times what a user then does.
///
/// # Errors
/// If there is no adapter, or the table cannot be embedded.
pub fn time_window(file: &Path) -> Result<Times> {
    let (mut window, mut times) = (Window::open(file)?, Times::new());
    window.settle()?;
    window.until(PlaybackCommand::SkipToEnd, |session| !session.derived.map_scores.is_working());
    window.app.apply(PlaybackCommand::PlayOrPause);
    times.push(("the UI thread's work a frame, playing".into(), window.frames(230, |_| Vec::new())));
    window.settle()?;

    let (picture, wake) = (window.picture()?, window.app.context.wake.clone());
    let [(left, right), (bottom, top)] = picture.extent();
    let on_map = |[x, y]: [f32; 2]| {
        [egui::remap(x, -1.0..=1.0, left..=right), egui::remap(y, -1.0..=1.0, bottom..=top)]
    };
    let (hover, places) = (&mut window.app.panels.map.hover, Matrix::noise(1000, 2, 1));
    let places = places.values().as_chunks().0;
    let indexing = timed(|| {
        while hover.nearest(&picture, [0.0; 2], &wake).is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    times.push(("indexing for hover, in the background".into(), vec![indexing]));
    let hovers = places.iter().map(|&place| timed(|| hover.nearest(&picture, on_map(place), &wake)));
    times.push(("hover".into(), hovers.collect()));
    let pointer = |frame: usize| {
        let [x, y] = places[frame];
        vec![egui::Event::PointerMoved(egui::pos2(1300.0 + 500.0 * x, 700.0 + 500.0 * y))]
    };
    times.push(("the UI thread's work a frame, hovering".into(), window.frames(200, pointer)));

    let corner = |index: usize| {
        let (angle, radius) =
            (index as f32 * std::f32::consts::TAU / 200.0, 0.75 + 0.1 * (0.4 * index as f32).sin());
        on_map([radius * angle.cos(), radius * angle.sin()])
    };
    let mut waits = Vec::new();
    let lasso = |_| {
        // The same rows again would be no change.
        window.app.apply(DocumentCommand::ClearSelection);
        let started = Instant::now();
        window.app.apply(DocumentCommand::Lasso(
            Pane::Main,
            (0..200).map(corner).collect(),
            SetOperation::Replace,
        ));
        let took = started.elapsed() + window.frame(Vec::new());
        while window.session().is_ok_and(|session| session.derived.explanation.is_working()) {
            window.frames(1, |_| Vec::new());
        }
        waits.push(started.elapsed());
        window.until(PlaybackCommand::SkipToEnd, |session| !session.derived.checks.is_cohesion_working());
        took
    };
    times.push(("a lasso of 200 corners, and its frame".into(), (0..9).map(lasso).collect()));
    times.push(("from that lasso to its explanation".into(), waits));
    checks::time(&mut window, &mut times)?;
    workbench::time(&mut window, &mut times)?;

    if matches!(window.session()?.run().status, RunStatus::Done { adapter: None, .. })
        && picture.len() > CPU_TUNING_ROWS
    {
        return Ok(times);
    }
    let moves =
        [0.5, 0.05, 0.3, 0.8, 0.1].map(|min_dist| window.tune(Params { min_dist, ..Params::default() }));
    times.push(("min_dist moved, to the first new epoch".into(), moves.into_iter().collect::<Result<_>>()?));
    let moves =
        [30, 10, 25, 20, 30].map(|n_neighbors| window.tune(Params { n_neighbors, ..Params::default() }));
    times.push((
        "n_neighbors moved, to the first new epoch".into(),
        moves.into_iter().collect::<Result<_>>()?,
    ));
    Ok(times)
}

/// Times whole frames, up to the GPU's last pixel, of a table that holds a map.
///
/// # Errors
/// If there is no adapter, or the table cannot be read.
pub fn time_drawing(file: &Path) -> Result<Times> {
    let mut window = Window::open(file)?;
    window.settle()?;
    window.draws = true;
    let centre = egui::Event::PointerMoved(egui::pos2(1300.0, 700.0));
    // The view changes every frame, so the points are drawn anew.
    let wobble = |frame: usize| vec![centre.clone(), egui::Event::Zoom([1.01, 1.0 / 1.01][frame % 2])];
    window.frames(3, wobble);
    let mut times = vec![("a frame, all in view".into(), window.frames(30, wobble))];
    times.push(("a frame, at rest".into(), window.frames(30, |_| Vec::new())));
    window.frames(3, |_| vec![centre.clone(), egui::Event::Zoom(3.0)]);
    times.push(("a frame, zoomed in 27 times".into(), window.frames(30, wobble)));
    Ok(times)
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed()
}

struct Window {
    app: App,
    egui: egui::Context,
    gpu: RenderState,
    target: wgpu::TextureView,
    /// Otherwise a frame is prepared in full, and its drawing is never submitted.
    draws: bool,
}

impl Window {
    fn open(file: &Path) -> Result<Self> {
        let configuration = WgpuConfiguration::default();
        let instance = pollster::block_on(configuration.wgpu_setup.new_instance());
        let gpu =
            pollster::block_on(RenderState::create(&configuration, &instance, None, Default::default()))
                .map_err(|error| Error::Gpu(error.to_string()))?;
        let (egui, mut settings) = (egui::Context::default(), Settings::default());
        settings.recipe.scale = Scale::None;
        let app = App::with_renderer(
            egui.clone(),
            &gpu,
            LaunchOptions {
                first_request: Some(OpenRequest::new(TableSource::File(file.into()), settings.clone())),
                settings,
                settings_file: None,
                device_options: Backend::Auto.into(),
                raw_text: false,
                state_folder: None,
            },
        )?;
        let target = render_target(&gpu.device, PIXELS, gpu.target_format, wgpu::TextureUsages::empty());
        Ok(Self { app, egui, gpu, target, draws: false })
    }

    fn session(&self) -> Result<&Session> {
        self.app.session.as_ref().ok_or_else(|| Error::Internal("no table is open".into()))
    }

    fn picture(&self) -> Result<DisplayFrame> {
        self.session()?.frame().cloned().ok_or_else(|| Error::Internal("there is no map".into()))
    }

    /// Waits for the end of the run, and shows it.
    fn settle(&mut self) -> Result<()> {
        let is_done = |session: &Session| {
            session.is_settled() && !session.derived.colours.is_working() && session.frame().is_some()
        };
        while !self.session().is_ok_and(is_done) {
            match (&self.app.failed_load, self.session().map(|session| &session.run().status)) {
                (Some((_, error)), _) | (_, Ok(RunStatus::Failed(error))) => return Err(error.clone()),
                _ => std::thread::sleep(Duration::from_millis(20)),
            }
            self.frame(Vec::new());
        }
        self.app.apply(PlaybackCommand::SkipToEnd);
        self.frames(10, |_| Vec::new());
        Ok(())
    }

    fn tune(&mut self, params: Params) -> Result<Duration> {
        let started = Instant::now();
        self.app.apply(DocumentCommand::SetParams(params));
        self.frame(Vec::new());
        while self.session()?.run().epoch_count().computed == 0 {
            if let RunStatus::Failed(error) = &self.session()?.run().status {
                return Err(error.clone());
            }
            std::thread::sleep(Duration::from_millis(1));
            self.frame(Vec::new());
        }
        let waited = started.elapsed();
        self.settle().map(|()| waited)
    }

    fn until(&mut self, command: impl Into<Command>, is_done: impl Fn(&Session) -> bool) -> Duration {
        let started = Instant::now();
        self.app.apply(command);
        self.frame(Vec::new());
        while !self.session().is_ok_and(&is_done) {
            std::thread::sleep(Duration::from_millis(1));
            // As in the real window. Needless frames would take a core from the work.
            if self.egui.has_requested_repaint() {
                self.frame(Vec::new());
            }
        }
        started.elapsed()
    }

    /// At the pace of a screen.
    fn frames(&mut self, count: usize, events: impl Fn(usize) -> Vec<egui::Event>) -> Vec<Duration> {
        let frame = |index| {
            let took = self.frame(events(index));
            std::thread::sleep(Duration::from_secs_f32(FRAME_SECONDS).saturating_sub(took));
            took
        };
        (0..count).map(frame).collect()
    }

    fn frame(&mut self, events: Vec<egui::Event>) -> Duration {
        let (started, RenderState { device, queue, renderer, .. }) = (Instant::now(), &self.gpu);
        let screen_rect =
            Some(egui::Rect::from_min_size(egui::Pos2::ZERO, PIXELS.map(|length| length as f32).into()));
        let input = egui::RawInput { screen_rect, events, predicted_dt: FRAME_SECONDS, ..Default::default() };
        let mut output = self.egui.run_ui(input, |ui| {
            let mut frame = eframe::Frame::_new_kittest();
            self.app.logic(&self.egui, &mut frame);
            self.app.ui(ui, &mut frame);
        });
        let (mut renderer, mut encoder) =
            (renderer.write(), device.create_command_encoder(&Default::default()));
        for (id, images) in output.textures_delta.set.drain() {
            images.iter().for_each(|image| renderer.update_texture(device, queue, id, image));
        }
        output.textures_delta.free.drain().for_each(|id| renderer.free_texture(&id));
        let (meshes, screen) = (
            self.egui.tessellate(output.shapes, 1.0),
            ScreenDescriptor { size_in_pixels: PIXELS, pixels_per_point: 1.0 },
        );
        renderer.update_buffers(device, queue, &mut encoder, &meshes, &screen);
        renderer.render(&mut clearing_pass(&mut encoder, &self.target).forget_lifetime(), &meshes, &screen);
        let commands = encoder.finish();
        queue.submit(self.draws.then_some(commands));
        let prepared = started.elapsed();
        // A lost device shows in the figures.
        let _ = device.poll(wgpu::PollType::wait_indefinitely());
        if self.draws { started.elapsed() } else { prepared }
    }
}
