// The distance kernels: what one column adds to four reduced distances at once. The tiles and the
// re-ranking add the columns in the same order, so that their direct distances agree to the bit.
//
// Needs DISTANCE_KERNEL and POWER_MILLIONTHS, from `DistanceKernel::shader_constants` in
// src/umap/neighbors/distance_kernel.rs.

// The values of DISTANCE_KERNEL. The missing 2 is the sum of absolute differences.
const DOT_PRODUCT = 0u;
const SQUARED_DIFFERENCE = 1u;
const LARGEST_DIFFERENCE = 3u;
const POWERED_DIFFERENCE = 4u;
const RELATIVE_DIFFERENCE = 5u;
const UNEQUAL = 6u;
const QUOTIENT = 7u;

const SMALLEST_NORMAL = 0x1p-126f;
// The value of a quotient where only its denominator is zero.
const LARGEST_QUOTIENT = 1e6;

// Adds one column of a query, against the same column of four references, to their four sums.
fn add_term(sum: vec4<f32>, query: f32, references: vec4<f32>) -> vec4<f32> {
    if DISTANCE_KERNEL == DOT_PRODUCT {
        return fma(vec4(query), references, sum);
    }
    let difference = vec4(query) - references;
    if DISTANCE_KERNEL == SQUARED_DIFFERENCE {
        return fma(difference, difference, sum);
    }
    let magnitude = abs(difference);
    if DISTANCE_KERNEL == LARGEST_DIFFERENCE {
        return max(sum, magnitude);
    }
    if DISTANCE_KERNEL == POWERED_DIFFERENCE {
        let powered = pow(max(magnitude, vec4(SMALLEST_NORMAL)), vec4(f32(POWER_MILLIONTHS) / 1e6));
        return sum + select(vec4(0.0), powered, magnitude >= vec4(SMALLEST_NORMAL));
    }
    if DISTANCE_KERNEL == RELATIVE_DIFFERENCE {
        return sum + magnitude / max(abs(query) + abs(references), vec4(SMALLEST_NORMAL));
    }
    if DISTANCE_KERNEL == UNEQUAL {
        return sum + vec4<f32>(vec4(query) != references);
    }
    return sum + magnitude;
}

// The Bray-Curtis distance, from the sums of |x - y| and of |x + y|.
fn quotient(differences: vec4<f32>, totals: vec4<f32>) -> vec4<f32> {
    return differences / max(max(totals, differences / LARGEST_QUOTIENT), vec4(SMALLEST_NORMAL));
}

// Adds four columns of a query against four references. `references[c]` holds column c of each.
fn add_terms(sum: vec4<f32>, query: vec4<f32>, references: mat4x4<f32>) -> vec4<f32> {
    let first_half = add_term(add_term(sum, query.x, references[0]), query.y, references[1]);
    return add_term(add_term(first_half, query.z, references[2]), query.w, references[3]);
}
