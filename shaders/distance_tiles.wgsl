// Distances in 128 x 128 tiles, fused with top-k selection: no distance is ever stored unless it
// beats its row's threshold.
//
// A workgroup takes one visit: up to 128 queries and a range of references. Candidates that pass
// wait in a short queue a row. When one overflows, `empty_queues` merges all of them into the
// sorted lists in storage, and tightens the thresholds.
//
// Needs TILE (128), QUEUE, FORM, one of common/sums_*.wgsl and one of common/select_*.wgsl.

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

// `Visit` in src/umap/neighbors/gpu/scan.rs.
struct Visit {
    first_visitor: u32,
    visitors: u32,
    first_reference: u32,
    references: u32,
    first_list: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> visits: array<Visit>;
@group(0) @binding(2) var<storage, read> visitors: array<u32>;
@group(0) @binding(3) var<storage, read> query_norms: array<f32>;
@group(0) @binding(4) var<storage, read> reference_norms: array<f32>;
@group(0) @binding(5) var<storage, read_write> lists: array<Candidate>;

var<workgroup> list_starts: array<u32, TILE>;
var<workgroup> row_norms: array<f32, TILE>;
var<workgroup> thresholds: array<Candidate, TILE>;
var<workgroup> queues: array<Candidate, TILE * QUEUE>;
var<workgroup> queued: array<atomic<u32>, TILE>;
var<workgroup> overflowed: u32;

// One query against a thread's eight references, which lie 16 rows apart.
struct Sums {
    low: vec4<f32>,
    high: vec4<f32>,
}

// A thread's eight queries, which lie 16 rows apart too.
alias TileSums = array<Sums, 8>;

struct Keys {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn four_norms(first: u32, last: u32) -> vec4<f32> {
    let rows = min(first + vec4(0u, 16u, 32u, 48u), vec4(last));
    return vec4(reference_norms[rows.x], reference_norms[rows.y], reference_norms[rows.z], reference_norms[rows.w]);
}

// Clamped as integers, which also turns -0 into 0.
fn ordered_bits(distances: vec4<f32>) -> vec4<u32> {
    return vec4<u32>(max(bitcast<vec4<i32>>(distances), vec4(0)));
}

fn keys_from(sums: Sums, row: u32, norms: Sums) -> Keys {
    if FORM == DOT_PRODUCT {
        let norm = row_norms[row];
        return Keys(ordered_bits(norm + norms.low - 2.0 * sums.low), ordered_bits(norm + norms.high - 2.0 * sums.high));
    }
    return Keys(ordered_bits(sums.low), ordered_bits(sums.high));
}

fn passing(keys: vec4<u32>, threshold: u32) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u), keys <= vec4(threshold));
    return bits.x | bits.y | bits.z | bits.w;
}

// Queues those of the `waiting` keys (a bit each) that pass, and returns those that found no room.
fn offer(keys: Keys, row: u32, first: u32, last: u32, waiting: u32) -> u32 {
    let threshold = thresholds[row];
    var left = waiting & (passing(keys.low, threshold.y) | (passing(keys.high, threshold.y) << 4u));
    while left != 0u {
        let index = firstTrailingBit(left);
        let four = select(keys.low, keys.high, index >= 4u);
        let two = select(four.xy, four.zw, (index & 2u) != 0u);
        let reference = first + 16u * index;
        let candidate = Candidate(params.first_reference_id + reference, select(two.x, two.y, (index & 1u) != 0u));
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

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32, team: Team) {
    let visit = visits[group.x];
    open_lists(visit, thread);

    let across = thread % 16u;
    let down = thread / 16u;
    let last = visit.first_reference + visit.references - 1u;

    for (var tile = params.first_tile; tile < params.end_tile && tile * TILE < visit.references; tile++) {
        let tile_start = visit.first_reference + tile * TILE;
        let sums = tile_sums(visit, tile_start, thread, team);
        let first = tile_start + across;
        let norms = Sums(four_norms(first, last), four_norms(first + 64u, last));
        let keys0 = keys_from(sums[0], down + 0u, norms);
        let keys1 = keys_from(sums[1], down + 16u, norms);
        let keys2 = keys_from(sums[2], down + 32u, norms);
        let keys3 = keys_from(sums[3], down + 48u, norms);
        let keys4 = keys_from(sums[4], down + 64u, norms);
        let keys5 = keys_from(sums[5], down + 80u, norms);
        let keys6 = keys_from(sums[6], down + 96u, norms);
        let keys7 = keys_from(sums[7], down + 112u, norms);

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
            empty_queues(thread, team);
            workgroupBarrier();
            if thread < TILE {
                atomicStore(&queued[thread], 0u);
                overflowed = 0u;
            }
            workgroupBarrier();
        }
    }
    workgroupBarrier();
    empty_queues(thread, team);
}
