// One thread a point: centres it, rounds it to f16, and stores it so that each fragment of 16
// points and 16 columns is contiguous. That triples the speed of the matrix units.

// `PackParams` in src/umap/neighbors/gpu/halves.rs.
struct Params {
    points: u32,
    quads: u32,
    shrink: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> centre: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> fragments: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> norms: array<f32>;

// Matrix units may take anything smaller for zero.
const SMALLEST_NORMAL_HALF = 0x1p-14f;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= params.points {
        return;
    }
    let first = point / 16u * 16u * params.quads + point % 16u * 4u;
    var square = 0.0;
    var moved = 0.0;
    for (var quad = 0u; quad < params.quads; quad++) {
        let whole = points[point * params.quads + quad] - centre[quad];
        let scaled = whole * HALF_SCALE;
        // Rounded to f16's 11 bits by hand: a compiler may drop a conversion there and back.
        let bits = (bitcast<vec4<u32>>(scaled) + 0x1000u) & vec4(0xffffe000u);
        let rounded = select(bitcast<vec4<f32>>(bits), vec4(0.0), abs(scaled) < vec4(SMALLEST_NORMAL_HALF));
        fragments[first + quad / 4u * 64u + quad % 4u] = vec2(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
        let lost = whole - rounded / HALF_SCALE;
        square += dot(rounded, rounded);
        moved += dot(lost, lost);
    }
    // The bound asks for 2; the rest covers the rounding of `moved` itself.
    norms[point] = PRODUCT_SCALE * params.shrink * square - 2.5 / SLACK * moved;
}
