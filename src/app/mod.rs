//! The window. Widgets only queue `Command`s, which `App::apply` carries out; no frame waits for
//! a table, the engine or the GPU.

mod apply;
#[cfg(feature = "bench")]
pub mod bench;
mod choosing;
mod command;
mod crash_restart;
mod dialog;
mod launch;
mod loading;
mod map;
pub mod notices;
mod open_request;
mod panels;
mod prompt;
mod style;
#[cfg(test)]
mod tests;
mod writing;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use self::command::Command;
use self::crash_restart::CrashRestart;
use self::dialog::{Dialog, DialogKind};
pub use self::launch::{LaunchOptions, run};
use self::loading::Loaded;
use self::notices::Notices;
pub use self::open_request::OpenRequest;
use self::panels::Panels;
use self::prompt::Prompt;
use self::writing::Finished;
use crate::engine::{Engine, RunEvent, Task, WakeCallback};
use crate::project::{Preferences, Settings};
use crate::session::Session;
use crate::table::read::TableSource;
use crate::util::error::{Error, Result};

struct App {
    egui: egui::Context,
    engine: Rc<Engine>,
    wake: WakeCallback,
    /// The table on show. It stays until another has loaded.
    session: Option<Session>,
    /// What a file opened from the welcome page gets.
    launch_settings: Settings,
    loading: Option<(OpenRequest, Task<Loaded>)>,
    /// The last load, if it failed, so that it can be tried with other options.
    failed: Option<(OpenRequest, Error)>,
    saving: Vec<Task<Finished>>,
    dialog: Option<Dialog>,
    prompt: Option<Prompt>,
    /// What waits for the project to be given a name and saved.
    after_saving: Option<Command>,
    state_folder: Option<PathBuf>,
    preferences: Preferences,
    raw_text: bool,
    rescue: CrashRestart,
    title: String,
    was_typing: bool,
    file_picker: Option<(DialogKind, Task<Option<PathBuf>>)>,
    notices: Notices,
    panels: Panels,
    commands: Vec<Command>,
}

impl App {
    fn new(
        context: &eframe::CreationContext<'_>,
        launch: LaunchOptions,
        rescue: CrashRestart,
    ) -> Result<Self> {
        let render_state = context.wgpu_render_state.as_ref();
        let render_state =
            render_state.ok_or_else(|| Error::Gpu("the window has no wgpu renderer".into()))?;
        rescue.watch(&render_state.device, context.egui_ctx.clone());
        let mut app = Self::on(context.egui_ctx.clone(), render_state, launch)?;
        app.rescue = rescue;
        app.resume_if_rescued();
        Ok(app)
    }

    fn on(
        egui: egui::Context,
        render_state: &eframe::egui_wgpu::RenderState,
        launch: LaunchOptions,
    ) -> Result<Self> {
        style::install(&egui);
        map::renderer::install(render_state);
        let preferences = launch.state_folder.as_deref().map(Preferences::load).unwrap_or_default();
        style::use_theme(&egui, preferences.theme);
        let window = egui.clone();
        let wake: WakeCallback = Arc::new(move || window.request_repaint());
        let first =
            launch.file.map(|file| OpenRequest::new(TableSource::File(file), launch.settings.clone()));
        Ok(Self {
            egui,
            engine: Rc::new(Engine::start(
                launch.device_options,
                launch.settings.umap.clone(),
                wake.clone(),
            )?),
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
            prompt: Prompt::for_orphan(launch.state_folder.as_deref(), |_| first.is_none()),
            after_saving: None,
            state_folder: launch.state_folder,
            preferences,
            raw_text: launch.raw_text,
            rescue: CrashRestart::default(),
            title: String::new(),
            was_typing: false,
            file_picker: None,
            notices: Notices::default(),
            panels: Panels::default(),
            commands: first.map(|opening| Command::Load(Box::new(opening))).into_iter().collect(),
        })
    }

    fn apply_commands(&mut self) {
        while !self.commands.is_empty() {
            for command in std::mem::take(&mut self.commands) {
                self.apply(command);
            }
            self.egui.request_repaint();
        }
    }

    /// Starts from those on disk, which another window may have changed.
    fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) {
        let Some(folder) = &self.state_folder else { return change(&mut self.preferences) };
        self.preferences = Preferences::load(folder);
        change(&mut self.preferences);
        if let Err(error) = self.preferences.save(folder) {
            self.notices.tell(format!("The theme and recent files will not be remembered: {error}."));
        }
    }

    fn close_dialogs(&mut self) {
        (self.dialog, self.failed, self.prompt, self.after_saving) = (None, None, None, None);
    }

    fn retitle(&mut self) {
        let Some(session) = &self.session else { return };
        let title =
            format!("{}{} - umapscope", session.name(), if session.is_unsaved() { " (unsaved)" } else { "" });
        if title != self.title {
            self.egui.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    /// Also runs while the window is hidden.
    fn logic(&mut self, egui: &egui::Context, _: &mut eframe::Frame) {
        if self.rescue.is_due() {
            self.give_up();
            return egui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        while let Some((run, event)) = self.engine.poll() {
            match (event, &mut self.session) {
                (RunEvent::Recovery(message), _) => self.notices.alert(message),
                (event, Some(session)) => session.hear(run, event),
                (_, None) => {}
            }
        }
        self.collect_loaded();
        self.collect_written();
        self.collect_picked();
        if egui.input(|input| input.viewport().close_requested())
            && self.session.as_ref().is_some_and(Session::would_lose_work)
        {
            egui.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.commands.push(Command::Quit);
        }
        self.apply_commands();
        if let Some(session) = &mut self.session {
            session.follow(&mut self.notices);
            session.autosave_wait().into_iter().for_each(|wait| egui.request_repaint_after(wait));
        }
        self.retitle();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let egui = ui.ctx().clone();
        let dropped = egui.input(|input| input.raw.dropped_files.clone());
        self.commands.extend(dropped.first().map(|file| Command::OpenPath(file.path().to_owned())));
        if dropped.len() > 1 {
            self.notices.tell(format!("Of the {} files dropped, only the first is opened.", dropped.len()));
        }
        if self.dialog.is_none() && self.failed.is_none() && self.prompt.is_none() {
            self.commands.extend(Command::from_keyboard(&egui, self.was_typing));
        }
        if let Some(session) = &mut self.session {
            if egui.input(|input| input.pointer.any_pressed()) {
                session.history.end_gesture();
            }
            if session.advance(egui.input(|input| input.stable_dt)) {
                egui.request_repaint();
            }
        }

        self.panels.ui(ui, self.session.as_ref(), &self.preferences, &mut self.commands);
        if let Some(session) = &mut self.session {
            session.document.view.bounds = self.panels.map.chosen_bounds();
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.ui(&egui, self.session.as_ref(), &self.preferences, &mut self.commands);
        }
        if let (Some((opening, error)), None) = (&mut self.failed, &self.dialog) {
            panels::failure_ui(&egui, opening, error, &mut self.commands);
        }
        if let Some(prompt) = &self.prompt {
            prompt.ui(&egui, &mut self.commands);
        }
        let loading = self.loading.as_ref().map(|(opening, task)| {
            (format!("Reading {}", opening.source.name()), task.fraction(), Command::CancelLoad)
        });
        let saving =
            self.saving.first().map(|task| ("Writing".to_owned(), task.fraction(), Command::CancelSave));
        let adding = self.session.as_ref().and_then(|session| session.adder.loading_progress());
        let adding = adding.map(|fraction| ("Placing rows".to_owned(), fraction, Command::CancelAdding));
        let giving = self.session.as_ref().and_then(|session| session.giving_task.as_ref());
        let giving = giving.map(|task| ("Reading".to_owned(), task.fraction(), Command::CancelGiving));
        self.notices.ui(
            &egui,
            [loading, saving, adding, giving].into_iter().flatten().collect(),
            &mut self.commands,
        );
        panels::drop_hint_ui(&egui);
        self.was_typing = egui.text_edit_focused() || egui.any_popup_open();
        self.apply_commands();
    }

    /// An export that was asked for is finished, even if the window is closed first.
    fn on_exit(&mut self) {
        self.engine.stop();
        let written = self.saving.drain(..).map(|task| task.wait().err());
        let closed = self.session.take().into_iter().map(|session| session.close().err());
        written.chain(closed).flatten().for_each(|error| crate::util::error::print(&error));
    }
}
