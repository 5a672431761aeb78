// One thread a point: notes it in the tally of its pixel.

@group(0) @binding(3) var<storage, read> earlier: array<vec2<f32>>;
@group(0) @binding(4) var<storage, read> later: array<vec2<f32>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= view.points {
        return;
    }
    let place = (clip_place(earlier[point], later[point]) * vec2(0.5, -0.5) + 0.5) * view.pixels;
    if all(place >= vec2(0.0)) && all(place < view.pixels) {
        let pixel = u32(place.y) * u32(view.pixels.x) + u32(place.x);
        let dimmed = is_dimmed(unpack4x8unorm(styles[point]));
        atomicAdd(&tallies[pixel].counts[u32(dimmed)], 1u);
        atomicMax(&tallies[pixel].top, ((point * RANK_PER_POINT) & ~IN_FULL_COLOUR) | select(IN_FULL_COLOUR, 0u, dimmed));
    }
}
