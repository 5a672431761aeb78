// A weighted edge to the vertex `to`. Must match `Edge` in src/umap/graph/csr.rs.
struct Edge {
    to: u32,
    weight: f32,
}
