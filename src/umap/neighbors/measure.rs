//! How a direct form's sum becomes a distance.

/// Each keeps the order of the sums.
#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    Straight,
    Root,
    Power(f32),
    /// From the squared chord, on a sphere of this diameter, to the angle.
    Arc(f32),
    /// From Dice's distance to Jaccard's.
    Jaccard,
}

#[derive(Clone, Copy)]
pub struct Measure {
    pub curve: Curve,
    /// A length of 1, in the data's units.
    pub unit: f64,
}

impl Measure {
    pub const PLAIN: Self = Self { curve: Curve::Straight, unit: 1.0 };

    /// The distance as a multiple of `unit`, which suits an f32 whatever the data's units are.
    #[inline(always)]
    pub fn length(self, sum: f32) -> f32 {
        match self.curve {
            Curve::Straight => sum,
            Curve::Root => sum.sqrt(),
            Curve::Power(power) => f64::from(sum).powf(f64::from(power).recip()) as f32,
            Curve::Arc(diameter) => 2.0 * (sum.sqrt() / diameter).min(1.0).asin(),
            Curve::Jaccard => 2.0 * sum / (1.0 + sum),
        }
    }

    pub fn distance(self, sum: f32) -> f32 {
        ((f64::from(self.length(sum)) * self.unit) as f32).min(f32::MAX)
    }
}
