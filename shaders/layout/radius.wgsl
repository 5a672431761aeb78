// A vertex's local radius, for densMAP. `LocalRadius` in src/umap/layout/sgd/density.rs describes the fields.
struct LocalRadius {
    radius: f32,
    log_radius: f32,
    similarity_sum: f32,
    data_radius: f32,
}
