// Draws each point as a smooth disc. Uses vertex buffers only, since a window on OpenGL may have no
// storage buffers.

struct Point {
    @location(0) earlier: vec2<f32>,
    @location(1) later: vec2<f32>,
    @location(2) style: vec4<f32>,
}

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec4<f32>,
}

// The points are drawn twice, so that the selection lies on top: vertices 4 to 7 draw the dimmed
// ones, and 0 to 3 the rest.
@vertex
fn place(@builtin(vertex_index) vertex: u32, point: Point) -> Corner {
    let reach = select(0.0, view.radius + 0.5, is_dimmed(point.style) == (vertex >= 4u));
    let offset = (vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u)) * 2.0 - 1.0) * reach;
    let place = clip_place(point.earlier, point.later) + 2.0 * offset / view.pixels;
    return Corner(vec4(place, 0.0, 1.0), offset, colour_of(point.style));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let alpha = corner.colour.a * clamp(view.radius + 0.5 - length(corner.offset), 0.0, 1.0);
    return vec4(corner.colour.rgb * alpha, alpha);
}
