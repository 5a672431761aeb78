// Defines `tile_sums` with cooperative matrices: a tile's dot products on the matrix units, from the
// fragments that pack_f16.wgsl stores. Needs 32-lane subgroups, and work items whose queries are
// consecutive and whose queries and references both begin on a tile boundary.

enable f16;
enable wgpu_cooperative_matrix;

@group(0) @binding(6) var<storage, read> queries: array<f16>;
@group(0) @binding(7) var<storage, read> references: array<f16>;

alias Queries = coop_mat16x16<f16, A>;
alias References = coop_mat16x16<f16, B>;
alias Products = coop_mat16x16<f32, C>;

// A fragment is 16 points by 16 columns.
const FRAGMENT_VALUES = 256u;
const UNROLLED_FRAGMENTS = 4u;
// The padding spreads two rows of `products` over the memory banks.
const ROW_STRIDE = TILE_SIZE + 16u;

// Holds half a tile at a time, since a whole tile would not fit workgroup memory.
var<workgroup> products: array<f32, TILE_SIZE / 2u * ROW_STRIDE>;

fn four_products(first: u32) -> vec4<f32> {
    return PRODUCT_SCALE * vec4(products[first], products[first + 16u], products[first + 32u], products[first + 48u]);
}

fn sums_of(row: u32, thread_x: u32) -> Sums {
    return Sums(four_products(row * ROW_STRIDE + thread_x), four_products(row * ROW_STRIDE + thread_x + 64u));
}

// The accumulators. A subgroup takes 16 rows of the tile's top half and 16 of its bottom half, by 64 columns.
var<private> top0: Products;
var<private> top1: Products;
var<private> top2: Products;
var<private> top3: Products;
var<private> bottom0: Products;
var<private> bottom1: Products;
var<private> bottom2: Products;
var<private> bottom3: Products;

// Adds the products of one fragment's 16 columns. `band_values` is the number of values in 16 points.
fn add_products(query_start: u32, reference_start: u32, band_values: u32) {
    let upper = coopLoadT<Queries>(&queries[query_start], 16u);
    let lower = coopLoadT<Queries>(&queries[query_start + 4u * band_values], 16u);
    let references0 = coopLoad<References>(&references[reference_start + 0u * band_values], 16u);
    let references1 = coopLoad<References>(&references[reference_start + 1u * band_values], 16u);
    let references2 = coopLoad<References>(&references[reference_start + 2u * band_values], 16u);
    let references3 = coopLoad<References>(&references[reference_start + 3u * band_values], 16u);
    top0 = coopMultiplyAdd(upper, references0, top0);
    top1 = coopMultiplyAdd(upper, references1, top1);
    top2 = coopMultiplyAdd(upper, references2, top2);
    top3 = coopMultiplyAdd(upper, references3, top3);
    bottom0 = coopMultiplyAdd(lower, references0, bottom0);
    bottom1 = coopMultiplyAdd(lower, references1, bottom1);
    bottom2 = coopMultiplyAdd(lower, references2, bottom2);
    bottom3 = coopMultiplyAdd(lower, references3, bottom3);
}

// The thread's 8 x 8 dot products, for the references from `tile_start` on. Every thread must call it.
fn tile_sums(item: WorkItem, tile_start: u32, thread: u32, subgroup: Subgroup) -> TileSums {
    let row = subgroup.index / 2u * 16u;
    let column = subgroup.index % 2u * 64u;
    let point_values = 4u * params.point_vec4s;
    let band_values = 16u * point_values;
    let query_start = (query_id(item, 0u) - params.first_query_id + row) * point_values;
    let reference_start = (tile_start + column) * point_values;
    top0 = Products();
    top1 = Products();
    top2 = Products();
    top3 = Products();
    bottom0 = Products();
    bottom1 = Products();
    bottom2 = Products();
    bottom3 = Products();
    var step = 0u;
    for (; step + UNROLLED_FRAGMENTS * FRAGMENT_VALUES <= band_values; step += UNROLLED_FRAGMENTS * FRAGMENT_VALUES) {
        // A loop of fixed length is unrolled, which lets the reads overlap.
        for (var inner = 0u; inner < UNROLLED_FRAGMENTS * FRAGMENT_VALUES; inner += FRAGMENT_VALUES) {
            add_products(query_start + step + inner, reference_start + step + inner, band_values);
        }
    }
    for (; step < band_values; step += FRAGMENT_VALUES) {
        add_products(query_start + step, reference_start + step, band_values);
    }

    // The products go through workgroup memory, to reach the threads in the layout of tile.wgsl.
    let store_start = row * ROW_STRIDE + column;
    let thread_x = thread % 16u;
    let thread_y = thread / 16u;
    var sums: TileSums;
    coopStoreT(top0, &products[store_start + 0u], ROW_STRIDE);
    coopStoreT(top1, &products[store_start + 16u], ROW_STRIDE);
    coopStoreT(top2, &products[store_start + 32u], ROW_STRIDE);
    coopStoreT(top3, &products[store_start + 48u], ROW_STRIDE);
    workgroupBarrier();
    sums[0] = sums_of(thread_y + 0u, thread_x);
    sums[1] = sums_of(thread_y + 16u, thread_x);
    sums[2] = sums_of(thread_y + 32u, thread_x);
    sums[3] = sums_of(thread_y + 48u, thread_x);
    workgroupBarrier();
    coopStoreT(bottom0, &products[store_start + 0u], ROW_STRIDE);
    coopStoreT(bottom1, &products[store_start + 16u], ROW_STRIDE);
    coopStoreT(bottom2, &products[store_start + 32u], ROW_STRIDE);
    coopStoreT(bottom3, &products[store_start + 48u], ROW_STRIDE);
    workgroupBarrier();
    sums[4] = sums_of(thread_y + 0u, thread_x);
    sums[5] = sums_of(thread_y + 16u, thread_x);
    sums[6] = sums_of(thread_y + 32u, thread_x);
    sums[7] = sums_of(thread_y + 48u, thread_x);
    return sums;
}
