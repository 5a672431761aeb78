// A matrix product in tiles of 32 x 32, four values a thread. Depending on the strides, it computes a layer's outputs,
// the gradient with respect to its inputs, or that with respect to its weights.
// Each value is summed in one fixed order.

// `ProductParams` in src/umap/layout/parametric/gpu.rs.
struct Params {
    // The result's rows and columns.
    shape: vec2<u32>,
    // The steps through a buffer from one row to the next, and from one column to the next.
    left_strides: vec2<u32>,
    right_strides: vec2<u32>,
    // Past this row or column, the left factor is 1. That makes a bias one more row of weights.
    left_shape: vec2<u32>,
    // The length of each dot product.
    inner: u32,
    // Where the matrices start in `right` and in `result`.
    right_offset: u32,
    result_offset: u32,
    // What is applied to each sum: nothing (0), RELU or RELU_BACKWARD.
    activation: u32,
}

const RELU = 1u;
// ReLU's backward pass, which keeps a gradient only where `relu_outputs` is positive.
const RELU_BACKWARD = 2u;
const TILE_SIZE = 32u;
// The length of a tile's row in workgroup memory. The padding spreads a column over the memory banks.
const PITCH = TILE_SIZE + 1u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> left: array<f32>;
@group(0) @binding(2) var<storage, read> right: array<f32>;
@group(0) @binding(3) var<storage, read> relu_outputs: array<f32>;
@group(0) @binding(4) var<storage, read_write> result: array<f32>;

var<workgroup> left_tile: array<f32, TILE_SIZE * PITCH>;
var<workgroup> right_tile: array<f32, TILE_SIZE * PITCH>;

// The value at a row (x) and column (y) of the left factor, or 0 past the end of the dot product.
fn left_at(cell: vec2<u32>) -> f32 {
    if all(cell < params.left_shape) {
        return left[dot(cell, params.left_strides)];
    }
    return f32(cell.y < params.inner);
}

fn right_at(cell: vec2<u32>) -> f32 {
    if cell.x < params.inner && cell.y < params.shape.y {
        return right[params.right_offset + dot(cell, params.right_strides)];
    }
    return 0.0;
}

fn store(cell: vec2<u32>, sum: f32) {
    if all(cell < params.shape) {
        let index = cell.x * params.shape.y + cell.y;
        var value = select(sum, max(sum, 0.0), params.activation == RELU);
        if params.activation == RELU_BACKWARD && relu_outputs[index] <= 0.0 {
            value = 0.0;
        }
        result[params.result_offset + index] = value;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let corner = group.xy * TILE_SIZE;
    let thread_cell = vec2(thread / 16u, thread % 16u);
    var upper = vec2(0.0);
    var lower = vec2(0.0);
    for (var step = 0u; step < params.inner; step += TILE_SIZE) {
        for (var part = 0u; part < 4u; part++) {
            // Neighbouring threads read neighbouring values, whichever way a factor is stored.
            let cell = vec2(thread / TILE_SIZE + 8u * part, thread % TILE_SIZE);
            let left_cell = select(cell.yx, cell, params.left_strides.y == 1u);
            let right_cell = select(cell.yx, cell, params.right_strides.y == 1u);
            left_tile[left_cell.x * PITCH + left_cell.y] = left_at(vec2(corner.x, step) + left_cell);
            right_tile[right_cell.x * PITCH + right_cell.y] = right_at(vec2(step, corner.y) + right_cell);
        }
        workgroupBarrier();
        for (var inner = 0u; inner < TILE_SIZE; inner++) {
            let pair = vec2(right_tile[inner * PITCH + thread_cell.y], right_tile[inner * PITCH + thread_cell.y + 16u]);
            upper = fma(vec2(left_tile[thread_cell.x * PITCH + inner]), pair, upper);
            lower = fma(vec2(left_tile[(thread_cell.x + 16u) * PITCH + inner]), pair, lower);
        }
        workgroupBarrier();
    }
    store(corner + thread_cell, upper.x);
    store(corner + thread_cell + vec2(0u, 16u), upper.y);
    store(corner + thread_cell + vec2(16u, 0u), lower.x);
    store(corner + thread_cell + 16u, lower.y);
}
