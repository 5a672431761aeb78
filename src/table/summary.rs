//! Statistics that are computed once for each column: its range, its missing values and a small histogram.

use super::free_text::MeanWords;

/// The range of the finite values, and how many are not finite.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub min: f64,
    pub max: f64,
    pub missing: usize,
}

impl Extent {
    /// The extent of no values, which is the identity of `merged`.
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, missing: 0 };

    pub fn of(values: &[f64]) -> Self {
        // Treating the values as rows of a matrix lets the loop in `of_columns` vectorise.
        const WIDTH: usize = 64;
        let (rows, rest) = values.split_at(values.len() / WIDTH * WIDTH);
        Self::of_columns(rows, WIDTH)
            .into_iter()
            .chain(Self::of_columns(rest, 1))
            .fold(Self::EMPTY, Self::merged)
    }

    /// The extent of each column of a row-major matrix.
    pub fn of_columns<T: Copy + Into<f64>>(rows: &[T], width: usize) -> Vec<Self> {
        // Three separate arrays and no branches, so that the loop vectorises.
        let mut mins = vec![f64::INFINITY; width];
        let mut maxes = vec![f64::NEG_INFINITY; width];
        let mut missing = vec![0.0; width];
        for row in rows.chunks_exact(width) {
            for (((min, max), missing), &value) in mins.iter_mut().zip(&mut maxes).zip(&mut missing).zip(row)
            {
                let is_finite = value.into().abs() < f64::INFINITY;
                let value = if is_finite { value.into() } else { f64::NAN };
                *min = if value < *min { value } else { *min };
                *max = if value > *max { value } else { *max };
                *missing += if is_finite { 0.0 } else { 1.0 };
            }
        }
        (0..width)
            .map(|column| Self { min: mins[column], max: maxes[column], missing: missing[column] as usize })
            .collect()
    }

    /// The extent of the values of both extents together.
    pub fn merged(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            missing: self.missing + other.missing,
        }
    }

    /// The distance from `min` to `max`, or 0 if no value is finite.
    pub fn range(&self) -> f64 {
        (self.max - self.min).max(0.0)
    }
}

const BARS: usize = 16;
/// How many values a histogram of numbers is made from.
const SAMPLE_SIZE: usize = 512;

/// The statistics of one column, which the window shows and the guessing of roles uses.
#[derive(Clone, Debug)]
pub struct ColumnSummary {
    /// For text, only `missing` is set. For vectors, `missing` counts rows.
    pub extent: Extent,
    /// The number of distinct values of a text or category column, and 0 for other kinds.
    pub distinct: usize,
    /// The number of rows with a value in a text or category column, and 0 for other kinds.
    pub present: usize,
    /// The number of distinct values that are in only one row.
    pub unique: usize,
    /// The words of an average cell of a file's text column, and zeros for other columns.
    pub words: MeanWords,
    /// Whether most of a sample of the cells are pictures, or paths of pictures.
    pub holds_pictures: bool,
    /// A histogram of a sample of numbers, or the counts of the commonest values.
    pub histogram: Vec<u32>,
}

impl ColumnSummary {
    /// A summary that records nothing but the number of missing values.
    pub fn only_missing(missing: usize) -> Self {
        Self {
            extent: Extent { missing, ..Extent::EMPTY },
            distinct: 0,
            present: 0,
            unique: 0,
            words: MeanWords::default(),
            holds_pictures: false,
            histogram: Vec::new(),
        }
    }

    /// The indices, in ascending order, of the values among `count` that the histogram is made from.
    pub fn sampled_indices(count: usize) -> Vec<usize> {
        crate::util::random::sample(count, SAMPLE_SIZE).into_iter().map(|index| index as usize).collect()
    }

    /// Summarises `count` numbers, of which `value_at` is asked only for a sample.
    pub fn from_numbers(extent: Extent, count: usize, value_at: impl Fn(usize) -> f64) -> Self {
        Self::from_sample(extent, Self::sampled_indices(count).into_iter().map(value_at).collect())
    }

    /// Summarises numbers from their extent and their values at `sampled_indices`.
    pub fn from_sample(extent: Extent, sample: Vec<f64>) -> Self {
        let mut bars = vec![0; BARS];
        for value in sample.into_iter().filter(|value| value.is_finite()) {
            let bar = ((value - extent.min) / extent.range() * BARS as f64) as usize;
            bars[bar.min(BARS - 1)] += 1;
        }
        Self { extent, histogram: bars, ..Self::only_missing(0) }
    }

    /// Summarises a text or category column from the number of rows with each distinct value.
    pub fn from_counts(mut counts: Vec<u32>, missing: usize) -> Self {
        let distinct = counts.len();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let present = counts.iter().sum::<u32>() as usize;
        let unique = counts.iter().filter(|&&count| count == 1).count();
        Self {
            distinct,
            present,
            unique,
            histogram: counts[..distinct.min(BARS)].to_vec(),
            ..Self::only_missing(missing)
        }
    }
}
