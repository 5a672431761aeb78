// What dots_count.wgsl notes for a pixel, and dots_shade.wgsl reads.

struct Tally {
    // The points there that are in full colour, and those that are dimmed.
    counts: array<atomic<u32>, 2>,
    // The highest of their ranks. Its point gives the colour.
    top: atomic<u32>,
}

// Ranks scatter the points' order, so that no stretch of rows lies on top. The two numbers are each
// other's inverse.
const RANK_PER_POINT = 0x9e3779b9u;
const POINT_PER_RANK = 0x144cbc89u;
// The top bit of a rank: a point in full colour beats any dimmed one.
const IN_FULL_COLOUR = 0x80000000u;

@group(0) @binding(1) var<storage, read_write> tallies: array<Tally>;
@group(0) @binding(2) var<storage, read> styles: array<u32>;
