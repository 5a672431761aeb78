//! Scores the map on show, a sweep's maps and the pins, one after another, while the engine rests.

use std::sync::Arc;

use super::Session;
use crate::analysis::reliability::MapScores;
use crate::engine::BackgroundValue;
use crate::features::Features;
use crate::linalg::Matrix;
use crate::project::{Map, MapOrigin};
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::{Error, Result};
use crate::util::same::Same;

#[derive(Default)]
pub struct Scorer {
    known: Vec<(Same<Matrix>, Result<MapScores>)>,
    job: BackgroundValue<Same<Matrix>, MapScores>,
}

impl Scorer {
    pub fn of(&self, map: &Map) -> Option<&Result<MapScores>> {
        self.known.iter().find(|known| Arc::ptr_eq(&known.0.0, &map.positions)).map(|known| &known.1)
    }

    pub fn is_working(&self) -> bool {
        self.job.is_working()
    }
}

pub fn check_rows(map: &Map, features: &Features) -> Result<()> {
    match map.rows == features.rows {
        true => Ok(()),
        false => Err(Error::Data(
            "this map cannot be checked, since it has other rows than the features; compute a new one".into(),
        )),
    }
}

impl Session {
    /// The one that is checked and scored: the run's, once that has ended.
    pub fn judged_map(&self) -> Option<Map> {
        self.run.chosen_map().filter(|_| self.is_settled())
    }

    pub(super) fn follow_scores(&mut self) {
        let cells = self.sweep.cells.iter().filter_map(|cell| cell.made.as_ref()?.as_ref().ok());
        let cells = cells.map(|made| (made.map.clone(), Some(made.features.clone())));
        let with_features = |map: Map| {
            let fits = map.config.same_distances(self.document.setup());
            (map, self.features().filter(|_| fits).cloned())
        };
        let others =
            self.judged_map().into_iter().chain(self.document.pins.iter().map(|pin| pin.map.clone()));
        let maps: Vec<_> = others.map(with_features).chain(cells).collect();
        let is_settled = self.is_settled();
        let (scorer, table) = (&mut self.scorer, self.source_table.clone());
        scorer.known.retain(|known| maps.iter().any(|(map, _)| Arc::ptr_eq(&map.positions, &known.0.0)));
        // A file's features may be many gigabytes on disk, so they are not read unasked.
        let is_due = |(map, features): &(Map, Option<_>)| {
            scorer.of(map).is_none()
                && (features.is_some() || self.checker.is_open || !matches!(map.origin, MapOrigin::File(_)))
        };
        let Some((map, features)) = maps.into_iter().find(is_due).filter(|_| is_settled) else {
            return scorer.job = BackgroundValue::default();
        };
        let key = Same::of(&map.positions);
        scorer.job.want(key.clone(), &self.wake, move |_, monitor| {
            let features = features.map_or_else(|| map.config.features(&table, monitor).map(Arc::new), Ok)?;
            check_rows(&map, &features)?;
            MapScores::new(
                &DistanceIndex::new(features.matrix.clone(), map.config.params.metric_spec())?,
                &map.positions,
                monitor,
            )
        });
        if let Some(result) =
            scorer.job.current().map(|scores| Ok(**scores)).or(scorer.job.error().cloned().map(Err))
        {
            scorer.known.push((key, result));
            self.follow_scores();
        }
    }
}
