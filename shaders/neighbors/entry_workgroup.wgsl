// The entry point of a kernel that does not use subgroups. The kernel defines `run_thread`.

// A placeholder, so that functions have the same signatures as with entry_subgroup.wgsl.
struct Subgroup {
    unused: u32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    run_thread(group, thread, Subgroup());
}
