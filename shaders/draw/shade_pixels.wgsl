// The second pass of src/app/map/compute_raster.rs. Each thread gives one pixel the colour of its point of highest
// priority, and the opacity that blending as many discs as cover the pixel would give.
//
// Needs thread_index.wgsl, view.wgsl and pixel_tally.wgsl.

@group(0) @binding(3) var layer: texture_storage_2d<rgba8unorm, write>;

// At opacity 1 this keeps the base of `pow` above 0, where `pow` is undefined. It is too small to show in eight bits.
const MIN_TRANSPARENCY = 0.001;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let pixel = thread_index(thread);
    let size = vec2<u32>(view.size_in_pixels);
    if pixel >= size.x * size.y {
        return;
    }
    let priority = atomicLoad(&tallies[pixel].max_priority);
    let point_colour = unpack4x8unorm(point_colours[(priority * HASH_INVERSE) & POINT_MASK]);
    let colour = display_colour(point_colour);
    let disc_count = f32(atomicLoad(&tallies[pixel].coverage[u32(is_dimmed(point_colour))])) / FULL_COVERAGE;
    let alpha = 1.0 - pow(max(1.0 - colour.a, MIN_TRANSPARENCY), disc_count);
    textureStore(layer, vec2(pixel % size.x, pixel / size.x), vec4(colour.rgb * alpha, alpha));
}
