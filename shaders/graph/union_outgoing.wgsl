// One thread an arc of the vertices at hand: makes its edge, unless union_incoming.wgsl has.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_arc + thread_index(thread);
    if slot < params.end_arc && (atomicLoad(&mutual[slot / 32u]) & (1u << (slot % 32u))) == 0u {
        // An empty slot has weight 0, and so makes no edge.
        add_edge(params.first_own + slot / params.arcs_per_vertex, own_arcs[slot].to, own_arcs[slot].weight, 0.0);
    }
}
