// Sets every entry of the neighbour lists to NO_CANDIDATE, before a scan fills them.

@group(0) @binding(0) var<uniform> entries: u32;
@group(0) @binding(1) var<storage, read_write> lists: array<Candidate>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    if index < entries {
        lists[index] = NO_CANDIDATE;
    }
}
