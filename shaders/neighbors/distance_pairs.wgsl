// One tile a workgroup, of points against themselves: tile i against tile i + offset, counted round
// the end. Each distance serves both of its points. One that beats a point's list goes to that
// point's inbox, which merge_inboxes.wgsl empties.
//
// Needs TILE (128), FORM, and from common/ one each of sums_* and team_*.

// `PairParams` in src/umap/neighbors/gpu/pairs.rs.
struct Params {
    quads: u32,
    width: u32,
    capacity: u32,
    points: u32,
    first_query_id: u32,
    first_tile: u32,
    first_offset: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> inboxes: array<Candidate>;
@group(0) @binding(5) var<storage, read> lists: array<Candidate>;

// The key that each row must beat, then each column.
var<workgroup> limits: array<u32, 2u * TILE>;
var<workgroup> row_norms: array<f32, TILE>;

fn visitor(visit: Visit, row: u32) -> u32 {
    return visit.first_visitor + min(row, visit.visitors - 1u);
}

fn post(point: u32, candidate: Candidate) {
    let slot = atomicAdd(&counts[point], 1u);
    if slot < params.capacity {
        inboxes[point * params.capacity + slot] = candidate;
    }
}

fn four_limits(first: u32) -> vec4<u32> {
    return vec4(limits[first], limits[first + 16u], limits[first + 32u], limits[first + 48u]);
}

// A key that only equals a list's last is not needed: the list's bound holds for it all the same.
fn offer(sums: Sums, visit: Visit, row: u32, across: u32, norms: Sums, column_limits: Keys) {
    let query = visitor(visit, row);
    let keys = keys_from(sums, row_norms[row], norms);
    let limit = limits[row];
    var left = bits_of(keys.low < max(column_limits.low, vec4(limit)), keys.high < max(column_limits.high, vec4(limit)));
    for (; left != 0u && row < visit.visitors; left &= left - 1u) {
        let column = across + 16u * firstTrailingBit(left);
        let key = key_at(keys, firstTrailingBit(left));
        if key < limit && column < visit.references {
            post(query, Candidate(visit.first_reference + column, key));
        }
        if key < limits[TILE + column] {
            post(visit.first_reference + column, Candidate(query, key));
        }
    }
}

// The entry point in common/team_*.wgsl calls this for each of a workgroup's 256 threads.
fn run_thread(group: vec3<u32>, thread: u32, team: Team) {
    let tiles = (params.points + TILE - 1u) / TILE;
    let tile = params.first_tile + group.y;
    let offset = params.first_offset + group.x;
    // Half way round, two tiles would meet each other twice.
    if 2u * offset == tiles && tile >= offset {
        return;
    }
    let firsts = vec2(tile, (tile + offset) % tiles) * TILE;
    let lengths = min(params.points - firsts, vec2(TILE));
    let visit = Visit(firsts.x, lengths.x, firsts.y, lengths.y, 0u);

    let is_row = thread < TILE;
    let point = select(firsts.y, firsts.x, is_row) + thread % TILE;
    // Within one tile, the rows see every pair already.
    let is_listening = point < params.points && (is_row || offset > 0u);
    limits[thread] = select(0u, lists[(min(point, params.points - 1u) + 1u) * params.width - 1u].y, is_listening);
    if is_row {
        row_norms[thread] = query_norms[visitor(visit, thread)];
    }

    // Its barriers also publish the limits and the norms.
    let sums = tile_sums(visit, firsts.y, thread, team);
    let across = thread % 16u;
    let down = thread / 16u;
    let last = params.points - 1u;
    let norms = Sums(four_norms(firsts.y + across, last), four_norms(firsts.y + across + 64u, last));
    let column_limits = Keys(four_limits(TILE + across), four_limits(TILE + across + 64u));
    offer(sums[0], visit, down + 0u, across, norms, column_limits);
    offer(sums[1], visit, down + 16u, across, norms, column_limits);
    offer(sums[2], visit, down + 32u, across, norms, column_limits);
    offer(sums[3], visit, down + 48u, across, norms, column_limits);
    offer(sums[4], visit, down + 64u, across, norms, column_limits);
    offer(sums[5], visit, down + 80u, across, norms, column_limits);
    offer(sums[6], visit, down + 96u, across, norms, column_limits);
    offer(sums[7], visit, down + 112u, across, norms, column_limits);
}
