// One epoch of the SGD layout, with one thread for each vertex. Other vertices are read from the previous epoch, and
// the thread's vertex moves in registers after each force. Twin of src/umap/layout/sgd/cpu.rs.
//
// Needs common/thread_index, common/random, graph/edge, layout/forces and layout/radius, and the constants DIMENSIONS,
// NEGATIVE_SAMPLES, DENSMAP (0 or 1) and GROUP_SIZE (see src/umap/layout/sgd/thread_slots.rs).

// `EpochParams` in src/umap/layout/sgd/gpu.rs.
struct Params {
    forces: Forces,
    // These three are `RadiusStatistics` in src/umap/layout/sgd/density.rs.
    mean: f32,
    slope: f32,
    gain: f32,
    weight_scale: f32,
    epoch: u32,
    epoch_key: u32,
    learning_rate: f32,
    first_slot: u32,
    // `starts` and `edges` hold the chunk of the graph from `first_vertex` up to `end_vertex`.
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk_edges: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
// The vertex in each thread slot, with THIN_BIT.
@group(0) @binding(3) var<storage, read> slots: array<u32>;
@group(0) @binding(4) var<storage, read> positions: array<Point>;
@group(0) @binding(5) var<storage, read_write> next_positions: array<Point>;
@group(0) @binding(6) var<storage, read> radii: array<LocalRadius>;

// Edges are examined this many at a time, a bit each.
const CHUNK_EDGES = 32u;

// Set in the slot of a vertex that lies in a thin part of the graph.
const THIN_BIT = 0x80000000u;
const MAX_PULL_SHARE = 0.25;

// Twin of `bounded_learning_rate` in src/umap/layout/sgd/thin.rs.
fn bounded_learning_rate(pull: f32, is_thin: bool) -> f32 {
    return select(params.learning_rate, min(params.learning_rate, MAX_PULL_SHARE / max(-2.0 * pull, DISTANCE_EPSILON)), is_thin);
}

// What one end of an edge contributes to `density_force`.
fn density_contribution(end: LocalRadius, squared: f32, decay: f32) -> f32 {
    let residual = end.data_radius - params.slope * (end.log_radius - params.mean);
    return residual / max(end.similarity_sum, DISTANCE_EPSILON) * ((1.0 - decay) / end.radius + decay / squared);
}

// densMAP's force along an edge. Twin of `RadiusStatistics::force` in src/umap/layout/sgd/density.rs.
fn density_force(vertex: u32, edge: Edge, squared: f32) -> f32 {
    let term = curve_term(squared);
    let decay = params.forces.b * term / (1.0 + term);
    let both_ends = density_contribution(radii[vertex], squared, decay) + density_contribution(radii[edge.to], squared, decay);
    return 2.0 * params.gain / edge.weight / (1.0 + term) * both_ends;
}

// Whether a vertex has these coordinates on the first and last axes, which marks it as a duplicate.
// See `skip_edges_to_duplicates` in src/umap/layout/sgd/cpu.rs.
fn is_at(coordinates: vec2<f32>, vertex: u32) -> bool {
    return all(coordinates == vec2(positions[vertex][0], positions[vertex][DIMENSIONS - 1u]));
}

// The edge at `index` in a walk, which wraps round at the `end` of the vertex's edges.
fn edge_at(index: u32, end: u32, degree: u32) -> Edge {
    return edges[select(index, index - degree, index >= end)];
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_slot + thread_index(thread);
    if slot >= params.vertices {
        return;
    }
    let vertex = slots[slot] & ~THIN_BIT;
    let is_thin = (slots[slot] & THIN_BIT) != 0u;
    if vertex < params.first_vertex || vertex >= params.end_vertex {
        return;
    }
    moving_point = positions[vertex];
    let start_coordinates = vec2(moving_point[0], moving_point[DIMENSIONS - 1u]);
    let group_key = draw(params.epoch_key, slot / GROUP_SIZE);
    let offset_in_group = slot % GROUP_SIZE % params.vertices;
    var negatives_drawn = 0u;
    let end = starts[vertex - params.first_vertex + 1u];
    let degree = end - starts[vertex - params.first_vertex];
    let walk_start = end - degree + below(group_key, degree);
    let walk_end = walk_start + min(degree, params.max_walk_edges);
    for (var chunk = walk_start; chunk < walk_end; chunk += CHUNK_EDGES) {
        // Finding the sampled edges first keeps a subgroup's threads together in the costly part.
        var sampled = 0u;
        for (var bit = 0u; bit < min(CHUNK_EDGES, walk_end - chunk); bit++) {
            let weight = edge_at(chunk + bit, end, degree).weight * params.weight_scale;
            sampled |= u32(is_sampled(weight, params.epoch)) << bit;
        }
        for (; sampled != 0u; sampled &= sampled - 1u) {
            let edge = edge_at(chunk + firstTrailingBit(sampled), end, degree);
            let squared = measure_offset(edge.to);
            let pull = attraction(squared);
            let learning_rate = select(bounded_learning_rate(pull, is_thin), 0.0, is_at(start_coordinates, edge.to));
            apply_force(pull, 2.0 * learning_rate);
            if DENSMAP != 0u {
                apply_force(density_force(vertex, edge, squared), 2.0 * learning_rate);
            }
            for (var negative = 0u; negative < NEGATIVE_SAMPLES; negative++) {
                let unwrapped = below(draw(group_key, negatives_drawn + negative), params.vertices) + offset_in_group;
                // The subtraction underflows, and so loses, unless `unwrapped` is past the last vertex.
                let other = min(unwrapped, unwrapped - params.vertices);
                apply_force(repulsion(measure_offset(other)), select(learning_rate, 0.0, other == vertex));
            }
            negatives_drawn += NEGATIVE_SAMPLES;
        }
    }
    next_positions[vertex] = moving_point;
}
