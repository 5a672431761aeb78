//! Finds likely wrong labels, by comparing each row's label with those of its nearest neighbours.

use rayon::prelude::*;

use super::RowScore;
use crate::analysis::NeighborGraph;
use crate::analysis::groups::categories_of;
use crate::analysis::vote::Tally;
use crate::features::RecipeConfig;
use crate::table::{Categories, Column, ColumnId, Field, Role, Table};
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

pub struct LabelCheck {
    /// The column that was checked.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub field: Field,
    /// `LabelAgreement` and `SuggestedLabel`.
    pub columns: Vec<(ColumnId, Column)>,
    /// The labels as they are.
    pub labels: Categories,
    /// For each table row, the code of the label that won its neighbours' vote, or `Categories::MISSING`.
    pub suggested: Vec<u32>,
}

impl LabelCheck {
    pub fn new(
        table: &Table,
        config: &RecipeConfig,
        graph: &NeighborGraph,
        field: Field,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let labels = categories_of(table, config, field)?;
        if let Some(warning) = Self::feature_warning(table, config, field) {
            monitor.warn(warning);
        }
        monitor.progress(Stage::Check, 0.0)?;
        let codes: Vec<u32> = (0..graph.vertices())
            .into_par_iter()
            .map(|vertex| labels.codes[graph.table_row(vertex)])
            .collect();
        let vote = |tally: &mut Tally, vertex: usize| {
            tally.count(graph.nearest(vertex).map(|other| codes[other as usize]), graph.k);
            (tally.share(codes[vertex]), tally.winner())
        };
        let (agreement, suggested): (Vec<f32>, Vec<u32>) =
            (0..graph.vertices()).into_par_iter().map_init(Tally::default, vote).unzip();
        let agreement = graph.by_table_row(agreement, table.rows, f32::NAN);
        let suggested = graph.by_table_row(suggested, table.rows, Categories::MISSING);
        let suggested_names = suggested.iter().map(|&code| labels.names.get(code as usize));
        let columns = vec![
            (
                RowScore::LabelAgreement.column_id(),
                Column::from_numbers(RowScore::LabelAgreement.name(), agreement.into_iter())?,
            ),
            (
                RowScore::SuggestedLabel.column_id(),
                Column::from_text(RowScore::SuggestedLabel.name(), suggested_names)?,
            ),
        ];
        Ok(Self { field, columns, labels, suggested })
    }

    /// A sentence for the user if the checked column is a feature, which makes the check nearly blind.
    pub fn feature_warning(table: &Table, config: &RecipeConfig, field: Field) -> Option<String> {
        (config.column(field.column).role == Role::Feature).then(|| {
            format!(
                "\"{}\" is a feature, so neighbours were chosen to agree on it. Take it out of the features to check it.",
                table.field_name(field)
            )
        })
    }

    /// The label that a row's neighbours suggest in place of its own, or of none.
    pub fn correction(&self, row: usize) -> Option<&str> {
        let code = self.suggested[row];
        self.labels.names.get(code as usize).filter(|_| code != self.labels.codes[row]).map(String::as_str)
    }

    /// Whether a row has a label, and its neighbours suggest another.
    pub fn doubts(&self, row: usize) -> bool {
        self.labels.codes[row] != Categories::MISSING && self.correction(row).is_some()
    }
}
