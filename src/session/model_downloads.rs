//! The download of a pretrained model that the user has asked for. No weights are fetched until the user has seen
//! their size.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Context;
use crate::engine::Task;
use crate::pretrained::{self, Download, Modality};
use crate::util::countdown::Countdown;
use crate::util::progress::Stage;

/// How many times the size that a button showed a download may be, and still start with no second question.
const SIZE_TOLERANCE: f64 = 1.1;

/// A model that the user has chosen, and what to do with it once it is on this computer.
#[derive(Clone, Debug)]
pub struct ModelChoice {
    pub modality: Modality,
    pub name: String,
    /// The revision that the table's vectors were made with, if it has such vectors.
    pub revision: Option<String>,
    /// The size that the user has seen, or 0.
    pub shown_bytes: u64,
    /// The name of a column that is to become the only feature.
    pub only_column: Option<String>,
}

/// What the user is to be shown of a download.
pub enum DownloadStatus {
    AskingForSize,
    NeedsConsent { bytes: u64 },
    Running { fraction: f32, time_left: Option<String> },
}

#[derive(Default)]
pub struct ModelDownloads {
    choice: Option<ModelChoice>,
    planning: Option<Task<Download>>,
    planned: Option<Download>,
    running: Option<Task<()>>,
    countdown: Countdown,
    /// Whether each model and revision is on this computer. Panels ask in every frame, and the disk is asked once.
    availability: Mutex<HashMap<(String, Option<String>), bool>>,
}

impl ModelDownloads {
    pub fn is_available(&self, name: &str, revision: Option<&str>) -> bool {
        let key = (name.to_owned(), revision.map(str::to_owned));
        *self.availability.lock().entry(key).or_insert_with(|| pretrained::is_available(name, revision))
    }

    /// The model that is being fetched, and how far that has come.
    pub fn status(&self) -> Option<(&str, DownloadStatus)> {
        let status = match (&self.planned, &self.running) {
            (Some(download), _) => DownloadStatus::NeedsConsent { bytes: download.bytes() },
            (_, Some(task)) => {
                DownloadStatus::Running { fraction: task.fraction(), time_left: self.countdown.time_left() }
            }
            (None, None) => DownloadStatus::AskingForSize,
        };
        Some((&self.choice.as_ref()?.name, status))
    }

    /// Starts to fetch the model, unless it is here already. `update` returns the choice once it is.
    pub(super) fn request(&mut self, choice: ModelChoice, context: &Context) {
        self.cancel();
        if !self.is_available(&choice.name, choice.revision.as_deref()) {
            let ModelChoice { name, revision, .. } = choice.clone();
            self.planning =
                Some(Task::spawn(&context.wake, move |_| Download::plan(&name, revision.as_deref())));
        }
        self.choice = Some(choice);
    }

    /// Starts the download whose size the user has seen.
    pub(super) fn confirm(&mut self, context: &Context) {
        if let Some(download) = self.planned.take() {
            self.running = Some(Task::spawn(&context.wake, move |monitor| download.run(monitor)));
        }
    }

    pub(super) fn cancel(&mut self) {
        *self = Self::default();
    }

    /// Returns the user's choice once, when its model has become available. A failure is reported to `context`.
    pub(super) fn update(&mut self, context: &Context) -> Option<ModelChoice> {
        let shown_bytes = self.choice.as_ref()?.shown_bytes;
        if let Some(download) = context.finish_task(&mut self.planning) {
            let is_as_shown = download.bytes() as f64 <= SIZE_TOLERANCE * shown_bytes as f64;
            self.planned = Some(download);
            if is_as_shown {
                self.confirm(context);
            }
        }
        context.finish_task(&mut self.running);
        if let Some(task) = &self.running {
            self.countdown.update(Stage::Download, task.fraction());
        }
        if self.planning.is_some() || self.planned.is_some() || self.running.is_some() {
            return None;
        }
        let choice = std::mem::take(self).choice?;
        self.is_available(&choice.name, choice.revision.as_deref()).then_some(choice)
    }
}
