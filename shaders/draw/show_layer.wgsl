// Lays the layer of points over the viewport.

// Set if the window's target encodes sRGB itself.
override LINEAR_OUTPUT: bool;

@group(0) @binding(0) var layer: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) share: vec2<f32>,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32) -> Corner {
    let share = vec2(f32(vertex & 1u), f32(vertex >> 1u));
    return Corner(vec4(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, 0.0, 1.0), share);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let colour = textureLoad(layer, vec2<i32>(corner.share * vec2<f32>(textureDimensions(layer))), 0);
    if LINEAR_OUTPUT && colour.a > 0.0 {
        // `pow` is undefined for a base of 0.
        return vec4(pow(max(colour.rgb / colour.a, vec3(1e-6)), vec3(2.2)) * colour.a, colour.a);
    }
    return colour;
}
