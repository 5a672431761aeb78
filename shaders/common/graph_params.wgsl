// `GraphParams` in src/umap/graph/gpu.rs.
struct GraphParams {
    first_row: u32,
    end_row: u32,
    k: u32,
    max_sorted_degree: u32,
    target_sum: f32,
    local_connectivity: f32,
    mix_ratio: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

@group(0) @binding(0) var<uniform> params: GraphParams;

const NO_NEIGHBOR = 0xffffffffu;
