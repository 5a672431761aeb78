// One step of the Adam optimiser, with one thread for each weight. Needs common/thread_index.
// Twin of `AdamStep::apply` in src/umap/layout/parametric/adam.rs.

// `AdamStep` in src/umap/layout/parametric/adam.rs.
struct Params {
    step_size: f32,
    decay_factor: f32,
    weight_count: u32,
}

const BETAS = vec2(0.9, 0.999);
const EPSILON = 1e-8;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> gradients: array<f32>;
@group(0) @binding(2) var<storage, read_write> moments: array<vec2<f32>>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < params.weight_count {
        let gradient = gradients[index];
        let moment = BETAS * moments[index] + (1.0 - BETAS) * vec2(gradient, gradient * gradient);
        moments[index] = moment;
        weights[index] = params.decay_factor * weights[index] - params.step_size * moment.x / (sqrt(max(moment.y, 0.0)) + EPSILON);
    }
}
