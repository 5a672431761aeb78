// Stands in for team_subgroup.wgsl where there are no subgroups.
struct Team {
    @builtin(local_invocation_id) unused: vec3<u32>,
}
