//! One field's values, in the bars of a histogram or a list of categories.

use super::Selection;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::{Categories, Field, Table};
use crate::util::error::Result;

const BARS: usize = 40;

pub struct Distribution {
    pub field: Field,
    pub values: DistributionValues,
    rows: RowMap,
    /// How many rows of the scope each bar has, and last, how many lack a value.
    pub counts: Vec<u32>,
}

pub enum DistributionValues {
    Numbers { numbers: Vec<f64>, bars: Bins },
    Categories(Categories),
}

/// Even steps over some numbers. Whole numbers get whole steps, or the bars would alternate in height.
#[derive(Clone, Copy)]
pub struct Bins {
    /// The least and the greatest number.
    pub ends: [f64; 2],
    pub count: usize,
    step: f64,
    is_whole: bool,
}

impl Bins {
    fn over(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let finite = numbers.filter(|number| number.is_finite());
        let ends = [f64::min, f64::max].map(|pick| finite.clone().reduce(pick).unwrap_or(0.0));
        let is_whole = ends[1] - ends[0] < 1e15 && finite.clone().all(|number| number.fract() == 0.0);
        if is_whole {
            let values = ends[1] - ends[0] + 1.0;
            let step = (values / BARS as f64).ceil();
            return Self { ends, count: (values / step).ceil() as usize, step, is_whole };
        }
        Self {
            ends,
            count: BARS,
            step: (ends[1] / BARS as f64 - ends[0] / BARS as f64).max(f64::MIN_POSITIVE),
            is_whole,
        }
    }

    /// From 0 at the first bar's left edge to 1 at the last one's right edge.
    pub fn share_at(&self, number: f64) -> f64 {
        (number - self.ends[0]) / self.step / self.count as f64
    }

    /// The shares that a range of numbers covers.
    pub fn shares_of(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        [low, high + f64::from(self.is_whole)].map(|end| self.share_at(end).clamp(0.0, 1.0))
    }

    /// The range between two shares, widened to round numbers.
    pub fn numbers_between(&self, shares: [f64; 2]) -> [f64; 2] {
        let [low, high] =
            shares.map(|share| self.ends[0] + share.clamp(0.0, 1.0) * self.count as f64 * self.step);
        let range = if self.is_whole {
            [low.floor(), high.floor()]
        } else {
            let digits = 10f64.powf(-(self.step / 4.0).log10().floor());
            [(low * digits).floor() / digits, (high * digits).ceil() / digits]
        };
        if range.iter().all(|end| end.is_finite()) {
            range.map(|end| end.min(self.ends[1] + self.step * f64::from(!self.is_whole)))
        } else {
            self.ends
        }
    }
}

impl Distribution {
    pub fn new(table: &Table, choices: &RecipeConfig, field: Field) -> Result<Self> {
        let rows = choices.scope.rows.clone();
        let values = if choices.takes_for_categories(table, field.column) {
            DistributionValues::Categories(table.columns[field.column].categories()?)
        } else {
            let numbers = table.numbers(field)?;
            DistributionValues::Numbers {
                bars: Bins::over(rows.iter(table.rows).map(|row| numbers[row])),
                numbers,
            }
        };
        let mut chart = Self { field, values, rows, counts: Vec::new() };
        chart.counts = chart.count(table.rows, |_| true);
        Ok(chart)
    }

    /// As `counts`.
    pub fn counts_of(&self, selection: &Selection) -> Vec<u32> {
        self.count(selection.flags().len(), |row| selection.contains(row))
    }

    fn count(&self, table_rows: usize, counts_row: impl Fn(usize) -> bool) -> Vec<u32> {
        let missing = match &self.values {
            DistributionValues::Numbers { bars, .. } => bars.count,
            DistributionValues::Categories(categories) => categories.names.len(),
        };
        let mut counts = vec![0; missing + 1];
        for row in self.rows.iter(table_rows) {
            let bar = match &self.values {
                DistributionValues::Numbers { numbers, .. } if !numbers[row].is_finite() => missing,
                DistributionValues::Numbers { numbers, bars } => {
                    (((numbers[row] - bars.ends[0]) / bars.step) as usize).min(missing - 1)
                }
                DistributionValues::Categories(categories) => (categories.codes[row] as usize).min(missing),
            };
            counts[bar] += u32::from(counts_row(row));
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_fill_their_bars_evenly_and_a_brush_gives_round_ends() {
        let text: String = (0..=71).map(|month| format!("{month},{}\n", f64::from(month) * 0.137)).collect();
        let table = crate::testing::open_text(&format!("months,cost\n{text},1\n"));
        let chart =
            |column| Distribution::new(&table, &RecipeConfig::guessed(&table), Field::whole(column)).unwrap();
        assert_eq!(chart(0).counts, [vec![2; 36], vec![1]].concat());
        let brushed = |column, shares| match chart(column).values {
            DistributionValues::Numbers { bars, .. } => bars.numbers_between(shares),
            DistributionValues::Categories(_) => panic!("they are numbers"),
        };
        assert_eq!(brushed(0, [0.26, 1.5]), [18.0, 71.0]);
        assert_eq!(brushed(1, [0.5, 1.0]), [4.86, 9.73]);
    }
}
