//! Places the rows of other tables on whichever finished map is on show.

use std::path::PathBuf;

use super::Context;
use super::derived::Inputs;
use crate::engine::{BackgroundValue, Task};
use crate::linalg::Matrix;
use crate::project::{AddedTable, Model, PlacedRows};
use crate::table::Table;
use crate::table::read::ReadOptions;
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};
use crate::workflow;

#[derive(Clone, PartialEq)]
struct PlacementKey {
    map_positions: ByAddress<Matrix>,
    table: ByAddress<Table>,
}

#[derive(Default)]
pub struct AddedRows {
    /// A table joins the document only once it has been placed, so one that does not fit leaves nothing behind.
    loading: Option<Task<AddedTable>>,
    /// One of the document's added tables, being placed on a new map.
    placing: BackgroundValue<PlacementKey, PlacedRows>,
    /// The tables that the map on show cannot take, each with the reason.
    refused: Vec<(PlacementKey, Error)>,
}

impl AddedRows {
    pub fn loading_progress(&self) -> Option<f32> {
        self.loading.as_ref().map(Task::fraction)
    }

    /// Why the map on show cannot take this table, if it cannot.
    pub fn error_of(&self, added: &AddedTable) -> Option<&Error> {
        self.refused.iter().find(|(key, _)| key.table == added.table).map(|(_, error)| error)
    }

    #[cfg(test)]
    pub(super) fn is_working(&self) -> bool {
        self.loading.is_some() || self.placing.is_running()
    }

    /// Starts reading and placing a table, less its `dropped` columns. `take_loaded` delivers it.
    pub(super) fn load(&mut self, path: PathBuf, dropped: Vec<String>, inputs: &Inputs<'_>) -> Result<()> {
        if self.loading.is_some() {
            return Err(Error::Data("these rows were not added, since others are still being placed".into()));
        }
        let map = inputs
            .runner
            .run()
            .map()
            .ok_or_else(|| Error::Data("there is no map yet to add rows to".into()))?;
        let map_positions = ByAddress::from_arc(&map.positions);
        let model = Model::Map(inputs.tables.source().clone(), map);
        let gpu = inputs.context.engine.shared_gpu();
        self.loading = Some(Task::spawn(inputs.wake(), move |monitor| {
            let table =
                model.read_rows(&path, &ReadOptions::default(), monitor)?.without_columns(&dropped)?;
            let placed = workflow::place_rows(&model, &table, gpu.wait().as_ref(), monitor)?;
            Ok(AddedTable {
                table: ByAddress::new(table),
                placed: Some((map_positions, ByAddress::new(placed))),
            })
        }));
        Ok(())
    }

    pub(super) fn take_loaded(&mut self, context: &Context) -> Option<AddedTable> {
        context.finish_task(&mut self.loading)
    }

    pub(super) fn cancel_loading(&mut self) {
        self.loading = None;
    }

    /// Works on the first added table that is not on the finished map. Once that is placed, returns it with its index,
    /// for the caller to put in the document.
    pub(super) fn update(&mut self, inputs: &Inputs<'_>) -> Option<(usize, AddedTable)> {
        let map = inputs.runner.final_map();
        let positions = map.as_ref().map(|map| ByAddress::from_arc(&map.positions));
        self.refused.retain(|(key, _)| Some(&key.map_positions) == positions.as_ref());
        let Some(map) = map else {
            self.placing = BackgroundValue::default();
            return None;
        };
        for (index, added) in inputs.document.added_tables.iter().enumerate() {
            // A project holds the rows' places, but not their neighbours.
            let stored = added.placed_on(&map.positions).cloned();
            if stored.as_ref().is_some_and(|stored| stored.neighbors.is_some())
                || self.error_of(added).is_some()
            {
                continue;
            }
            let key = PlacementKey {
                map_positions: ByAddress::from_arc(&map.positions),
                table: added.table.clone(),
            };
            let model = Model::Map(inputs.tables.source().clone(), map.clone());
            let gpu = inputs.context.engine.shared_gpu();
            self.placing.request(key.clone(), inputs.wake(), move |key, monitor| {
                workflow::place_again(&model, &key.table, stored.as_deref(), gpu.wait().as_ref(), monitor)
            });
            if let Some(error) = self.placing.error() {
                self.refused.push((key, error.clone()));
                continue;
            }
            let placed = ByAddress::from_arc(self.placing.current()?);
            return Some((index, AddedTable { table: key.table, placed: Some((key.map_positions, placed)) }));
        }
        self.placing = BackgroundValue::default();
        None
    }
}
