// One thread a value of the data: gathers its gradient from the chosen pairs that its row is in.

// `BackwardParams` in src/umap/gradient/gpu.rs.
struct Params {
    first: u32,
    end: u32,
    columns: u32,
    is_manhattan: u32,
}

// `Link` in src/umap/gradient/mod.rs.
struct Link {
    other: u32,
    slot: u32,
}

struct Pull {
    gradient: f32,
    length: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> data: array<f32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> links: array<Link>;
@group(0) @binding(4) var<storage, read> pulls: array<Pull>;
@group(0) @binding(5) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first + thread_index(thread);
    if index >= params.end {
        return;
    }
    let row = index / params.columns;
    let column = index % params.columns;
    var sum = 0.0;
    for (var place = starts[row]; place < starts[row + 1u]; place++) {
        let link = links[place];
        let pull = pulls[link.slot];
        if pull.length > 0.0 {
            let gap = data[index] - data[link.other * params.columns + column];
            sum += pull.gradient * select(gap / pull.length, sign(gap), params.is_manhattan != 0u);
        }
    }
    sums[index] = sum;
}
