// Distances in 128 x 128 tiles, fused with top-k selection: no distance is ever stored unless it
// beats its row's threshold.
//
// A workgroup takes one visit: up to 128 queries and a range of references. Candidates that pass
// wait in a short queue a row. When one overflows, `empty_queues` merges all of them into the
// sorted lists in storage, and tightens the thresholds.
//
// Needs TILE (128), QUEUE, FORM, and from common/ one each of sums_*, team_* and select_*.

// `TileParams` in src/umap/neighbors/gpu/scan.rs.
struct Params {
    quads: u32,
    width: u32,
    first_run_id: u32,
    first_query_id: u32,
    first_reference_id: u32,
    first_tile: u32,
    end_tile: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> visits: array<Visit>;
@group(0) @binding(2) var<storage, read> visitors: array<u32>;
@group(0) @binding(5) var<storage, read_write> lists: array<Candidate>;

var<workgroup> row_norms: array<f32, TILE>;

// Queues those of the `waiting` keys (a bit each) that pass, and returns those that found no room.
fn offer(keys: Keys, row: u32, first: u32, last: u32, waiting: u32) -> u32 {
    let threshold = thresholds[row];
    var left = waiting & bits_of(keys.low <= vec4(threshold.y), keys.high <= vec4(threshold.y));
    while left != 0u {
        let index = firstTrailingBit(left);
        let reference = first + 16u * index;
        let candidate = Candidate(params.first_reference_id + reference, key_at(keys, index));
        if reference <= last && before(candidate, threshold) {
            let slot = atomicAdd(&queued[row], 1u);
            if slot >= QUEUE {
                break;
            }
            queues[row * QUEUE + slot] = candidate;
        }
        left &= left - 1u;
    }
    return left;
}

// A short tile repeats its last query.
fn visitor(visit: Visit, row: u32) -> u32 {
    return visitors[visit.first_visitor + min(row, visit.visitors - 1u)];
}

fn open_lists(visit: Visit, row: u32) {
    if row < TILE {
        let id = visitor(visit, row);
        let list = (visit.first_list + id - params.first_run_id) * params.width;
        list_starts[row] = list;
        row_norms[row] = query_norms[id - params.first_query_id];
        // Nothing comes before (0, 0), so the repeats queue nothing.
        thresholds[row] = select(Candidate(), lists[list + params.width - 1u], row < visit.visitors);
        atomicStore(&queued[row], 0u);
        overflowed = 0u;
    }
    storageBarrier();
    workgroupBarrier();
}

fn whole_sums(visit: Visit, tile_start: u32, thread: u32, team: Team) -> TileSums {
    if FORM != QUOTIENT {
        return tile_sums(visit, tile_start, thread, team);
    }
    mirrors_references = true;
    var totals = tile_sums(visit, tile_start, thread, team);
    mirrors_references = false;
    var sums = tile_sums(visit, tile_start, thread, team);
    for (var row = 0u; row < 8u; row++) {
        sums[row] = Sums(quotient(sums[row].low, totals[row].low), quotient(sums[row].high, totals[row].high));
    }
    return sums;
}

// The entry point in common/team_*.wgsl calls this for each of a workgroup's 256 threads.
fn run_thread(group: vec3<u32>, thread: u32, team: Team) {
    let visit = visits[group.x];
    open_lists(visit, thread);

    let across = thread % 16u;
    let down = thread / 16u;
    let last = visit.first_reference + visit.references - 1u;

    for (var tile = params.first_tile; tile < params.end_tile && tile * TILE < visit.references; tile++) {
        let tile_start = visit.first_reference + tile * TILE;
        let sums = whole_sums(visit, tile_start, thread, team);
        let first = tile_start + across;
        let norms = Sums(four_norms(first, last), four_norms(first + 64u, last));
        let keys0 = keys_from(sums[0], row_norms[down + 0u], norms);
        let keys1 = keys_from(sums[1], row_norms[down + 16u], norms);
        let keys2 = keys_from(sums[2], row_norms[down + 32u], norms);
        let keys3 = keys_from(sums[3], row_norms[down + 48u], norms);
        let keys4 = keys_from(sums[4], row_norms[down + 64u], norms);
        let keys5 = keys_from(sums[5], row_norms[down + 80u], norms);
        let keys6 = keys_from(sums[6], row_norms[down + 96u], norms);
        let keys7 = keys_from(sums[7], row_norms[down + 112u], norms);

        var waiting_low = vec4(0xffu);
        var waiting_high = vec4(0xffu);
        loop {
            waiting_low.x = offer(keys0, down + 0u, first, last, waiting_low.x);
            waiting_low.y = offer(keys1, down + 16u, first, last, waiting_low.y);
            waiting_low.z = offer(keys2, down + 32u, first, last, waiting_low.z);
            waiting_low.w = offer(keys3, down + 48u, first, last, waiting_low.w);
            waiting_high.x = offer(keys4, down + 64u, first, last, waiting_high.x);
            waiting_high.y = offer(keys5, down + 80u, first, last, waiting_high.y);
            waiting_high.z = offer(keys6, down + 96u, first, last, waiting_high.z);
            waiting_high.w = offer(keys7, down + 112u, first, last, waiting_high.w);
            if any((waiting_low | waiting_high) != vec4(0u)) {
                overflowed = 1u;
            }
            if workgroupUniformLoad(&overflowed) == 0u {
                break;
            }
            start_queues_afresh(thread, team);
        }
    }
    workgroupBarrier();
    empty_queues(thread, team);
}
