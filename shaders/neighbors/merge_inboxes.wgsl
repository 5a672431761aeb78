// Empties the inboxes of distance_pairs.wgsl into their lists, TILE of them a workgroup.
// Needs TILE, QUEUE, and from common/ one each of team_* and select_*.

// `MergeParams` in src/umap/neighbors/gpu/pairs.rs.
struct Params {
    width: u32,
    capacity: u32,
    points: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read> inboxes: array<Candidate>;
@group(0) @binding(3) var<storage, read_write> lists: array<Candidate>;

// The entry point in common/team_*.wgsl calls this for each of a workgroup's 256 threads.
fn run_thread(group: vec3<u32>, thread: u32, team: Team) {
    let point = group.x * TILE + thread;
    let last_entry = (point + 1u) * params.width - 1u;
    var posted = 0u;
    if thread < TILE {
        list_starts[thread] = point * params.width;
        atomicStore(&queued[thread], 0u);
        overflowed = 0u;
        if point < params.points {
            posted = counts[point];
            counts[point] = 0u;
            thresholds[thread] = lists[last_entry];
        }
    }
    storageBarrier();
    workgroupBarrier();

    let count = min(posted, params.capacity);
    var taken = 0u;
    loop {
        var slot = 0u;
        for (; taken < count && slot < QUEUE; taken++) {
            let candidate = inboxes[point * params.capacity + taken];
            if before(candidate, thresholds[thread]) {
                queues[thread * QUEUE + slot] = candidate;
                slot++;
            }
        }
        if slot > 0u {
            atomicStore(&queued[thread], slot);
            overflowed = 1u;
        }
        if workgroupUniformLoad(&overflowed) == 0u {
            break;
        }
        start_queues_afresh(thread, team);
    }
    storageBarrier();
    // Candidates were lost. A last bound of 0 shuts the list, and puts it in doubt.
    if posted > params.capacity {
        lists[last_entry].y = 0u;
    }
}
