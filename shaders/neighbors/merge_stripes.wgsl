// Merges the sorted lists that distance_tiles.wgsl made for a query, one from each stripe of the
// references. A thread takes one entry, whose rank in the merged list is the number of entries that
// sort before it, so the threads need no synchronisation.

// Matches `MergeStripesParams` in src/umap/neighbors/gpu/scan.rs.
struct Params {
    // The number of entries in a list.
    width: u32,
    stripes: u32,
    // The number of entries in all the lists of one stripe.
    stripe_entries: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> lists: array<Candidate>;
@group(0) @binding(2) var<storage, read_write> merged: array<Candidate>;

// How many entries of the list that starts at `list` sort before `candidate`, by binary search.
fn count_before(list: u32, candidate: Candidate) -> u32 {
    var low = 0u;
    var high = params.width;
    while low < high {
        let middle = (low + high) / 2u;
        if sorts_before(lists[list + middle], candidate) {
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
    var rank = 0u;
    for (var stripe = 0u; stripe < params.stripes && rank < params.width; stripe++) {
        rank += count_before(stripe * params.stripe_entries + list, candidate);
    }
    // Stripes are used only with many more references than `width`, so empty entries fall off the end.
    if rank < params.width {
        merged[list + rank] = candidate;
    }
}
