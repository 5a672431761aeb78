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

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut extent = Self::EMPTY;
        values.into_iter().for_each(|value| extent.add(value));
        extent
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.min = if value < self.min { value } else { self.min };
            self.max = if value > self.max { value } else { self.max };
        } else {
            self.missing += 1;
        }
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

    pub fn of_numbers(extent: Extent, count: usize, value_at: impl Fn(usize) -> f64) -> Self {
        let mut bars = vec![0; BARS];
        // Drawn at random, since a fixed step may fall in with a pattern in the rows.
        let place = |draw: usize| {
            if count <= SAMPLE { draw } else { crate::random::draw(0, draw as u32) as usize % count }
        };
        for value in
            (0..count.min(SAMPLE)).map(|draw| value_at(place(draw))).filter(|value| value.is_finite())
        {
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
