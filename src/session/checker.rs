//! Checks the map on show against its data. Each check is made only while something shows it.

use std::sync::Arc;

use super::Session;
use super::scorer::check_rows;
use crate::analysis::reliability::{self, Attribution, Cohesion, PointScore};
use crate::analysis::{NeighborGraph, Selection};
use crate::engine::BackgroundValue;
use crate::gpu::or_on_cpu;
use crate::linalg::Matrix;
use crate::project::{MapOrigin, RunConfig};
use crate::table::{Column, Table};
use crate::umap::Params;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::same::Same;

/// How many other seeds judge stability.
pub const SEEDS: usize = 4;

type MapKey = (Same<NeighborGraph>, Same<Matrix>);
type MeasuredKey = (Same<Table>, [Option<Same<Column>>; 3]);
/// With how many rows were asked about, and how many were looked at.
type Drivers = (Vec<Attribution>, [usize; 2]);

/// Whose neighbour distances are taken apart.
#[derive(Clone, PartialEq)]
pub enum AttributionScope {
    Row(usize),
    Selection(Same<Selection>),
    Map,
}

#[derive(Default)]
pub struct Checker {
    /// Whether the Trust tab is on show.
    pub is_open: bool,
    measures: [BackgroundValue<MapKey, Column>; 3],
    pub tears: BackgroundValue<MapKey, Vec<[usize; 2]>>,
    pub group: BackgroundValue<(Same<NeighborGraph>, Same<Selection>), Option<Cohesion>>,
    pub drivers: BackgroundValue<(Same<NeighborGraph>, AttributionScope), Drivers>,
    pub reruns: Option<Reruns>,
    /// What the session's `measured` table was made of.
    joined: Option<MeasuredKey>,
    blanks: Vec<Column>,
}

/// The level's map with other seeds.
pub struct Reruns {
    of: Arc<RunConfig>,
    pub maps: Vec<Arc<Matrix>>,
    next: Option<Arc<RunConfig>>,
    error: Option<Error>,
}

impl Reruns {
    fn new(of: Arc<RunConfig>) -> Self {
        Self { of, maps: Vec::new(), next: None, error: None }
    }

    pub(super) fn wanted(&self) -> Option<&Arc<RunConfig>> {
        self.next.as_ref()
    }

    pub(super) fn take(&mut self, map: Result<Matrix>) {
        self.next = None;
        map.map_or_else(|error| self.error = Some(error), |map| self.maps.push(Arc::new(map)));
    }

    fn carry_on(&mut self) {
        if self.next.is_none() && self.error.is_none() && self.maps.len() < SEEDS {
            let seed = self.of.params.seed.wrapping_add(self.maps.len() as u64 + 1);
            self.next = Some(Arc::new(self.of.with(Params { seed, ..self.of.params.clone() })));
        }
    }
}

impl Checker {
    /// One value a table row.
    pub fn column(&self, measure: PointScore) -> Option<&Arc<Column>> {
        self.measures[measure as usize].current()
    }

    pub fn progress(&self, measure: PointScore) -> Option<f32> {
        self.measures[measure as usize].progress()
    }
}

impl Session {
    pub fn uses(&self, measure: PointScore) -> bool {
        self.document.fields().any(|field| field == self.document.measure_field(measure))
    }

    pub(super) fn checks_need_graph(&self) -> bool {
        self.checker.is_open
            || self.document.view.tears
            || PointScore::ALL.iter().any(|&measure| self.uses(measure))
    }

    /// Why the map cannot be checked, if it cannot.
    pub fn check_error(&self) -> Option<Error> {
        let checker = &self.checker;
        match self.grounding.ground()? {
            Err(error) => Some(error.clone()),
            Ok(ground) => {
                self.judged_map().and_then(|map| check_rows(&map, &ground.features).err()).or_else(|| {
                    let errors =
                        checker.measures.iter().map(BackgroundValue::error).chain([checker.drivers.error()]);
                    errors
                        .flatten()
                        .chain(checker.reruns.iter().flat_map(|reruns| &reruns.error))
                        .next()
                        .cloned()
                })
            }
        }
    }

    /// Those that have been made of the very map on screen.
    pub fn shown_measures(&self) -> Vec<Column> {
        let is_shown = self
            .judged_map()
            .zip(self.picture.as_ref())
            .is_some_and(|(map, picture)| Arc::ptr_eq(&map.positions, &picture.whole[picture.nearest()]));
        PointScore::ALL
            .iter()
            .filter_map(|&measure| self.checker.column(measure))
            .filter(|_| is_shown)
            .map(|column| Column::clone(column))
            .collect()
    }

    fn subject(&self) -> AttributionScope {
        match self.focus.row {
            Some(row) => AttributionScope::Row(row),
            None if self.selection.count() > 0 => AttributionScope::Selection(Same::of(&self.selection)),
            None => AttributionScope::Map,
        }
    }

    pub(super) fn follow_checks(&mut self) {
        let ground = self.grounding.ground().and_then(Result::ok).map(Same::of);
        let map = self
            .judged_map()
            .filter(|map| ground.as_ref().is_some_and(|ground| map.rows == ground.features.rows));
        let key = ground.clone().zip(map.map(|map| Same(map.positions)));
        self.follow_measures(key.as_ref());
        self.join_measures();

        let (subject, table, gpu, checker) =
            (self.subject(), self.source_table.clone(), self.engine.gpu(), &mut self.checker);
        match key.filter(|_| self.document.view.tears) {
            Some(key) => drop(
                checker.tears.want(key, &self.wake, |(ground, map), _| Ok(reliability::tears(ground, map))),
            ),
            None => checker.tears = BackgroundValue::default(),
        }
        let Some(ground) = ground.filter(|_| checker.is_open) else {
            return checker.drivers = BackgroundValue::default();
        };
        checker.drivers.want((ground, subject), &self.wake, move |(ground, subject), _| {
            let is_asked = |&vertex: &u32| match (subject, ground.table_row(vertex as usize)) {
                (AttributionScope::Row(own), row) => *own == row,
                (AttributionScope::Selection(selection), row) => selection.contains(row),
                (AttributionScope::Map, _) => true,
            };
            let vertices: Vec<u32> = (0..ground.vertices() as u32).filter(is_asked).collect();
            let (drivers, looked_at) =
                or_on_cpu(gpu.as_ref(), |gpu| reliability::drivers(&table, ground, &vertices, gpu))?;
            Ok((drivers, [vertices.len(), looked_at]))
        });
    }

    /// Outside the Trust tab it waits for the explanation, which would otherwise lose a core to it.
    pub(super) fn follow_group(&mut self) {
        let is_due =
            self.selection.count() > 0 && (self.checker.is_open || !self.explainer.explanation.is_working());
        match self.grounding.ground().and_then(Result::ok).filter(|_| is_due) {
            Some(ground) => {
                let key = (Same::of(ground), Same::of(&self.selection));
                self.checker
                    .group
                    .want(key, &self.wake, |(ground, selection), _| Ok(Cohesion::new(ground, selection)));
            }
            None => self.checker.group = BackgroundValue::default(),
        }
    }

    fn follow_measures(&mut self, key: Option<&MapKey>) {
        let (setup, rows, wants_reruns) =
            (self.document.setup().clone(), self.table.rows, self.uses(PointScore::Instability));
        self.checker.reruns.take_if(|reruns| {
            reruns.of != setup || (reruns.error.is_some() && (key.is_none() || !wants_reruns))
        });
        let is_of_file = self.judged_map().is_some_and(|map| matches!(map.origin, MapOrigin::File(_)));
        match (wants_reruns && key.is_some(), &mut self.checker.reruns) {
            (true, reruns) if is_of_file => {
                let error = Error::Data(
                    "a map that came with its file cannot be made again with other seeds; press Restart"
                        .into(),
                );
                *reruns = Some(Reruns { error: Some(error), ..Reruns::new(setup) });
            }
            (true, reruns) => reruns.get_or_insert_with(|| Reruns::new(setup)).carry_on(),
            (false, reruns) => reruns.iter_mut().for_each(|reruns| reruns.next = None),
        }
        let others = self.checker.reruns.as_ref().map(|reruns| reruns.maps.clone()).unwrap_or_default();
        for &measure in PointScore::ALL {
            let (is_due, others) = (
                self.uses(measure) && (measure != PointScore::Instability || others.len() == SEEDS),
                others.clone(),
            );
            let own = &mut self.checker.measures[measure as usize];
            let Some(key) = key.filter(|_| is_due) else {
                own.keep_for(key);
                continue;
            };
            own.want(key.clone(), &self.wake, move |(ground, map), monitor| {
                measure.column(
                    ground,
                    map,
                    &others.iter().map(|other| &**other).collect::<Vec<_>>(),
                    rows,
                    monitor,
                )
            });
        }
    }

    /// A measure that is not up to date has no values, so that none is shown against another map.
    pub(super) fn join_measures(&mut self) {
        let checker = &mut self.checker;
        let parts =
            Some((Same::of(&self.table), checker.measures.each_ref().map(|own| own.current().map(Same::of))));
        if checker.joined != parts {
            if checker.blanks.is_empty() {
                checker.blanks = PointScore::ALL
                    .iter()
                    .map(|measure| Column::blank(measure.name(), self.table.rows))
                    .collect();
            }
            let columns = parts.iter().flat_map(|parts| &parts.1).zip(&checker.blanks);
            self.measured = Arc::new(
                self.table.with_more(columns.map(|(own, blank)| own.as_deref().unwrap_or(blank).clone())),
            );
            checker.joined = parts;
        }
    }
}
