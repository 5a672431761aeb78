// The backward pass of the neighbour distances. A thread takes one value of the data, and sums its
// gradient over the selected pairs that its row is in. The CPU's version is src/umap/gradient/cpu.rs.

// Matches `BackwardParams` in src/umap/gradient/gpu.rs.
struct Params {
    first_value: u32,
    end_value: u32,
    columns: u32,
    is_manhattan: u32,
}

// A selected pair, seen from one of its rows. Matches `PairEnd` in src/umap/gradient/mod.rs.
struct PairEnd {
    other_row: u32,
    pair: u32,
}

// Matches `PairValues` in src/umap/gradient/mod.rs.
struct PairValues {
    gradient: f32,
    distance: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> data: array<f32>;
// Where each row's entries in `pair_ends` begin.
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> pair_ends: array<PairEnd>;
@group(0) @binding(4) var<storage, read> pair_values: array<PairValues>;
@group(0) @binding(5) var<storage, read_write> data_gradient: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first_value + thread_index(thread);
    if index >= params.end_value {
        return;
    }
    let row = index / params.columns;
    let column = index % params.columns;
    var sum = 0.0;
    for (var position = starts[row]; position < starts[row + 1u]; position++) {
        let end = pair_ends[position];
        let pair = pair_values[end.pair];
        if pair.distance > 0.0 {
            let difference = data[index] - data[end.other_row * params.columns + column];
            sum += pair.gradient * select(difference / pair.distance, sign(difference), params.is_manhattan != 0u);
        }
    }
    data_gradient[index] = sum;
}
