//! The table that was read, joined with the label and score columns of the session. The joins share their values.

use std::sync::Arc;

use crate::analysis::reliability::PointScore;
use crate::project::{Document, LabelColumn};
use crate::table::{Column, ColumnId, Field, Table};
use crate::util::by_address::ByAddress;
use crate::util::choice::Choice;

/// For each `PointScore`, its column if that is up to date.
pub type ScoreColumns = [Option<ByAddress<Column>>; PointScore::ALL.len()];

pub struct Tables {
    source: Arc<Table>,
    labelled: Arc<Table>,
    scored: Arc<Table>,
    /// The label columns and the scores that the joins were made with.
    labels: Vec<ByAddress<LabelColumn>>,
    scores: ScoreColumns,
    /// A column without values for each score. It stands in for a score that is not up to date, so that none is shown
    /// against another map.
    blank_scores: Vec<Column>,
}

impl Tables {
    pub(super) fn new(source: Arc<Table>, document: &Document) -> Self {
        let mut tables = Self {
            labelled: Arc::new(document.labelled(&source)),
            scored: source.clone(),
            labels: document.labels.iter().map(ByAddress::from_arc).collect(),
            scores: ScoreColumns::default(),
            blank_scores: PointScore::ALL
                .iter()
                .map(|score| Column::all_missing(score.name(), source.rows))
                .collect(),
            source,
        };
        tables.join_scores();
        tables
    }

    pub(super) fn update(&mut self, document: &Document, scores: ScoreColumns) {
        let labels: Vec<_> = document.labels.iter().map(ByAddress::from_arc).collect();
        if labels == self.labels && scores == self.scores {
            return;
        }
        if labels != self.labels {
            self.labelled = Arc::new(document.labelled(&self.source));
            self.labels = labels;
        }
        self.scores = scores;
        self.join_scores();
    }

    fn join_scores(&mut self) {
        let columns =
            PointScore::ALL.iter().zip(&self.scores).zip(&self.blank_scores).map(
                |((score, column), blank)| (score.column_id(), column.as_deref().unwrap_or(blank).clone()),
            );
        self.scored = Arc::new(self.labelled.with_extra_columns(columns));
    }

    /// The table as it was read. Features are made from this one.
    pub fn source(&self) -> &Arc<Table> {
        &self.source
    }

    /// The source with the label columns. This one is listed and exported.
    pub fn labelled(&self) -> &Arc<Table> {
        &self.labelled
    }

    /// The source with the label and score columns. It has every field that can colour or filter the map.
    pub fn scored(&self) -> &Arc<Table> {
        &self.scored
    }

    /// The smallest of the tables that has `field`. As part of a cache key, it changes only if the field's values
    /// may have, so that editing a label does not have a gene read from disk again.
    pub(super) fn holding(&self, field: Field) -> &Arc<Table> {
        match field.column {
            ColumnId::Source(_) => &self.source,
            ColumnId::Label(_) => &self.labelled,
            ColumnId::Score(_) => &self.scored,
        }
    }
}
