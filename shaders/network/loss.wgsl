// One thread a point of a batch: the loss's gradient on it, gathered from the pairs that it is in.
// Twin of `gradient` in src/umap/parametric/loss.rs.

// `LossParams` in src/umap/parametric/gpu.rs.
struct Params {
    forces: Forces,
    pairs: u32,
}

const SOFTENING = 0.001;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> previous: array<Point>;
@group(0) @binding(2) var<storage, read_write> gradients: array<Point>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    let pairs = params.pairs;
    if point >= 2u * pairs {
        return;
    }
    own = previous[point];
    var sum = Point();
    for (var shift = 0u; shift <= params.forces.negatives; shift++) {
        let square = SOFTENING + look_at(select((point - shift) % pairs, pairs + (point + shift) % pairs, point < pairs));
        let scaled = scaled_by_curve(square);
        let slope = select(-params.forces.repulsion, scaled, shift == 0u) * 2.0 * params.forces.b / (square * (1.0 + scaled));
        for (var axis = 0u; axis < DIMENSIONS; axis++) {
            sum[axis] += slope / f32(pairs) * offset[axis];
        }
    }
    gradients[point] = sum;
}
