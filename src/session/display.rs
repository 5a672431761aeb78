//! Answers a front's questions about what is on screen, by combining the session's derived values.

use std::sync::Arc;

use super::{DisplayFrame, Pane, Session};
use crate::analysis::Selection;
use crate::analysis::reliability::PointScore;
use crate::analysis::row_scores::all_score_columns;
use crate::figure::{Figure, Marker, PageOptions, Panel, PointColour};
use crate::project::Map;
use crate::table::{Column, Field};
use crate::util::error::Error;
use crate::workflow::figure::FigureLayers;
use crate::workflow::{self};

/// An added row on screen.
pub struct AddedMarker {
    pub marker: Marker,
    /// The index of the row's table among the document's added tables.
    pub table_index: usize,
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
        Some(self.selection()).filter(|_| self.document.query.is_set())
    }

    /// The index of the label column of clusters that the map shows, if those are of this map's rows, and unedited
    /// but for their names and colours.
    pub fn shown_clusters(&self) -> Option<usize> {
        let view = &self.document.view;
        let map_rows = self.frame()?.len();
        let mut shown = [view.coloured_by, view.named_by]
            .into_iter()
            .filter_map(|field| self.document.label_index(field?));
        shown.find(|&index| {
            let labels = &self.document.labels[index];
            labels.clustering.is_some() && labels.categories.present_count() == map_rows
        })
    }

    /// The panels of the split view, if the main map, which `frame` is of, is split. The lens takes their place.
    pub fn split_panels(&self, frame: &DisplayFrame) -> Option<&Arc<Vec<Panel>>> {
        self.derived.split.panels(&frame.rows).filter(|_| self.derived.lens.colours().is_none())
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
    pub fn markers(&self) -> Vec<AddedMarker> {
        let frame = self.frame().filter(|frame| frame.progress == 0.0 && !self.view.hides_added_rows);
        let Some(frame) = frame else { return Vec::new() };
        let query = &self.document.query;
        let mut markers = Vec::new();
        for (table_index, added) in self.document.added_tables.iter().enumerate() {
            let Some(placed) = added.placed_on(&frame.unprojected[0]) else { continue };
            let colours = self.derived.colours.marker_colours(added, placed);
            let none = query.is_set().then(|| Selection::empty(added.table.rows));
            let picked = query.picked_in(&added.table).map(Arc::as_ref).or(none.as_ref());
            let own = workflow::figure::markers_of(&added.table, placed, &colours, &frame.projection, picked);
            markers.extend(own.map(|(row, marker)| AddedMarker { marker, table_index, row }));
        }
        markers
    }

    /// The figure of what is on screen.
    pub fn figure(&self, page: PageOptions) -> Option<Figure> {
        let frame = self.frame()?;
        let colours = &self.derived.colours;
        let layers = FigureLayers {
            positions: frame.nearest_frame().positions.clone(),
            panels: match self.split_panels(frame) {
                Some(panels) => panels.to_vec(),
                None => vec![Panel::whole(self.point_colours(frame))],
            },
            legend: self.derived.lens.legend().or_else(|| colours.legend().cloned()),
            names: colours.names(Pane::Main, &frame.rows).cloned(),
            markers: self.markers().into_iter().map(|added| added.marker).collect(),
        };
        let figure = layers.into_figure(page, &self.document, &self.displayed_map()?);
        Some(Figure { bounds: self.document.view.bounds, ..figure })
    }

    /// The columns of the scores that have been computed. Those of points count only if the epoch on screen is the
    /// one that was scored.
    pub fn displayed_scores(&self) -> Vec<Column> {
        let shown = self.runner.settled_map().zip(self.frame());
        let shows_scored_epoch =
            shown.is_some_and(|(map, frame)| Arc::ptr_eq(&map.positions, frame.nearest_unprojected()));
        let ids = all_score_columns().map(|(id, _)| id);
        ids.filter(|&id| shows_scored_epoch || PointScore::of_field(Field::whole(id)).is_none())
            .filter_map(|id| self.tables.scores().get(id).cloned())
            .collect()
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
