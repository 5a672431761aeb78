// The bindings and the fuzzy union that union_incoming.wgsl and union_outgoing.wgsl share. Together they turn
// directed arcs into the symmetric edges of a range of vertices. They run twice: first to count each vertex's
// edges, and then, with each cursor at its vertex's start, to write them.

// Must match `UnionParams` in src/umap/graph/gpu.rs.
struct Params {
    first_arc: u32,
    end_arc: u32,
    arcs_per_vertex: u32,
    first_source: u32,
    first_in_block: u32,
    first_vertex: u32,
    end_vertex: u32,
    writes_edges: u32,
    mix_ratio: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The outgoing arcs of the vertices from `first_in_block` on.
@group(0) @binding(1) var<storage, read> block_arcs: array<Edge>;
// One bit for each of `block_arcs`, set if the reverse arc exists too.
@group(0) @binding(2) var<storage, read_write> mutual: array<atomic<u32>>;
// Each vertex's next free slot in `edges`.
@group(0) @binding(3) var<storage, read_write> cursors: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> edges: array<Edge>;

// Below this a GPU may read a float as zero in one kernel and not in the next.
const SMALLEST_NORMAL = 1.17549435e-38;

fn add_edge(vertex: u32, other: u32, forward: f32, backward: f32) {
    // The weights are ordered, so that both ends of an edge round alike,
    // however the compiler fuses the arithmetic.
    let weaker = min(forward, backward);
    let stronger = max(forward, backward);
    let product = weaker * stronger;
    let weight = params.mix_ratio * (weaker + stronger - product) + (1.0 - params.mix_ratio) * product;
    if weight >= SMALLEST_NORMAL {
        let slot = atomicAdd(&cursors[vertex - params.first_vertex], 1u);
        if params.writes_edges != 0u {
            edges[slot] = Edge(other, weight);
        }
    }
}
