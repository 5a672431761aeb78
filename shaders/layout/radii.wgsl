// Measures each vertex's local radius on the map for densMAP, with one thread for each vertex.
// Twin of `Density::map_radii` in src/umap/layout/sgd/density.rs.
// Needs common/thread_index, graph/edge, layout/forces, layout/radius and the constant DIMENSIONS.

// `RadiiParams` in src/umap/layout/sgd/gpu.rs.
struct Params {
    forces: Forces,
    min_weight: f32,
    first_vertex: u32,
    end_vertex: u32,
    max_walk_edges: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> positions: array<Point>;
@group(0) @binding(4) var<storage, read> data_radii: array<f32>;
@group(0) @binding(5) var<storage, read_write> radii: array<LocalRadius>;

const RADIUS_FLOOR = 1e-8;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    let vertex = params.first_vertex + index;
    if vertex >= params.end_vertex {
        return;
    }
    moving_point = positions[vertex];
    var weighted_squares = 0.0;
    var similarities = 0.0;
    for (var edge = starts[index]; edge < min(starts[index + 1u], starts[index] + params.max_walk_edges); edge++) {
        if edges[edge].weight >= params.min_weight {
            let squared = measure_offset(edges[edge].to);
            let similarity = 1.0 / (1.0 + curve_term(squared));
            weighted_squares += similarity * squared;
            similarities += similarity;
        }
    }
    let radius = RADIUS_FLOOR + weighted_squares / max(similarities, DISTANCE_EPSILON);
    radii[vertex] = LocalRadius(radius, log(max(radius, RADIUS_FLOOR)), 2.0 * similarities, data_radii[vertex]);
}
