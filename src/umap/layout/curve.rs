//! Fits the map's similarity curve to `min_dist` and `spread` by the Gauss-Newton method. This is umap-learn's
//! `find_ab_params`.

use nalgebra::{Matrix2, Vector2};

const SAMPLES: usize = 300;
const ITERATIONS: usize = 100;

/// The similarity 1 / (1 + a d^2b) of two points at distance d on the map.
pub struct SimilarityCurve {
    pub a: f64,
    pub b: f64,
}

impl SimilarityCurve {
    /// The least-squares fit to a curve that is 1 up to `min_dist`, and then decays exponentially.
    pub fn fit(min_dist: f64, spread: f64) -> Self {
        // Distances are in units of `spread`, where a = b = 1 is always a good first guess.
        // Distance 0 is left out, since every curve is right there.
        let samples = || {
            let distances = (1..SAMPLES).map(|index| 3.0 * index as f64 / (SAMPLES - 1) as f64);
            distances.map(|distance| (distance, (min_dist / spread - distance).min(0.0).exp()))
        };
        // The unknowns are ln a, which keeps a positive, and b.
        let mut guess = Vector2::new(0.0, 1.0);
        for _ in 0..ITERATIONS {
            let mut hessian = Matrix2::zeros();
            let mut gradient = Vector2::zeros();
            for (distance, target) in samples() {
                let terms = Vector2::new(1.0, 2.0 * distance.ln());
                let similarity = 1.0 / (1.0 + guess.dot(&terms).exp());
                let jacobian = -similarity * (1.0 - similarity) * terms;
                hessian += jacobian * jacobian.transpose();
                gradient += jacobian * (target - similarity);
            }
            // Half a Gauss-Newton step never overshoots here.
            guess += 0.5 * hessian.try_inverse().unwrap_or_else(Matrix2::zeros) * gradient;
        }
        Self { a: guess.x.exp() / spread.powf(2.0 * guess.y), b: guess.y }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn a_and_b_match_umap_learn() {
        let curves: Vec<[f64; 4]> = testing::umap_learn_fixture("curves");
        assert!(curves.len() >= 8);
        for [min_dist, spread, a, b] in curves {
            let ours = SimilarityCurve::fit(min_dist, spread);
            assert!((ours.a / a - 1.0).abs() < 1e-4, "{min_dist}, {spread}: a is {}, not {a}", ours.a);
            assert!((ours.b / b - 1.0).abs() < 1e-4, "{min_dist}, {spread}: b is {}, not {b}", ours.b);
        }
    }
}
