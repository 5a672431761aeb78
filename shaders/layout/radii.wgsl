// One thread a vertex: its local radius on the map, for densMAP. Twin of `Density::radii` in
// src/umap/layout/density.rs.

// `RadiiParams` in src/umap/layout/gpu.rs.
struct Params {
    forces: Forces,
    least_weight: f32,
    first_vertex: u32,
    end_vertex: u32,
    max_walk: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> previous: array<Point>;
@group(0) @binding(4) var<storage, read> wanted: array<f32>;
@group(0) @binding(5) var<storage, read_write> radii: array<Radius>;

const LEAST_SQUARE = 1e-8;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let place = thread_index(thread);
    let vertex = params.first_vertex + place;
    if vertex >= params.end_vertex {
        return;
    }
    own = previous[vertex];
    var squares = 0.0;
    var similarities = 0.0;
    for (var slot = starts[place]; slot < min(starts[place + 1u], starts[place] + params.max_walk); slot++) {
        if edges[slot].weight >= params.least_weight {
            let square = look_at(edges[slot].to);
            let similarity = 1.0 / (1.0 + scaled_by_curve(square));
            squares += similarity * square;
            similarities += similarity;
        }
    }
    let square = LEAST_SQUARE + squares / max(similarities, TOUCHING);
    radii[vertex] = Radius(square, log(max(square, LEAST_SQUARE)), 2.0 * similarities, wanted[vertex]);
}
