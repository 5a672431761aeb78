//! Twin of `shaders/neighbors/distance_backward.wgsl`.

use rayon::prelude::*;

use super::{Distance, Links};
use crate::linalg::Matrix;

/// `pulls` has each pair's gradient and distance.
pub fn backward(data: &Matrix, links: &Links, pulls: &[[f32; 2]], distance: Distance) -> Matrix {
    let mut sums = Matrix::zeros(data.rows(), data.columns());
    sums.values_mut().par_chunks_mut(data.columns()).enumerate().for_each(|(row, sums)| {
        for link in &links.links[links.starts[row] as usize..links.starts[row + 1] as usize] {
            let [gradient, length] = pulls[link.slot as usize];
            let gaps =
                data.row(row).iter().zip(data.row(link.other as usize)).map(|(own, other)| own - other);
            for (sum, gap) in sums.iter_mut().zip(gaps).filter(|&(_, gap)| length > 0.0 && gap != 0.0) {
                *sum += gradient * if distance == Distance::Manhattan { gap.signum() } else { gap / length };
            }
        }
    });
    sums
}
