//! The panels of the split view.

use std::sync::Arc;

use super::Inputs;
use super::colours::ColouringKey;
use crate::analysis::Selection;
use crate::engine::BackgroundValue;
use crate::figure::{Colouring, Panel, Split, SplitValues};
use crate::linalg::RowMap;
use crate::util::by_address::ByAddress;
use crate::util::error::Error;
use crate::workflow;

#[derive(Clone, PartialEq)]
struct PanelsKey {
    values: ByAddress<SplitValues>,
    rows: RowMap,
    colouring: Option<ByAddress<Colouring>>,
    selection: Option<ByAddress<Selection>>,
}

#[derive(Default)]
pub struct SplitPanels {
    /// The values are read once, so that a new selection only recolours the panels.
    values: BackgroundValue<(Split, Vec<ColouringKey>), SplitValues>,
    panels: BackgroundValue<PanelsKey, Vec<Panel>>,
}

impl SplitPanels {
    /// The latest panels, if the map is split and they are of these rows.
    pub fn panels(&self, rows: &RowMap) -> Option<&Arc<Vec<Panel>>> {
        let (key, panels) = self.panels.last()?;
        (key.rows == *rows && !panels.is_empty()).then_some(panels)
    }

    /// A sentence for the user, if some values or colourings have no panel.
    pub fn omission_note(&self) -> Option<String> {
        self.values.current()?.omission_note()
    }

    pub fn error(&self) -> Option<&Error> {
        self.values.error()
    }

    #[cfg(test)]
    pub(super) fn is_working(&self) -> bool {
        self.values.is_running() || self.panels.is_running()
    }

    pub(super) fn update(
        &mut self,
        inputs: &Inputs<'_>,
        colouring: Option<&Arc<Colouring>>,
        selection: Option<&Arc<Selection>>,
    ) {
        let (Some(split), Some(frame)) = (&inputs.document.view.split, inputs.runner.frame()) else {
            *self = Self::default();
            return;
        };
        let fields = split.fields().iter().map(|&field| ColouringKey::new(inputs, field)).collect();
        let document = inputs.document.clone();
        let table = inputs.tables.scored().clone();
        self.values.request((split.clone(), fields), inputs.wake(), move |(split, _), _| {
            workflow::figure::split_values(&document, &table, split)
        });
        let Some((_, values)) = self.values.last() else {
            self.panels = BackgroundValue::default();
            return;
        };
        let key = PanelsKey {
            values: ByAddress::from_arc(values),
            rows: frame.rows.clone(),
            colouring: colouring.map(ByAddress::from_arc),
            selection: selection.map(ByAddress::from_arc),
        };
        self.panels.request(key, inputs.wake(), |key, _| {
            Ok(key.values.panels(&key.rows, key.colouring.as_deref(), key.selection.as_deref()))
        });
    }
}
