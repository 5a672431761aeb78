// Copies the rows of a batch into one contiguous matrix, with one thread for each value. Needs common/thread_index.

// `GatherParams` in src/umap/layout/parametric/gpu.rs.
struct Params {
    first_index: u32,
    rows: u32,
    columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> data: array<f32>;
@group(0) @binding(2) var<storage, read> row_indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> batch: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < params.rows * params.columns {
        batch[index] = data[row_indices[params.first_index + index / params.columns] * params.columns + index % params.columns];
    }
}
