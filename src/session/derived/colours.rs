//! The colours of the points and of the added rows, and the names that are written on the map.

use std::cell::RefCell;
use std::sync::Arc;

use super::Inputs;
use super::compared_map::ComparedMap;
use super::query_results::FieldKey;
use crate::analysis::Selection;
use crate::engine::BackgroundValue;
use crate::figure::palette::Rgb;
use crate::figure::{self, ColourScaleOptions, Colouring, DistanceColours, Legend, NamePlacer, PointColour};
use crate::linalg::RowMap;
use crate::project::{AddedTable, Document, PlacedRows};
use crate::session::Pane;
use crate::table::Field;
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::workflow;

/// Three sets of rows can be on screen at once: the map's, a pin's, and a sweep's sample.
const CACHED_ROW_SETS: usize = 3;

#[derive(Clone, PartialEq)]
pub(super) struct ColouringKey {
    values: FieldKey,
    scale: ColourScaleOptions,
}

impl ColouringKey {
    pub fn new(inputs: &Inputs<'_>, field: Field) -> Self {
        Self { values: FieldKey::new(inputs, field), scale: inputs.document.view.point_style.colour_scale }
    }

    fn compute(&self, document: &Document) -> Result<Colouring> {
        document.colouring(&self.values.table, self.values.field)
    }
}

#[derive(PartialEq)]
struct PointColoursKey {
    rows: RowMap,
    lens: Option<ByAddress<DistanceColours>>,
    colouring: Option<ByAddress<Colouring>>,
    selection: Option<ByAddress<Selection>>,
}

struct MarkerColours {
    placed: ByAddress<PlacedRows>,
    colouring: Option<ByAddress<Colouring>>,
    colours: Arc<Vec<Rgb>>,
}

#[derive(Default)]
pub struct Colours {
    /// The key's second part is the outcome, whose rate each entry of the legend gives.
    colouring: BackgroundValue<(ColouringKey, Option<FieldKey>), Colouring>,
    /// The colouring's legend, with the selection's part of each entry.
    legend: BackgroundValue<(ByAddress<Colouring>, ByAddress<Selection>), Legend>,
    /// The names of each `Pane`, placed among that pane's rows.
    names: [BackgroundValue<(ColouringKey, RowMap), NamePlacer>; 2],
    /// Filled while drawing, since only then is it known which frames are on screen. The last used comes first.
    point_colours: RefCell<Vec<(PointColoursKey, Arc<Vec<PointColour>>)>>,
    marker_colours: RefCell<Vec<MarkerColours>>,
}

impl Colours {
    /// The colour of each table row, and the legend. They may be those of the field before, while the next is read.
    pub fn colouring(&self) -> Option<&Arc<Colouring>> {
        self.colouring.last().map(|(_, colouring)| colouring)
    }

    /// The legend of `colouring`. While rows are selected, each entry tells how many of its own are.
    pub fn legend(&self) -> Option<&Legend> {
        let colouring = self.colouring()?;
        let counted =
            self.legend.last().filter(|((counted, _), _)| *counted == ByAddress::from_arc(colouring));
        Some(counted.map_or(&colouring.legend, |(_, legend)| legend))
    }

    /// The names to write on the pane's map, which has these rows.
    pub fn names(&self, pane: Pane, rows: &RowMap) -> Option<&Arc<NamePlacer>> {
        let ((_, named_rows), names) = self.names[pane as usize].last()?;
        (named_rows == rows).then_some(names)
    }

    pub fn is_working(&self) -> bool {
        self.colouring.is_running()
            || self.legend.is_running()
            || self.names.iter().any(BackgroundValue::is_running)
    }

    /// The colours of `rows`: the lens's, or else the colouring's. Rows outside the selection are dimmed.
    pub(in crate::session) fn point_colours(
        &self,
        rows: &RowMap,
        table_rows: usize,
        lens: Option<&Arc<DistanceColours>>,
        colouring: Option<&Arc<Colouring>>,
        selection: Option<&Arc<Selection>>,
    ) -> Arc<Vec<PointColour>> {
        let key = PointColoursKey {
            rows: rows.clone(),
            lens: lens.map(ByAddress::from_arc),
            colouring: colouring.map(ByAddress::from_arc),
            selection: selection.map(ByAddress::from_arc),
        };
        let mut cache = self.point_colours.borrow_mut();
        let colours = match cache.iter().position(|(cached, _)| *cached == key) {
            Some(index) => cache.remove(index).1,
            None => {
                let by_row =
                    lens.map(|lens| &lens.colours[..]).or(colouring.map(|colouring| &colouring.colours[..]));
                Arc::new(figure::point_colours(rows, table_rows, by_row, selection.map(Arc::as_ref)))
            }
        };
        cache.insert(0, (key, colours.clone()));
        cache.truncate(CACHED_ROW_SETS);
        colours
    }

    /// The colour of each placed row of an added table.
    pub(in crate::session) fn marker_colours(
        &self,
        added: &AddedTable,
        placed: &ByAddress<PlacedRows>,
    ) -> Arc<Vec<Rgb>> {
        let colouring = self.colouring().map(ByAddress::from_arc);
        let mut cache = self.marker_colours.borrow_mut();
        cache.retain(|cached| cached.colouring == colouring);
        if let Some(cached) = cache.iter().find(|cached| cached.placed == *placed) {
            return cached.colours.clone();
        }
        let colours = Arc::new(workflow::figure::marker_colours(&added.table, placed, colouring.as_deref()));
        cache.push(MarkerColours { placed: placed.clone(), colouring, colours: colours.clone() });
        colours
    }

    pub(super) fn update_legend(&mut self, inputs: &Inputs<'_>, selection: Option<&Arc<Selection>>) {
        let Some((colouring, selection)) = self.colouring().zip(selection) else {
            self.legend = BackgroundValue::default();
            return;
        };
        let key = (ByAddress::from_arc(colouring), ByAddress::from_arc(selection));
        self.legend.request(key, inputs.wake(), |(colouring, selection), _| {
            Ok(colouring.legend_of(Some(selection)))
        });
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, compared_map: &ComparedMap) {
        let document = inputs.document;
        let is_in_document = |cached: &MarkerColours| {
            document
                .added_tables
                .iter()
                .filter_map(|added| added.placed.as_ref())
                .any(|(_, placed)| *placed == cached.placed)
        };
        self.marker_colours.get_mut().retain(is_in_document);

        if let Some(field) = document.view.coloured_by {
            let outcome = document.view.outcome.map(|outcome| FieldKey::new(inputs, outcome));
            let document = document.clone();
            let table = inputs.tables.scored().clone();
            let has_ended = self.colouring.request(
                (ColouringKey::new(inputs, field), outcome),
                inputs.wake(),
                move |_, _| document.colouring_with_outcome(&table, field),
            );
            if has_ended && let Some(error) = self.colouring.error() {
                inputs.context.report_error(error.clone());
            }
        } else {
            self.colouring = BackgroundValue::default();
        }

        // A pin may have rows from outside the subset on show, so its names come from the whole table.
        let panes = [(inputs.runner.frame(), document.shown_subset), (compared_map.frame(), 0)];
        for (names, (frame, subset)) in self.names.iter_mut().zip(panes) {
            let (Some(field), Some(frame)) = (document.view.named_by, frame) else {
                *names = BackgroundValue::default();
                continue;
            };
            let document = Document { shown_subset: subset, ..document.clone() };
            names.request(
                (ColouringKey::new(inputs, field), frame.rows.clone()),
                inputs.wake(),
                move |(key, rows), _| Ok(NamePlacer::new(Arc::new(key.compute(&document)?), rows)),
            );
        }
    }
}
