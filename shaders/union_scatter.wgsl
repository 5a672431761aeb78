// One thread a listed pair: writes its edges into their rows, in any order.

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> cursors: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> edges: array<Edge>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_row * params.k + thread_index(thread);
    let row = slot / params.k;
    if row >= params.end_row || weights[slot] == 0.0 {
        return;
    }
    let other = indices[slot];
    let weight = weights[slot];
    edges[atomicAdd(&cursors[row], 1u)] = Edge(other, abs(weight));
    if weight < 0.0 {
        edges[atomicAdd(&cursors[other], 1u)] = Edge(row, -weight);
    }
}
