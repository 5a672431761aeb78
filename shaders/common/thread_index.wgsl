// One thread an item. The grid is two-dimensional because an axis holds 65,535 workgroups at most.
// Its width is a constant, since naga's HLSL gives a wrong `num_workgroups` inside a struct.
// Both constants are also in src/gpu/batch.rs.

const THREADS = 64u;
const GROUPS_PER_ROW = 1024u;

struct Thread {
    @builtin(global_invocation_id) position: vec3<u32>,
}

fn thread_index(thread: Thread) -> u32 {
    return thread.position.y * GROUPS_PER_ROW * THREADS + thread.position.x;
}
