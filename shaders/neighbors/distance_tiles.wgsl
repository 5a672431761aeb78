// Computes distances in 128 x 128 tiles, fused with top-k selection: a distance is stored only if it
// beats the last entry of its query's list, which is the query's threshold.
//
// A workgroup takes one work item: up to 128 queries and a range of references. Candidates that beat
// their threshold wait in a short queue for each query. When a queue overflows, `flush_queues` merges
// all the queues into the sorted lists in storage, which tightens the thresholds.
//
// Needs TILE_SIZE (128), QUEUE_CAPACITY, DISTANCE_KERNEL, tile.wgsl, queues.wgsl, and one each of
// sums_*.wgsl and entry_*.wgsl.

// Matches `TileParams` in src/umap/neighbors/gpu/scan.rs.
struct Params {
    point_vec4s: u32,
    // The number of entries in a list.
    width: u32,
    // The id of the query that the first list belongs to.
    first_batch_id: u32,
    // The ids of the first points in the `queries` and `references` buffers.
    first_query_id: u32,
    first_reference_id: u32,
    // The tiles of each work item's references that this dispatch covers.
    first_tile: u32,
    end_tile: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> work_items: array<WorkItem>;
@group(0) @binding(2) var<storage, read> query_ids: array<u32>;
@group(0) @binding(5) var<storage, read_write> lists: array<Candidate>;

var<workgroup> row_norms: array<f32, TILE_SIZE>;

// Queues each key that has its bit set in `waiting` and beats the row's threshold. Returns the bits of
// the keys that must be tried again because the queue is full. `first` is the reference of the first key,
// and `last` the work item's last reference.
fn enqueue_passing(keys: Keys, row: u32, first: u32, last: u32, waiting: u32) -> u32 {
    let threshold = thresholds[row];
    var remaining = waiting & to_bitmask(keys.low <= vec4(threshold.y), keys.high <= vec4(threshold.y));
    while remaining != 0u {
        let index = firstTrailingBit(remaining);
        let reference = first + 16u * index;
        let candidate = Candidate(params.first_reference_id + reference, key_at(keys, index));
        if reference <= last && sorts_before(candidate, threshold) {
            let slot = atomicAdd(&queue_lengths[row], 1u);
            if slot >= QUEUE_CAPACITY {
                break;
            }
            queues[row * QUEUE_CAPACITY + slot] = candidate;
        }
        remaining &= remaining - 1u;
    }
    return remaining;
}

// The id of the query in a row of the tile. A short tile repeats its last query.
fn query_id(item: WorkItem, row: u32) -> u32 {
    return query_ids[item.first_query + min(row, item.query_count - 1u)];
}

// Sets up workgroup memory for one row of the tile: its list, norm, threshold and empty queue.
fn load_thresholds(item: WorkItem, row: u32) {
    if row < TILE_SIZE {
        let id = query_id(item, row);
        let list = (item.first_list + id - params.first_batch_id) * params.width;
        list_starts[row] = list;
        row_norms[row] = query_norms[id - params.first_query_id];
        // No candidate sorts before (0, 0), so the repeated rows of a short tile queue nothing.
        thresholds[row] = select(Candidate(), lists[list + params.width - 1u], row < item.query_count);
        atomicStore(&queue_lengths[row], 0u);
        overflowed = 0u;
    }
    storageBarrier();
    workgroupBarrier();
}

// The thread's sums for one tile. The quotient kernel takes two passes: |x + y|, then |x - y|.
fn complete_sums(item: WorkItem, tile_start: u32, thread: u32, subgroup: Subgroup) -> TileSums {
    if DISTANCE_KERNEL != QUOTIENT {
        return tile_sums(item, tile_start, thread, subgroup);
    }
    negate_references = true;
    var totals = tile_sums(item, tile_start, thread, subgroup);
    negate_references = false;
    var sums = tile_sums(item, tile_start, thread, subgroup);
    for (var row = 0u; row < 8u; row++) {
        sums[row] = Sums(quotient(sums[row].low, totals[row].low), quotient(sums[row].high, totals[row].high));
    }
    return sums;
}

// The entry point in entry_*.wgsl calls this for each of a workgroup's 256 threads.
fn run_thread(group: vec3<u32>, thread: u32, subgroup: Subgroup) {
    let item = work_items[group.x];
    load_thresholds(item, thread);

    let thread_x = thread % 16u;
    let thread_y = thread / 16u;
    let last = item.first_reference + item.reference_count - 1u;

    for (var tile = params.first_tile; tile < params.end_tile && tile * TILE_SIZE < item.reference_count; tile++) {
        let tile_start = item.first_reference + tile * TILE_SIZE;
        let sums = complete_sums(item, tile_start, thread, subgroup);
        let first = tile_start + thread_x;
        let norms = Sums(four_norms(first, last), four_norms(first + 64u, last));
        let keys0 = keys_from(sums[0], row_norms[thread_y + 0u], norms);
        let keys1 = keys_from(sums[1], row_norms[thread_y + 16u], norms);
        let keys2 = keys_from(sums[2], row_norms[thread_y + 32u], norms);
        let keys3 = keys_from(sums[3], row_norms[thread_y + 48u], norms);
        let keys4 = keys_from(sums[4], row_norms[thread_y + 64u], norms);
        let keys5 = keys_from(sums[5], row_norms[thread_y + 80u], norms);
        let keys6 = keys_from(sums[6], row_norms[thread_y + 96u], norms);
        let keys7 = keys_from(sums[7], row_norms[thread_y + 112u], norms);

        // For each of the thread's eight rows, a bit for each key that is still to be tried.
        var waiting_low = vec4(0xffu);
        var waiting_high = vec4(0xffu);
        loop {
            waiting_low.x = enqueue_passing(keys0, thread_y + 0u, first, last, waiting_low.x);
            waiting_low.y = enqueue_passing(keys1, thread_y + 16u, first, last, waiting_low.y);
            waiting_low.z = enqueue_passing(keys2, thread_y + 32u, first, last, waiting_low.z);
            waiting_low.w = enqueue_passing(keys3, thread_y + 48u, first, last, waiting_low.w);
            waiting_high.x = enqueue_passing(keys4, thread_y + 64u, first, last, waiting_high.x);
            waiting_high.y = enqueue_passing(keys5, thread_y + 80u, first, last, waiting_high.y);
            waiting_high.z = enqueue_passing(keys6, thread_y + 96u, first, last, waiting_high.z);
            waiting_high.w = enqueue_passing(keys7, thread_y + 112u, first, last, waiting_high.w);
            if any((waiting_low | waiting_high) != vec4(0u)) {
                overflowed = 1u;
            }
            if workgroupUniformLoad(&overflowed) == 0u {
                break;
            }
            flush_queues(thread);
        }
    }
    workgroupBarrier();
    merge_queues(thread);
}
