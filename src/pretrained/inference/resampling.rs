//! Bicubic resampling along one axis. Pillow and PyTorch each have their own kind, and a model's vectors match the
//! original's only with the same kind.

/// The weights that make one output sample from consecutive input samples.
pub struct Taps {
    /// The index of the first input.
    pub start: usize,
    pub weights: Vec<f32>,
}

impl Taps {
    /// Output `index` as Pillow makes it: the kernel widens when shrinking, and is cut off at the edges.
    pub fn like_pillow(index: usize, inputs: usize, outputs: usize) -> Self {
        let step = inputs as f64 / outputs as f64;
        let stretch = step.max(1.0);
        let centre = (index as f64 + 0.5) * step;
        let start = (centre - 2.0 * stretch).round() as usize;
        let end = ((centre + 2.0 * stretch).round() as usize).min(inputs);
        let weights: Vec<f64> =
            (start..end).map(|input| cubic((input as f64 + 0.5 - centre) / stretch, -0.5)).collect();
        let total: f64 = weights.iter().sum();
        Self { start, weights: weights.iter().map(|weight| (weight / total) as f32).collect() }
    }

    /// Output `index` as PyTorch's `interpolate` makes it: from four inputs, with those at the edges repeated. The
    /// result has a weight for every input.
    pub fn like_pytorch(index: usize, inputs: usize, outputs: usize) -> Self {
        let centre = (index as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
        let mut weights = vec![0.0; inputs];
        for offset in [-1.0, 0.0, 1.0, 2.0] {
            let input = centre.floor() + offset;
            weights[(input.max(0.0) as usize).min(inputs - 1)] += cubic(input - centre, -0.75) as f32;
        }
        Self { start: 0, weights }
    }

    /// The index after the last input.
    pub fn end(&self) -> usize {
        self.start + self.weights.len()
    }
}

/// Keys's cubic convolution kernel, whose `slope` is the one at a distance of 1.
fn cubic(offset: f64, slope: f64) -> f64 {
    match offset.abs() {
        x @ ..1.0 => 1.0 + x * x * ((slope + 2.0) * x - (slope + 3.0)),
        x @ ..2.0 => slope * (x - 1.0) * (x - 2.0).powi(2),
        _ => 0.0,
    }
}
