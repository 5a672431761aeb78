//! Answers a front's questions about what is on screen, by combining the session's derived values.

use std::sync::Arc;

use super::{DisplayFrame, Pane, Session};
use crate::analysis::Selection;
use crate::analysis::reliability::PointScore;
use crate::figure::{Figure, Marker, PageOptions, PointColour};
use crate::project::Map;
use crate::table::{Column, Table};
use crate::util::choice::Choice;
use crate::util::error::Error;
use crate::workflow::figure::FigureLayers;
use crate::workflow::{self};

/// An added row on screen.
pub struct AddedMarker<'a> {
    pub marker: Marker,
    pub table: &'a Table,
    pub row: usize,
}

impl Session {
    pub fn frame_in(&self, pane: Pane) -> Option<&DisplayFrame> {
        match pane {
            Pane::Main => self.frame(),
            Pane::Beside => self.derived.compared_map.frame(),
        }
    }

    /// Whether `frame` is of the main map, and not of a pin or a sweep's thumbnail.
    pub fn is_main(&self, frame: &DisplayFrame) -> bool {
        self.frame().is_some_and(|main| Arc::ptr_eq(&main.unprojected[0], &frame.unprojected[0]))
    }

    /// The map with the positions of the epoch that is on screen.
    pub fn displayed_map(&self) -> Option<Map> {
        let frame = self.frame()?;
        let newest = self.run().map().or_else(|| self.document.shown().map.clone())?;
        Some(Map { positions: frame.nearest_unprojected().clone(), rows: frame.rows.clone(), ..newest })
    }

    /// The selection, unless nothing was asked for. A filter that no row passes still dims the map.
    pub fn highlighted(&self) -> Option<&Arc<Selection>> {
        Some(self.selection())
            .filter(|selection| selection.count() > 0 || self.document.query.has_search_or_condition())
    }

    /// The colour of each of the frame's points.
    pub fn point_colours(&self, frame: &DisplayFrame) -> Arc<Vec<PointColour>> {
        // A score of the main map says nothing of a pin or a thumbnail.
        let is_score =
            self.document.view.coloured_by.is_some_and(|field| PointScore::of_field(field).is_some());
        let colouring = self.derived.colours.colouring().filter(|_| !is_score || self.is_main(frame));
        let lens = self.derived.lens.colours();
        // The lens is about all rows, so it dims none.
        let selection = self.highlighted().filter(|_| lens.is_none());
        self.derived.colours.point_colours(&frame.rows, self.table().rows, lens, colouring, selection)
    }

    /// The added rows, if they were placed on the very epoch that is on screen.
    pub fn markers(&self) -> Vec<AddedMarker<'_>> {
        let Some(frame) = self.frame().filter(|frame| frame.progress == 0.0) else { return Vec::new() };
        let mut markers = Vec::new();
        for added in &self.document.added_tables {
            let Some(placed) = added.placed_on(&frame.unprojected[0]) else { continue };
            let colours = self.derived.colours.marker_colours(added, placed);
            let own_markers = workflow::figure::markers_of(&added.table, placed, &colours, &frame.projection);
            markers.extend(own_markers.map(|(row, marker)| AddedMarker { marker, table: &added.table, row }));
        }
        markers
    }

    /// The figure of what is on screen.
    pub fn figure(&self, page: PageOptions) -> Option<Figure> {
        let frame = self.frame()?;
        let colours = &self.derived.colours;
        let layers = FigureLayers {
            positions: frame.nearest_frame().positions.clone(),
            point_colours: self.point_colours(frame),
            legend: self.derived.lens.legend().or_else(|| Some(colours.colouring()?.legend.clone())),
            names: colours.names(Pane::Main, &frame.rows).cloned(),
            markers: self.markers().into_iter().map(|added| added.marker).collect(),
        };
        let figure = layers.into_figure(page, &self.document, &self.displayed_map()?);
        Some(Figure { bounds: self.document.view.bounds, ..figure })
    }

    /// The columns of the scores that have been computed for the very epoch that is on screen.
    pub fn displayed_scores(&self) -> Vec<Column> {
        let (Some(scored), Some(frame)) = (self.runner.settled_map(), self.frame()) else {
            return Vec::new();
        };
        if !Arc::ptr_eq(&scored.positions, frame.nearest_unprojected()) {
            return Vec::new();
        }
        let column = |&score: &PointScore| Some(Column::clone(self.derived.point_scores.column(score)?));
        PointScore::ALL.iter().filter_map(column).collect()
    }

    /// Why the map cannot be checked against its data, if it cannot.
    pub fn checks_error(&self) -> Option<Error> {
        let graph = match self.derived.neighbor_graph.current()? {
            Ok(graph) => graph,
            Err(error) => return Some(error.clone()),
        };
        if let Some(Err(error)) =
            self.runner.settled_map().map(|map| workflow::check_same_rows(&map, &graph.features))
        {
            return Some(error);
        }
        let derived = &self.derived;
        derived.point_scores.error().or(derived.checks.error()).or(derived.reruns.error()).cloned()
    }
}
