// Draws the layer, an offscreen texture that holds a map's points, on a quad that fills the viewport.

// True if the render target has an sRGB format, and so expects linear colours.
override LINEAR_OUTPUT: bool;

// The colours are sRGB, with premultiplied alpha.
@group(0) @binding(0) var layer: texture_2d<f32>;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex_main(@builtin(vertex_index) vertex: u32) -> VertexOutput {
    let uv = vec2(f32(vertex & 1u), f32(vertex >> 1u));
    return VertexOutput(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn fragment_main(input: VertexOutput) -> @location(0) vec4<f32> {
    let colour = textureLoad(layer, vec2<i32>(input.uv * vec2<f32>(textureDimensions(layer))), 0);
    if LINEAR_OUTPUT && colour.a > 0.0 {
        // `pow` is undefined for a base of 0.
        return vec4(pow(max(colour.rgb / colour.a, vec3(1e-6)), vec3(2.2)) * colour.a, colour.a);
    }
    return colour;
}
