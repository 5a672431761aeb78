//! Finds a short rule, such as `length > 30 and depth < -0.2`, that picks out the selected rows.
//!
//! Conditions are added greedily, each for the best F1 score on a sample of the rows. A second attempt favours
//! recall in its first condition, since later conditions can only remove rows. Precision and recall are then
//! counted over all rows, with the thresholds as they are printed.

use rayon::prelude::*;

use super::Explanation;
use super::sides::{OTHER, SELECTED, Sides};
use crate::features::RecipeConfig;
use crate::table::{ColumnKind, Field, Role, Table};
use crate::util::error::Result;

const MAX_CONDITIONS: usize = 3;
/// How many of the strongest numeric fields are tried, and how many of the strongest categorical columns.
const CANDIDATES_PER_KIND: usize = 8;
/// The most rows of each side that conditions are chosen on.
const SAMPLE_ROWS: usize = 5000;
/// The F1 that one more condition must add. The second attempt must win by as much.
const MIN_F1_GAIN: f64 = 0.01;
/// The score that may be lost by rounding a threshold to fewer digits.
const MAX_ROUNDING_LOSS: f64 = 0.002;
/// The beta squared of the F-beta score that chooses the first condition of the second attempt.
const HIGH_RECALL_BETA_SQUARED: f64 = 9.0;

/// A few conditions that together describe the selected rows.
pub struct Rule {
    /// The conditions as text. A row meets the rule if it meets all of them.
    pub conditions: Vec<String>,
    /// Of the compared rows that meet the rule, the fraction that is selected.
    pub precision: f64,
    /// Of the selected rows, the fraction that meets the rule.
    pub recall: f64,
}

/// A field that a condition may test.
struct CandidateField {
    name: String,
    /// The number or category code in each table row, NaN where it is missing.
    values: Vec<f64>,
    /// The name of each code, if the field is categorical.
    levels: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
enum Comparison {
    Above(f64),
    Below(f64),
    /// Equal to a category code.
    Equal(f64),
}

impl Comparison {
    fn passes(self, value: f64) -> bool {
        match self {
            Self::Above(threshold) => value > threshold,
            Self::Below(threshold) => value < threshold,
            Self::Equal(code) => value == code,
        }
    }

    /// Rounds the threshold to `decimals` digits after its first significant digit.
    fn rounded(self, decimals: usize) -> Self {
        let round = |threshold: f64| format!("{threshold:.decimals$e}").parse().unwrap_or(threshold);
        match self {
            Self::Above(threshold) => Self::Above(round(threshold)),
            Self::Below(threshold) => Self::Below(round(threshold)),
            Self::Equal(_) => self,
        }
    }
}

/// One condition of a rule.
#[derive(Clone, Copy)]
struct RuleCondition<'a> {
    field: &'a CandidateField,
    comparison: Comparison,
}

impl RuleCondition<'_> {
    fn passes(self, row: usize) -> bool {
        self.comparison.passes(self.field.values[row])
    }

    fn describe(self) -> String {
        let name = &self.field.name;
        match self.comparison {
            Comparison::Above(threshold) => format!("{name} > {}", format_threshold(threshold)),
            Comparison::Below(threshold) => format!("{name} < {}", format_threshold(threshold)),
            Comparison::Equal(code) => {
                let level = self.field.levels.as_ref().map_or("", |levels| &levels[code as usize]);
                format!("{name} = {level}")
            }
        }
    }
}

fn format_threshold(threshold: f64) -> String {
    if threshold == 0.0 || (1e-5..1e15).contains(&threshold.abs()) {
        format!("{threshold}")
    } else {
        format!("{threshold:e}")
    }
}

/// How many selected rows, and how many other rows, some sampled rows stand for.
type SideWeights = [f64; 2];

fn total_weights<'a, T: 'a>(entries: impl IntoIterator<Item = &'a (T, SideWeights)>) -> SideWeights {
    entries.into_iter().fold([0.0; 2], |sums, (_, weights)| [sums[0] + weights[0], sums[1] + weights[1]])
}

/// The state of one greedy attempt.
#[derive(Clone)]
struct RuleSearch {
    /// The sampled table rows that meet the conditions so far.
    rows: Vec<(usize, SideWeights)>,
    selected_count: f64,
    /// How much more a false negative costs than a false positive: 1 for F1.
    beta_squared: f64,
}

impl RuleSearch {
    fn new(sides: &Sides) -> Self {
        let [selected, other] = sides.sample(SAMPLE_ROWS);
        let selected_weight = sides.counts[0] as f64 / selected.len() as f64;
        let other_weight = sides.counts[1] as f64 / other.len() as f64;
        let selected = selected.into_iter().map(|row| (row, [selected_weight, 0.0]));
        let other = other.into_iter().map(|row| (row, [0.0, other_weight]));
        Self {
            rows: selected.chain(other).collect(),
            selected_count: sides.counts[0] as f64,
            beta_squared: 1.0,
        }
    }

    /// The F-beta score of a rule that passes rows of these weights.
    fn f_score(&self, [true_positives, false_positives]: SideWeights) -> f64 {
        (1.0 + self.beta_squared) * true_positives
            / (true_positives + false_positives + self.beta_squared * self.selected_count)
    }

    /// The F-beta score that the rule would have with one more condition.
    fn score_with(&self, condition: RuleCondition<'_>) -> f64 {
        self.f_score(total_weights(self.rows.iter().filter(|&&(row, _)| condition.passes(row))))
    }

    /// Adds conditions while they raise the F1 enough, and returns them with their F1.
    /// The first condition is chosen by its F-beta score with `first_beta_squared`, and the others by F1.
    fn run(mut self, fields: &[CandidateField], first_beta_squared: f64) -> (Vec<RuleCondition<'_>>, f64) {
        let mut conditions = Vec::new();
        let mut f1 = self.f_score(total_weights(&self.rows));
        self.beta_squared = first_beta_squared;
        while conditions.len() < MAX_CONDITIONS {
            let best_per_field: Vec<_> =
                fields.par_iter().filter_map(|field| self.best_condition(field)).collect();
            // `max_by` takes the last of equals, so reversing lets the stronger finding win a tie.
            let best = best_per_field.into_iter().rev().max_by(|(a, _), (b, _)| a.total_cmp(b));
            let Some((_, condition)) = best else { break };
            self.beta_squared = 1.0;
            let new_f1 = self.score_with(condition);
            let is_worthwhile = new_f1 >= f1 + MIN_F1_GAIN;
            if !is_worthwhile {
                break;
            }
            self.rows.retain(|&(row, _)| condition.passes(row));
            conditions.push(condition);
            f1 = new_f1;
        }
        (conditions, f1)
    }

    /// The best condition on `field`, after its score. The threshold has as few digits as the score allows.
    fn best_condition<'a>(&self, field: &'a CandidateField) -> Option<(f64, RuleCondition<'a>)> {
        let (best_score, best) =
            self.scored_comparisons(field).into_iter().max_by(|(a, _), (b, _)| a.total_cmp(b))?;
        let rounded = (0..8).map(|decimals| {
            let condition = RuleCondition { field, comparison: best.rounded(decimals) };
            (self.score_with(condition), condition)
        });
        let unrounded = (best_score, RuleCondition { field, comparison: best });
        rounded.chain([unrounded]).find(|&(score, _)| score >= best_score - MAX_ROUNDING_LOSS)
    }

    /// Scores each level of a categorical field, or each threshold midway between two adjacent numbers.
    fn scored_comparisons(&self, field: &CandidateField) -> Vec<(f64, Comparison)> {
        let mut sorted: Vec<_> =
            self.rows.iter().map(|&(row, weights)| (field.values[row], weights)).collect();
        sorted.retain(|(value, _)| value.is_finite());
        sorted.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let distinct: Vec<(f64, SideWeights)> =
            sorted.chunk_by(|(a, _), (b, _)| a == b).map(|ties| (ties[0].0, total_weights(ties))).collect();
        if field.levels.is_some() {
            return distinct
                .iter()
                .map(|&(code, weights)| (self.f_score(weights), Comparison::Equal(code)))
                .collect();
        }
        let all = total_weights(&sorted);
        let mut below = [0.0; 2];
        let mut scored = Vec::new();
        for (&(value, weights), &(next_value, _)) in distinct.iter().zip(distinct.iter().skip(1)) {
            let threshold = value.midpoint(next_value);
            below = [below[0] + weights[0], below[1] + weights[1]];
            let above = [all[0] - below[0], all[1] - below[1]];
            scored.push((self.f_score(below), Comparison::Below(threshold)));
            scored.push((self.f_score(above), Comparison::Above(threshold)));
        }
        scored
    }
}

impl Rule {
    /// Builds a rule from the strongest findings. `None` if no condition does better than taking all rows.
    pub(super) fn find(
        table: &Table,
        config: &RecipeConfig,
        explanation: &Explanation,
        sides: &Sides,
        check_cancelled: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Option<Self>> {
        let fields = candidate_fields(table, config, explanation, check_cancelled)?;
        let search = RuleSearch::new(sides);
        let (balanced, balanced_f1) = search.clone().run(&fields, 1.0);
        let (high_recall, high_recall_f1) = search.run(&fields, HIGH_RECALL_BETA_SQUARED);
        let conditions = if high_recall_f1 > balanced_f1 + MIN_F1_GAIN { high_recall } else { balanced };
        if conditions.is_empty() {
            return Ok(None);
        }

        let mut passed_by_side = [0usize; 3];
        for (row, &side) in sides.of_row.iter().enumerate() {
            passed_by_side[usize::from(side)] +=
                usize::from(conditions.iter().all(|condition| condition.passes(row)));
        }
        let true_positives = passed_by_side[usize::from(SELECTED)] as f64;
        let false_positives = passed_by_side[usize::from(OTHER)] as f64;
        Ok(Some(Self {
            conditions: conditions.into_iter().map(RuleCondition::describe).collect(),
            precision: true_positives / (true_positives + false_positives),
            recall: true_positives / sides.counts[0] as f64,
        }))
    }
}

/// Reads the fields of the strongest findings that make a readable rule, the numeric ones first.
///
/// Labels and ids are left out since they would only restate the selection, and dates since their thresholds would
/// be unreadable numbers. The unnamed components of a vector are used only if there is no other numeric field.
fn candidate_fields(
    table: &Table,
    config: &RecipeConfig,
    explanation: &Explanation,
    check_cancelled: &(dyn Fn() -> Result<()> + Sync),
) -> Result<Vec<CandidateField>> {
    let is_usable = |column: usize| {
        let column = config.column_at(column);
        match column.kind {
            ColumnKind::Vector => true,
            ColumnKind::Date | ColumnKind::Text => false,
            _ => !matches!(column.role, Role::Label | Role::Id),
        }
    };
    let is_named =
        |field: &Field| field.component.is_none() || table.column(field.column).has_component_names();
    let mut numeric: Vec<Field> = explanation
        .numbers
        .iter()
        .map(|finding| finding.field)
        .filter(|field| table.index_of(field.column).is_some_and(is_usable))
        .collect();
    if numeric.iter().any(is_named) {
        numeric.retain(is_named);
    }
    numeric.truncate(CANDIDATES_PER_KIND);
    let categorical: Vec<usize> = explanation
        .categories
        .iter()
        .map(|finding| finding.column)
        .filter(|&column| is_usable(column))
        .take(CANDIDATES_PER_KIND)
        .collect();

    let read_numeric = |field: Field| {
        check_cancelled()?;
        Ok(CandidateField { name: table.field_name(field), values: table.numbers(field)?, levels: None })
    };
    let read_categorical = |column: usize| {
        check_cancelled()?;
        let categories = table.columns[column].categories()?;
        let value =
            |&code: &u32| if (code as usize) < categories.names.len() { f64::from(code) } else { f64::NAN };
        Ok(CandidateField {
            name: table.field_name(table.field_at(column)),
            values: categories.codes.iter().map(value).collect(),
            levels: Some(categories.names),
        })
    };
    numeric
        .into_par_iter()
        .map(read_numeric)
        .chain(categorical.into_par_iter().map(read_categorical))
        .collect()
}
