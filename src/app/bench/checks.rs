//! Times the checks of a map against its data: the lens, the point scores, the tears and the map's scores.

use super::{Measurements, OffscreenWindow, timed};
use crate::analysis::reliability::{MapScores, PointScore};
use crate::app::command::{DocumentCommand, ViewCommand};
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::progress::Warnings;

pub fn time(window: &mut OffscreenWindow, times: &mut Measurements) -> Result<()> {
    window.app.apply(DocumentCommand::ClearSelection);
    time_lens(window, times);

    for score in [PointScore::NeighborsKept, PointScore::Trustworthiness] {
        let duration = window.apply_and_wait(ViewCommand::ColourBy(Some(score.field())), |session| {
            session.derived.point_scores.column(score).is_some() && !session.derived.colours.is_working()
        });
        times.push((format!("{}, to its colours", score.name()), vec![duration]));
    }
    let duration = window
        .apply_and_wait(ViewCommand::ShowTears(true), |session| session.derived.checks.tears().is_some());
    times.push(("tears".into(), vec![duration]));
    window.app.queue(ViewCommand::ShowTears(false));
    window.app.queue(ViewCommand::ColourBy(None));

    let session = window.session()?;
    let (Some(map), Some(features)) = (session.runner.settled_map(), session.run().features.clone()) else {
        return Err(Error::Internal("there is no map".into()));
    };
    let distances = DistanceIndex::new(features.matrix.clone(), session.params().metric_spec())?;
    let duration = timed(|| MapScores::new(&distances, &map.positions, &Warnings::default()));
    times.push(("a run's scores".into(), vec![duration]));
    Ok(())
}

fn time_lens(window: &mut OffscreenWindow, times: &mut Measurements) {
    // The pointer leaves the window, or the lens would follow it.
    window.run_frames(3, |_| vec![egui::Event::PointerGone]);
    window.app.panels.lens_stays_on = true;
    let mut move_lens = |row| {
        window.apply_and_wait(ViewCommand::SetLensRow(Some(row)), |session| {
            session.derived.lens.row() == Some(row)
        })
    };
    times.push(("the lens, the first time".into(), vec![move_lens(0)]));
    times.push(("the lens moved, to its frame".into(), (1..=20).map(move_lens).collect()));
    window.app.panels.lens_stays_on = false;
}
