// What dots_count.wgsl notes for a pixel, and dots_shade.wgsl reads.

struct Tally {
    // How often it is covered by points in full colour, and by dimmed ones.
    covers: array<atomic<u32>, 2>,
    // The highest of their ranks. Its point gives the colour.
    top: atomic<u32>,
}

// Ranks scatter the points' order, so that no stretch of rows lies on top. The two numbers are each
// other's inverse.
const RANK_PER_POINT = 0x9e3779b9u;
const POINT_PER_RANK = 0x144cbc89u;
// A rank's top bits: full colour beats dimmed, and then the body of a disc beats the rim of another.
const IN_FULL_COLOUR = 0x80000000u;
const MOSTLY_COVERS = 0x40000000u;
const POINT_BITS = 0x3fffffffu;
const WHOLE_COVER = 32.0;

@group(0) @binding(1) var<storage, read_write> tallies: array<Tally>;
@group(0) @binding(2) var<storage, read> styles: array<u32>;
