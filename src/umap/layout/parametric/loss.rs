//! UMAP's loss on a batch of edges. Its points are the edges' heads, and then their tails. A head is pulled
//! by its own tail, and pushed by the next few, which are as good as random. So negatives cost no more
//! passes through the network.

use crate::linalg::{Matrix, squared_distance};
use crate::umap::layout::Forces;

/// Added to squared distances, so that the loss is finite for points in one place.
pub const SOFTENING: f32 = 0.001;

/// The point that is `shift` edges along, on the other side.
fn partner(point: usize, shift: usize, pairs: usize) -> usize {
    if point < pairs { pairs + (point + shift) % pairs } else { (point - shift) % pairs }
}

/// The mean cross-entropy of an edge, with its negatives.
pub fn mean(points: &Matrix, forces: Forces) -> f64 {
    let pairs = points.rows() / 2;
    let term = |head: usize, shift: usize| {
        let curve_term = forces.curve_term(
            SOFTENING + squared_distance(points.row(head), points.row(partner(head, shift, pairs))),
        );
        f64::from(if shift == 0 {
            curve_term.ln_1p()
        } else {
            forces.repulsion_strength * curve_term.recip().ln_1p()
        })
    };
    (0..pairs)
        .flat_map(|head| (0..=forces.negatives as usize).map(move |shift| term(head, shift)))
        .sum::<f64>()
        / pairs as f64
}

/// Of `mean`, on one point. Twin of `shaders/network/loss.wgsl`.
pub fn gradient(points: &Matrix, point: usize, forces: Forces, out: &mut [f32]) {
    let (pairs, own) = (points.rows() / 2, points.row(point));
    out.fill(0.0);
    for shift in 0..=forces.negatives as usize {
        let other = points.row(partner(point, shift, pairs));
        let square = SOFTENING + squared_distance(own, other);
        let curve_term = forces.curve_term(square);
        let slope = if shift == 0 { curve_term } else { -forces.repulsion_strength } * 2.0 * forces.b
            / (square * (1.0 + curve_term));
        for (out, (own, other)) in out.iter_mut().zip(own.iter().zip(other)) {
            *out += slope / pairs as f32 * (own - other);
        }
    }
}
