// The direct distance between one query and one reference, computed by one thread.
//
// Needs STEP_VEC4S, DISTANCE_KERNEL and distance_term.wgsl.

@group(0) @binding(1) var<storage, read> queries: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> references: array<vec4<f32>>;

// `query` and `reference` are indices into the bound chunks, whose points are `point_vec4s` long.
fn direct_distance(query: u32, reference: u32, point_vec4s: u32) -> f32 {
    let query_start = query * point_vec4s;
    let reference_start = reference * point_vec4s;
    // The sum in x is the distance. The sum in y is over the negated reference: a quotient's denominator.
    const SIGNS = vec4(1.0, -1.0, 1.0, 1.0);
    var sums = vec4(0.0);
    for (var step = 0u; step < point_vec4s; step += STEP_VEC4S) {
        // A loop of fixed length is unrolled, which lets the reads overlap.
        for (var vector = 0u; vector < STEP_VEC4S; vector++) {
            let other = references[reference_start + step + vector];
            sums = add_terms(
                sums,
                queries[query_start + step + vector],
                mat4x4(other.x * SIGNS, other.y * SIGNS, other.z * SIGNS, other.w * SIGNS),
            );
        }
    }
    if DISTANCE_KERNEL == QUOTIENT {
        return quotient(sums.xxxx, sums.yyyy).x;
    }
    return sums.x;
}
