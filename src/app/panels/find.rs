//! The Find tab: a search, and a filter for each column that the user adds.

use egui::{Label, RichText, Ui};

use super::{field_picker, filter_chart};
use crate::analysis::distribution::DistributionValues;
use crate::analysis::{Condition, Filter, Query, Selection};
use crate::app::command::{Command, DocumentCommand};
use crate::app::style;
use crate::engine::BackgroundValue;
use crate::session::Session;
use crate::session::derived::Distributions;
use crate::util::by_address::ByAddress;
use crate::util::text::counted;

type CountsKey = (ByAddress<Distributions>, ByAddress<Selection>);

#[derive(Default)]
pub struct FindPanel {
    pub takes_focus: bool,
    field_search: String,
    no_charts: std::sync::Arc<Distributions>,
    /// How many rows of each chart's bars are selected.
    selected: BackgroundValue<CountsKey, Vec<Vec<u32>>>,
}

impl FindPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let mut query = Query::clone(&session.document.query);
        let search =
            ui.add(style::text_field(&mut query.search, "Search text, categories and ids", f32::INFINITY));
        if std::mem::take(&mut self.takes_focus) {
            search.request_focus();
        }
        search.accessible_name("Search rows");
        let mut added = None;
        field_picker::ui(
            ui,
            "Add a filter",
            "Add a filter",
            session.tables.scored(),
            &mut added,
            &mut self.field_search,
            ui.available_width(),
        );
        added.into_iter().for_each(|field| query.add_filter(field));
        match &query.picked {
            Some(picked) => {
                ui.horizontal(|ui| {
                    ui.small(format!("Within the {} picked before.", counted(picked.count(), "row")));
                    ui.small_button("All").on_hover_text("Search and filter all rows").clicked()
                })
                .inner
                .then(|| query.picked = None);
            }
            None => style::hint_ui(ui, "The rows that pass the search and every filter are selected."),
        }
        self.filters_ui(ui, session, &mut query.filters);
        let old = &session.document.query;
        if (&query.search, &query.filters, query.picked.is_some())
            != (&old.search, &old.filters, old.picked.is_some())
        {
            commands.push(DocumentCommand::SetQuery(query).into());
        }
    }

    fn filters_ui(&mut self, ui: &mut Ui, session: &Session, filters: &mut Vec<Filter>) {
        // A filter whose column cannot be read must still be there to remove.
        let charts = &session.derived.query.distributions().unwrap_or(&self.no_charts).clone();
        self.selected.request(
            (ByAddress::from_arc(charts), ByAddress::from_arc(session.selection())),
            &session.context.wake,
            |(charts, selection), _| Ok(charts.iter().map(|chart| chart.counts_of(selection)).collect()),
        );
        let counts = self
            .selected
            .last()
            .filter(|(key, _)| key.0 == ByAddress::from_arc(charts))
            .map(|(_, counts)| counts);
        filters.retain_mut(|Filter { field, condition }| {
            let name = session.tables.scored().field_name(*field);
            ui.add_space(4.0);
            let title_ui = |ui: &mut Ui| ui.add(Label::new(RichText::new(&name).strong()).truncate());
            let (_, is_removed) = egui::Sides::new().shrink_left().show(ui, title_ui, |ui| {
                let is_removed = ui.small_button("×").accessible_name(format!("Remove {name}")).clicked();
                if *condition != Condition::Any
                    && ui.small_button("Reset").accessible_name(format!("Reset {name}")).clicked()
                {
                    *condition = Condition::Any;
                }
                is_removed
            });
            let Some(place) = charts.iter().position(|chart| chart.field == *field) else {
                if session.derived.query.is_working() {
                    ui.spinner();
                }
                return !is_removed;
            };
            let (chart, column) = (&charts[place], session.tables.scored().column(field.column));
            let counts = filter_chart::Counts {
                all: &chart.counts,
                selected: counts.map(|counts| counts[place].as_slice()),
            };
            ui.push_id(&name, |ui| match &chart.values {
                DistributionValues::Numbers { bars, .. } => {
                    filter_chart::numbers_ui(ui, &name, column, bars, &counts, condition)
                }
                DistributionValues::Categories(categories) => {
                    filter_chart::categories_ui(ui, &name, &categories.names, &counts, condition)
                }
            });
            !is_removed
        });
    }
}
