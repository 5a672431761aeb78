// A workgroup's queues of candidates, one for each of its TILE_SIZE lists, and their merging into the lists.
//
// One thread for each list sorts its queue in workgroup memory, then merges it into the list from the back. A whole
// subgroup for each list would read memory more regularly, but was measured to be slower at every width.

// Where each list begins in `lists`.
var<workgroup> list_starts: array<u32, TILE_SIZE>;
// The last entry of each list, which a candidate must beat.
var<workgroup> thresholds: array<Candidate, TILE_SIZE>;
var<workgroup> queues: array<Candidate, TILE_SIZE * QUEUE_CAPACITY>;
// A length exceeds QUEUE_CAPACITY once a candidate has found the queue full.
var<workgroup> queue_lengths: array<atomic<u32>, TILE_SIZE>;
// Nonzero when the queues must be flushed before the workgroup can go on.
var<workgroup> overflowed: u32;

// An insertion sort of the `count` candidates from index `queue` on.
fn sort_queue(queue: u32, count: u32) {
    for (var next = 1u; next < count; next++) {
        let moving = queues[queue + next];
        var slot = next;
        for (; slot > 0u && sorts_before(moving, queues[queue + slot - 1u]); slot--) {
            queues[queue + slot] = queues[queue + slot - 1u];
        }
        queues[queue + slot] = moving;
    }
}

// Merges the queue of the thread's row into its list, and updates the row's threshold.
fn merge_queues(row: u32) {
    if row >= TILE_SIZE {
        return;
    }
    var queue_remaining = min(atomicLoad(&queue_lengths[row]), QUEUE_CAPACITY);
    if queue_remaining == 0u {
        return;
    }
    let queue = row * QUEUE_CAPACITY;
    let list = list_starts[row];
    sort_queue(queue, queue_remaining);
    var list_remaining = params.width;
    while queue_remaining > 0u {
        let slot = list_remaining + queue_remaining - 1u;
        var largest = queues[queue + queue_remaining - 1u];
        let list_entry = lists[list + max(list_remaining, 1u) - 1u];
        if list_remaining > 0u && sorts_before(largest, list_entry) {
            largest = list_entry;
            list_remaining--;
        } else {
            queue_remaining--;
        }
        if slot < params.width {
            lists[list + slot] = largest;
        }
    }
    thresholds[row] = lists[list + params.width - 1u];
}

// Merges the queues into the lists, and empties them. Every thread of the workgroup must call it.
fn flush_queues(thread: u32) {
    merge_queues(thread);
    workgroupBarrier();
    if thread < TILE_SIZE {
        atomicStore(&queue_lengths[thread], 0u);
        overflowed = 0u;
    }
    workgroupBarrier();
}
