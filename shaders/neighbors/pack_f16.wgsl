// Makes the f16 copy of the points, one thread for each point: centres it, rounds it to f16, and stores
// it so that each fragment of 16 points and 16 columns is contiguous. That layout triples the speed of
// the matrix units. f16.wgsl explains the norms.

// Matches `PackParams` in src/umap/neighbors/gpu/f16.rs.
struct Params {
    point_count: u32,
    point_vec4s: u32,
    // A factor just under 1, which allows for rounding in the sums.
    norm_shrink: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> centre: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> fragments: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> norms: array<f32>;

// Matrix units may flush smaller values to zero.
const SMALLEST_NORMAL_F16 = 0x1p-14f;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= params.point_count {
        return;
    }
    let first = point / 16u * 16u * params.point_vec4s + point % 16u * 4u;
    var squared_norm = 0.0;
    var squared_error = 0.0;
    for (var vector = 0u; vector < params.point_vec4s; vector++) {
        let centred = points[point * params.point_vec4s + vector] - centre[vector];
        let scaled = centred * F16_SCALE;
        // Rounded to f16's 11 bits with integers, since a compiler may drop a conversion to f16 and back.
        let bits = (bitcast<vec4<u32>>(scaled) + 0x1000u) & vec4(0xffffe000u);
        let rounded = select(bitcast<vec4<f32>>(bits), vec4(0.0), abs(scaled) < vec4(SMALLEST_NORMAL_F16));
        fragments[first + vector / 4u * 64u + vector % 4u] = vec2(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
        let error = centred - rounded / F16_SCALE;
        squared_norm += dot(rounded, rounded);
        squared_error += dot(error, error);
    }
    // The bound needs a factor of 2. The other 0.5 covers the rounding of `squared_error` itself.
    norms[point] = PRODUCT_SCALE * params.norm_shrink * squared_norm - 2.5 / SLACK * squared_error;
}
