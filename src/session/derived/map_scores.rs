//! Scores the map on show, the pins and a sweep's maps, one after another, while no run is under way.

use std::sync::Arc;

use super::{Inputs, Sweep};
use crate::analysis::reliability::MapScores;
use crate::engine::BackgroundValue;
use crate::features::Features;
use crate::linalg::Matrix;
use crate::project::{Map, MapOrigin};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::workflow;

#[derive(Default)]
pub struct MapScoreCache {
    /// The scores of each map, which is identified by its positions.
    known: Vec<(ByAddress<Matrix>, Result<MapScores>)>,
    next: BackgroundValue<ByAddress<Matrix>, MapScores>,
}

struct MapToScore {
    map: Map,
    /// The map's features, if they have been built.
    features: Option<Arc<Features>>,
}

impl MapScoreCache {
    pub fn of(&self, map: &Map) -> Option<&Result<MapScores>> {
        let key = ByAddress::from_arc(&map.positions);
        self.known.iter().find(|(positions, _)| *positions == key).map(|(_, scores)| scores)
    }

    pub fn is_working(&self) -> bool {
        self.next.is_running()
    }

    /// `features` are those of the subset on show.
    pub(super) fn update(&mut self, inputs: &Inputs<'_>, features: Option<Arc<Features>>, sweep: &Sweep) {
        let maps = maps_to_score(inputs, features, sweep);
        self.known.retain(|(positions, _)| {
            maps.iter().any(|other| *positions == ByAddress::from_arc(&other.map.positions))
        });
        for MapToScore { map, features } in maps {
            // The features of a map that came with its file may be many gigabytes on disk, so they are not read unasked.
            let is_too_costly =
                matches!(map.origin, MapOrigin::File(_)) && features.is_none() && !inputs.view.shows_checks;
            if !inputs.runner.is_settled() || is_too_costly || self.of(&map).is_some() {
                continue;
            }
            let key = ByAddress::from_arc(&map.positions);
            let table = inputs.tables.source().clone();
            self.next.request(key.clone(), inputs.wake(), move |_, monitor| match features {
                Some(features) => workflow::score_map(&map, &features, monitor),
                None => workflow::score_map(&map, &map.config.build_features(&table, monitor)?, monitor),
            });
            match (self.next.current(), self.next.error()) {
                (Some(scores), _) => self.known.push((key, Ok(**scores))),
                (None, Some(error)) => self.known.push((key, Err(error.clone()))),
                (None, None) => return,
            }
        }
        self.next = BackgroundValue::default();
    }
}

fn maps_to_score(inputs: &Inputs<'_>, features: Option<Arc<Features>>, sweep: &Sweep) -> Vec<MapToScore> {
    let pinned = inputs.document.pins.iter().map(|pin| pin.map.clone());
    let of_document = inputs.runner.settled_map().into_iter().chain(pinned).map(|map| MapToScore {
        features: features.clone().filter(|_| map.config.gives_same_distances(inputs.config())),
        map,
    });
    let swept = sweep.cells().iter().filter_map(|cell| cell.result.as_ref()?.as_ref().ok());
    let of_sweep =
        swept.map(|result| MapToScore { map: result.map.clone(), features: Some(result.features.clone()) });
    of_document.chain(of_sweep).collect()
}
