// The record of the points that cover a pixel. tally_points.wgsl writes it, and shade_pixels.wgsl reads it.

struct PixelTally {
    // The summed coverage of the points in full colour, and that of the dimmed points.
    coverage: array<atomic<u32>, 2>,
    // The highest priority among the points. The point that has it gives the pixel its colour.
    max_priority: atomic<u32>,
}

// The low 30 bits of a priority are a multiplicative hash of the point's index, so that the last rows of the table
// do not always lie on top. These two numbers are inverses modulo 2^32, so the index can be recovered.
const HASH_MULTIPLIER = 0x9e3779b9u;
const HASH_INVERSE = 0x144cbc89u;
// The top two bits of a priority: full colour beats dimmed, and then the body of a disc beats the rim of another.
const IN_FULL_COLOUR = 0x80000000u;
const MOSTLY_COVERS = 0x40000000u;
const POINT_MASK = 0x3fffffffu;
// Atomics are integers, so coverage is in fixed point. A disc that covers the whole pixel adds this much.
const FULL_COVERAGE = 32.0;

@group(0) @binding(1) var<storage, read_write> tallies: array<PixelTally>;
@group(0) @binding(2) var<storage, read> point_colours: array<u32>;
