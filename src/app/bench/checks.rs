//! How long checking a map takes.

use super::{Times, Window, timed};
use crate::analysis::reliability::{MapScores, PointScore};
use crate::app::command::Command;
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::progress::Warnings;

pub fn time(window: &mut Window, times: &mut Times) -> Result<()> {
    window.app.apply(Command::ClearSelection);
    // The lens would follow the pointer.
    window.frames(3, |_| vec![egui::Event::PointerGone]);
    window.app.panels.lens_stays_on = true;
    let mut each: Vec<_> = (0..21)
        .map(|row| {
            window.until(Command::Lens(Some(row)), |session| {
                session.lens.shading().is_some_and(|(own, _)| own == row)
            })
        })
        .collect();
    times.push(("the lens, the first time".into(), vec![each.remove(0)]));
    times.push(("the lens moved, to its frame".into(), each));
    window.app.panels.lens_stays_on = false;

    for measure in [PointScore::NeighborsKept, PointScore::Trustworthiness] {
        let command = Command::ColourBy(Some(window.session()?.document.measure_field(measure)));
        let took = window.until(command, |session| {
            session.checker.column(measure).is_some() && !session.painter.is_working()
        });
        times.push((format!("{}, to its colours", measure.name()), vec![took]));
    }
    let took = window.until(Command::ShowTears(true), |session| session.checker.tears.current().is_some());
    times.push(("tears".into(), vec![took]));
    window.app.commands.extend([Command::ShowTears(false), Command::ColourBy(None)]);

    let session = window.session()?;
    let (map, features) = session
        .judged_map()
        .zip(session.features())
        .ok_or_else(|| Error::Internal("there is no map".into()))?;
    let ruler = DistanceIndex::new(features.matrix.clone(), session.params().metric_spec())?;
    times.push((
        "a run's scores".into(),
        vec![timed(|| MapScores::new(&ruler, &map.positions, &Warnings::default()))],
    ));
    Ok(())
}
