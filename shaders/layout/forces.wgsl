// A point that is moved, in registers, by those of a map. Twin of src/umap/layout/forces.rs.
// Needs DIMENSIONS, the map as `previous`, and `Forces` as `params.forces`.

// `Forces` in src/umap/layout/forces.rs.
struct Forces {
    a: f32,
    b: f32,
    repulsion: f32,
    negatives: u32,
}

alias Point = array<f32, DIMENSIONS>;

const CLIP = 4.0;
const TOUCHING = 1e-20;

var<private> own: Point;
var<private> offset: Point;

// Sets `offset` to the way from another vertex to this one, and returns its squared length.
fn look_at(other: u32) -> f32 {
    var square = TOUCHING;
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        offset[axis] = own[axis] - previous[other][axis];
        square += offset[axis] * offset[axis];
    }
    return square;
}

fn nudge(coefficient: f32, rate: f32) {
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        own[axis] += rate * clamp(coefficient * offset[axis], -CLIP, CLIP);
    }
}

// a d^2b. The exponent is bounded as in src/umap/power.rs, since WGSL leaves an overflow undefined.
fn scaled_by_curve(square: f32) -> f32 {
    return params.forces.a * exp2(clamp(params.forces.b * log2(max(square, TOUCHING)), -100.0, 100.0));
}

fn attraction(square: f32) -> f32 {
    let scaled = scaled_by_curve(square);
    return -2.0 * params.forces.b * scaled / (square * (1.0 + scaled));
}

fn repulsion(square: f32) -> f32 {
    return 2.0 * params.forces.repulsion * params.forces.b / ((0.001 + square) * (1.0 + scaled_by_curve(square)));
}

fn fires(weight: f32, epoch: u32) -> bool {
    return floor((f32(epoch) + 1.0) * weight) > f32(epoch) * weight;
}
