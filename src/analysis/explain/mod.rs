//! What sets some rows apart from others: every column ranked by effect size, and a short rule.
//!
//! There are no p-values. The rows were picked by looking at a map of the same data, so a test would
//! find nearly everything significant.

mod categories;
mod export;
mod numbers;
mod rule;
mod runs;
mod sides;
#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rayon::prelude::*;

pub use self::categories::{CategoryFinding, CategoryShares};
pub use self::numbers::NumberFinding;
pub use self::rule::Rule;
pub use self::sides::Sides;
use crate::features::RecipeConfig;
use crate::table::{ColumnKind, Field, Role, Table};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Each list has the strongest effect first.
pub struct Explanation {
    /// How many rows are inside, and how many on the other side.
    pub counts: [usize; 2],
    pub numbers: Vec<NumberFinding>,
    /// Text columns too, by their words.
    pub categories: Vec<CategoryFinding>,
    pub rule: Option<Rule>,
}

impl Explanation {
    /// A stored map's coordinates are left out: they explain any lasso, and say nothing.
    pub fn new(table: &Table, choices: &RecipeConfig, sides: &Sides, monitor: &dyn Monitor) -> Result<Self> {
        let columns: Vec<usize> =
            (0..table.columns.len()).filter(|&index| !table.columns[index].is_coordinate()).collect();
        let (total, done) =
            (columns.iter().map(|&index| table.columns[index].width()).sum::<usize>(), AtomicUsize::new(0));
        let progress = |more| {
            monitor.progress(Stage::Features, (done.fetch_add(more, Relaxed) + more) as f32 / total as f32)
        };
        let (numbers, categories) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        let explain = |&index: &usize| {
            let (column, choice) = (&table.columns[index], choices.of(index));
            let finding = match choice.kind {
                ColumnKind::Other => None,
                ColumnKind::Text => CategoryFinding::of_words(index, column, choice.role == Role::Id, sides),
                kind if column.holds_categories(kind, choice.role) => {
                    CategoryFinding::of_levels(index, &column.categories()?, sides)
                }
                _ => {
                    return column.visit_numbers(&|| progress(0), &|component, values| {
                        let finding = NumberFinding::new(Field { column: index, component }, values, sides);
                        numbers.lock().extend(finding);
                        progress(1)
                    });
                }
            };
            categories.lock().extend(finding);
            progress(1)
        };
        columns.par_iter().with_max_len(1).try_for_each(explain)?;

        let (mut numbers, mut categories) = (numbers.into_inner(), categories.into_inner());
        // Ties keep the table's order.
        numbers.sort_by_key(|finding| (finding.field.column, finding.field.component));
        numbers.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        categories.sort_by_key(|finding| finding.column);
        categories.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        let mut explanation = Self { counts: sides.counts, numbers, categories, rule: None };
        explanation.rule = Rule::find(table, choices, &explanation, sides, &|| progress(0))?;
        Ok(explanation)
    }
}
