// Runs some epochs of gradient descent for new rows on a fixed map, with one thread for each new row.
// Twin of src/umap/transform/cpu.rs.
// Needs common/thread_index, common/random, graph/edge, layout/forces and the constant DIMENSIONS.

// `PlaceParams` in src/umap/transform/gpu.rs.
struct Params {
    forces: Forces,
    rows: u32,
    k: u32,
    vertices: u32,
    first_epoch: u32,
    end_epoch: u32,
    epochs: u32,
    initial_learning_rate: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The fixed map.
@group(0) @binding(1) var<storage, read> positions: array<Point>;
// Each new row's `k` edges to the map's points.
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> random_keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> new_positions: array<Point>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let row = thread_index(thread);
    if row >= params.rows {
        return;
    }
    moving_point = new_positions[row];
    for (var epoch = params.first_epoch; epoch < params.end_epoch; epoch++) {
        let epoch_key = draw(random_keys[row], epoch);
        let learning_rate = params.initial_learning_rate * (1.0 - f32(epoch) / f32(params.epochs));
        let walk_start = below(epoch_key, params.k);
        for (var step = 0u; step < params.k; step++) {
            let edge = edges[row * params.k + (walk_start + step) % params.k];
            if is_sampled(edge.weight, epoch) {
                apply_force(attraction(measure_offset(edge.to)), learning_rate);
                for (var negative = 0u; negative < params.forces.negative_sample_rate; negative++) {
                    let other = below(draw(epoch_key, step * params.forces.negative_sample_rate + negative), params.vertices);
                    apply_force(repulsion(measure_offset(other)), learning_rate);
                }
            }
        }
    }
    new_positions[row] = moving_point;
}
