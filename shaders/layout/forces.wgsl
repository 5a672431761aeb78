// UMAP's attraction and repulsion on one point, which is held in registers. Twin of src/umap/layout/forces.rs.
// Needs the constant DIMENSIONS, the map as `positions`, and a `Forces` as `params.forces`.

// `Forces` in src/umap/layout/forces.rs.
struct Forces {
    a: f32,
    b: f32,
    repulsion_strength: f32,
    negative_sample_rate: u32,
}

alias Point = array<f32, DIMENSIONS>;

const GRADIENT_CLIP = 4.0;
const DISTANCE_EPSILON = 1e-20;

// The position of the point that this thread works on.
var<private> moving_point: Point;
var<private> offset: Point;

// Sets `offset` to the vector from another vertex to `moving_point`, and returns its squared length.
fn measure_offset(other: u32) -> f32 {
    var squared = DISTANCE_EPSILON;
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        offset[axis] = moving_point[axis] - positions[other][axis];
        squared += offset[axis] * offset[axis];
    }
    return squared;
}

// Moves `moving_point` along the `offset` that was last measured.
fn apply_force(coefficient: f32, learning_rate: f32) {
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        moving_point[axis] += learning_rate * clamp(coefficient * offset[axis], -GRADIENT_CLIP, GRADIENT_CLIP);
    }
}

// a d^2b, from the squared distance. The exponent is bounded as in src/umap/fast_math.rs,
// since WGSL leaves an overflow undefined.
fn curve_term(squared: f32) -> f32 {
    return params.forces.a * exp2(clamp(params.forces.b * log2(max(squared, DISTANCE_EPSILON)), -100.0, 100.0));
}

fn attraction(squared: f32) -> f32 {
    let term = curve_term(squared);
    return -2.0 * params.forces.b * term / (squared * (1.0 + term));
}

fn repulsion(squared: f32) -> f32 {
    return 2.0 * params.forces.repulsion_strength * params.forces.b / ((0.001 + squared) * (1.0 + curve_term(squared)));
}

// Whether an edge of this weight, as a share of the largest, is sampled in an epoch.
fn is_sampled(weight: f32, epoch: u32) -> bool {
    return floor((f32(epoch) + 1.0) * weight) > f32(epoch) * weight;
}
