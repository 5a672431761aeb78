//! A few conditions that together pick out the rows inside.
//!
//! They are chosen one after another, each for the best F1 on a sample. A second try begins with a
//! generous condition, since later ones can only narrow it. Precision and recall are then
//! counted over all rows, with the thresholds as they are printed.

use rayon::prelude::*;

use super::Explanation;
use super::sides::{INSIDE, OTHER, Sides};
use crate::features::RecipeConfig;
use crate::table::{ColumnKind, Field, Role, Table};
use crate::util::error::Result;

const MAX_CONDITIONS: usize = 3;
/// The strongest numeric fields are tried, and as many categories.
const CANDIDATES: usize = 8;
const SAMPLE_ROWS: usize = 5000;
/// The F1 that one more condition must add, and that a shorter threshold may cost.
const WORTHWHILE: f64 = 0.01;
const NEGLIGIBLE: f64 = 0.002;

pub struct Rule {
    pub conditions: Vec<String>,
    /// The share of the rows that meet it which are inside.
    pub precision: f64,
    /// The share of the rows inside which meet it.
    pub recall: f64,
}

struct Candidate {
    name: String,
    /// One for each table row, NaN where it is missing. For a category, its code.
    values: Vec<f64>,
    /// A category's levels.
    levels: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
enum Test {
    Above(f64),
    Below(f64),
    Is(f64),
}

impl Test {
    fn passes(self, value: f64) -> bool {
        match self {
            Self::Above(threshold) => value > threshold,
            Self::Below(threshold) => value < threshold,
            Self::Is(code) => value == code,
        }
    }
}

/// The sampled rows that meet the conditions so far, each with how many rows it stands for on each side.
#[derive(Clone)]
struct Pool {
    rows: Vec<(usize, [f64; 2])>,
    inside: f64,
    /// How much more a missed row counts than a stray one: 1 for F1.
    miss_weight: f64,
}

impl Pool {
    fn f_score(&self, [hits, strays]: [f64; 2]) -> f64 {
        (1.0 + self.miss_weight) * hits / (hits + strays + self.miss_weight * self.inside)
    }

    fn score(&self, candidate: &Candidate, test: Test) -> f64 {
        self.f_score(total(self.rows.iter().filter(|(row, _)| test.passes(candidate.values[*row]))))
    }

    /// The conditions and their F1.
    fn grow(mut self, candidates: &[Candidate], first_miss_weight: f64) -> (Vec<(&Candidate, Test)>, f64) {
        let (mut conditions, mut f1) = (Vec::new(), self.f_score(total(&self.rows)));
        self.miss_weight = first_miss_weight;
        while conditions.len() < MAX_CONDITIONS {
            let tests: Vec<_> =
                candidates.par_iter().filter_map(|own| Some((own, self.best_test(own)?))).collect();
            // Backwards, so that the stronger finding wins a tie.
            let best = tests.into_iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0));
            self.miss_weight = 1.0;
            let best = best.map(|(candidate, (_, test))| (candidate, test, self.score(candidate, test)));
            let Some((candidate, test, better)) = best.filter(|best| best.2 >= f1 + WORTHWHILE) else {
                break;
            };
            self.rows.retain(|&(row, _)| test.passes(candidate.values[row]));
            conditions.push((candidate, test));
            f1 = better;
        }
        (conditions, f1)
    }

    fn best_test(&self, candidate: &Candidate) -> Option<(f64, Test)> {
        let mut sorted: Vec<_> =
            self.rows.iter().map(|&(row, weights)| (candidate.values[row], weights)).collect();
        sorted.retain(|entry| entry.0.is_finite());
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (all, runs): (_, Vec<_>) = (total(&sorted), sorted.chunk_by(|a, b| a.0 == b.0).collect());
        let mut tests = Vec::new();
        if candidate.levels.is_some() {
            tests.extend(runs.iter().map(|run| (self.f_score(total(*run)), Test::Is(run[0].0))));
        } else {
            let mut below = [0.0; 2];
            for pair in runs.windows(2) {
                let (run, threshold) = (total(pair[0]), pair[0][0].0.midpoint(pair[1][0].0));
                below = [below[0] + run[0], below[1] + run[1]];
                tests.push((self.f_score(below), Test::Below(threshold)));
                tests.push((self.f_score([all[0] - below[0], all[1] - below[1]]), Test::Above(threshold)));
            }
        }
        let (score, test) = tests.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let shortened = (0..8).map(|decimals| {
            let round = |threshold: f64| format!("{threshold:.decimals$e}").parse().unwrap_or(threshold);
            let test = match test {
                Test::Above(threshold) => Test::Above(round(threshold)),
                Test::Below(threshold) => Test::Below(round(threshold)),
                Test::Is(_) => test,
            };
            (self.score(candidate, test), test)
        });
        shortened.chain([(score, test)]).find(|shorter| shorter.0 >= score - NEGLIGIBLE)
    }
}

fn total<'a, T: 'a>(entries: impl IntoIterator<Item = &'a (T, [f64; 2])>) -> [f64; 2] {
    entries.into_iter().fold([0.0; 2], |sums, (_, weights)| [sums[0] + weights[0], sums[1] + weights[1]])
}

impl Rule {
    /// `None` if no condition does better than taking all rows.
    pub(super) fn find(
        table: &Table,
        choices: &RecipeConfig,
        explanation: &Explanation,
        sides: &Sides,
        carry_on: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Option<Self>> {
        let candidates = candidates(table, choices, explanation, carry_on)?;
        let [inside, other] = sides.sample(SAMPLE_ROWS);
        let weights =
            [sides.counts[0] as f64 / inside.len() as f64, sides.counts[1] as f64 / other.len() as f64];
        let rows = inside.into_iter().map(|row| (row, [weights[0], 0.0]));
        let rows = rows.chain(other.into_iter().map(|row| (row, [0.0, weights[1]]))).collect();
        let pool = Pool { rows, inside: sides.counts[0] as f64, miss_weight: 1.0 };
        let [even, generous] = [1.0, 9.0].map(|miss_weight| pool.clone().grow(&candidates, miss_weight));
        let conditions = if generous.1 > even.1 + WORTHWHILE { generous.0 } else { even.0 };

        let mut met = [0usize; 3];
        for (row, &side) in sides.of_row.iter().enumerate() {
            met[usize::from(side)] +=
                usize::from(conditions.iter().all(|(own, test)| test.passes(own.values[row])));
        }
        let [hits, strays] = [INSIDE, OTHER].map(|side| met[usize::from(side)] as f64);
        let words: Vec<String> =
            conditions.iter().map(|&(candidate, test)| candidate.describe(test)).collect();
        Ok((!conditions.is_empty()).then(|| Self {
            conditions: words,
            precision: hits / (hits + strays),
            recall: hits / sides.counts[0] as f64,
        }))
    }
}

impl Candidate {
    fn describe(&self, test: Test) -> String {
        let number = |number: f64| {
            if number == 0.0 || (1e-5..1e15).contains(&number.abs()) {
                format!("{number}")
            } else {
                format!("{number:e}")
            }
        };
        match test {
            Test::Above(threshold) => format!("{} > {}", self.name, number(threshold)),
            Test::Below(threshold) => format!("{} < {}", self.name, number(threshold)),
            Test::Is(code) => {
                format!(
                    "{} = {}",
                    self.name,
                    self.levels.as_ref().map_or("", |levels| &levels[code as usize])
                )
            }
        }
    }
}

/// Labels and ids would only restate the selection, and a date is no readable number. Nor is an
/// embedding's component, so those serve only if there is nothing else.
fn candidates(
    table: &Table,
    choices: &RecipeConfig,
    explanation: &Explanation,
    carry_on: &(dyn Fn() -> Result<()> + Sync),
) -> Result<Vec<Candidate>> {
    let may_serve = |column: usize| match choices.of(column) {
        choice if choice.kind == ColumnKind::Vector => true,
        choice => {
            !matches!(choice.role, Role::Label | Role::Id)
                && !matches!(choice.kind, ColumnKind::Date | ColumnKind::Text)
        }
    };
    let numbers =
        || explanation.numbers.iter().map(|finding| finding.field).filter(|field| may_serve(field.column));
    let is_named =
        |field: &Field| field.component.is_none() || table.columns[field.column].has_component_names();
    let has_names = numbers().any(|field| is_named(&field));
    let numbers = numbers().filter(|field| is_named(field) || !has_names).take(CANDIDATES);
    let categories =
        explanation.categories.iter().map(|finding| finding.column).filter(|&column| may_serve(column));
    let categories = categories.take(CANDIDATES).map(|column| (Field::whole(column), true));
    let read = |(field, is_category): (Field, bool)| {
        carry_on()?;
        let name = table.field_name(field);
        if !is_category {
            return Ok(Candidate { name, values: table.numbers(field)?, levels: None });
        }
        let categories = table.columns[field.column].categories()?;
        let value =
            |&code: &u32| if (code as usize) < categories.names.len() { f64::from(code) } else { f64::NAN };
        Ok(Candidate {
            name,
            values: categories.codes.iter().map(value).collect(),
            levels: Some(categories.names),
        })
    };
    numbers
        .map(|field| (field, false))
        .chain(categories)
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(read)
        .collect()
}
