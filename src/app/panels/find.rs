//! The Find tab, which selects rows by a text search and by a filter on each column that the user adds.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Label, RichText, Sides, Ui};

use super::field_picker::Picker;
use super::filter_chart::{self, BarCounts};
use crate::analysis::distribution::DistributionValues;
use crate::analysis::{Condition, Filter, Query, Relation, Selection};
use crate::app::command::{Command, DocumentCommand};
use crate::app::style;
use crate::engine::BackgroundValue;
use crate::session::Session;
use crate::session::derived::Distributions;
use crate::table::Table;
use crate::util::by_address::ByAddress;
use crate::util::text::counted;

/// What the counts of selected rows are computed from.
type SelectedCountsKey = (ByAddress<Distributions>, ByAddress<Selection>);

/// What the Find tab remembers between frames.
#[derive(Default)]
pub struct FindPanel {
    /// Whether the search field takes the keyboard focus when it is next shown.
    pub wants_focus: bool,
    /// The search text in the "Add a filter" menu.
    field_search: String,
    /// The search text in the menu of the column that each filtered field is compared with.
    comparison_searches: HashMap<String, String>,
    /// An empty list, used while the session has no distributions. It is kept because its address is part of a key.
    no_distributions: Arc<Distributions>,
    /// For each filter's distribution, the number of selected rows in each bar.
    selected_counts: BackgroundValue<SelectedCountsKey, Vec<Vec<u32>>>,
}

impl FindPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let mut query = Query::clone(&session.document.query);
        let search_field =
            ui.add(style::text_field(&mut query.search, "Search text, categories and ids", f32::INFINITY));
        if std::mem::take(&mut self.wants_focus) {
            search_field.request_focus();
        }
        search_field.accessible_name("Search rows");

        let picker = Picker::new("Add a filter", "Add a filter", ui.available_width());
        if let Some(Some(field)) = picker.ui(ui, session.tables.scored(), None, &mut self.field_search) {
            query.add_filter(field);
        }

        if let Some(picked_count) = query.picked.as_ref().map(|picked| picked.count()) {
            ui.horizontal(|ui| {
                ui.small(format!("Within the {} picked before.", counted(picked_count, "row")));
                if ui.small_button("All").on_hover_text("Search and filter all rows").clicked() {
                    query.picked = None;
                    query.picked_by.clear();
                }
            });
        } else {
            style::hint_ui(ui, "The rows that pass the search and every filter are selected.");
        }
        self.filters_ui(ui, session, &mut query.filters);

        // This tab can only clear the picked rows, so they need not be compared one by one.
        let old = &session.document.query;
        if query.search != old.search
            || query.filters != old.filters
            || query.picked.is_some() != old.picked.is_some()
        {
            commands.push(DocumentCommand::SetQuery(query).into());
        }
    }

    fn filters_ui(&mut self, ui: &mut Ui, session: &Session, filters: &mut Vec<Filter>) {
        // The filters are listed even without distributions, so that one whose column cannot be read can be removed.
        let distributions = session.derived.query.distributions().unwrap_or(&self.no_distributions);
        self.selected_counts.request(
            (ByAddress::from_arc(distributions), ByAddress::from_arc(session.selection())),
            &session.context.wake,
            |(distributions, selection), _| {
                Ok(distributions.iter().map(|distribution| distribution.counts_of(selection)).collect())
            },
        );
        // The counts of an earlier selection are shown until the new ones arrive, but only for the same bars.
        let selected_counts = self
            .selected_counts
            .last()
            .filter(|((counted_distributions, _), _)| {
                *counted_distributions == ByAddress::from_arc(distributions)
            })
            .map(|(_, counts)| counts);

        let selected_counts = selected_counts.filter(|_| session.highlighted().is_some());
        let table = session.tables.scored();
        filters.retain_mut(|Filter { field, condition }| {
            let name = table.field_name(*field);
            let is_removed = filter_title_ui(ui, &name, condition);
            if let Some(index) = distributions.iter().position(|distribution| distribution.field == *field) {
                let distribution = &distributions[index];
                let column = table.column(field.column);
                let counts = BarCounts {
                    all: &distribution.counts,
                    selected: selected_counts.map(|counts| counts[index].as_slice()),
                };
                ui.push_id(&name, |ui| match &distribution.values {
                    DistributionValues::Numbers { bars: bins, .. } => {
                        filter_chart::histogram_ui(ui, &name, column, bins, &counts, condition)
                    }
                    DistributionValues::Categories(categories) => {
                        filter_chart::categories_ui(ui, &name, &categories.names, &counts, condition)
                    }
                });
            } else if session.derived.query.is_working() {
                ui.spinner();
            }
            let search = self.comparison_searches.entry(name.clone()).or_default();
            ui.add_space(4.0);
            ui.push_id(("comparison", &name), |ui| comparison_ui(ui, table, &name, condition, search));
            !is_removed
        });
    }
}

/// The line that compares the field called `name` with another column of the same row.
fn comparison_ui(ui: &mut Ui, table: &Table, name: &str, condition: &mut Condition, search: &mut String) {
    ui.horizontal(|ui| {
        let (mut relation, other) = match *condition {
            Condition::Compared(relation, other) => (relation, Some(other)),
            _ => (Relation::Unequal, None),
        };
        if other.is_some() {
            style::choice_ui(ui, &format!("Relation of {name}"), &mut relation);
        }
        let menu_name = format!("Compare {name} with");
        let picker = Picker::new(&menu_name, "Compare with a column", ui.available_width());
        match picker.ui(ui, table, other, search).unwrap_or(other) {
            Some(other) => *condition = Condition::Compared(relation, other),
            None if other.is_some() => *condition = Condition::Any,
            None => {}
        }
    });
}

/// Shows a filter's name, with buttons that reset and remove it. Returns whether the filter is to be removed.
fn filter_title_ui(ui: &mut Ui, name: &str, condition: &mut Condition) -> bool {
    ui.add_space(4.0);
    let name_ui = |ui: &mut Ui| ui.add(Label::new(RichText::new(name).strong()).truncate());
    let (_, is_removed) = Sides::new().shrink_left().show(ui, name_ui, |ui| {
        let is_removed = ui.small_button("×").accessible_name(format!("Remove {name}")).clicked();
        if *condition != Condition::Any
            && ui.small_button("Reset").accessible_name(format!("Reset {name}")).clicked()
        {
            *condition = Condition::Any;
        }
        is_removed
    });
    is_removed
}
