// One column's share of four distances. The tiles and the re-ranking add these in the same order,
// so that their direct distances agree to the bit. Needs FORM and POWER_MILLIONTHS: `Form` in
// src/umap/neighbors/form.rs.

const DOT_PRODUCT = 0u;
const SQUARED_DIFFERENCE = 1u;
const LARGEST_DIFFERENCE = 3u;
const POWERED_DIFFERENCE = 4u;
const RELATIVE_DIFFERENCE = 5u;
const UNEQUAL = 6u;
const QUOTIENT = 7u;

const LEAST_NORMAL = 0x1p-126f;
const LARGEST_QUOTIENT = 1e6;

fn add_term(sum: vec4<f32>, query: f32, references: vec4<f32>) -> vec4<f32> {
    if FORM == DOT_PRODUCT {
        return fma(vec4(query), references, sum);
    }
    let difference = vec4(query) - references;
    if FORM == SQUARED_DIFFERENCE {
        return fma(difference, difference, sum);
    }
    let gap = abs(difference);
    if FORM == LARGEST_DIFFERENCE {
        return max(sum, gap);
    }
    if FORM == POWERED_DIFFERENCE {
        let powered = pow(max(gap, vec4(LEAST_NORMAL)), vec4(f32(POWER_MILLIONTHS) / 1e6));
        return sum + select(vec4(0.0), powered, gap >= vec4(LEAST_NORMAL));
    }
    if FORM == RELATIVE_DIFFERENCE {
        return sum + gap / max(abs(query) + abs(references), vec4(LEAST_NORMAL));
    }
    if FORM == UNEQUAL {
        return sum + vec4<f32>(vec4(query) != references);
    }
    return sum + gap;
}

fn quotient(differences: vec4<f32>, totals: vec4<f32>) -> vec4<f32> {
    return differences / max(max(totals, differences / LARGEST_QUOTIENT), vec4(LEAST_NORMAL));
}

// Four columns of one query against four references; `references[c]` holds column c of each.
fn add_terms(sum: vec4<f32>, query: vec4<f32>, references: mat4x4<f32>) -> vec4<f32> {
    let first_half = add_term(add_term(sum, query.x, references[0]), query.y, references[1]);
    return add_term(add_term(first_half, query.z, references[2]), query.w, references[3]);
}
