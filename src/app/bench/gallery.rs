//! Times the UI thread while it shows pictures: in the Gallery tab, and on the map.

use std::path::Path;
use std::time::Duration;

use egui::{Event, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, pos2, vec2};

use super::{MAP_CENTRE, Measurements, OffscreenWindow, timed};
use crate::app::command::AppCommand;
use crate::app::panels::BottomTab;
use crate::app::pictures::ThumbnailCache;
use crate::util::error::{Error, Result};

/// A screen position among the gallery's tiles.
const IN_GALLERY: egui::Pos2 = pos2(1300.0, 1250.0);

/// Times scrolling the gallery and zooming the map. The table must hold pictures, and the coordinates of a map.
///
/// # Errors
/// If there is no adapter, or the table cannot be read or has no pictures.
pub fn time_pictures(file: &Path) -> Result<Measurements> {
    let mut window = OffscreenWindow::open(file)?;
    window.wait_for_map()?;
    window.app.apply(AppCommand::ShowTab(BottomTab::Gallery));
    window.run_frames(10, |_| vec![Event::PointerMoved(IN_GALLERY)]);
    if window.app.panels.bottom.tab != BottomTab::Gallery {
        return Err(Error::Data("the table has no pictures".into()));
    }
    wait_for_pictures(&mut window);
    let mut times = Measurements::new();
    // A tile is about 100 points high. The faster speed passes 100,000 pictures in under 300 frames.
    for (speed, points) in [("a line in 3 frames", 35.0), ("20 lines a frame", 2160.0)] {
        let wheel = Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(0.0, -points),
            phase: TouchPhase::Move,
            source: MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        };
        let frames = window.run_frames(200, |_| vec![wheel.clone()]);
        times.push((format!("the UI thread's work a frame, scrolling the gallery {speed}"), frames));
    }
    times.push(("from there to a full gallery".into(), vec![wait_for_pictures(&mut window)]));

    window.app.apply(AppCommand::ShowTab(BottomTab::Timeline));
    let frames = window.run_frames(200, |_| vec![Event::PointerMoved(MAP_CENTRE), Event::Zoom(1.03)]);
    times.push(("the UI thread's work a frame, zooming in to the map's pictures".into(), frames));
    Ok(times)
}

fn wait_for_pictures(window: &mut OffscreenWindow) -> Duration {
    timed(|| {
        while window.app.egui.plugin_or_default::<ThumbnailCache>().lock().is_loading() {
            window.run_frames(1, |_| Vec::new());
        }
    })
}
