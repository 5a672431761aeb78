//! The backward pass on the CPU. It computes what `shaders/neighbors/distance_backward.wgsl` does.

use rayon::prelude::*;

use super::{DifferentiableMetric, PairValues, PairsByRow};
use crate::linalg::Matrix;

pub fn backward(
    data: &Matrix,
    pairs: &PairsByRow,
    pair_values: &[PairValues],
    metric: DifferentiableMetric,
) -> Matrix {
    let mut sums = Matrix::zeros(data.rows(), data.columns());
    sums.values_mut().par_chunks_mut(data.columns()).enumerate().for_each(|(row, sums)| {
        for end in &pairs.ends[pairs.starts[row] as usize..pairs.starts[row + 1] as usize] {
            let PairValues { gradient, distance } = pair_values[end.pair as usize];
            let differences = data.row(row).iter().zip(data.row(end.other_row as usize)).map(|(a, b)| a - b);
            for (sum, difference) in sums.iter_mut().zip(differences) {
                if distance > 0.0 && difference != 0.0 {
                    let derivative = if metric == DifferentiableMetric::Manhattan {
                        difference.signum()
                    } else {
                        difference / distance
                    };
                    *sum += gradient * derivative;
                }
            }
        }
    });
    sums
}
