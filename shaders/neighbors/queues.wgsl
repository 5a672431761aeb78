// A workgroup's queues of candidates for TILE lists. One of select_*.wgsl empties them.

var<workgroup> list_starts: array<u32, TILE>;
var<workgroup> thresholds: array<Candidate, TILE>;
var<workgroup> queues: array<Candidate, TILE * QUEUE>;
var<workgroup> queued: array<atomic<u32>, TILE>;
// Set while a candidate is waiting for room in a queue.
var<workgroup> overflowed: u32;

fn start_queues_afresh(thread: u32, team: Team) {
    empty_queues(thread, team);
    workgroupBarrier();
    if thread < TILE {
        atomicStore(&queued[thread], 0u);
        overflowed = 0u;
    }
    workgroupBarrier();
}
