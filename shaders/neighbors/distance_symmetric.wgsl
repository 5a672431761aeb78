// Compares points with each other, using each distance for both of its points. A workgroup takes one
// tile of distances: the points of tile i against those of tile (i + offset) % tile count. A candidate
// that beats the last of a point's list is appended to that point's pending buffer, which
// merge_pending.wgsl later merges into the list.
//
// Needs TILE_SIZE (128), DISTANCE_KERNEL, tile.wgsl, and one each of sums_*.wgsl and entry_*.wgsl.

// Matches `SymmetricParams` in src/umap/neighbors/gpu/symmetric.rs.
struct Params {
    point_vec4s: u32,
    // The number of entries in a list.
    width: u32,
    // The number of entries in a point's pending buffer.
    capacity: u32,
    point_count: u32,
    // Always 0. It is here because sums_*.wgsl reads it.
    first_query_id: u32,
    first_tile: u32,
    first_offset: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// How many candidates were offered to each pending buffer, including any that did not fit.
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> pending: array<Candidate>;
@group(0) @binding(5) var<storage, read> lists: array<Candidate>;

// The key that a candidate must beat: for each row of the tile, then for each column.
var<workgroup> thresholds: array<u32, 2u * TILE_SIZE>;
var<workgroup> row_norms: array<f32, TILE_SIZE>;

// The id of the point in a row of the tile. A short tile repeats its last point.
fn query_id(item: WorkItem, row: u32) -> u32 {
    return item.first_query + min(row, item.query_count - 1u);
}

fn append_pending(point: u32, candidate: Candidate) {
    let slot = atomicAdd(&counts[point], 1u);
    if slot < params.capacity {
        pending[point * params.capacity + slot] = candidate;
    }
}

fn four_thresholds(first: u32) -> vec4<u32> {
    return vec4(thresholds[first], thresholds[first + 16u], thresholds[first + 32u], thresholds[first + 48u]);
}

// Appends each of a thread's eight distances in `row` to the pending buffer of either point whose
// threshold it beats. A key that only equals the threshold is not needed, since the last entry of the
// list is still a lower bound for it.
fn append_passing(sums: Sums, item: WorkItem, row: u32, thread_x: u32, norms: Sums, column_thresholds: Keys) {
    let query = query_id(item, row);
    let keys = keys_from(sums, row_norms[row], norms);
    let row_threshold = thresholds[row];
    var remaining = to_bitmask(
        keys.low < max(column_thresholds.low, vec4(row_threshold)),
        keys.high < max(column_thresholds.high, vec4(row_threshold)),
    );
    for (; remaining != 0u && row < item.query_count; remaining &= remaining - 1u) {
        let column = thread_x + 16u * firstTrailingBit(remaining);
        let key = key_at(keys, firstTrailingBit(remaining));
        if key < row_threshold && column < item.reference_count {
            append_pending(query, Candidate(item.first_reference + column, key));
        }
        if key < thresholds[TILE_SIZE + column] {
            append_pending(item.first_reference + column, Candidate(query, key));
        }
    }
}

// The entry point in entry_*.wgsl calls this for each of a workgroup's 256 threads.
fn run_thread(group: vec3<u32>, thread: u32, subgroup: Subgroup) {
    let tile_count = (params.point_count + TILE_SIZE - 1u) / TILE_SIZE;
    let tile = params.first_tile + group.y;
    let offset = params.first_offset + group.x;
    // At an offset of half the tile count, each pair of tiles would come up twice.
    if 2u * offset == tile_count && tile >= offset {
        return;
    }
    let first_ids = vec2(tile, (tile + offset) % tile_count) * TILE_SIZE;
    let lengths = min(params.point_count - first_ids, vec2(TILE_SIZE));
    let item = WorkItem(first_ids.x, lengths.x, first_ids.y, lengths.y, 0u);

    let is_row = thread < TILE_SIZE;
    let point = select(first_ids.y, first_ids.x, is_row) + thread % TILE_SIZE;
    // Where a tile is compared with itself, its rows alone cover every pair.
    let takes_candidates = point < params.point_count && (is_row || offset > 0u);
    thresholds[thread] =
        select(0u, lists[(min(point, params.point_count - 1u) + 1u) * params.width - 1u].y, takes_candidates);
    if is_row {
        row_norms[thread] = query_norms[query_id(item, thread)];
    }

    // The barriers in `tile_sums` also make the thresholds and the norms visible to all threads.
    let sums = tile_sums(item, first_ids.y, thread, subgroup);
    let thread_x = thread % 16u;
    let thread_y = thread / 16u;
    let last = params.point_count - 1u;
    let norms = Sums(four_norms(first_ids.y + thread_x, last), four_norms(first_ids.y + thread_x + 64u, last));
    let column_thresholds = Keys(four_thresholds(TILE_SIZE + thread_x), four_thresholds(TILE_SIZE + thread_x + 64u));
    append_passing(sums[0], item, thread_y + 0u, thread_x, norms, column_thresholds);
    append_passing(sums[1], item, thread_y + 16u, thread_x, norms, column_thresholds);
    append_passing(sums[2], item, thread_y + 32u, thread_x, norms, column_thresholds);
    append_passing(sums[3], item, thread_y + 48u, thread_x, norms, column_thresholds);
    append_passing(sums[4], item, thread_y + 64u, thread_x, norms, column_thresholds);
    append_passing(sums[5], item, thread_y + 80u, thread_x, norms, column_thresholds);
    append_passing(sums[6], item, thread_y + 96u, thread_x, norms, column_thresholds);
    append_passing(sums[7], item, thread_y + 112u, thread_x, norms, column_thresholds);
}
