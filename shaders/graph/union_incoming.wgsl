// One thread for each arc of the source block. If the arc points to a vertex in range, the thread looks for
// the reverse arc and adds the edge to that vertex. Needs union.wgsl.

@group(0) @binding(5) var<storage, read> source_arcs: array<Edge>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first_arc + thread_index(thread);
    if index >= params.end_arc {
        return;
    }
    let arc = source_arcs[index];
    if arc.to < params.first_vertex || arc.to >= params.end_vertex {
        return;
    }
    let source = params.first_source + index / params.arcs_per_vertex;
    let first = (arc.to - params.first_in_block) * params.arcs_per_vertex;
    var backward = 0.0;
    for (var slot = first; slot < first + params.arcs_per_vertex; slot++) {
        if block_arcs[slot].to == source {
            backward = block_arcs[slot].weight;
            atomicOr(&mutual[slot / 32u], 1u << (slot % 32u));
            break;
        }
    }
    add_edge(arc.to, source, arc.weight, backward);
}
