// Empties those of queues.wgsl into their lists, one subgroup a list.
//
// A list is cut into segments of one entry a lane. Candidates are inserted into a segment with
// shuffles, and what each pushes off its end becomes a candidate for the next segment. A lane only
// ever touches its own slots in memory, so no barrier is needed.

// Merges one candidate a lane into a list, and returns the list's last entry.
fn merge_into_list(list: u32, candidate: Candidate, lane: u32, lanes: u32) -> Candidate {
    var offered = candidate;
    var last = NO_CANDIDATE;
    for (var start = 0u; start < params.width; start += lanes) {
        let last_lane = min(lanes, params.width - start) - 1u;
        var held = NO_CANDIDATE;
        if lane <= last_lane {
            held = lists[list + start + lane];
        }
        loop {
            last = subgroupShuffle(held, last_lane);
            let giver = subgroupMin(select(lanes, lane, before(offered, last)));
            if giver == lanes {
                break;
            }
            let entering = subgroupShuffle(offered, giver);
            let left = subgroupShuffle(held, max(lane, 1u) - 1u);
            let shifted = select(entering, left, lane > 0u && before(entering, left));
            held = select(held, shifted, before(entering, held));
            offered = select(offered, last, lane == giver);
        }
        if lane <= last_lane {
            lists[list + start + lane] = held;
        }
    }
    return last;
}

fn empty_queues(thread: u32, team: Team) {
    for (var row = team.index; row < TILE; row += team.count) {
        let count = min(atomicLoad(&queued[row]), QUEUE);
        for (var first = 0u; first < count; first += team.lanes) {
            var candidate = NO_CANDIDATE;
            if first + team.lane < count {
                candidate = queues[row * QUEUE + first + team.lane];
            }
            let last = merge_into_list(list_starts[row], candidate, team.lane, team.lanes);
            if team.lane == 0u {
                thresholds[row] = last;
            }
        }
    }
}
