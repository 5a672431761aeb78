// The view's uniform, and the position and colour of a point in that view. Both ways of drawing points use these.

// Must match `ViewUniform` in src/app/map/renderer.rs, which describes the fields.
struct ViewUniform {
    centre: vec2<f32>,
    clip_per_unit: vec2<f32>,
    size_in_pixels: vec2<f32>,
    radius: f32,
    progress: f32,
    opacity: f32,
    dimmed_opacity: f32,
    point_count: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> view: ViewUniform;

// Interpolates between a point's positions in two epochs, and converts the result to clip space.
fn clip_position(earlier: vec2<f32>, later: vec2<f32>) -> vec2<f32> {
    return (mix(earlier, later, view.progress) - view.centre) * view.clip_per_unit;
}

// The alpha of a `PointColour` is a flag: 1 for a point in full colour, and 0 for a dimmed one.
fn is_dimmed(point_colour: vec4<f32>) -> bool {
    return point_colour.a < 0.5;
}

// The colour and opacity that a point is drawn with, not premultiplied. A dimmed point is mixed with grey.
fn display_colour(point_colour: vec4<f32>) -> vec4<f32> {
    let dimmed = vec4(mix(point_colour.rgb, vec3(0.5), 0.6), view.dimmed_opacity);
    return select(vec4(point_colour.rgb, view.opacity), dimmed, is_dimmed(point_colour));
}
