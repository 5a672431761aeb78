// Merges the pending buffers that distance_symmetric.wgsl filled into the points' lists, and empties
// them. A workgroup takes TILE_SIZE points.
//
// Needs TILE_SIZE, QUEUE_CAPACITY and queues.wgsl.

// Matches `MergePendingParams` in src/umap/neighbors/gpu/symmetric.rs.
struct Params {
    // The number of entries in a list.
    width: u32,
    // The number of entries in a point's pending buffer.
    capacity: u32,
    point_count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// How many candidates were offered to each pending buffer, including any that did not fit.
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read> pending: array<Candidate>;
@group(0) @binding(3) var<storage, read_write> lists: array<Candidate>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let point = group.x * TILE_SIZE + thread;
    let last_entry = (point + 1u) * params.width - 1u;
    var offered = 0u;
    if thread < TILE_SIZE {
        list_starts[thread] = point * params.width;
        atomicStore(&queue_lengths[thread], 0u);
        overflowed = 0u;
        if point < params.point_count {
            offered = counts[point];
            counts[point] = 0u;
            thresholds[thread] = lists[last_entry];
        }
    }
    storageBarrier();
    workgroupBarrier();

    let count = min(offered, params.capacity);
    var taken = 0u;
    loop {
        var slot = 0u;
        for (; taken < count && slot < QUEUE_CAPACITY; taken++) {
            let candidate = pending[point * params.capacity + taken];
            if sorts_before(candidate, thresholds[thread]) {
                queues[thread * QUEUE_CAPACITY + slot] = candidate;
                slot++;
            }
        }
        if slot > 0u {
            atomicStore(&queue_lengths[thread], slot);
            overflowed = 1u;
        }
        if workgroupUniformLoad(&overflowed) == 0u {
            break;
        }
        flush_queues(thread);
    }
    storageBarrier();
    // If the pending buffer overflowed, candidates were lost. A last distance of 0 keeps further
    // candidates out of the list, and makes the point uncertain, so that it is searched again.
    if offered > params.capacity {
        lists[last_entry].y = 0u;
    }
}
