// Merges the sorted lists that each stripe of distance_tiles.wgsl made for a query. An entry's
// place is the number of entries before it, so every thread works alone.

// `MergeParams` in src/umap/neighbors/gpu/scan.rs.
struct Params {
    width: u32,
    stripes: u32,
    stripe_entries: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> lists: array<Candidate>;
@group(0) @binding(2) var<storage, read_write> merged: array<Candidate>;

fn count_before(list: u32, candidate: Candidate) -> u32 {
    var low = 0u;
    var high = params.width;
    while low < high {
        let middle = (low + high) / 2u;
        if before(lists[list + middle], candidate) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index >= params.stripes * params.stripe_entries {
        return;
    }
    let candidate = lists[index];
    let list = index % params.stripe_entries / params.width * params.width;
    var place = 0u;
    for (var stripe = 0u; stripe < params.stripes && place < params.width; stripe++) {
        place += count_before(stripe * params.stripe_entries + list, candidate);
    }
    // Stripes are used only with many more references than `width`, so empty slots fall off the end.
    if place < params.width {
        merged[list + place] = candidate;
    }
}
