//! Progress and warnings on stderr. The bar shows only on a terminal.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage, Warnings};

const STEPS: u64 = 1000;

pub struct Terminal {
    bar: ProgressBar,
    pub warnings: Warnings,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:<20} {wide_bar} {percent:>3}% {elapsed:>4}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::new(STEPS).with_style(style), warnings: Warnings::default() }
    }

    pub fn warn_of(&self, notes: &[String]) {
        for note in notes {
            self.warn(note.clone());
        }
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
