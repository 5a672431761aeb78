// Sorts each vertex's edges by `to`, with one thread for each edge. An edge's new index is the number of its
// vertex's edges that sort before it. Vertices with more than `max_sorted_degree` edges are only copied, and
// the host sorts them.

// Must match `SortParams` in src/umap/graph/gpu.rs.
struct Params {
    first_slot: u32,
    end_slot: u32,
    vertices: u32,
    max_sorted_degree: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> unsorted: array<Edge>;
@group(0) @binding(3) var<storage, read_write> sorted: array<Edge>;

fn vertex_of(slot: u32) -> u32 {
    var low = 0u;
    var high = params.vertices;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if starts[middle] <= slot {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_slot + thread_index(thread);
    if slot >= params.end_slot {
        return;
    }
    let vertex = vertex_of(slot);
    let first = starts[vertex];
    let end = starts[vertex + 1u];
    let edge = unsorted[slot];
    var destination = slot;
    if end - first <= params.max_sorted_degree {
        destination = first;
        for (var other = first; other < end; other++) {
            destination += u32(unsorted[other].to < edge.to);
        }
    }
    sorted[destination] = edge;
}
