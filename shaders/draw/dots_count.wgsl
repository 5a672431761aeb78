// One thread a point: notes it in the tally of each pixel that it covers.

@group(0) @binding(3) var<storage, read> earlier: array<vec2<f32>>;
@group(0) @binding(4) var<storage, read> later: array<vec2<f32>>;

// Up to this radius, a disc is as good as one pixel.
const DOT_RADIUS = 0.7;

fn note(point: u32, pixel: vec2<f32>, cover: f32) {
    if cover > 0.0 && all(pixel >= vec2(0.0)) && all(pixel < view.pixels) {
        let index = u32(pixel.y) * u32(view.pixels.x) + u32(pixel.x);
        let dimmed = is_dimmed(unpack4x8unorm(styles[point]));
        let tier = select(IN_FULL_COLOUR, 0u, dimmed) | select(0u, MOSTLY_COVERS, cover >= 0.5);
        atomicAdd(&tallies[index].covers[u32(dimmed)], u32(round(cover * WHOLE_COVER)));
        atomicMax(&tallies[index].top, tier | ((point * RANK_PER_POINT) & POINT_BITS));
    }
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= view.points {
        return;
    }
    let place = (clip_place(earlier[point], later[point]) * vec2(0.5, -0.5) + 0.5) * view.pixels;
    if view.radius <= DOT_RADIUS {
        note(point, place, 1.0);
    } else if all(abs(place - view.pixels / 2.0) < view.pixels / 2.0 + view.radius) {
        let corner = floor(place - view.radius);
        let side = u32(ceil(2.0 * view.radius)) + 1u;
        for (var step = 0u; step < side * side; step++) {
            let centre = corner + vec2(f32(step % side), f32(step / side)) + 0.5;
            note(point, centre, min(view.radius + 0.5 - distance(centre, place), 1.0));
        }
    }
}
