// One thread a listed pair: combines its two memberships, and counts the edges that it makes.
// The weight is negated if the other row does not list the pair, and so must be told of it.

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> memberships: array<f32>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> degrees: array<atomic<u32>>;

// Below this a GPU may read a float as zero in one kernel and not in the next.
const SMALLEST_NORMAL = 1.17549435e-38;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let slot = params.first_row * params.k + thread_index(thread);
    let row = slot / params.k;
    if row >= params.end_row {
        return;
    }
    weights[slot] = 0.0;
    let other = indices[slot];
    if other == row || other == NO_NEIGHBOR {
        return;
    }
    var back = 0.0;
    var mutual = false;
    for (var theirs = other * params.k; theirs < (other + 1u) * params.k && !mutual; theirs++) {
        mutual = indices[theirs] == row;
        back = select(0.0, memberships[theirs], mutual);
    }
    // Ordered, so that both rows of a pair round alike however the compiler fuses the arithmetic.
    let weaker = min(memberships[slot], back);
    let stronger = max(memberships[slot], back);
    let both = weaker * stronger;
    let weight = params.mix_ratio * (weaker + stronger - both) + (1.0 - params.mix_ratio) * both;
    if weight >= SMALLEST_NORMAL {
        weights[slot] = select(-weight, weight, mutual);
        atomicAdd(&degrees[row], 1u);
        if !mutual {
            atomicAdd(&degrees[other], 1u);
        }
    }
}
