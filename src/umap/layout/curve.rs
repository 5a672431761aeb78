//! Fits the map's similarity curve 1 / (1 + a d^2b) to `min_dist` and `spread`.

use nalgebra::{Matrix2, Vector2};

const SAMPLES: usize = 300;
const ITERATIONS: usize = 100;

/// The least-squares (a, b) for a curve that is 1 up to `min_dist` and then decays exponentially.
pub fn fit(min_dist: f64, spread: f64) -> (f64, f64) {
    // In units of `spread`, where (1, 1) is always a good start. At distance 0 every curve is right.
    let samples = || {
        let distances = (1..SAMPLES).map(|index| 3.0 * index as f64 / (SAMPLES - 1) as f64);
        distances.map(|distance| (distance, (min_dist / spread - distance).min(0.0).exp()))
    };
    let mut guess = Vector2::new(0.0, 1.0);
    for _ in 0..ITERATIONS {
        let (mut curvature, mut gradient) = (Matrix2::zeros(), Vector2::zeros());
        for (distance, wanted) in samples() {
            // The first unknown is ln a, which keeps a positive.
            let terms = Vector2::new(1.0, 2.0 * distance.ln());
            let similarity = 1.0 / (1.0 + guess.dot(&terms).exp());
            let slope = -similarity * (1.0 - similarity) * terms;
            curvature += slope * slope.transpose();
            gradient += slope * (wanted - similarity);
        }
        // Half a Gauss-Newton step never overshoots here.
        guess += 0.5 * curvature.try_inverse().unwrap_or_else(Matrix2::zeros) * gradient;
    }
    (guess.x.exp() / spread.powf(2.0 * guess.y), guess.y)
}
