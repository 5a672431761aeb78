//! Runs the app's frames without a screen: it does eframe's part, and renders into a texture.

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::App as _;
use eframe::egui_wgpu::{RenderState, ScreenDescriptor, WgpuConfiguration};

use crate::app::command::{Command, DocumentCommand, PlaybackCommand};
use crate::app::map::wgpu_helpers::{clearing_pass, render_target};
use crate::app::{App, LaunchOptions};
use crate::features::Scale;
use crate::gpu::Backend;
use crate::project::Settings;
use crate::session::{DisplayFrame, OpenRequest, RunStatus, Session};
use crate::table::read::TableSource;
use crate::umap::Params;
use crate::util::error::{Error, Result};

const SIZE_IN_PIXELS: [u32; 2] = [2560, 1440];
const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// The app, with the egui context and the renderer that a real window would give it.
pub struct OffscreenWindow {
    pub app: App,
    egui: egui::Context,
    render_state: RenderState,
    target: wgpu::TextureView,
    /// If false, each frame's GPU commands are recorded but never submitted, so only the UI thread's work is timed.
    pub submits_drawing: bool,
}

impl OffscreenWindow {
    /// Starts the app on `file`, with the default settings except that the features are not scaled.
    pub fn open(file: &Path) -> Result<Self> {
        let configuration = WgpuConfiguration::default();
        let instance = pollster::block_on(configuration.wgpu_setup.new_instance());
        let render_state =
            pollster::block_on(RenderState::create(&configuration, &instance, None, Default::default()))
                .map_err(|error| Error::Gpu(error.to_string()))?;
        let mut settings = Settings::default();
        settings.recipe.scale = Scale::None;
        let launch = LaunchOptions {
            first_request: Some(OpenRequest::new(TableSource::File(file.into()), settings.clone())),
            settings,
            settings_file: None,
            device_options: Backend::Auto.into(),
            raw_text: false,
            state_folder: None,
        };
        let egui = egui::Context::default();
        let app = App::with_renderer(egui.clone(), &render_state, launch)?;
        let RenderState { device, target_format, .. } = &render_state;
        let target = render_target(device, SIZE_IN_PIXELS, *target_format, wgpu::TextureUsages::empty());
        Ok(Self { app, egui, render_state, target, submits_drawing: false })
    }

    pub fn session(&self) -> Result<&Session> {
        self.app.session.as_ref().ok_or_else(|| Error::Internal("no table is open".into()))
    }

    /// The positions that are on screen.
    pub fn display_frame(&self) -> Result<DisplayFrame> {
        self.session()?.frame().cloned().ok_or_else(|| Error::Internal("there is no map".into()))
    }

    /// Waits for the run to end, and shows its last epoch.
    pub fn wait_for_map(&mut self) -> Result<()> {
        let is_done = |session: &Session| {
            session.is_settled() && !session.derived.colours.is_working() && session.frame().is_some()
        };
        while !self.session().is_ok_and(is_done) {
            if let Some((_, error)) = &self.app.failed_load {
                return Err(error.clone());
            }
            self.check_run()?;
            std::thread::sleep(Duration::from_millis(20));
            self.run_frame(Vec::new());
        }
        self.app.apply(PlaybackCommand::SkipToEnd);
        self.run_frames(10, |_| Vec::new());
        Ok(())
    }

    /// Returns the run's error, if it has failed.
    fn check_run(&self) -> Result<()> {
        match self.session().map(|session| &session.run().status) {
            Ok(RunStatus::Failed(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Sets `params`, and returns the time until the new run's first epoch. The run is then left to finish.
    pub fn time_to_first_epoch(&mut self, params: Params) -> Result<Duration> {
        let started = Instant::now();
        self.app.apply(DocumentCommand::SetParams(params));
        self.run_frame(Vec::new());
        while self.session()?.run().epoch_count().computed == 0 {
            self.check_run()?;
            std::thread::sleep(Duration::from_millis(1));
            self.run_frame(Vec::new());
        }
        let duration = started.elapsed();
        self.wait_for_map()?;
        Ok(duration)
    }

    /// Applies `command`, and returns the time until `is_done` holds.
    pub fn apply_and_wait(
        &mut self,
        command: impl Into<Command>,
        is_done: impl Fn(&Session) -> bool,
    ) -> Duration {
        let started = Instant::now();
        self.app.apply(command);
        self.run_frame(Vec::new());
        while !self.session().is_ok_and(&is_done) {
            std::thread::sleep(Duration::from_millis(1));
            // A real window also runs a frame only on request. More frames would take a core from the work being timed.
            if self.egui.has_requested_repaint() {
                self.run_frame(Vec::new());
            }
        }
        started.elapsed()
    }

    /// Runs `count` frames, at most 60 a second, and returns the duration of each. `events` gives the input of the
    /// frame with an index.
    pub fn run_frames(&mut self, count: usize, events: impl Fn(usize) -> Vec<egui::Event>) -> Vec<Duration> {
        let mut durations = Vec::new();
        for index in 0..count {
            let duration = self.run_frame(events(index));
            std::thread::sleep(Duration::from_secs_f32(FRAME_SECONDS).saturating_sub(duration));
            durations.push(duration);
        }
        durations
    }

    /// Runs one frame, and returns its duration. That includes the GPU's time if `submits_drawing` is set.
    pub fn run_frame(&mut self, events: Vec<egui::Event>) -> Duration {
        let started = Instant::now();
        let size = SIZE_IN_PIXELS.map(|side| side as f32);
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size.into()));
        let input = egui::RawInput { screen_rect, events, predicted_dt: FRAME_SECONDS, ..Default::default() };
        let mut output = self.egui.run_ui(input, |ui| {
            let mut frame = eframe::Frame::_new_kittest();
            self.app.logic(&self.egui, &mut frame);
            self.app.ui(ui, &mut frame);
        });

        let RenderState { device, queue, renderer, .. } = &self.render_state;
        let mut renderer = renderer.write();
        let mut encoder = device.create_command_encoder(&Default::default());
        for (id, images) in output.textures_delta.set.drain() {
            for image in &images {
                renderer.update_texture(device, queue, id, image);
            }
        }
        for id in output.textures_delta.free.drain() {
            renderer.free_texture(&id);
        }
        let meshes = self.egui.tessellate(output.shapes, 1.0);
        let screen = ScreenDescriptor { size_in_pixels: SIZE_IN_PIXELS, pixels_per_point: 1.0 };
        renderer.update_buffers(device, queue, &mut encoder, &meshes, &screen);
        renderer.render(&mut clearing_pass(&mut encoder, &self.target).forget_lifetime(), &meshes, &screen);
        let commands = encoder.finish();
        queue.submit(self.submits_drawing.then_some(commands));
        let cpu_time = started.elapsed();
        // The error of a lost device is ignored, since the measured times would give it away.
        let _ = device.poll(wgpu::PollType::wait_indefinitely());
        if self.submits_drawing { started.elapsed() } else { cpu_time }
    }
}
