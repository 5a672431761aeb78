// A matrix product in tiles of 32 x 32, four values a thread. With other strides, it is a layer's forward
// pass, the gradient on its inputs, or that on its weights. Each value is summed in one fixed order.

// `Product` in src/umap/parametric/gpu.rs.
struct Params {
    // The result's rows and columns.
    shape: vec2<u32>,
    left_strides: vec2<u32>,
    right_strides: vec2<u32>,
    // Past this row or column, the left factor is 1. That makes a bias one more row of weights.
    left_shape: vec2<u32>,
    inner: u32,
    first_right: u32,
    first_result: u32,
    finish: u32,
}

const RECTIFY = 1u;
// The backward pass of that: keeps a value where the forward pass did.
const GATE = 2u;
const SIDE = 32u;
// The padding spreads a column over the memory banks.
const PITCH = SIDE + 1u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> left: array<f32>;
@group(0) @binding(2) var<storage, read> right: array<f32>;
@group(0) @binding(3) var<storage, read> gates: array<f32>;
@group(0) @binding(4) var<storage, read_write> result: array<f32>;

var<workgroup> left_tile: array<f32, SIDE * PITCH>;
var<workgroup> right_tile: array<f32, SIDE * PITCH>;

fn left_at(place: vec2<u32>) -> f32 {
    if all(place < params.left_shape) {
        return left[dot(place, params.left_strides)];
    }
    return f32(place.y < params.inner);
}

fn right_at(place: vec2<u32>) -> f32 {
    if place.x < params.inner && place.y < params.shape.y {
        return right[params.first_right + dot(place, params.right_strides)];
    }
    return 0.0;
}

fn store(place: vec2<u32>, sum: f32) {
    if all(place < params.shape) {
        let index = place.x * params.shape.y + place.y;
        var value = select(sum, max(sum, 0.0), params.finish == RECTIFY);
        if params.finish == GATE && gates[index] <= 0.0 {
            value = 0.0;
        }
        result[params.first_result + index] = value;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let corner = group.xy * SIDE;
    let own = vec2(thread / 16u, thread % 16u);
    var upper = vec2(0.0);
    var lower = vec2(0.0);
    for (var step = 0u; step < params.inner; step += SIDE) {
        for (var part = 0u; part < 4u; part++) {
            // Neighbouring threads read neighbouring values, whichever way a factor is stored.
            let cell = vec2(thread / SIDE + 8u * part, thread % SIDE);
            let of_left = select(cell.yx, cell, params.left_strides.y == 1u);
            let of_right = select(cell.yx, cell, params.right_strides.y == 1u);
            left_tile[of_left.x * PITCH + of_left.y] = left_at(vec2(corner.x, step) + of_left);
            right_tile[of_right.x * PITCH + of_right.y] = right_at(vec2(step, corner.y) + of_right);
        }
        workgroupBarrier();
        for (var inner = 0u; inner < SIDE; inner++) {
            let pair = vec2(right_tile[inner * PITCH + own.y], right_tile[inner * PITCH + own.y + 16u]);
            upper = fma(vec2(left_tile[own.x * PITCH + inner]), pair, upper);
            lower = fma(vec2(left_tile[(own.x + 16u) * PITCH + inner]), pair, lower);
        }
        workgroupBarrier();
    }
    store(corner + own, upper.x);
    store(corner + own + vec2(0u, 16u), upper.y);
    store(corner + own + vec2(16u, 0u), lower.x);
    store(corner + own + 16u, lower.y);
}
