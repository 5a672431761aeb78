// What union_incoming.wgsl and union_outgoing.wgsl share. They make the edges of a range of vertices,
// and run twice: to count them, and then, with each cursor at its vertex's start, to write them.

// `UnionParams` in src/umap/graph/gpu.rs.
struct Params {
    first_arc: u32,
    end_arc: u32,
    arcs_per_vertex: u32,
    first_source: u32,
    first_own: u32,
    first_vertex: u32,
    end_vertex: u32,
    writes: u32,
    mix_ratio: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The arcs of the vertices from `first_own` on, and a bit for each that has an arc coming back.
@group(0) @binding(1) var<storage, read> own_arcs: array<Edge>;
@group(0) @binding(2) var<storage, read_write> mutual: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> cursors: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> edges: array<Edge>;

// Below this a GPU may read a float as zero in one kernel and not in the next.
const SMALLEST_NORMAL = 1.17549435e-38;

fn add_edge(vertex: u32, other: u32, forth: f32, back: f32) {
    // Ordered, so that both ends round alike however the compiler fuses the arithmetic.
    let weaker = min(forth, back);
    let stronger = max(forth, back);
    let both = weaker * stronger;
    let weight = params.mix_ratio * (weaker + stronger - both) + (1.0 - params.mix_ratio) * both;
    if weight >= SMALLEST_NORMAL {
        let slot = atomicAdd(&cursors[vertex - params.first_vertex], 1u);
        if params.writes != 0u {
            edges[slot] = Edge(other, weight);
        }
    }
}
