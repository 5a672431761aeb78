// Puts each copy of a row where its representative is. Needs DIMENSIONS.

@group(0) @binding(0) var<uniform> count: u32;
// `Follower` in src/umap/layout/mod.rs: the vertex, then its leader.
@group(0) @binding(1) var<storage, read> followers: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> positions: array<array<f32, DIMENSIONS>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < count {
        positions[followers[index].x] = positions[followers[index].y];
    }
}
