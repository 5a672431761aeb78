// One thread an edge: it goes to the place given by the number of its vertex's edges before it.
// Vertices of more than `max_sorted_degree` edges are only copied.

// `SortParams` in src/umap/graph/gpu.rs.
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
    var place = slot;
    if end - first <= params.max_sorted_degree {
        place = first;
        for (var other = first; other < end; other++) {
            place += u32(unsorted[other].to < edge.to);
        }
    }
    sorted[place] = edge;
}
