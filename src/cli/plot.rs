//! `embed --plot`.

use std::path::Path;
use std::sync::Arc;

use super::args::Embed;
use crate::error::Result;
use crate::figure::{self, Figure, Names, Page};
use crate::progress::Monitor;
use crate::project::{Map, Work};
use crate::table::Table;

/// `table` has the label columns, and the measures that were made.
pub fn write(
    path: &Path,
    flags: &Embed,
    table: &Table,
    work: &Work,
    map: &Map,
    monitor: &dyn Monitor,
) -> Result<()> {
    let colouring = |field: Option<_>| {
        field.filter(|&field| table.has_field(field)).map(|field| work.colouring(table, field)).transpose()
    };
    let (colours, names) = (colouring(work.view.coloured_by)?, colouring(work.view.named_by)?);
    let title = flags.title.clone().unwrap_or_else(|| table.name.clone());
    let figure = Figure {
        page: Page { title, pixels: flags.plot_size.unwrap_or(Page::USUAL_PIXELS), is_dark: false },
        positions: map.positions.clone(),
        styles: Arc::new(figure::styles(
            &map.rows,
            table.rows,
            colours.as_ref().map(|own| &own.colours[..]),
            None,
        )),
        legend: colours.map(|colours| colours.legend),
        names: names.map(|names| Arc::new(Names::new(Arc::new(names), &map.rows))),
        look: work.view.look,
        bounds: None,
    };
    figure.write(path, &table.sources, monitor)
}
