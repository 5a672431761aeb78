//! `embed --plot`.

use std::path::Path;
use std::sync::Arc;

use super::args::Embed;
use crate::figure::{self, Figure, NamePlacer, PageOptions, Projection};
use crate::project::{Document, Map};
use crate::table::Table;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// `table` has the label columns, and the measures that were made.
pub fn write(
    path: &Path,
    flags: &Embed,
    table: &Table,
    work: &Document,
    map: &Map,
    monitor: &dyn Monitor,
) -> Result<()> {
    let colouring = |field: Option<_>| {
        field.filter(|&field| table.has_field(field)).map(|field| work.colouring(table, field)).transpose()
    };
    let (colours, names) = (colouring(work.view.coloured_by)?, colouring(work.view.named_by)?);
    let title = flags.title.clone().unwrap_or_else(|| table.name.clone());
    if map.positions.columns() > 3 {
        monitor
            .warn(format!("The plot shows only some of the map's {} components.", map.positions.columns()));
    }
    let figure = Figure {
        page: PageOptions {
            title,
            pixels: flags.plot_size.unwrap_or(PageOptions::USUAL_PIXELS),
            is_dark: false,
        },
        shaped_by: map.target().map(|target| target.name.clone()),
        positions: Projection::new(&work.view.sight, &map.positions).flattened(&map.positions),
        markers: Vec::new(),
        styles: Arc::new(figure::styles(
            &map.rows,
            table.rows,
            colours.as_ref().map(|own| &own.colours[..]),
            None,
        )),
        legend: colours.map(|colours| colours.legend),
        names: names.map(|names| Arc::new(NamePlacer::new(Arc::new(names), &map.rows))),
        look: work.view.look,
        bounds: None,
    };
    figure.write(path, &table.sources, monitor)
}
