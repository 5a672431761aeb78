// `View` in src/app/map/renderer.rs.
struct View {
    centre: vec2<f32>,
    clip_per_unit: vec2<f32>,
    pixels: vec2<f32>,
    radius: f32,
    progress: f32,
    opacity: f32,
    dimmed_opacity: f32,
    points: u32,
    unused: u32,
}

@group(0) @binding(0) var<uniform> view: View;

// From a point's places in two frames.
fn clip_place(earlier: vec2<f32>, later: vec2<f32>) -> vec2<f32> {
    return (mix(earlier, later, view.progress) - view.centre) * view.clip_per_unit;
}

// A style's alpha is 1 for a point in full colour, and 0 for a dimmed one.
fn is_dimmed(style: vec4<f32>) -> bool {
    return style.a < 0.5;
}

// Not premultiplied.
fn colour_of(style: vec4<f32>) -> vec4<f32> {
    let dimmed = vec4(mix(style.rgb, vec3(0.5), 0.6), view.dimmed_opacity);
    return select(vec4(style.rgb, view.opacity), dimmed, is_dimmed(style));
}
