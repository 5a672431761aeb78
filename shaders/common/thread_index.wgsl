// Gives each thread a linear index, for kernels that run one thread for each item.
//
// The grid of workgroups is two-dimensional, because one axis holds at most 65,535. The grid's width is a
// constant, because naga's HLSL gives a wrong `num_workgroups` inside a struct. Both constants must equal
// those in src/gpu/batch.rs.

const THREADS = 64u;
const GROUPS_PER_ROW = 1024u;

struct Thread {
    @builtin(global_invocation_id) position: vec3<u32>,
}

fn thread_index(thread: Thread) -> u32 {
    return thread.position.y * GROUPS_PER_ROW * THREADS + thread.position.x;
}
