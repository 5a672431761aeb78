// One thread an item. The grid is two-dimensional because an axis holds 65,535 workgroups at most.

const THREADS = 64u;

struct Thread {
    @builtin(global_invocation_id) position: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

fn thread_index(thread: Thread) -> u32 {
    return thread.position.y * thread.groups.x * THREADS + thread.position.x;
}
