//! Places the rows of other tables on a finished map.

use std::sync::Arc;

use crate::gpu::{Gpu, or_on_cpu};
use crate::project::{Document, Map, Model, PlacedRows};
use crate::table::Table;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::same::Same;

/// Uses the CPU if the GPU fails, and says so in the result's notes.
pub fn place_rows(
    model: &Model,
    table: &Table,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<PlacedRows> {
    or_on_cpu(gpu, |used_gpu| {
        let mut placed = model.place(table, used_gpu, monitor)?;
        if gpu.is_some() && used_gpu.is_none() {
            placed.notes.push("The GPU failed, so the CPU placed these rows.".into());
        }
        Ok(placed)
    })
}

/// Places each of the document's added tables on `map`, unless it is placed there already. `table` is the map's own.
/// An added table that the map cannot take is left as it is, with a warning.
pub fn place_added_tables(
    document: &mut Document,
    table: &Arc<Table>,
    map: &Map,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let model = Model::Map(table.clone(), map.clone());
    for added in &mut document.added {
        if added.placed_on(&map.positions).is_some() {
            continue;
        }
        match place_rows(&model, &added.table, gpu, monitor) {
            Ok(placed) => added.placed = Some((Same::of(&map.positions), Same::new(placed))),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                monitor.warn(format!("The rows of {} are not on the map: {error}.", added.table.name))
            }
        }
    }
    Ok(())
}
