// The entry point of a kernel that uses subgroups. The kernel defines `run_thread`.

// A thread's subgroup, by its index in the workgroup.
struct Subgroup {
    index: u32,
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) index: u32,
) {
    run_thread(group, thread, Subgroup(index));
}
