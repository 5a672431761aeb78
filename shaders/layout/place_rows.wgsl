// One thread a new row, for some epochs on a map that stands still. Twin of src/umap/transform/cpu.rs.

// `PlaceParams` in src/umap/transform/gpu.rs.
struct Params {
    forces: Forces,
    rows: u32,
    k: u32,
    vertices: u32,
    first_epoch: u32,
    end_epoch: u32,
    epochs: u32,
    first_rate: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> previous: array<Point>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> places: array<Point>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let row = thread_index(thread);
    if row >= params.rows {
        return;
    }
    own = places[row];
    for (var epoch = params.first_epoch; epoch < params.end_epoch; epoch++) {
        let key = draw(keys[row], epoch);
        let rate = params.first_rate * (1.0 - f32(epoch) / f32(params.epochs));
        let first = below(key, params.k);
        for (var step = 0u; step < params.k; step++) {
            let edge = edges[row * params.k + (first + step) % params.k];
            if fires(edge.weight, epoch) {
                nudge(attraction(look_at(edge.to)), rate);
                for (var negative = 0u; negative < params.forces.negatives; negative++) {
                    let other = below(draw(key, step * params.forces.negatives + negative), params.vertices);
                    nudge(repulsion(look_at(other)), rate);
                }
            }
        }
    }
    places[row] = own;
}
