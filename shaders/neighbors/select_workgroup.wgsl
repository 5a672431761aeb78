// Merges the queues of queues.wgsl into their lists, on adapters without subgroups. One thread for each
// list sorts its queue in workgroup memory, then merges it into the list from the back.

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
fn merge_queues(row: u32, subgroup: Subgroup) {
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
