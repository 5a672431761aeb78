//! Progress and warnings on stderr. The bar shows only on a terminal.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::util::countdown::Countdown;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage, Warnings};
use crate::workflow::MissingModel;

const STEPS: u64 = 1000;

pub struct Terminal {
    bar: ProgressBar,
    countdown: Mutex<Countdown>,
    pub warnings: Warnings,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:<20} {wide_bar} {percent:>3}% {elapsed:>4} {prefix}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(STEPS).with_style(style),
            countdown: Mutex::default(),
            warnings: Warnings::default(),
        }
    }

    pub fn warn_of(&self, notes: &[String]) {
        for note in notes {
            self.warn(note.clone());
        }
    }

    /// Downloads the models, each after printing its size.
    pub fn download(&self, models: &[MissingModel]) -> Result<()> {
        models.iter().try_for_each(|model| model.download(|sentence| self.say(sentence), self))
    }

    /// Prints a line that the report does not keep.
    pub fn say(&self, line: &str) {
        // A closed stderr must not stop the work.
        let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "{line}"));
    }
}

impl Monitor for Terminal {
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()> {
        self.bar.set_message(stage.label());
        let mut countdown = self.countdown.lock();
        countdown.update(stage, fraction);
        self.bar.set_prefix(countdown.time_left().unwrap_or_default());
        self.bar.set_position((fraction * STEPS as f32) as u64);
        Ok(())
    }

    fn warn(&self, message: String) {
        self.say(&format!("note: {message}"));
        self.warnings.warn(message);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
