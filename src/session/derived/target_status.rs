//! Whether the label column that a supervised map's target was copied from has been edited since.

use super::Inputs;
use crate::table::Table;
use crate::umap::external::Target;
use crate::util::by_address::ByAddress;

#[derive(Default)]
pub struct TargetStatus {
    /// The target and the labels that were last compared. A comparison reads every row, so it is not repeated.
    compared: Option<(ByAddress<Target>, ByAddress<Table>)>,
    is_outdated: bool,
}

impl TargetStatus {
    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>) {
        let Some(target) = &inputs.config().external.target else {
            *self = Self::default();
            return;
        };
        let key = Some((target.clone(), ByAddress::from_arc(inputs.tables.labelled())));
        if self.compared != key {
            let column = inputs.document.labels.iter().find(|column| column.name == target.name);
            self.is_outdated = column.is_some_and(|column| !target.matches_labels(&column.categories));
            self.compared = key;
        }
    }
}
