// One epoch, one thread a vertex. Others are read from the last epoch; the vertex itself moves in
// registers after each force. Twin of src/umap/layout/cpu.rs. Needs DIMENSIONS, NEGATIVE_SAMPLES,
// DENSMAP (0 or 1), and the GROUP_SIZE of src/umap/layout/seats.rs.

// `EpochParams` in src/umap/layout/gpu.rs.
struct Params {
    forces: Forces,
    // `Moments` in src/umap/layout/density.rs.
    mean: f32,
    slope: f32,
    gain: f32,
    weight_scale: f32,
    epoch: u32,
    key: u32,
    rate: f32,
    first_seat: u32,
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> seats: array<u32>;
@group(0) @binding(4) var<storage, read> previous: array<Point>;
@group(0) @binding(5) var<storage, read_write> next: array<Point>;
@group(0) @binding(6) var<storage, read> radii: array<Radius>;

// Edges are examined this many at a time, a bit each.
const STRETCH = 32u;

// Set in the seat of a vertex that lies in a thin part of the graph.
const THIN = 0x80000000u;
const MAX_PULL_SHARE = 0.25;

// Twin of `firing_rate` in src/umap/layout/thin.rs.
fn firing_rate(pull: f32, is_thin: bool) -> f32 {
    return select(params.rate, min(params.rate, MAX_PULL_SHARE / max(-2.0 * pull, TOUCHING)), is_thin);
}

fn density_share(end: Radius, square: f32, decay: f32) -> f32 {
    let error = end.wanted - params.slope * (end.log - params.mean);
    return error / max(end.closeness, TOUCHING) * ((1.0 - decay) / end.square + decay / square);
}

// Twin of `Moments::force` in src/umap/layout/density.rs.
fn density_force(vertex: u32, edge: Edge, square: f32) -> f32 {
    let scaled = scaled_by_curve(square);
    let decay = params.forces.b * scaled / (1.0 + scaled);
    let shares = density_share(radii[vertex], square, decay) + density_share(radii[edge.to], square, decay);
    return 2.0 * params.gain / edge.weight / (1.0 + scaled) * shares;
}

// Whether a vertex shares a place, as copies of a row do. Twin of `ignore_copies` in src/umap/layout/cpu.rs.
fn is_at(place: vec2<f32>, vertex: u32) -> bool {
    return all(place == vec2(previous[vertex][0], previous[vertex][DIMENSIONS - 1u]));
}

// The walk wraps round at the end of the vertex's edges.
fn edge_at(slot: u32, end: u32, degree: u32) -> Edge {
    return edges[select(slot, slot - degree, slot >= end)];
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let seat = params.first_seat + thread_index(thread);
    if seat >= params.vertices {
        return;
    }
    let vertex = seats[seat] & ~THIN;
    let is_thin = (seats[seat] & THIN) != 0u;
    if vertex < params.first_vertex || vertex >= params.end_vertex {
        return;
    }
    own = previous[vertex];
    let home = vec2(own[0], own[DIMENSIONS - 1u]);
    let key = draw(params.key, seat / GROUP_SIZE);
    let shift = seat % GROUP_SIZE % params.vertices;
    var drawn = 0u;
    let end = starts[vertex - params.first_vertex + 1u];
    let degree = end - starts[vertex - params.first_vertex];
    let first = end - degree + below(key, degree);
    let last = first + min(degree, params.max_walk);
    for (var stretch = first; stretch < last; stretch += STRETCH) {
        // Finding the firing edges first keeps a subgroup's threads together in the costly part.
        var firing = 0u;
        for (var bit = 0u; bit < min(STRETCH, last - stretch); bit++) {
            let weight = edge_at(stretch + bit, end, degree).weight * params.weight_scale;
            firing |= u32(fires(weight, params.epoch)) << bit;
        }
        for (; firing != 0u; firing &= firing - 1u) {
            let edge = edge_at(stretch + firstTrailingBit(firing), end, degree);
            let square = look_at(edge.to);
            let pull = attraction(square);
            let rate = select(firing_rate(pull, is_thin), 0.0, is_at(home, edge.to));
            nudge(pull, 2.0 * rate);
            if DENSMAP != 0u {
                nudge(density_force(vertex, edge, square), 2.0 * rate);
            }
            for (var negative = 0u; negative < NEGATIVE_SAMPLES; negative++) {
                let unwrapped = below(draw(key, drawn + negative), params.vertices) + shift;
                let other = min(unwrapped, unwrapped - params.vertices);
                nudge(repulsion(look_at(other)), select(rate, 0.0, other == vertex));
            }
            drawn += NEGATIVE_SAMPLES;
        }
    }
    next[vertex] = own;
}
