// The first pass of src/app/map/compute_raster.rs. Each thread adds one point to the tally of every pixel that
// the point's disc covers.
//
// Needs thread_index.wgsl, view.wgsl and pixel_tally.wgsl.

// The points' positions in the two epochs that playback is between.
@group(0) @binding(3) var<storage, read> earlier: array<vec2<f32>>;
@group(0) @binding(4) var<storage, read> later: array<vec2<f32>>;

// A disc of up to this radius is drawn as one pixel.
const SINGLE_PIXEL_RADIUS = 0.7;

// `coverage` is the share of the pixel that the point's disc covers. Pixels outside the view are ignored.
fn add_to_tally(point: u32, pixel: vec2<f32>, coverage: f32) {
    if coverage > 0.0 && all(pixel >= vec2(0.0)) && all(pixel < view.size_in_pixels) {
        let index = u32(pixel.y) * u32(view.size_in_pixels.x) + u32(pixel.x);
        let dimmed = is_dimmed(unpack4x8unorm(point_colours[point]));
        let flags = select(IN_FULL_COLOUR, 0u, dimmed) | select(0u, MOSTLY_COVERS, coverage >= 0.5);
        atomicAdd(&tallies[index].coverage[u32(dimmed)], u32(round(coverage * FULL_COVERAGE)));
        atomicMax(&tallies[index].max_priority, flags | ((point * HASH_MULTIPLIER) & POINT_MASK));
    }
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= view.point_count {
        return;
    }
    // The disc's centre, in pixels from the top left corner.
    let centre = (clip_position(earlier[point], later[point]) * vec2(0.5, -0.5) + 0.5) * view.size_in_pixels;
    if view.radius <= SINGLE_PIXEL_RADIUS {
        add_to_tally(point, centre, 1.0);
    } else if all(abs(centre - view.size_in_pixels / 2.0) < view.size_in_pixels / 2.0 + view.radius) {
        // The disc is at least partly in view. Visit each pixel of the square around it.
        let corner = floor(centre - view.radius);
        let side = u32(ceil(2.0 * view.radius)) + 1u;
        for (var index = 0u; index < side * side; index++) {
            let pixel = corner + vec2(f32(index % side), f32(index / side)) + 0.5;
            add_to_tally(point, pixel, min(view.radius + 0.5 - distance(pixel, centre), 1.0));
        }
    }
}
