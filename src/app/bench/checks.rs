//! How long checking a map takes.

use super::{Times, Window, timed};
use crate::analysis::reliability::{MapScores, PointScore};
use crate::app::command::{DocumentCommand, ViewCommand};
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::progress::Warnings;

pub fn time(window: &mut Window, times: &mut Times) -> Result<()> {
    window.app.apply(DocumentCommand::ClearSelection);
    // The lens would follow the pointer.
    window.frames(3, |_| vec![egui::Event::PointerGone]);
    window.app.panels.lens_stays_on = true;
    let mut each: Vec<_> = (0..21)
        .map(|row| {
            window
                .until(ViewCommand::SetLensRow(Some(row)), |session| session.derived.lens.row() == Some(row))
        })
        .collect();
    times.push(("the lens, the first time".into(), vec![each.remove(0)]));
    times.push(("the lens moved, to its frame".into(), each));
    window.app.panels.lens_stays_on = false;

    for measure in [PointScore::NeighborsKept, PointScore::Trustworthiness] {
        let command = ViewCommand::ColourBy(Some(measure.field()));
        let took = window.until(command, |session| {
            session.derived.point_scores.column(measure).is_some() && !session.derived.colours.is_working()
        });
        times.push((format!("{}, to its colours", measure.name()), vec![took]));
    }
    let took = window.until(ViewCommand::ShowTears(true), |session| session.derived.checks.tears().is_some());
    times.push(("tears".into(), vec![took]));
    window.app.queue(ViewCommand::ShowTears(false));
    window.app.queue(ViewCommand::ColourBy(None));

    let session = window.session()?;
    let (map, features) = session
        .runner
        .settled_map()
        .zip(session.features())
        .ok_or_else(|| Error::Internal("there is no map".into()))?;
    let ruler = DistanceIndex::new(features.matrix.clone(), session.params().metric_spec())?;
    times.push((
        "a run's scores".into(),
        vec![timed(|| MapScores::new(&ruler, &map.positions, &Warnings::default()))],
    ));
    Ok(())
}
