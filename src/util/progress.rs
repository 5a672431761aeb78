//! Progress reports, warnings and cancellation for long-running work.

use super::error::Result;

/// A step on the way from a file to an exported map, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Load,
    Device,
    Download,
    Encode,
    Features,
    Neighbors,
    Graph,
    Init,
    Layout,
    Check,
    Export,
}

impl Stage {
    /// The text beside the progress bar.
    pub fn label(self) -> &'static str {
        match self {
            Self::Load => "Reading the table",
            Self::Device => "Opening the device",
            Self::Download => "Downloading the model",
            Self::Encode => "Encoding",
            Self::Features => "Preparing features",
            Self::Neighbors => "Finding neighbours",
            Self::Graph => "Building the graph",
            Self::Init => "Initialising the layout",
            Self::Layout => "Laying out",
            Self::Check => "Checking the map",
            Self::Export => "Writing",
        }
    }
}

/// Receives progress and warnings from long-running work, and can cancel it.
pub trait Monitor: Sync {
    /// Says how much of a stage is done, from 0 to 1. Fails with `Error::Cancelled` to stop the work.
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()>;

    /// Tells the user of a guess, a changed value or a fallback.
    fn warn(&self, message: String);
}

/// A monitor that never cancels, and keeps the warnings.
#[derive(Default)]
pub struct Warnings(parking_lot::Mutex<Vec<String>>);

impl Warnings {
    /// Removes and returns the warnings so far.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Monitor for Warnings {
    fn progress(&self, _: Stage, _: f32) -> Result<()> {
        Ok(())
    }

    fn warn(&self, message: String) {
        self.0.lock().push(message);
    }
}
