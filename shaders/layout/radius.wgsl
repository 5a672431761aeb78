// `Radius` in src/umap/layout/density.rs.
struct Radius {
    square: f32,
    log: f32,
    closeness: f32,
    wanted: f32,
}
