// One thread a pixel: colours it by its tally, as opaque as that many discs would make it.

@group(0) @binding(3) var layer: texture_storage_2d<rgba8unorm, write>;

// Too little to show in eight bits. At opacity 1 it keeps `pow` from a base of 0, where it is undefined.
const LEAST_TRANSPARENCY = 0.001;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let pixel = thread_index(thread);
    let size = vec2<u32>(view.pixels);
    if pixel >= size.x * size.y {
        return;
    }
    let rank = atomicLoad(&tallies[pixel].top);
    let style = unpack4x8unorm(styles[(rank * POINT_PER_RANK) & POINT_BITS]);
    let colour = colour_of(style);
    let covers = f32(atomicLoad(&tallies[pixel].covers[u32(is_dimmed(style))])) / WHOLE_COVER;
    let alpha = 1.0 - pow(max(1.0 - colour.a, LEAST_TRANSPARENCY), covers);
    textureStore(layer, vec2(pixel % size.x, pixel / size.x), vec4(colour.rgb * alpha, alpha));
}
