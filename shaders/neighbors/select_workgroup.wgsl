// Empties those of queues.wgsl into their lists where there are no subgroups: one
// thread a list sorts its queue in workgroup memory, then merges it in from the back.

fn sort_queue(queue: u32, count: u32) {
    for (var next = 1u; next < count; next++) {
        let moving = queues[queue + next];
        var slot = next;
        for (; slot > 0u && before(moving, queues[queue + slot - 1u]); slot--) {
            queues[queue + slot] = queues[queue + slot - 1u];
        }
        queues[queue + slot] = moving;
    }
}

fn empty_queues(row: u32, team: Team) {
    if row >= TILE {
        return;
    }
    var waiting = min(atomicLoad(&queued[row]), QUEUE);
    if waiting == 0u {
        return;
    }
    let queue = row * QUEUE;
    let list = list_starts[row];
    sort_queue(queue, waiting);
    var listed = params.width;
    while waiting > 0u {
        let slot = listed + waiting - 1u;
        var largest = queues[queue + waiting - 1u];
        let resident = lists[list + max(listed, 1u) - 1u];
        if listed > 0u && before(largest, resident) {
            largest = resident;
            listed--;
        } else {
            waiting--;
        }
        if slot < params.width {
            lists[list + slot] = largest;
        }
    }
    thresholds[row] = lists[list + params.width - 1u];
}
