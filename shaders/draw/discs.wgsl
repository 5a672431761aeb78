// Draws each point as an antialiased disc, on one instanced quad. The data comes in vertex buffers only, since a
// window on OpenGL may have no storage buffers.
//
// Needs view.wgsl.

struct Point {
    // The point's position in the two epochs that playback is between.
    @location(0) earlier: vec2<f32>,
    @location(1) later: vec2<f32>,
    @location(2) point_colour: vec4<f32>,
}

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    // The offset from the disc's centre, in pixels.
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec4<f32>,
}

// The points are drawn in two calls, so that the selection lies on top. Vertices 4 to 7 draw the dimmed points,
// and vertices 0 to 3 the rest. In the call that is not meant for a point, its quad has no area.
@vertex
fn vertex_main(@builtin(vertex_index) vertex: u32, point: Point) -> VertexOutput {
    let half_side = select(0.0, view.radius + 0.5, is_dimmed(point.point_colour) == (vertex >= 4u));
    let offset = (vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u)) * 2.0 - 1.0) * half_side;
    let position = clip_position(point.earlier, point.later) + 2.0 * offset / view.size_in_pixels;
    return VertexOutput(vec4(position, 0.0, 1.0), offset, display_colour(point.point_colour));
}

@fragment
fn fragment_main(input: VertexOutput) -> @location(0) vec4<f32> {
    let alpha = input.colour.a * clamp(view.radius + 0.5 - length(input.offset), 0.0, 1.0);
    return vec4(input.colour.rgb * alpha, alpha);
}
