//! One run as the window sees it: its progress, and a playhead that moves over its timeline.

use std::sync::Arc;

use parking_lot::Mutex;

use super::display_frame::DisplayFrame;
use crate::engine::{RunEvent, RunId, RunOutcome, Timeline};
use crate::features::Features;
use crate::figure::Projection;
use crate::linalg::RowMap;
use crate::project::{Map, MapOrigin, RunConfig};
use crate::umap::{Network, Timings};
use crate::util::error::Error;
use crate::util::progress::Stage;

/// A GPU finishes faster than the eye, so a run is played over this long.
const PLAY_SECONDS: f32 = 4.0;

pub enum RunStatus {
    Working(Stage, f32),
    Done {
        adapter: Option<String>,
        timings: Timings,
    },
    Stopped,
    Failed(Error),
    /// A map that was made earlier, or came with the file. It has no timeline.
    Kept(Map),
}

pub struct Run {
    pub id: Option<RunId>,
    pub setup: Arc<RunConfig>,
    pub status: RunStatus,
    pub timeline: Arc<Mutex<Timeline>>,
    pub features: Option<Arc<Features>>,
    rows: RowMap,
    pub warnings: Vec<String>,
    /// Set once an approximate search has been measured.
    pub recall: Option<f32>,
    /// These two come with its end.
    disconnected: Arc<[u32]>,
    network: Option<Arc<Network>>,
    /// Whether it carries on from an earlier map, and so differs from what `embed` gives.
    pub is_continued: bool,
    /// The share of the learning rate that its first epoch has.
    first_heat: f32,
    pub playhead: f32,
    pub pace: PlaybackMode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaybackMode {
    Playing,
    Paused,
    /// Always on the newest epoch.
    Latest,
}

impl Run {
    /// `continued_heat` is the first epoch's share of the learning rate, if the run is not fresh.
    pub fn requested(
        id: RunId,
        setup: Arc<RunConfig>,
        timeline: Arc<Mutex<Timeline>>,
        continued_heat: Option<f32>,
    ) -> Self {
        Self {
            id: Some(id),
            timeline,
            is_continued: continued_heat.is_some(),
            first_heat: continued_heat.unwrap_or(1.0),
            ..Self::idle(setup, RunStatus::Working(Stage::Device, 0.0))
        }
    }

    pub fn kept(map: Map) -> Self {
        Self {
            timeline: Arc::new(Mutex::new(Timeline::still(map.positions.clone()))),
            rows: map.rows.clone(),
            ..Self::idle(map.config.clone(), RunStatus::Kept(map))
        }
    }

    pub fn idle(setup: Arc<RunConfig>, status: RunStatus) -> Self {
        let (timeline, warnings) = (Arc::default(), Vec::new());
        Self {
            id: None,
            setup,
            status,
            timeline,
            features: None,
            rows: RowMap::All,
            warnings,
            recall: None,
            disconnected: Arc::default(),
            network: None,
            is_continued: false,
            first_heat: 0.0,
            playhead: 0.0,
            pace: PlaybackMode::Playing,
        }
    }

    pub fn hear(&mut self, event: RunEvent) {
        match event {
            RunEvent::Progress(stage, fraction) if self.is_working() => {
                self.status = RunStatus::Working(stage, fraction)
            }
            RunEvent::Progress(..) | RunEvent::Recovery(_) => {}
            RunEvent::Warning(message) => self.warnings.push(message),
            RunEvent::Features(features) => {
                (self.rows, self.features) = (features.rows.clone(), Some(features))
            }
            RunEvent::Ended(Ok(outcome)) => {
                let RunOutcome { fit, adapter, .. } = *outcome;
                (self.recall, self.disconnected, self.network) = (fit.recall, fit.disconnected, fit.network);
                self.status = RunStatus::Done { adapter, timings: fit.timings };
            }
            RunEvent::Ended(Err(error)) => self.status = RunStatus::Failed(error),
        }
    }

    pub fn is_working(&self) -> bool {
        matches!(self.status, RunStatus::Working(..))
    }

    /// The newest epoch, wherever the playhead is.
    pub fn map(&self) -> Option<Map> {
        self.map_at(f32::INFINITY)
    }

    /// The epoch that the user has paused on, or else the newest.
    pub fn chosen_map(&self) -> Option<Map> {
        if self.pace == PlaybackMode::Paused { self.map_at(self.playhead) } else { self.map() }
    }

    fn map_at(&self, epoch: f32) -> Option<Map> {
        if let RunStatus::Kept(map) = &self.status {
            return Some(map.clone());
        }
        let (recipe, timeline) = (Some(self.features.as_ref()?.recipe.clone()), self.timeline.lock());
        let [frame, _] = timeline.around(epoch)?;
        let origin = match self.is_continued {
            _ if frame.epoch < timeline.epochs => MapOrigin::Unfinished,
            true => MapOrigin::Continued,
            false => MapOrigin::Fresh,
        };
        Some(Map {
            config: self.setup.clone(),
            origin,
            positions: frame.positions.clone(),
            rows: self.rows.clone(),
            recipe,
            disconnected: self.disconnected.clone(),
            network: self.network.clone().filter(|_| frame.epoch == timeline.epochs),
        })
    }

    /// The newest epoch that has been computed, and how many there will be.
    pub fn reach(&self) -> (usize, usize) {
        let timeline = self.timeline.lock();
        (timeline.frames.last().map_or(0, |frame| frame.epoch), timeline.epochs)
    }

    /// Whether the playhead is moving, or waiting for epochs to move on to.
    pub fn is_playing(&self) -> bool {
        self.pace != PlaybackMode::Paused && (self.is_working() || self.playhead < self.reach().0 as f32)
    }

    /// Moves the playhead on, and tells whether it could move further at once.
    pub fn advance(&mut self, seconds: f32) -> bool {
        let (newest, epochs) = self.reach();
        self.playhead = match self.pace {
            // A stalled frame must not skip a stretch of the run.
            PlaybackMode::Playing => self.playhead + seconds.min(0.25) * epochs as f32 / PLAY_SECONDS,
            PlaybackMode::Paused => self.playhead,
            PlaybackMode::Latest => f32::INFINITY,
        }
        .min(newest as f32);
        self.pace == PlaybackMode::Playing && self.playhead < newest as f32
    }

    pub fn picture(&self) -> Option<DisplayFrame> {
        // A frame can be in the timeline before the event that tells its rows has been heard.
        if self.id.is_some() && self.features.is_none() {
            return None;
        }
        let is_playing = self.is_playing();
        let timeline = self.timeline.lock();
        let [earlier, later] = timeline.around(self.playhead)?;
        let progress = if later.epoch > earlier.epoch {
            (self.playhead - earlier.epoch as f32) / (later.epoch - earlier.epoch) as f32
        } else {
            0.0
        };
        let heat = self.first_heat * (1.0 - self.playhead / timeline.epochs.max(1) as f32);
        let upcoming = timeline.frames.iter().find(|frame| is_playing && frame.epoch > later.epoch);
        Some(DisplayFrame {
            frames: [earlier.clone(), later.clone()],
            whole: [earlier, later].map(|frame| frame.positions.clone()),
            projection: Projection::Flat([0, 1]),
            progress,
            upcoming: upcoming.map(|frame| frame.positions.clone()),
            is_at_rest: !is_playing && progress == 0.0,
            rows: self.rows.clone(),
            heat,
        })
    }

    pub fn play_or_pause(&mut self) {
        if self.is_playing() {
            return self.seek(self.playhead);
        }
        if !self.is_working() && self.playhead >= self.reach().0 as f32 {
            self.playhead = 0.0;
        }
        self.pace = PlaybackMode::Playing;
    }

    /// Pauses on the kept frame nearest to `epoch`.
    pub fn seek(&mut self, epoch: f32) {
        let distance = |kept: &f32| (kept - epoch).abs();
        self.playhead =
            self.kept_epochs().into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0.0);
        self.pace = PlaybackMode::Paused;
    }

    pub fn step(&mut self, forward: bool) {
        let mut kept = self.kept_epochs().into_iter();
        let next = if forward {
            kept.find(|&epoch| epoch > self.playhead)
        } else {
            kept.rfind(|&epoch| epoch < self.playhead)
        };
        self.seek(next.unwrap_or(self.playhead));
    }

    pub fn skip_to_end(&mut self) {
        self.pace = PlaybackMode::Latest;
    }

    fn kept_epochs(&self) -> Vec<f32> {
        self.timeline.lock().frames.iter().map(|frame| frame.epoch as f32).collect()
    }
}
