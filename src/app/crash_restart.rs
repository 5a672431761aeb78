//! When the window loses its own device, or its thread panics, it can draw nothing more. So it autosaves,
//! and a new process opens on that autosave. Opening a new window in this one would need winit to
//! survive a panic.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::App;
use super::command::AppCommand;
use crate::project::RecoveryFile;
use crate::session::OpenRequest;
use crate::util::error::{Error, Result};

/// These tell the new process what happened, and which autosave is its own.
const CAUSE_VARIABLE: &str = "UMAPSCOPE_RESCUE_CAUSE";
const AUTOSAVE_VARIABLE: &str = "UMAPSCOPE_RESCUE_AUTOSAVE";
/// A new window that fails sooner would only do so again.
const PROBATION: Duration = Duration::from_secs(60);

/// Shared by the app and the function that outlives it.
#[derive(Clone, Default)]
pub struct CrashRestart {
    loss: Arc<OnceLock<String>>,
    /// Set once the app has had to give up.
    kept: Rc<RefCell<Option<Result<Option<PathBuf>>>>>,
}

impl CrashRestart {
    pub fn watch(&self, device: &wgpu::Device, egui: egui::Context) {
        let loss = self.loss.clone();
        device.set_device_lost_callback(move |_, message| {
            loss.get_or_init(|| format!("the graphics device was lost {message}").trim_end().into());
            egui.request_repaint();
        });
    }

    pub fn is_device_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// If the window did not end as asked, runs a new one to its end. `ended` is how the old one did.
    pub fn finish(&self, ended: Result<()>, opened: Instant) -> Result<()> {
        let Some(kept) = self.kept.take() else { return ended };
        let cause =
            self.loss.get().cloned().or(ended.err().map(|error| error.to_string())).unwrap_or_default();
        let autosave = kept
            .map_err(|error| Error::Data(format!("{cause}, and unsaved work could not be kept: {error}")))?;
        let given_up = |reason: String| {
            let offer = if autosave.is_some() { "; the next start offers to recover your work" } else { "" };
            Error::Data(format!("{cause}, and {reason}{offer}"))
        };
        if std::env::var_os(CAUSE_VARIABLE).is_some() && opened.elapsed() < PROBATION {
            return Err(given_up("the window had only just been opened again".into()));
        }
        let status = std::env::current_exe().and_then(|program| {
            let mut command = std::process::Command::new(program);
            command.args(std::env::args_os().skip(1)).env(CAUSE_VARIABLE, &cause);
            command.env(AUTOSAVE_VARIABLE, autosave.clone().unwrap_or_default()).status()
        });
        match status {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(given_up(format!("the next window ended with {status}"))),
            Err(error) => Err(given_up(format!("no new window could be started ({error})"))),
        }
    }

    #[cfg(test)]
    pub fn autosave(&self) -> Option<PathBuf> {
        self.kept.borrow().clone()?.ok()?
    }
}

impl App {
    pub(super) fn autosave_for_restart(&mut self) {
        let mut session = self.session.take();
        let kept = session.as_mut().map_or(Ok(None), |session| session.autosave_now());
        self.crash_restart.kept.borrow_mut().get_or_insert(kept);
    }

    pub(super) fn resume_if_restarted(&mut self) {
        if let Ok(cause) = std::env::var(CAUSE_VARIABLE) {
            self.resume(&cause, std::env::var_os(AUTOSAVE_VARIABLE).unwrap_or_default().into());
        }
    }

    pub(super) fn resume(&mut self, cause: &str, autosave: PathBuf) {
        let mut recoveries =
            self.context.state_folder.iter().flat_map(|folder| RecoveryFile::find_all(folder));
        let mut message = format!("The window had to be opened again: {cause}.");
        if let Some(recovery) = recoveries.find(|recovery| recovery.path == autosave) {
            self.prompt = None;
            self.commands = vec![AppCommand::Load(Box::new(OpenRequest::to_recover(recovery))).into()];
            message += " Your work is back, without its undo history.";
        }
        self.notices.alert(message);
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.autosave_for_restart();
        }
    }
}
