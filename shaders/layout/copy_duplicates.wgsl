// Moves each duplicate row to the position of its representative, with one thread for each duplicate.
// Needs common/thread_index and the constant DIMENSIONS.

@group(0) @binding(0) var<uniform> count: u32;
// `Duplicate` in src/umap/graph_stage.rs: the vertex, then its representative.
@group(0) @binding(1) var<storage, read> duplicates: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> positions: array<array<f32, DIMENSIONS>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < count {
        positions[duplicates[index].x] = positions[duplicates[index].y];
    }
}
