//! Puts a figure together from a map and a document's view of it.

use std::sync::Arc;

use crate::figure::palette::Rgb;
use crate::figure::{self, Figure, Legend, Marker, NamePlacer, PageOptions, PointColour, Projection};
use crate::linalg::Matrix;
use crate::project::{Document, Map, PlacedRows};
use crate::table::{Field, Table};
use crate::util::error::Result;

/// The parts of a figure that take a pass over all rows. The window has them at hand, since it draws them.
pub struct FigureLayers {
    /// The map's positions in two dimensions.
    pub positions: Arc<Matrix>,
    pub point_colours: Arc<Vec<PointColour>>,
    pub legend: Option<Legend>,
    pub names: Option<Arc<NamePlacer>>,
    /// The added rows.
    pub markers: Vec<Marker>,
}

impl FigureLayers {
    /// `table` has the label columns, and the scores that have been computed. A view of any other score is ignored.
    pub fn compute(document: &Document, table: &Table, map: &Map) -> Result<Self> {
        let colouring_by = |field: Option<Field>| {
            field
                .filter(|&field| table.has_field(field))
                .map(|field| document.colouring(table, field))
                .transpose()
        };
        let colouring = colouring_by(document.view.coloured_by)?;
        let names = colouring_by(document.view.named_by)?;
        let projection = Projection::new(&document.view.camera, &map.positions);
        let mut markers = Vec::new();
        for added in &document.added_tables {
            if let Some(placed) = added.placed_on(&map.positions) {
                let colours = Marker::colours(&added.table, &placed.rows, colouring.as_ref());
                markers.extend(
                    markers_of(&added.table, placed, &colours, &projection).map(|(_, marker)| marker),
                );
            }
        }
        let row_colours = colouring.as_ref().map(|colouring| &colouring.colours[..]);
        Ok(Self {
            positions: projection.project_map(&map.positions),
            point_colours: Arc::new(figure::point_colours(&map.rows, table.rows, row_colours, None)),
            legend: colouring.map(|colouring| colouring.legend),
            names: names.map(|names| Arc::new(NamePlacer::new(Arc::new(names), &map.rows))),
            markers,
        })
    }

    /// The figure of the whole of `map`, whose layers these are.
    pub fn into_figure(self, page: PageOptions, document: &Document, map: &Map) -> Figure {
        Figure {
            page,
            target_name: map.target().map(|target| target.name.clone()),
            positions: self.positions,
            point_colours: self.point_colours,
            legend: self.legend,
            names: self.names,
            markers: self.markers,
            point_style: document.view.point_style,
            bounds: None,
        }
    }
}

/// A marker for each placed row of an added table, with its row in that table. `colours` has one for each.
pub fn markers_of(
    table: &Table,
    placed: &PlacedRows,
    colours: &[Rgb],
    projection: &Projection,
) -> impl Iterator<Item = (usize, Marker)> {
    placed.rows.iter(table.rows).zip(colours).enumerate().map(|(index, (row, &colour))| {
        let place = projection.project_point(placed.positions.row(index), index);
        (row, Marker { position: place, colour, is_far: placed.is_far(row) })
    })
}

/// The table's name, followed by the name of the subset on show if that is not the whole table.
pub fn default_title(document: &Document, table: &Table) -> String {
    match document.shown_subset {
        0 => table.name.clone(),
        subset => format!("{}, {}", table.name, document.subsets[subset].name),
    }
}
