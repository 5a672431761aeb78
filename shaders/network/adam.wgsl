// One thread a weight: a step of Adam. Twin of `Step::apply` in src/umap/parametric/adam.rs.

// `Step` in src/umap/parametric/adam.rs.
struct Params {
    rate: f32,
    kept: f32,
    weights: u32,
}

const MEMORIES = vec2(0.9, 0.999);
const EPSILON = 1e-8;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> gradients: array<f32>;
@group(0) @binding(2) var<storage, read_write> moments: array<vec2<f32>>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < params.weights {
        let gradient = gradients[index];
        let moment = MEMORIES * moments[index] + (1.0 - MEMORIES) * vec2(gradient, gradient * gradient);
        moments[index] = moment;
        weights[index] = params.kept * weights[index] - params.rate * moment.x / (sqrt(max(moment.y, 0.0)) + EPSILON);
    }
}
