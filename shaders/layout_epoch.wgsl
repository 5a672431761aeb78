// One epoch, one thread a vertex. Others are read from the last epoch; the vertex itself moves in
// registers after each force. Twin of `move_vertex` in src/umap/layout/cpu.rs. Needs DIMENSIONS.

// `Forces` in src/umap/layout/forces.rs.
struct Forces {
    a: f32,
    b: f32,
    repulsion: f32,
    negatives: u32,
}

// `EpochParams` in src/umap/layout/gpu.rs.
struct Params {
    forces: Forces,
    epoch: u32,
    rate: f32,
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk: u32,
}

alias Point = array<f32, DIMENSIONS>;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read> previous: array<Point>;
@group(0) @binding(5) var<storage, read_write> next: array<Point>;

const CLIP = 4.0;
const TOUCHING = 1e-20;

var<private> own: Point;
var<private> offset: Point;

// Sets `offset` to the way from another vertex to this one, and returns its squared length.
fn look_at(other: u32) -> f32 {
    var square = 0.0;
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        offset[axis] = own[axis] - previous[other][axis];
        square += offset[axis] * offset[axis];
    }
    return max(square, TOUCHING);
}

fn nudge(coefficient: f32, rate: f32) {
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        own[axis] += rate * clamp(coefficient * offset[axis], -CLIP, CLIP);
    }
}

fn attraction(square: f32) -> f32 {
    let scaled = params.forces.a * pow(square, params.forces.b);
    return -2.0 * params.forces.b * scaled / (square * (1.0 + scaled));
}

fn repulsion(square: f32) -> f32 {
    let scaled = params.forces.a * pow(square, params.forces.b);
    return 2.0 * params.forces.repulsion * params.forces.b / ((0.001 + square) * (1.0 + scaled));
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    let vertex = params.first_vertex + index;
    if vertex >= params.end_vertex {
        return;
    }
    own = previous[vertex];
    let key = draw(keys[vertex], params.epoch);
    var drawn = 0u;
    let epoch = f32(params.epoch);
    let end = starts[index + 1u];
    let stride = (end - starts[index]) / params.max_walk + 1u;
    for (var slot = starts[index] + key % stride; slot < end; slot += stride) {
        let edge = edges[slot];
        if floor((epoch + 1.0) * edge.weight) <= floor(epoch * edge.weight) {
            continue;
        }
        nudge(attraction(look_at(edge.to)), 2.0 * params.rate);
        for (var negative = 0u; negative < params.forces.negatives; negative++) {
            let other = draw(key, drawn) % params.vertices;
            drawn++;
            nudge(repulsion(look_at(other)), select(params.rate, 0.0, other == vertex));
        }
    }
    next[vertex] = own;
}
