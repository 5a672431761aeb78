//! The distribution of one field's values: a histogram of numbers, or a count for each category.

use super::Selection;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::{Categories, Field, Table};
use crate::util::error::Result;

const MAX_BINS: usize = 40;

/// A field's values and their counts, which a filter both draws and tests rows against.
pub struct Distribution {
    pub field: Field,
    pub values: DistributionValues,
    /// The table rows that are counted: those in the recipe's scope.
    rows: RowMap,
    /// The number of rows in each bin or category. One more count at the end is for missing values.
    pub counts: Vec<u32>,
}

/// A field's value in every table row.
pub enum DistributionValues {
    Numbers { numbers: Vec<f64>, bars: Bins },
    Categories(Categories),
}

/// Histogram bins of equal width. Integers get bins of integer width, or the bars would alternate in height.
#[derive(Clone, Copy)]
pub struct Bins {
    /// The least and the greatest finite number.
    pub range: [f64; 2],
    pub count: usize,
    width: f64,
    holds_integers: bool,
}

impl Bins {
    fn fit(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let finite = numbers.filter(|number| number.is_finite());
        let min = finite.clone().reduce(f64::min).unwrap_or(0.0);
        let max = finite.clone().reduce(f64::max).unwrap_or(0.0);
        let holds_integers = max - min < 1e15 && finite.clone().all(|number| number.fract() == 0.0);
        let (count, width) = if holds_integers {
            let integers_in_range = max - min + 1.0;
            let width = (integers_in_range / MAX_BINS as f64).ceil();
            ((integers_in_range / width).ceil() as usize, width)
        } else {
            // Divide first, since `max - min` can overflow.
            (MAX_BINS, (max / MAX_BINS as f64 - min / MAX_BINS as f64).max(f64::MIN_POSITIVE))
        };
        Self { range: [min, max], count, width, holds_integers }
    }

    /// Where `number` lies on the histogram, from 0 at its left edge to 1 at its right edge.
    fn fraction_at(&self, number: f64) -> f64 {
        (number - self.range[0]) / self.width / self.count as f64
    }

    /// Where an inclusive range of numbers starts and ends, as fractions of the histogram's width.
    pub fn fractions_of_range(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        [low, high + f64::from(self.holds_integers)].map(|end| self.fraction_at(end).clamp(0.0, 1.0))
    }

    /// The range of numbers between two fractions of the histogram's width, widened to round numbers.
    pub fn range_between_fractions(&self, fractions: [f64; 2]) -> [f64; 2] {
        let [min, max] = self.range;
        let [low, high] =
            fractions.map(|fraction| min + fraction.clamp(0.0, 1.0) * self.count as f64 * self.width);
        let range = if self.holds_integers {
            [low.floor(), high.floor()]
        } else {
            // Round to a power of ten that is at most a quarter of a bin.
            let scale = 10f64.powf(-(self.width / 4.0).log10().floor());
            [(low * scale).floor() / scale, (high * scale).ceil() / scale]
        };
        if range.iter().all(|end| end.is_finite()) {
            range.map(|end| end.min(max + self.width * f64::from(!self.holds_integers)))
        } else {
            self.range
        }
    }
}

impl Distribution {
    /// `config` decides which rows are counted, and whether the column is read as categories.
    pub fn new(table: &Table, config: &RecipeConfig, field: Field) -> Result<Self> {
        let rows = config.scope.rows.clone();
        let values = if config.takes_for_categories(table, field.column) {
            DistributionValues::Categories(table.column(field.column).categories()?)
        } else {
            let numbers = table.numbers(field)?;
            let bars = Bins::fit(rows.iter(table.rows).map(|row| numbers[row]));
            DistributionValues::Numbers { numbers, bars }
        };
        let mut distribution = Self { field, values, rows, counts: Vec::new() };
        distribution.counts = distribution.count_where(table.rows, |_| true);
        Ok(distribution)
    }

    /// Counts only the selected rows, in the same layout as the `counts` field.
    pub fn counts_of(&self, selection: &Selection) -> Vec<u32> {
        self.count_where(selection.mask().len(), |row| selection.contains(row))
    }

    fn count_where(&self, table_rows: usize, is_counted: impl Fn(usize) -> bool) -> Vec<u32> {
        let missing_bin = match &self.values {
            DistributionValues::Numbers { bars, .. } => bars.count,
            DistributionValues::Categories(categories) => categories.names.len(),
        };
        let mut counts = vec![0; missing_bin + 1];
        for row in self.rows.iter(table_rows) {
            let bin = match &self.values {
                DistributionValues::Numbers { numbers, .. } if !numbers[row].is_finite() => missing_bin,
                DistributionValues::Numbers { numbers, bars } => {
                    (((numbers[row] - bars.range[0]) / bars.width) as usize).min(missing_bin - 1)
                }
                DistributionValues::Categories(categories) => {
                    (categories.codes[row] as usize).min(missing_bin)
                }
            };
            counts[bin] += u32::from(is_counted(row));
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_fill_their_bins_evenly_and_a_brushed_range_has_round_ends() {
        let text: String = (0..=71).map(|month| format!("{month},{}\n", f64::from(month) * 0.137)).collect();
        let table = crate::testing::open_text(&format!("months,cost\n{text},1\n"));
        let distribution = |column| {
            Distribution::new(&table, &RecipeConfig::guessed(&table), table.field_at(column)).unwrap()
        };
        assert_eq!(distribution(0).counts, [vec![2; 36], vec![1]].concat());
        let brushed = |column, fractions| match distribution(column).values {
            DistributionValues::Numbers { bars, .. } => bars.range_between_fractions(fractions),
            DistributionValues::Categories(_) => panic!("the column holds numbers"),
        };
        assert_eq!(brushed(0, [0.26, 1.5]), [18.0, 71.0]);
        assert_eq!(brushed(1, [0.5, 1.0]), [4.86, 9.73]);
    }
}
