// A tile's sums in f32, for tile.wgsl. Each thread keeps its 8 x 8 in registers, written
// out by name because an indexed array may be spilled to memory. Needs STEP_QUADS (4).

@group(0) @binding(6) var<storage, read> queries: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> references: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read> centre: array<vec4<f32>>;

// The padding spreads a step's stores over the memory banks.
const PITCH = TILE + 2u;

var<workgroup> query_tile: array<vec4<f32>, STEP_QUADS * PITCH>;
var<workgroup> reference_tile: array<vec4<f32>, STEP_QUADS * PITCH>;

fn four_references(first: u32) -> mat4x4<f32> {
    return transpose(mat4x4(
        reference_tile[first], reference_tile[first + 16u], reference_tile[first + 32u], reference_tile[first + 48u],
    ));
}

fn facing(reference: vec4<f32>) -> vec4<f32> {
    return select(reference, -reference, FORM == QUOTIENT && mirrors_references);
}

fn accumulate(sums: Sums, query: vec4<f32>, low: mat4x4<f32>, high: mat4x4<f32>) -> Sums {
    return Sums(add_terms(sums.low, query, low), add_terms(sums.high, query, high));
}

fn tile_sums(visit: Visit, tile_start: u32, thread: u32, team: Team) -> TileSums {
    let across = thread % 16u;
    let down = thread / 16u;
    // Each step, a thread fetches one quad of two queries and of two references.
    let fetch_quad = thread % STEP_QUADS;
    let fetch_rows = thread / STEP_QUADS + vec2(0u, TILE / 2u);
    let store_at = fetch_quad * PITCH + fetch_rows;
    let fetched_queries = vec2(visitor(visit, fetch_rows.x), visitor(visit, fetch_rows.y)) - params.first_query_id;
    let query_at = fetched_queries * params.quads + fetch_quad;
    let last = visit.first_reference + visit.references - 1u;
    let reference_at = min(tile_start + fetch_rows, vec2(last)) * params.quads + fetch_quad;
    var sums0 = Sums();
    var sums1 = Sums();
    var sums2 = Sums();
    var sums3 = Sums();
    var sums4 = Sums();
    var sums5 = Sums();
    var sums6 = Sums();
    var sums7 = Sums();
    for (var step = 0u; step < params.quads; step += STEP_QUADS) {
        var shift = vec4(0.0);
        if FORM == DOT_PRODUCT {
            shift = centre[step + fetch_quad];
        }
        query_tile[store_at.x] = queries[query_at.x + step] - shift;
        query_tile[store_at.y] = queries[query_at.y + step] - shift;
        reference_tile[store_at.x] = facing(references[reference_at.x + step] - shift);
        reference_tile[store_at.y] = facing(references[reference_at.y + step] - shift);
        workgroupBarrier();
        for (var quad = 0u; quad < STEP_QUADS; quad++) {
            let low = four_references(quad * PITCH + across);
            let high = four_references(quad * PITCH + across + 64u);
            let q = quad * PITCH + down;
            sums0 = accumulate(sums0, query_tile[q + 0u], low, high);
            sums1 = accumulate(sums1, query_tile[q + 16u], low, high);
            sums2 = accumulate(sums2, query_tile[q + 32u], low, high);
            sums3 = accumulate(sums3, query_tile[q + 48u], low, high);
            sums4 = accumulate(sums4, query_tile[q + 64u], low, high);
            sums5 = accumulate(sums5, query_tile[q + 80u], low, high);
            sums6 = accumulate(sums6, query_tile[q + 96u], low, high);
            sums7 = accumulate(sums7, query_tile[q + 112u], low, high);
        }
        workgroupBarrier();
    }
    return TileSums(sums0, sums1, sums2, sums3, sums4, sums5, sums6, sums7);
}
