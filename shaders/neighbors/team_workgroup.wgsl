// Stands in for team_subgroup.wgsl where there are no subgroups.

struct Team {
    unused: u32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    run_thread(group, thread, Team());
}
