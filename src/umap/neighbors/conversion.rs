//! Converts reduced distances to true ones.
//!
//! As in scikit-learn, a reduced distance is a cheaper value that sorts as the true distance does, such as
//! the squared Euclidean distance. The search computes and stores only reduced distances.

/// The increasing function that turns a reduced distance into a multiple of `DistanceConversion::unit`.
#[derive(Clone, Copy, PartialEq)]
pub enum ConversionFunction {
    Identity,
    SquareRoot,
    /// The p-th root, for the Minkowski distance with this p.
    PthRoot(f32),
    /// From the squared chord, on a sphere of this diameter, to the angle.
    ChordToAngle(f32),
    /// From the Dice distance to the Jaccard distance.
    DiceToJaccard,
}

/// How the reduced distances of one search become distances in the data's units.
#[derive(Clone, Copy)]
pub struct DistanceConversion {
    pub function: ConversionFunction,
    /// What a scaled distance of 1 is in the data's units.
    pub unit: f64,
}

impl DistanceConversion {
    /// For values that are true distances already.
    pub const IDENTITY: Self = Self { function: ConversionFunction::Identity, unit: 1.0 };

    /// The distance as a multiple of `unit`, which suits an f32 whatever the data's units are.
    #[inline(always)]
    pub fn scaled_distance(self, reduced: f32) -> f32 {
        match self.function {
            ConversionFunction::Identity => reduced,
            ConversionFunction::SquareRoot => reduced.sqrt(),
            ConversionFunction::PthRoot(power) => f64::from(reduced).powf(f64::from(power).recip()) as f32,
            ConversionFunction::ChordToAngle(diameter) => 2.0 * (reduced.sqrt() / diameter).min(1.0).asin(),
            ConversionFunction::DiceToJaccard => 2.0 * reduced / (1.0 + reduced),
        }
    }

    /// The distance in the data's units, at most `f32::MAX`.
    pub fn distance(self, reduced: f32) -> f32 {
        ((f64::from(self.scaled_distance(reduced)) * self.unit) as f32).min(f32::MAX)
    }
}
