// Merges the queues of queues.wgsl into their lists, with one subgroup for each list.
//
// A list is cut into segments of one entry for each lane. Candidates are inserted into a segment with
// shuffles, and the entry that an insertion pushes off the end becomes a candidate for the next segment.
// A lane reads and writes only its own entries in memory, so no barrier is needed.

// Merges each lane's candidate into the list that starts at `list`, and returns the list's last entry.
fn merge_into_list(list: u32, candidate: Candidate, lane: u32, lane_count: u32) -> Candidate {
    var offered = candidate;
    var last = NO_CANDIDATE;
    for (var start = 0u; start < params.width; start += lane_count) {
        let last_lane = min(lane_count, params.width - start) - 1u;
        var entry = NO_CANDIDATE;
        if lane <= last_lane {
            entry = lists[list + start + lane];
        }
        loop {
            last = subgroupShuffle(entry, last_lane);
            let source_lane = subgroupMin(select(lane_count, lane, sorts_before(offered, last)));
            if source_lane == lane_count {
                break;
            }
            let inserted = subgroupShuffle(offered, source_lane);
            let previous = subgroupShuffle(entry, max(lane, 1u) - 1u);
            let shifted = select(inserted, previous, lane > 0u && sorts_before(inserted, previous));
            entry = select(entry, shifted, sorts_before(inserted, entry));
            offered = select(offered, last, lane == source_lane);
        }
        if lane <= last_lane {
            lists[list + start + lane] = entry;
        }
    }
    return last;
}

// Merges every queue into its list, and updates the thresholds.
fn merge_queues(thread: u32, subgroup: Subgroup) {
    for (var row = subgroup.index; row < TILE_SIZE; row += subgroup.count) {
        let count = min(atomicLoad(&queue_lengths[row]), QUEUE_CAPACITY);
        for (var first = 0u; first < count; first += subgroup.size) {
            var candidate = NO_CANDIDATE;
            if first + subgroup.lane < count {
                candidate = queues[row * QUEUE_CAPACITY + first + subgroup.lane];
            }
            let last = merge_into_list(list_starts[row], candidate, subgroup.lane, subgroup.size);
            if subgroup.lane == 0u {
                thresholds[row] = last;
            }
        }
    }
}
