// One thread an arc of any vertex: makes the edge of the vertex that it points to.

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
    let first = (arc.to - params.first_own) * params.arcs_per_vertex;
    var back = 0.0;
    for (var slot = first; slot < first + params.arcs_per_vertex; slot++) {
        if own_arcs[slot].to == source {
            back = own_arcs[slot].weight;
            atomicOr(&mutual[slot / 32u], 1u << (slot % 32u));
            break;
        }
    }
    add_edge(arc.to, source, arc.weight, back);
}
