// A tile's dot products on the matrix units, for tile.wgsl, from the fragments of
// pack_halves.wgsl. Needs 32-lane subgroups, and visits of consecutive queries that begin, as the
// references do, on a whole tile.

enable f16;
enable wgpu_cooperative_matrix;

@group(0) @binding(6) var<storage, read> queries: array<f16>;
@group(0) @binding(7) var<storage, read> references: array<f16>;

alias Queries = coop_mat16x16<f16, A>;
alias References = coop_mat16x16<f16, B>;
alias Products = coop_mat16x16<f32, C>;

const FRAGMENT = 256u;
const UNROLLED = 4u;
// The padding spreads two rows over the memory banks.
const PITCH = TILE + 16u;

// Half a tile: the whole would not fit workgroup memory.
var<workgroup> products: array<f32, TILE / 2u * PITCH>;

fn four_products(first: u32) -> vec4<f32> {
    return PRODUCT_SCALE * vec4(products[first], products[first + 16u], products[first + 32u], products[first + 48u]);
}

fn sums_of(row: u32, across: u32) -> Sums {
    return Sums(four_products(row * PITCH + across), four_products(row * PITCH + across + 64u));
}

// A subgroup takes 16 rows of each half of the tile, and 64 columns.
var<private> top0: Products;
var<private> top1: Products;
var<private> top2: Products;
var<private> top3: Products;
var<private> bottom0: Products;
var<private> bottom1: Products;
var<private> bottom2: Products;
var<private> bottom3: Products;

// `band` is the length of 16 points.
fn add_products(query_at: u32, reference_at: u32, band: u32) {
    let upper = coopLoadT<Queries>(&queries[query_at], 16u);
    let lower = coopLoadT<Queries>(&queries[query_at + 4u * band], 16u);
    let others0 = coopLoad<References>(&references[reference_at + 0u * band], 16u);
    let others1 = coopLoad<References>(&references[reference_at + 1u * band], 16u);
    let others2 = coopLoad<References>(&references[reference_at + 2u * band], 16u);
    let others3 = coopLoad<References>(&references[reference_at + 3u * band], 16u);
    top0 = coopMultiplyAdd(upper, others0, top0);
    top1 = coopMultiplyAdd(upper, others1, top1);
    top2 = coopMultiplyAdd(upper, others2, top2);
    top3 = coopMultiplyAdd(upper, others3, top3);
    bottom0 = coopMultiplyAdd(lower, others0, bottom0);
    bottom1 = coopMultiplyAdd(lower, others1, bottom1);
    bottom2 = coopMultiplyAdd(lower, others2, bottom2);
    bottom3 = coopMultiplyAdd(lower, others3, bottom3);
}

fn tile_sums(visit: Visit, tile_start: u32, thread: u32, team: Team) -> TileSums {
    let row = team.index / 2u * 16u;
    let column = team.index % 2u * 64u;
    let length = 4u * params.quads;
    let band = 16u * length;
    let query_at = (visitor(visit, 0u) - params.first_query_id + row) * length;
    let reference_at = (tile_start + column) * length;
    top0 = Products();
    top1 = Products();
    top2 = Products();
    top3 = Products();
    bottom0 = Products();
    bottom1 = Products();
    bottom2 = Products();
    bottom3 = Products();
    var step = 0u;
    for (; step + UNROLLED * FRAGMENT <= band; step += UNROLLED * FRAGMENT) {
        // A fixed count is unrolled, which lets the reads overlap.
        for (var inner = 0u; inner < UNROLLED * FRAGMENT; inner += FRAGMENT) {
            add_products(query_at + step + inner, reference_at + step + inner, band);
        }
    }
    for (; step < band; step += FRAGMENT) {
        add_products(query_at + step, reference_at + step, band);
    }

    let store_at = row * PITCH + column;
    let across = thread % 16u;
    let down = thread / 16u;
    var sums: TileSums;
    coopStoreT(top0, &products[store_at + 0u], PITCH);
    coopStoreT(top1, &products[store_at + 16u], PITCH);
    coopStoreT(top2, &products[store_at + 32u], PITCH);
    coopStoreT(top3, &products[store_at + 48u], PITCH);
    workgroupBarrier();
    sums[0] = sums_of(down + 0u, across);
    sums[1] = sums_of(down + 16u, across);
    sums[2] = sums_of(down + 32u, across);
    sums[3] = sums_of(down + 48u, across);
    workgroupBarrier();
    coopStoreT(bottom0, &products[store_at + 0u], PITCH);
    coopStoreT(bottom1, &products[store_at + 16u], PITCH);
    coopStoreT(bottom2, &products[store_at + 32u], PITCH);
    coopStoreT(bottom3, &products[store_at + 48u], PITCH);
    workgroupBarrier();
    sums[4] = sums_of(down + 0u, across);
    sums[5] = sums_of(down + 16u, across);
    sums[6] = sums_of(down + 32u, across);
    sums[7] = sums_of(down + 48u, across);
    return sums;
}
