//! Places the rows of other tables on a finished map.

use std::sync::Arc;

use crate::gpu::{Gpu, with_cpu_fallback};
use crate::project::{Document, Map, Model, PlacedRows};
use crate::table::Table;
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// Uses the CPU if the GPU fails, and says so in the result's notes.
pub fn place_rows(
    model: &Model,
    table: &Table,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<PlacedRows> {
    with_cpu_fallback(gpu, |used_gpu| {
        let mut placed = model.place(table, used_gpu, monitor)?;
        if gpu.is_some() && used_gpu.is_none() {
            placed.notes.push("The GPU failed, so the CPU placed these rows.".into());
        }
        Ok(placed)
    })
}

/// Places an added table on the map of `model`. Rows that a project held on that map stay where they are, and only
/// get their neighbours, which it does not store.
pub fn place_again(
    model: &Model,
    table: &Table,
    stored: Option<&PlacedRows>,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<PlacedRows> {
    let placed = place_rows(model, table, gpu, monitor)?;
    Ok(match stored {
        Some(stored) if stored.rows == placed.rows => {
            PlacedRows { neighbors: placed.neighbors, ..stored.clone() }
        }
        _ => placed,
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
    for added in &mut document.added_tables {
        let stored = added.placed_on(&map.positions).map(|stored| &**stored);
        if stored.is_some_and(|stored| stored.neighbors.is_some()) {
            continue;
        }
        match place_again(&model, &added.table, stored, gpu, monitor) {
            Ok(placed) => added.placed = Some((ByAddress::from_arc(&map.positions), ByAddress::new(placed))),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                monitor.warn(format!("The rows of {} are not on the map: {error}.", added.table.name))
            }
        }
    }
    Ok(())
}
