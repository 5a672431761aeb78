// Draws each point as a smooth disc or as one pixel, between its places in two frames. Uses vertex
// buffers only, since a window on OpenGL may have no storage buffers.

// The points are drawn twice, so that the selection lies on top: first the dimmed ones, then the rest.
override DIMMED: bool;

// `View` in src/app/map/renderer.rs.
struct View {
    centre: vec2<f32>,
    clip_per_unit: vec2<f32>,
    pixels: vec2<f32>,
    radius: f32,
    progress: f32,
    opacity: f32,
    dimmed_opacity: f32,
    unused: vec2<u32>,
}

@group(0) @binding(0) var<uniform> view: View;

struct Point {
    @location(0) earlier: vec2<f32>,
    @location(1) later: vec2<f32>,
    // Alpha is 1 for a point in full colour, and 0 for a dimmed one.
    @location(2) colour: vec4<f32>,
}

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec4<f32>,
}

fn corner_at(point: Point, offset: vec2<f32>) -> Corner {
    let centre = (mix(point.earlier, point.later, view.progress) - view.centre) * view.clip_per_unit;
    // Those of the other pass go out of view.
    let place = select(vec2(2.0), centre + 2.0 * offset / view.pixels, (point.colour.a < 0.5) == DIMMED);
    let dimmed = vec4(mix(point.colour.rgb, vec3(0.5), 0.6), view.dimmed_opacity);
    return Corner(vec4(place, 0.0, 1.0), offset, select(vec4(point.colour.rgb, view.opacity), dimmed, DIMMED));
}

@vertex
fn disc(@builtin(vertex_index) vertex: u32, point: Point) -> Corner {
    return corner_at(point, (vec2(f32(vertex & 1u), f32(vertex >> 1u)) * 2.0 - 1.0) * (view.radius + 0.5));
}

@vertex
fn pixel(point: Point) -> Corner {
    return corner_at(point, vec2(0.0));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let alpha = corner.colour.a * clamp(view.radius + 0.5 - length(corner.offset), 0.0, 1.0);
    return vec4(corner.colour.rgb * alpha, alpha);
}
