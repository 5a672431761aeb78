// k threads a row: each edge goes to the place given by the number of edges before it.
// Rows longer than `max_sorted_degree` are only copied.

@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> unsorted: array<Edge>;
@group(0) @binding(3) var<storage, read_write> sorted: array<Edge>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    let row = params.first_row + index / params.k;
    if row >= params.end_row {
        return;
    }
    let first = starts[row];
    let end = starts[row + 1u];
    for (var slot = first + index % params.k; slot < end; slot += params.k) {
        let edge = unsorted[slot];
        var place = slot;
        if end - first <= params.max_sorted_degree {
            place = first;
            for (var other = first; other < end; other++) {
                place += u32(unsorted[other].to < edge.to);
            }
        }
        sorted[place] = edge;
    }
}
