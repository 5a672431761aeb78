// One thread a point: the sum of its squared, or absolute, differences from one query.

// `SumParams` in src/umap/neighbors/ruler/gpu.rs.
struct Params {
    rows: u32,
    quads: u32,
    is_manhattan: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> query: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let row = thread_index(thread);
    if row >= params.rows {
        return;
    }
    var sum = vec4(0.0);
    for (var quad = 0u; quad < params.quads; quad++) {
        let gap = query[quad] - points[row * params.quads + quad];
        sum += select(gap * gap, abs(gap), params.is_manhattan != 0u);
    }
    sums[row] = dot(sum, vec4(1.0));
}
