//! Keeps the points' colours, and the names written on the map, up to date.

use std::cell::RefCell;
use std::sync::Arc;

use super::display_frame::DisplayFrame;
use super::{Pane, Session};
use crate::analysis::Selection;
use crate::app::notices::Notices;
use crate::engine::BackgroundValue;
use crate::features::ColumnConfig;
use crate::figure::{self, ColourScaleOptions, Colouring, DistanceColours, NamePlacer, PointColour};
use crate::linalg::RowMap;
use crate::project::Document;
use crate::table::{Field, Table};
use crate::util::same::Same;

/// The map, a pin beside it, and a sweep of a sample.
const STYLED_ROW_SETS: usize = 3;

type Key = (Same<Table>, Field, ColumnConfig, RowMap, ColourScaleOptions);
type StyleKey = (RowMap, (Option<Same<DistanceColours>>, Option<Same<Colouring>>, Option<Same<Selection>>));

#[derive(Default)]
pub struct Painter {
    colouring: BackgroundValue<Key, Colouring>,
    /// For each pane, with its rows.
    names: [BackgroundValue<(Key, RowMap), NamePlacer>; 2],
    styles: RefCell<Vec<(StyleKey, Arc<Vec<PointColour>>)>>,
}

impl Painter {
    /// It may be of the field before, while the next is read.
    pub fn colouring(&self) -> Option<&Arc<Colouring>> {
        self.colouring.last().map(|(_, colouring)| colouring)
    }

    pub fn names(&self, pane: Pane, rows: &RowMap) -> Option<&Arc<NamePlacer>> {
        self.names[pane as usize].last().filter(|(key, _)| key.1 == *rows).map(|(_, names)| names)
    }

    pub fn is_working(&self) -> bool {
        self.colouring.is_working() || self.names.iter().any(BackgroundValue::is_working)
    }
}

impl Session {
    /// A label column brings its names along, and they stay when the colours move on.
    pub fn colour_by(&mut self, field: Option<Field>) {
        self.document.view.coloured_by = field;
        if field.is_some_and(|field| self.document.label_place(field).is_some()) {
            self.document.view.named_by = field;
        }
    }

    pub fn is_main(&self, picture: &DisplayFrame) -> bool {
        self.picture.as_ref().is_some_and(|main| Arc::ptr_eq(&main.whole[0], &picture.whole[0]))
    }

    /// One for each of its points.
    pub fn styles(&self, picture: &DisplayFrame) -> Arc<Vec<PointColour>> {
        // What was measured of the main map says nothing of a pin or a thumbnail.
        let is_measure =
            self.document.view.coloured_by.is_some_and(|field| self.document.measure_of(field).is_some());
        let (rows, colouring) =
            (&picture.rows, self.painter.colouring().filter(|_| !is_measure || self.is_main(picture)));
        let shading = self.lens.shading().map(|(_, shading)| Same::of(shading));
        // The lens is about all rows, so it dims none.
        let selection = self.highlighted().filter(|_| shading.is_none()).map(Same::of);
        let key = (rows.clone(), (shading, colouring.map(Same::of), selection));
        let (shading, colouring, selection) = &key.1;
        let colours =
            shading.as_ref().map(|own| &own.colours[..]).or(colouring.as_ref().map(|own| &own.colours[..]));
        let mut known = self.painter.styles.borrow_mut();
        let styles = match known.iter().position(|(old, _)| *old == key) {
            Some(place) => known.remove(place).1,
            None => Arc::new(figure::styles(rows, self.table.rows, colours, selection.as_deref())),
        };
        known.insert(0, (key, styles.clone()));
        known.truncate(STYLED_ROW_SETS);
        styles
    }

    fn colouring_key(&self, field: Field) -> Key {
        (
            Same::of(self.table_of(field)),
            field,
            self.choices().of(field.column),
            self.rows().clone(),
            self.document.view.look.scale,
        )
    }

    pub(super) fn follow_colours(&mut self, notices: &mut Notices) {
        match self.document.view.coloured_by.map(|field| (self.colouring_key(field), self.document.clone())) {
            Some((key, work)) => {
                let colouring = &mut self.painter.colouring;
                let is_fresh = colouring.want(key, &self.wake, move |key, _| work.colouring(&key.0, key.1));
                colouring.error().filter(|_| is_fresh).into_iter().for_each(|error| notices.fail(error));
            }
            None => self.painter.colouring = BackgroundValue::default(),
        }
        for pane in [Pane::Main, Pane::Beside] {
            let rows = self.picture_in(pane).map(|picture| picture.rows.clone());
            let key = self.document.view.named_by.map(|field| self.colouring_key(field)).zip(rows);
            let names = &mut self.painter.names[pane as usize];
            // A pin may have rows from outside the level.
            let level = if pane == Pane::Main { self.document.subset } else { 0 };
            match key.map(|key| (key, Document { subset: level, ..self.document.clone() })) {
                Some((key, work)) => {
                    names.want(key, &self.wake, move |(key, rows), _| {
                        Ok(NamePlacer::new(Arc::new(work.colouring(&key.0, key.1)?), rows))
                    });
                }
                None => *names = BackgroundValue::default(),
            }
        }
    }
}
