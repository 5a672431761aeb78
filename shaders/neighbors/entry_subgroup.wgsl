// The entry point of a kernel that uses subgroups. The kernel defines `run_thread`.

// A thread's subgroup: its index among the workgroup's `count` subgroups, and the thread's lane among
// its `size` lanes.
struct Subgroup {
    index: u32,
    count: u32,
    lane: u32,
    size: u32,
}

// naga's HLSL fills in the subgroup builtins only where they are direct arguments of the entry point.
@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) index: u32,
    @builtin(num_subgroups) count: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
) {
    run_thread(group, thread, Subgroup(index, count, lane, size));
}
