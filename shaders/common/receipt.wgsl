// The last dispatch of every batch: hands the batch's number back, as proof that the batch ran.

@group(0) @binding(0) var<uniform> batch_number: u32;
@group(0) @binding(1) var<storage, read_write> receipt: u32;

@compute @workgroup_size(1)
fn main() {
    receipt = batch_number;
}
