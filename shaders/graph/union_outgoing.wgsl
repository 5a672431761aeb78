// One thread for each outgoing arc of the vertices in range. It adds the arc's edge, unless the arc is
// mutual, in which case union_incoming.wgsl has added it. Needs union.wgsl.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_arc + thread_index(thread);
    if slot < params.end_arc && (atomicLoad(&mutual[slot / 32u]) & (1u << (slot % 32u))) == 0u {
        // An empty slot has weight 0, and so makes no edge.
        add_edge(params.first_in_block + slot / params.arcs_per_vertex, block_arcs[slot].to, block_arcs[slot].weight, 0.0);
    }
}
