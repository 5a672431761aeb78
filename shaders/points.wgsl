// Draws each point as a smooth disc, between its places in two frames. Uses vertex buffers only,
// since a window on OpenGL may have no storage buffers.

// `View` in src/app/map/points.rs.
struct View {
    centre: vec2<f32>,
    clip_per_unit: vec2<f32>,
    clip_per_pixel: vec2<f32>,
    radius: f32,
    progress: f32,
    opacity: f32,
    dimmed_opacity: f32,
    linear_output: u32,
    unused: u32,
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

// The points are drawn twice, so that the selection lies on top: vertices 4 to 7 draw the dimmed
// ones, and 0 to 3 the rest.
@vertex
fn place(@builtin(vertex_index) vertex: u32, point: Point) -> Corner {
    let dimmed = point.colour.a < 0.5;
    let reach = select(0.0, view.radius + 0.5, dimmed == (vertex >= 4u));
    let offset = (vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u)) * 2.0 - 1.0) * reach;
    let centre = (mix(point.earlier, point.later, view.progress) - view.centre) * view.clip_per_unit;
    var colour = select(vec4(point.colour.rgb, view.opacity), vec4(mix(point.colour.rgb, vec3(0.5), 0.6), view.dimmed_opacity), dimmed);
    if view.linear_output != 0u {
        colour = vec4(pow(colour.rgb, vec3(2.2)), colour.a);
    }
    return Corner(vec4(centre + offset * view.clip_per_pixel, 0.0, 1.0), offset, colour);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let alpha = corner.colour.a * clamp(view.radius + 0.5 - length(corner.offset), 0.0, 1.0);
    return vec4(corner.colour.rgb * alpha, alpha);
}
