//! Rows of other tables, which are placed on whichever finished map is on show.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::Session;
use super::undoing::ChangeKind;
use crate::app::notices::Notices;
use crate::engine::{BackgroundValue, Task};
use crate::figure::palette::Rgb;
use crate::figure::{Colouring, Marker};
use crate::gpu::{Gpu, or_on_cpu};
use crate::linalg::Matrix;
use crate::project::{AddedTable, Model, PlacedRows};
use crate::table::Table;
use crate::table::read::ReadOptions;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::same::Same;
use crate::util::text::counted;

/// A map's positions, and an added table.
type PlaceKey = (Same<Matrix>, Same<Table>);
type ColourKey = (Same<PlacedRows>, Option<Same<Colouring>>);

#[derive(Default)]
pub struct Adder {
    /// A table joins the work only once it has been placed, so one that does not fit leaves nothing behind.
    loading: Option<Task<AddedTable>>,
    placing: BackgroundValue<PlaceKey, PlacedRows>,
    /// Tables that the map on show cannot take.
    refused: Vec<(PlaceKey, Error)>,
    colours: RefCell<Vec<(ColourKey, Arc<Vec<Rgb>>)>>,
}

impl Adder {
    pub fn loading_progress(&self) -> Option<f32> {
        self.loading.as_ref().map(Task::fraction)
    }

    pub fn cancel(&mut self) {
        self.loading = None;
    }

    pub fn error_of(&self, added: &AddedTable) -> Option<&Error> {
        self.refused.iter().find(|(key, _)| key.1 == added.table).map(|(_, error)| error)
    }

    #[cfg(test)]
    pub fn is_working(&self) -> bool {
        self.loading.is_some() || self.placing.is_working()
    }
}

fn place(model: &Model, table: &Table, gpu: Option<Gpu>, monitor: &dyn Monitor) -> Result<PlacedRows> {
    or_on_cpu(gpu.as_ref(), |taken| {
        let mut placed = model.place(table, taken, monitor)?;
        placed.notes.extend(
            (taken.is_none() && gpu.is_some()).then(|| "The GPU failed, so the CPU placed them.".into()),
        );
        Ok(placed)
    })
}

impl Session {
    pub fn add_rows(&mut self, path: PathBuf) -> Result<()> {
        if self.adder.loading.is_some() {
            return Err(Error::Data("these rows were not added, since others are still being placed".into()));
        }
        let map = self.run.map().ok_or_else(|| Error::Data("there is no map yet to add rows to".into()))?;
        let (on, model, gpu) =
            (Same::of(&map.positions), Model::Map(self.source_table.clone(), map), self.engine.gpu());
        let dropped = self.reading.drop.clone();
        self.adder.loading = Some(Task::spawn(&self.wake, move |monitor| {
            let table =
                Same::new(model.read_rows(&path, &ReadOptions::default(), monitor)?.without(&dropped)?);
            Ok(AddedTable { placed: Some((on, Same::new(place(&model, &table, gpu, monitor)?))), table })
        }));
        Ok(())
    }

    pub fn remove_added(&mut self, place: usize) {
        if place < self.document.added.len() {
            self.record("removing added rows", ChangeKind::Names);
            self.document.added.remove(place);
        }
    }

    /// Its places, if they are for the very map on screen.
    pub fn shown_places<'a>(&self, added: &'a AddedTable) -> Option<&'a Same<PlacedRows>> {
        let picture = self.picture.as_ref().filter(|picture| picture.progress == 0.0)?;
        added.placed_on(&picture.whole[0])
    }

    /// Each with its table, and its row in that.
    pub fn markers(&self) -> Vec<(Marker, &Table, usize)> {
        let Some(picture) = &self.picture else { return Vec::new() };
        let (mut markers, mut known) = (Vec::new(), self.adder.colours.take());
        for (added, placed) in
            self.document.added.iter().filter_map(|added| Some((added, self.shown_places(added)?)))
        {
            let key = (placed.clone(), self.painter.colouring().map(Same::of));
            let colours = match known.iter().position(|known| known.0 == key) {
                Some(place) => known.swap_remove(place).1,
                None => Arc::new(Marker::colours(&added.table, &placed.rows, key.1.as_deref())),
            };
            markers.extend(placed.rows.iter(added.table.rows).zip(colours.iter()).enumerate().map(
                |(index, (row, &colour))| {
                    let place = picture.projection.point(placed.positions.row(index), index);
                    (Marker { place, colour, is_far: placed.is_far(row) }, &*added.table, row)
                },
            ));
            self.adder.colours.borrow_mut().push((key, colours));
        }
        markers
    }

    pub(super) fn follow_added(&mut self, notices: &mut Notices) {
        if let Some(result) = self.adder.loading.as_ref().and_then(Task::poll) {
            self.adder.loading = None;
            if let Ok(added) = result.inspect_err(|error| notices.fail(error)) {
                notices.tell(format!(
                    "Added {} from {}.",
                    counted(added.table.rows, "row"),
                    added.table.name
                ));
                self.record("adding rows", ChangeKind::Names);
                self.document.added.push(added);
            }
        }
        let map = (!self.document.added.is_empty() && self.is_settled()).then(|| self.run.map()).flatten();
        let (adder, on) = (&mut self.adder, map.as_ref().map(|map| Same::of(&map.positions)));
        adder.refused.retain(|(key, _)| Some(&key.0) == on.as_ref());
        let is_due = |added: &&mut AddedTable| {
            on.as_ref().is_some_and(|on| added.placed_on(&on.0).is_none()) && adder.error_of(added).is_none()
        };
        let (Some(added), Some(map)) = (self.document.added.iter_mut().find(is_due), map) else {
            return adder.placing = BackgroundValue::default();
        };
        let (key, own, gpu) =
            ((Same::of(&map.positions), added.table.clone()), self.source_table.clone(), self.engine.gpu());
        adder.placing.want(key.clone(), &self.wake, move |(_, table), monitor| {
            place(&Model::Map(own, map), table, gpu, monitor)
        });
        match (adder.placing.current(), adder.placing.error()) {
            (Some(placed), _) => added.placed = Some((key.0, Same::of(placed))),
            (_, Some(error)) => adder.refused.push((key, error.clone())),
            _ => return,
        }
        self.follow_added(notices);
    }
}
