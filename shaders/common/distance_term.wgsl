// One column's share of four distances. The tiles and the re-ranking add these in the same order,
// so that their direct distances agree to the bit. Needs FORM: `Form` in src/umap/neighbors/shortlist.rs.

const DOT_PRODUCT = 0u;
const SQUARED_DIFFERENCE = 1u;

fn add_term(sum: vec4<f32>, query: f32, references: vec4<f32>) -> vec4<f32> {
    if FORM == DOT_PRODUCT {
        return fma(vec4(query), references, sum);
    }
    let difference = vec4(query) - references;
    if FORM == SQUARED_DIFFERENCE {
        return fma(difference, difference, sum);
    }
    return sum + abs(difference);
}

// Four columns of one query against four references; `references[c]` holds column c of each.
fn add_terms(sum: vec4<f32>, query: vec4<f32>, references: mat4x4<f32>) -> vec4<f32> {
    let first_half = add_term(add_term(sum, query.x, references[0]), query.y, references[1]);
    return add_term(add_term(first_half, query.z, references[2]), query.w, references[3]);
}
