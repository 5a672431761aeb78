//! The groups of one column side by side, computed while the Groups tab is on show.

use std::sync::Arc;

use super::Inputs;
use super::query_results::FieldKey;
use crate::analysis::Selection;
use crate::analysis::groups::{CrossTable, Spreads};
use crate::engine::BackgroundValue;
use crate::features::RecipeConfig;
use crate::project::{AddedTable, Document};
use crate::session::{GroupView, ShownTable};
use crate::table::write::ResultTable;
use crate::table::{Field, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};
use crate::workflow::ChosenColumn;
use crate::workflow::summarize::{self, AddedGroups, Groups};

/// The groups, with all that the Groups tab shows beside their summary.
pub struct GroupDetails {
    /// The table that has every field which is named here.
    pub table: Arc<Table>,
    pub groups: Arc<Groups>,
    pub view: GroupView,
    pub outcome: Option<Field>,
    /// The outcome's values in each group, unless it is a measurement.
    pub rates: Option<CrossTable>,
    pub added: Vec<AddedGroups>,
    pub crossed: Option<CrossTable>,
    pub spreads: Option<Spreads>,
}

#[derive(Clone, PartialEq)]
struct DetailsKey {
    groups: ByAddress<Groups>,
    view: GroupView,
    outcome: Option<FieldKey>,
    /// The field that is crossed with the groups, or whose spread is shown.
    second_field: Option<FieldKey>,
    added: Vec<AddedTable>,
}

#[derive(Default)]
pub struct GroupTables {
    groups: BackgroundValue<(ByAddress<Table>, ByAddress<RecipeConfig>, ChosenColumn), Groups>,
    details: BackgroundValue<DetailsKey, GroupDetails>,
    selected_counts: BackgroundValue<(ByAddress<Groups>, ByAddress<Selection>), Vec<usize>>,
}

impl GroupTables {
    /// The latest groups, which may be those of the column before.
    pub fn details(&self) -> Option<&Arc<GroupDetails>> {
        self.details.last().map(|(_, details)| details)
    }

    /// How many rows of each group of `details` are selected, if any rows are.
    pub fn selected_counts(&self) -> Option<&[usize]> {
        let ((groups, _), counts) = self.selected_counts.last()?;
        (*groups == ByAddress::from_arc(&self.details()?.groups)).then_some(counts)
    }

    pub fn error(&self) -> Option<&Error> {
        self.groups.error().or(self.details.error())
    }

    /// Whether `details` are those that were last asked for.
    pub fn is_current(&self) -> bool {
        self.groups.current().is_some() && self.details.current().is_some()
    }

    pub fn is_working(&self) -> bool {
        self.groups.is_running() || self.details.is_running() || self.selected_counts.is_running()
    }

    pub(super) fn update(
        &mut self,
        inputs: &Inputs<'_>,
        recipe: &ByAddress<RecipeConfig>,
        selection: &Arc<Selection>,
    ) {
        let document = inputs.document;
        let scored = inputs.tables.scored();
        let Some(field) = document.grouped_by(scored) else {
            *self = Self::default();
            return;
        };
        let table = if field.column.is_score() { scored } else { inputs.tables.labelled() };
        let key =
            (ByAddress::from_arc(table), recipe.clone(), ChosenColumn::of_field(document, table, field));
        let Some(ShownTable::Groups(view)) = inputs.view.shown_table else {
            self.groups.release_except(Some(&key));
            self.details = BackgroundValue::default();
            self.selected_counts = BackgroundValue::default();
            return;
        };
        self.groups.request(key, inputs.wake(), |(table, recipe, column), monitor| {
            Groups::new(table, recipe, column.clone(), monitor)
        });
        let Some(groups) = self.groups.current().map(ByAddress::from_arc) else { return };

        let key_of = |field: Option<Field>| {
            field.filter(|&field| scored.has_field(field)).map(|field| FieldKey::new(inputs, field))
        };
        let key = DetailsKey {
            groups: groups.clone(),
            view,
            outcome: key_of(
                document.view.outcome.filter(|&outcome| outcome != field && is_summarised(outcome)),
            ),
            second_field: key_of(view.second_field()),
            added: document.added_tables.clone(),
        };
        let document = document.clone();
        let table = scored.clone();
        self.details.request(key, inputs.wake(), move |key, _| GroupDetails::new(key, table, &document));

        if selection.count() == 0 {
            self.selected_counts = BackgroundValue::default();
            return;
        }
        let key = (groups, ByAddress::from_arc(selection));
        self.selected_counts
            .request(key, inputs.wake(), |(groups, selection), _| Ok(groups.grouping.counts_of(selection)));
    }
}

/// Whether the summary has figures for this field. A legend can also give the mean of a gene or of a score.
fn is_summarised(field: Field) -> bool {
    field.component.is_none() && !field.column.is_score()
}

impl GroupDetails {
    fn new(key: &DetailsKey, table: Arc<Table>, document: &Document) -> Result<Self> {
        let Groups { column, grouping, .. } = &*key.groups;
        let recipe = &document.config().recipe;
        let outcome = key.outcome.as_ref().map(|outcome| outcome.field);
        let map = document.shown().map.as_ref();
        let mut details = Self {
            groups: key.groups.0.clone(),
            view: key.view,
            outcome,
            rates: None,
            added: map
                .map_or_else(Vec::new, |map| AddedGroups::of_all(document, &map.positions, column, grouping)),
            crossed: None,
            spreads: None,
            table: table.clone(),
        };
        match (key.view, key.second_field.as_ref().map(|second| second.field), outcome) {
            (GroupView::Crossed(_), Some(across), _) => {
                details.crossed = Some(CrossTable::new(&table, recipe, grouping, across)?);
            }
            (GroupView::Spread(_), Some(number), _) => {
                details.spreads = Some(Spreads::new(&table.numbers(number)?, grouping));
            }
            (_, _, Some(outcome)) => {
                details.rates = summarize::outcome_rates(&table, recipe, grouping, outcome)?
            }
            _ => {}
        }
        Ok(details)
    }

    /// The cross-table if there is one, and otherwise the summary, with a line for each of the groups in `order`.
    pub fn to_results(&self, order: &[usize]) -> ResultTable {
        let groups = &self.groups;
        match &self.crossed {
            Some(crossed) => summarize::cross_table_results(&groups.column, &groups.grouping, crossed, order),
            None => groups.to_results(&self.table, self.rates.as_ref(), &self.added, order),
        }
    }
}
