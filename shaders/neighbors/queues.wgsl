// A workgroup's queues of candidates, one for each of its TILE_SIZE lists. One of select_*.wgsl defines
// `merge_queues`, which merges them into the lists.

// Where each list begins in `lists`.
var<workgroup> list_starts: array<u32, TILE_SIZE>;
// The last entry of each list, which a candidate must beat.
var<workgroup> thresholds: array<Candidate, TILE_SIZE>;
var<workgroup> queues: array<Candidate, TILE_SIZE * QUEUE_CAPACITY>;
// A length exceeds QUEUE_CAPACITY once a candidate has found the queue full.
var<workgroup> queue_lengths: array<atomic<u32>, TILE_SIZE>;
// Nonzero when the queues must be flushed before the workgroup can go on.
var<workgroup> overflowed: u32;

// Merges the queues into the lists, and empties them. Every thread of the workgroup must call it.
fn flush_queues(thread: u32, subgroup: Subgroup) {
    merge_queues(thread, subgroup);
    workgroupBarrier();
    if thread < TILE_SIZE {
        atomicStore(&queue_lengths[thread], 0u);
        overflowed = 0u;
    }
    workgroupBarrier();
}
