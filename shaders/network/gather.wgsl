// One thread a value: copies a batch's rows side by side.

// `GatherParams` in src/umap/parametric/gpu.rs.
struct Params {
    first: u32,
    rows: u32,
    columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> data: array<f32>;
@group(0) @binding(2) var<storage, read> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> batch: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < params.rows * params.columns {
        batch[index] = data[chosen[params.first + index / params.columns] * params.columns + index % params.columns];
    }
}
