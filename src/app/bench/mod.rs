//! The measurements of `benches/window.rs`. They drive the whole app offscreen, as a user would, and time how long it
//! takes to respond.

mod checks;
mod commands;
mod gallery;
mod offscreen;

use std::f32::consts::TAU;
use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Event, pos2};

pub use self::gallery::time_pictures;
use self::offscreen::OffscreenWindow;
use super::command::{DocumentCommand, PlaybackCommand};
use crate::analysis::SetOperation;
use crate::linalg::Matrix;
use crate::session::{DisplayFrame, Pane, RunStatus};
use crate::umap::Params;
use crate::util::error::Result;

/// On the CPU, the sliders are timed only up to this many rows. Above it, their ten runs would take minutes.
const MAX_CPU_ROWS_FOR_SLIDERS: usize = 250_000;
/// A screen position near the middle of the map.
const MAP_CENTRE: egui::Pos2 = pos2(1300.0, 700.0);
const LASSO_CORNERS: usize = 200;

/// The name of each action that was timed, and the duration of each repetition.
type Measurements = Vec<(String, Vec<Duration>)>;

/// Embeds a table, and times playback, hovering, selecting, the other commands and the sliders.
///
/// # Errors
/// If there is no adapter, or the table cannot be embedded.
pub fn time_window(file: &Path) -> Result<Measurements> {
    let mut window = OffscreenWindow::open(file)?;
    let mut times = Measurements::new();
    window.wait_for_map()?;
    window.apply_and_wait(PlaybackCommand::SkipToEnd, |session| !session.derived.map_scores.is_working());
    window.app.apply(PlaybackCommand::PlayOrPause);
    times.push(("the UI thread's work a frame, playing".into(), window.run_frames(230, |_| Vec::new())));
    window.wait_for_map()?;

    let frame = window.display_frame()?;
    time_hovering(&mut window, &frame, &mut times);
    time_lasso(&mut window, &frame, &mut times);
    checks::time(&mut window, &mut times)?;
    commands::time(&mut window, &mut times)?;
    let ran_on_cpu = matches!(window.session()?.run().status, RunStatus::Done { adapter: None, .. });
    if !ran_on_cpu || frame.len() <= MAX_CPU_ROWS_FOR_SLIDERS {
        time_sliders(&mut window, &mut times)?;
    }
    Ok(times)
}

/// Times whole frames, until the GPU has drawn the last pixel. The table must hold the coordinates of a map.
///
/// # Errors
/// If there is no adapter, or the table cannot be read.
pub fn time_drawing(file: &Path) -> Result<Measurements> {
    let mut window = OffscreenWindow::open(file)?;
    window.wait_for_map()?;
    window.submits_drawing = true;
    let zoom = |factor: f32| vec![Event::PointerMoved(MAP_CENTRE), Event::Zoom(factor)];
    // Zooming in and out by turns changes the view in every frame, so the points are drawn again each time.
    let zoom_in_and_out = |index: usize| zoom([1.01, 1.0 / 1.01][index % 2]);
    window.run_frames(3, zoom_in_and_out);
    let mut times = vec![("a frame, all in view".into(), window.run_frames(30, zoom_in_and_out))];
    times.push(("a frame, at rest".into(), window.run_frames(30, |_| Vec::new())));
    window.run_frames(3, |_| zoom(3.0));
    times.push(("a frame, zoomed in 27 times".into(), window.run_frames(30, zoom_in_and_out)));
    Ok(times)
}

fn time_hovering(window: &mut OffscreenWindow, frame: &DisplayFrame, times: &mut Measurements) {
    let wake = &window.app.context.wake;
    let hover = &mut window.app.panels.map.hover;
    let indexing = timed(|| {
        while hover.nearest(frame, [0.0; 2], wake).is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    times.push(("indexing for hover, in the background".into(), vec![indexing]));

    let noise = Matrix::noise(1000, 2, 1);
    let offsets = noise.points();
    let searches = offsets.iter().map(|&offset| timed(|| hover.nearest(frame, on_map(frame, offset), wake)));
    times.push(("hover".into(), searches.collect()));

    let move_pointer =
        |index: usize| vec![Event::PointerMoved(MAP_CENTRE + 500.0 * egui::Vec2::from(offsets[index]))];
    times.push(("the UI thread's work a frame, hovering".into(), window.run_frames(200, move_pointer)));
}

fn time_lasso(window: &mut OffscreenWindow, frame: &DisplayFrame, times: &mut Measurements) {
    // The lasso is a wavy circle around the middle of the map.
    let corner = |index: usize| {
        let angle = index as f32 * TAU / LASSO_CORNERS as f32;
        let radius = 0.75 + 0.1 * (0.4 * index as f32).sin();
        on_map(frame, [radius * angle.cos(), radius * angle.sin()])
    };
    let mut to_selection = Vec::new();
    let mut to_explanation = Vec::new();
    for _ in 0..9 {
        // Selecting the same rows again would change nothing, and so take no time.
        window.app.apply(DocumentCommand::ClearSelection);
        let started = Instant::now();
        let polygon = (0..LASSO_CORNERS).map(corner).collect();
        window.app.apply(DocumentCommand::Lasso(Pane::Main, polygon, SetOperation::Replace));
        to_selection.push(started.elapsed() + window.run_frame(Vec::new()));
        while window.session().is_ok_and(|session| session.derived.explanation.is_working()) {
            window.run_frames(1, |_| Vec::new());
        }
        to_explanation.push(started.elapsed());
        window.apply_and_wait(PlaybackCommand::SkipToEnd, |session| {
            !session.derived.checks.is_cohesion_working()
        });
    }
    times.push((format!("a lasso of {LASSO_CORNERS} corners, and its frame"), to_selection));
    times.push(("from that lasso to its explanation".into(), to_explanation));
}

fn time_sliders(window: &mut OffscreenWindow, times: &mut Measurements) -> Result<()> {
    let mut durations = Vec::new();
    for min_dist in [0.5, 0.05, 0.3, 0.8, 0.1] {
        durations.push(window.time_to_first_epoch(Params { min_dist, ..Params::default() })?);
    }
    times.push(("min_dist moved, to the first new epoch".into(), durations));

    let mut durations = Vec::new();
    for n_neighbors in [30, 10, 25, 20, 30] {
        durations.push(window.time_to_first_epoch(Params { n_neighbors, ..Params::default() })?);
    }
    times.push(("n_neighbors moved, to the first new epoch".into(), durations));
    Ok(())
}

/// Converts coordinates from -1 to 1 into map coordinates that span the frame's extent.
fn on_map(frame: &DisplayFrame, [x, y]: [f32; 2]) -> [f32; 2] {
    let [(left, right), (bottom, top)] = frame.extent();
    [egui::remap(x, -1.0..=1.0, left..=right), egui::remap(y, -1.0..=1.0, bottom..=top)]
}

fn timed<T>(action: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    std::hint::black_box(action());
    started.elapsed()
}
