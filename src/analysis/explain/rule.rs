//! Finds the rule for a selection among the fields of its strongest findings. The rule is chosen on a sample, and its
//! precision and recall are then counted over all rows, with the thresholds as they are printed.

use rayon::prelude::*;

use super::Explanation;
use super::sides::{NEITHER, OTHER, SELECTED, Sides};
use crate::analysis::profile::rule::{CANDIDATES_PER_KIND, Rule, can_use_column};
use crate::analysis::profile::{GroupSample, NO_GROUP, SampledField};
use crate::features::RecipeConfig;
use crate::table::{Field, Numbers, Table};
use crate::util::error::Result;

/// The most rows of each side that conditions are chosen on.
const SAMPLE_ROWS: usize = 5000;

/// A field that a condition may test.
struct CandidateField {
    sampled: SampledField,
    /// The number or category code in each table row, NaN where it is missing.
    values: Vec<f64>,
}

/// `None` if no condition does better than taking all rows.
pub(super) fn find(
    table: &Table,
    config: &RecipeConfig,
    explanation: &Explanation,
    sides: &Sides,
    check_cancelled: &(dyn Fn() -> Result<()> + Sync),
) -> Result<Option<Rule>> {
    let group_of = |&side: &u8| if side == NEITHER { NO_GROUP } else { side.into() };
    let sample = GroupSample::new(&Vec::from_iter(sides.of_row.iter().map(group_of)), 2, SAMPLE_ROWS);
    let candidates = candidate_fields(table, config, explanation, &sample, check_cancelled)?;
    let fields: Vec<&SampledField> = candidates.iter().map(|candidate| &candidate.sampled).collect();
    let Some(rule) = Rule::find(&sample, |group| group == u32::from(SELECTED), &fields) else {
        return Ok(None);
    };

    let mut passes = vec![true; table.rows];
    for condition in &rule.conditions {
        let tested = candidates.iter().filter(|candidate| candidate.sampled.field == condition.field);
        for (passes, &value) in passes.iter_mut().zip(tested.flat_map(|candidate| &candidate.values)) {
            *passes &= condition.comparison.passes(value);
        }
    }
    let [true_positives, false_positives] = [SELECTED, OTHER].map(|side| {
        sides.of_row.iter().zip(&passes).filter(|&(&row_side, &passes)| passes & (row_side == side)).count()
            as f64
    });
    Ok(Some(Rule {
        precision: true_positives / (true_positives + false_positives),
        recall: true_positives / sides.counts[0] as f64,
        ..rule
    }))
}

/// Reads the fields of the strongest findings that make a readable rule, the categorical ones first.
fn candidate_fields(
    table: &Table,
    config: &RecipeConfig,
    explanation: &Explanation,
    sample: &GroupSample,
    check_cancelled: &(dyn Fn() -> Result<()> + Sync),
) -> Result<Vec<CandidateField>> {
    let strongest = |fields: &mut dyn Iterator<Item = Field>| -> Vec<Field> {
        let is_usable = |field: &Field| {
            !explanation.made_by.contains(&field.column)
                && table.index_of(field.column).is_some_and(|index| can_use_column(table, config, index))
        };
        fields.filter(is_usable).take(CANDIDATES_PER_KIND).collect()
    };
    let numeric = strongest(&mut explanation.numbers.iter().map(|finding| finding.field));
    let categorical =
        strongest(&mut explanation.categories.iter().map(|finding| table.field_at(finding.column)));

    let read_numeric = |field: Field| {
        check_cancelled()?;
        let values = table.numbers(field)?;
        Ok(CandidateField {
            sampled: SampledField::of_numbers(table, field, Numbers::All(&values), sample),
            values,
        })
    };
    let read_categorical = |field: Field| {
        check_cancelled()?;
        let categories = table.column(field.column).merged_categories()?;
        Ok(CandidateField {
            sampled: SampledField::of_categories(table, field, &categories, sample),
            values: (0..table.rows).map(|row| categories.code_as_number(row)).collect(),
        })
    };
    categorical
        .into_par_iter()
        .map(read_categorical)
        .chain(numeric.into_par_iter().map(read_numeric))
        .collect()
}
