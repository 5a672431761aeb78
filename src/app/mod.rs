//! The window. Widgets only queue `Command`s, which `App::apply` carries out; nothing here waits for
//! a file, the engine or the GPU.

mod apply;
#[cfg(feature = "bench")]
pub mod bench;
mod command;
mod dialog;
mod explainer;
mod map;
mod notices;
mod panels;
mod playback;
mod session;
mod style;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use self::command::Command;
use self::dialog::{Dialog, Purpose};
use self::notices::Notices;
use self::panels::Panels;
use self::session::Session;
use crate::engine::{Engine, Task, Wake};
use crate::error::{Error, Result};
use crate::gpu::Means;
use crate::project::Settings;
use crate::table::Table;
use crate::table::read::Source;

pub struct Launch {
    pub file: Option<PathBuf>,
    pub settings: Settings,
    pub means: Means,
}

pub fn run(launch: Launch) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("umapscope")
        .with_app_id("umapscope")
        .with_inner_size([1320.0, 840.0])
        .with_min_inner_size([900.0, 560.0])
        .with_icon(
            eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default(),
        );
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("umapscope", options, Box::new(|context| Ok(Box::new(App::new(context, launch)?))))
        .map_err(|error| {
            Error::Data(format!(
                "the window could not be opened ({error}). With no display, use `umapscope embed`"
            ))
        })
}

/// A file, and the settings that it is to be opened with.
#[derive(Clone, Debug)]
struct Opening {
    source: Source,
    settings: Settings,
}

struct App {
    engine: Engine,
    wake: Wake,
    /// The table on show. It stays until another has loaded.
    session: Option<Session>,
    /// What a file opened from the welcome page gets.
    launch_settings: Settings,
    loading: Option<(Opening, Task<Table>)>,
    /// The last load, if it failed, so that it can be tried with other options.
    failed: Option<(Opening, Error)>,
    /// Ends with a sentence for the user.
    saving: Vec<Task<String>>,
    dialog: Option<Dialog>,
    file_picker: Option<(Purpose, Task<Option<PathBuf>>)>,
    notices: Notices,
    panels: Panels,
    commands: Vec<Command>,
}

impl App {
    fn new(context: &eframe::CreationContext<'_>, launch: Launch) -> Result<Self> {
        let render_state = context.wgpu_render_state.as_ref();
        let render_state =
            render_state.ok_or_else(|| Error::Gpu("the window has no wgpu renderer".into()))?;
        Self::on(context.egui_ctx.clone(), render_state, launch)
    }

    fn on(
        egui: egui::Context,
        render_state: &eframe::egui_wgpu::RenderState,
        launch: Launch,
    ) -> Result<Self> {
        style::install(&egui);
        map::renderer::install(render_state);
        let wake: Wake = Arc::new(move || egui.request_repaint());
        let first =
            launch.file.map(|file| Opening { source: Source::File(file), settings: launch.settings.clone() });
        Ok(Self {
            engine: Engine::start(launch.means, launch.settings.umap.clone(), wake.clone())?,
            wake,
            session: None,
            // Flags about reading and columns were meant for the file named with them.
            launch_settings: if first.is_some() {
                Settings { umap: launch.settings.umap, ..Settings::default() }
            } else {
                launch.settings
            },
            loading: None,
            failed: None,
            saving: Vec::new(),
            dialog: None,
            file_picker: None,
            notices: Notices::default(),
            panels: Panels::default(),
            commands: first.map(|opening| Command::Load(Box::new(opening))).into_iter().collect(),
        })
    }

    fn apply_commands(&mut self, egui: &egui::Context) {
        while !self.commands.is_empty() {
            for command in std::mem::take(&mut self.commands) {
                self.apply(command);
            }
            egui.request_repaint();
        }
    }

    fn collect_background_work(&mut self, egui: &egui::Context) {
        while let Some((run, event)) = self.engine.poll() {
            if let Some(session) = &mut self.session {
                session.run.hear(run, event);
            }
        }
        if let Some(result) = self.loading.as_ref().and_then(|(_, task)| task.poll())
            && let Some((opening, _)) = self.loading.take()
        {
            self.finish_loading(opening, result, egui);
        }
        self.saving.retain(|task| {
            let Some(result) = task.poll() else { return true };
            task.take_warnings().into_iter().for_each(|warning| self.notices.tell(warning));
            match result {
                Ok(sentence) => self.notices.tell(sentence),
                Err(Error::Cancelled) => self.notices.tell("Cancelled. Nothing was written.".into()),
                Err(error) => self.notices.fail(&error),
            }
            false
        });
        if let Some(result) = self.file_picker.as_ref().and_then(|(_, task)| task.poll())
            && let Some((purpose, _)) = self.file_picker.take()
        {
            self.commands.push(Command::Picked(purpose, result.ok().flatten()));
        }
        if let Some(session) = &mut self.session {
            session.collect(&mut self.engine, &mut self.notices);
        }
    }

    fn finish_loading(&mut self, opening: Opening, result: Result<Table>, egui: &egui::Context) {
        match result {
            Ok(table) => {
                egui.send_viewport_cmd(egui::ViewportCommand::Title(format!("{} - umapscope", table.name)));
                self.panels = Panels::default();
                self.session =
                    Some(Session::open(opening, table, &mut self.engine, &self.wake, &mut self.notices));
            }
            Err(error) => self.failed = Some((opening, error)),
        }
    }
}

impl eframe::App for App {
    /// Also runs while the window is hidden.
    fn logic(&mut self, egui: &egui::Context, _: &mut eframe::Frame) {
        self.collect_background_work(egui);
        self.apply_commands(egui);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let egui = ui.ctx().clone();
        let dropped = egui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        self.commands.extend(dropped.map(Command::OpenPath));
        if self.dialog.is_none() && self.failed.is_none() {
            self.commands.extend(Command::from_keyboard(&egui));
        }
        if let Some(session) = &mut self.session
            && session.advance(egui.input(|input| input.stable_dt))
        {
            egui.request_repaint();
        }

        self.panels.ui(ui, self.session.as_ref(), &mut self.commands);
        if let Some(dialog) = &mut self.dialog {
            dialog.ui(&egui, self.session.as_ref(), &mut self.commands);
        }
        if let Some((opening, error)) = &mut self.failed {
            panels::failure_ui(&egui, opening, error, &mut self.commands);
        }
        let loading = self.loading.as_ref().map(|(opening, task)| {
            (format!("Reading {}", opening.source.name()), task.fraction(), Command::CancelLoad)
        });
        let saving =
            self.saving.first().map(|task| ("Writing".to_owned(), task.fraction(), Command::CancelSave));
        self.notices.ui(&egui, loading.into_iter().chain(saving).collect(), &mut self.commands);
        panels::drop_hint_ui(&egui);
        self.apply_commands(&egui);
    }

    /// An export that was asked for is finished, even if the window is closed first.
    fn on_exit(&mut self) {
        self.engine.stop();
        self.saving.drain(..).for_each(Task::wait);
    }
}
