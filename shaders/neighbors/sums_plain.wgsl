// Defines `tile_sums` in plain f32 arithmetic, for any distance kernel. Each thread keeps its 8 x 8 sums
// in registers, in separate variables because an indexed array may be spilled to memory.
//
// Needs STEP_VEC4S (4) and distance_term.wgsl.

@group(0) @binding(6) var<storage, read> queries: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> references: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read> centre: array<vec4<f32>>;

// The padding spreads a step's stores over the memory banks.
const TILE_STRIDE = TILE_SIZE + 2u;

// The columns of the current step, for each query and each reference of the tile.
var<workgroup> query_tile: array<vec4<f32>, STEP_VEC4S * TILE_STRIDE>;
var<workgroup> reference_tile: array<vec4<f32>, STEP_VEC4S * TILE_STRIDE>;

// Four columns of four references that lie 16 apart, arranged for `add_terms`.
fn four_references(first: u32) -> mat4x4<f32> {
    return transpose(mat4x4(
        reference_tile[first], reference_tile[first + 16u], reference_tile[first + 32u], reference_tile[first + 48u],
    ));
}

fn negate_if_needed(reference: vec4<f32>) -> vec4<f32> {
    return select(reference, -reference, DISTANCE_KERNEL == QUOTIENT && negate_references);
}

fn accumulate(sums: Sums, query: vec4<f32>, low: mat4x4<f32>, high: mat4x4<f32>) -> Sums {
    return Sums(add_terms(sums.low, query, low), add_terms(sums.high, query, high));
}

// What a thread fetches for one step: four columns of two queries and of two references.
struct Fetched {
    queries: mat2x4<f32>,
    references: mat2x4<f32>,
    // The same columns of the centre for dot products, and otherwise zeros.
    shift: vec4<f32>,
}

fn fetch(query_starts: vec2<u32>, reference_starts: vec2<u32>, fetch_vector: u32, step: u32) -> Fetched {
    var shift = vec4(0.0);
    if DISTANCE_KERNEL == DOT_PRODUCT {
        shift = centre[step + fetch_vector];
    }
    return Fetched(
        mat2x4(queries[query_starts.x + step], queries[query_starts.y + step]),
        mat2x4(references[reference_starts.x + step], references[reference_starts.y + step]),
        shift,
    );
}

// The thread's 8 x 8 sums, for the references from `tile_start` on. Every thread must call it.
fn tile_sums(item: WorkItem, tile_start: u32, thread: u32, subgroup: Subgroup) -> TileSums {
    let thread_x = thread % 16u;
    let thread_y = thread / 16u;
    // At each step, a thread fetches one vec4 from each of two queries and two references.
    let fetch_vector = thread % STEP_VEC4S;
    let fetch_rows = thread / STEP_VEC4S + vec2(0u, TILE_SIZE / 2u);
    let store_indices = fetch_vector * TILE_STRIDE + fetch_rows;
    let fetched_queries = vec2(query_id(item, fetch_rows.x), query_id(item, fetch_rows.y)) - params.first_query_id;
    let query_starts = fetched_queries * params.point_vec4s + fetch_vector;
    let last = item.first_reference + item.reference_count - 1u;
    let reference_starts = min(tile_start + fetch_rows, vec2(last)) * params.point_vec4s + fetch_vector;
    var sums0 = Sums();
    var sums1 = Sums();
    var sums2 = Sums();
    var sums3 = Sums();
    var sums4 = Sums();
    var sums5 = Sums();
    var sums6 = Sums();
    var sums7 = Sums();
    var fetched = fetch(query_starts, reference_starts, fetch_vector, 0u);
    for (var step = 0u; step < params.point_vec4s; step += STEP_VEC4S) {
        query_tile[store_indices.x] = fetched.queries[0] - fetched.shift;
        query_tile[store_indices.y] = fetched.queries[1] - fetched.shift;
        reference_tile[store_indices.x] = negate_if_needed(fetched.references[0] - fetched.shift);
        reference_tile[store_indices.y] = negate_if_needed(fetched.references[1] - fetched.shift);
        workgroupBarrier();
        // The next step's values arrive from memory during this step's arithmetic.
        fetched = fetch(query_starts, reference_starts, fetch_vector, min(step + STEP_VEC4S, params.point_vec4s - STEP_VEC4S));
        for (var vector = 0u; vector < STEP_VEC4S; vector++) {
            let low = four_references(vector * TILE_STRIDE + thread_x);
            let high = four_references(vector * TILE_STRIDE + thread_x + 64u);
            let first = vector * TILE_STRIDE + thread_y;
            sums0 = accumulate(sums0, query_tile[first + 0u], low, high);
            sums1 = accumulate(sums1, query_tile[first + 16u], low, high);
            sums2 = accumulate(sums2, query_tile[first + 32u], low, high);
            sums3 = accumulate(sums3, query_tile[first + 48u], low, high);
            sums4 = accumulate(sums4, query_tile[first + 64u], low, high);
            sums5 = accumulate(sums5, query_tile[first + 80u], low, high);
            sums6 = accumulate(sums6, query_tile[first + 96u], low, high);
            sums7 = accumulate(sums7, query_tile[first + 112u], low, high);
        }
        workgroupBarrier();
    }
    return TileSums(sums0, sums1, sums2, sums3, sums4, sums5, sums6, sums7);
}
