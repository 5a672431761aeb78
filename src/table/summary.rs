//! What a glance at a column shows.

/// The range of the finite values, and how many are not finite.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub min: f64,
    pub max: f64,
    pub missing: usize,
}

impl Extent {
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, missing: 0 };

    pub fn of(values: &[f64]) -> Self {
        const LANES: usize = 64;
        let (rows, rest) = values.split_at(values.len() / LANES * LANES);
        Self::of_columns(rows, LANES)
            .into_iter()
            .chain(Self::of_columns(rest, 1))
            .fold(Self::EMPTY, Self::merged)
    }

    /// The extent of each column of whole rows.
    pub fn of_columns<T: Copy + Into<f64>>(rows: &[T], width: usize) -> Vec<Self> {
        // Apart and without branches, so that the loop vectorises.
        let (mut mins, mut maxes, mut gaps) =
            (vec![f64::INFINITY; width], vec![f64::NEG_INFINITY; width], vec![0.0; width]);
        for row in rows.chunks_exact(width) {
            for (((min, max), gaps), &value) in mins.iter_mut().zip(&mut maxes).zip(&mut gaps).zip(row) {
                let is_finite = value.into().abs() < f64::INFINITY;
                let value = if is_finite { value.into() } else { f64::NAN };
                *min = if value < *min { value } else { *min };
                *max = if value > *max { value } else { *max };
                *gaps += if is_finite { 0.0 } else { 1.0 };
            }
        }
        (0..width)
            .map(|column| Self { min: mins[column], max: maxes[column], missing: gaps[column] as usize })
            .collect()
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            missing: self.missing + other.missing,
        }
    }

    pub fn range(&self) -> f64 {
        (self.max - self.min).max(0.0)
    }
}

const BARS: usize = 16;
const SAMPLE: usize = 512;

#[derive(Clone, Debug)]
pub struct Summary {
    /// For text, only `missing` is set. For vectors, `missing` counts rows.
    pub extent: Extent,
    /// How many different values text has.
    pub distinct: usize,
    /// A histogram of a sample of numbers, or the counts of the commonest values.
    pub bars: Vec<u32>,
}

impl Summary {
    pub fn only_missing(missing: usize) -> Self {
        Self { extent: Extent { missing, ..Extent::EMPTY }, distinct: 0, bars: Vec::new() }
    }

    /// Which of `count` values the histogram is made from, rising.
    pub fn sampled_places(count: usize) -> Vec<usize> {
        crate::util::random::sample(count, SAMPLE).into_iter().map(|place| place as usize).collect()
    }

    pub fn of_numbers(extent: Extent, count: usize, value_at: impl Fn(usize) -> f64) -> Self {
        Self::of_sample(extent, Self::sampled_places(count).into_iter().map(value_at).collect())
    }

    pub fn of_sample(extent: Extent, sample: Vec<f64>) -> Self {
        let mut bars = vec![0; BARS];
        for value in sample.into_iter().filter(|value| value.is_finite()) {
            bars[(((value - extent.min) / extent.range() * BARS as f64) as usize).min(BARS - 1)] += 1;
        }
        Self { extent, distinct: 0, bars }
    }

    pub fn of_counts(mut counts: Vec<u32>, missing: usize) -> Self {
        let distinct = counts.len();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        Self { distinct, bars: counts[..distinct.min(BARS)].to_vec(), ..Self::only_missing(missing) }
    }
}
