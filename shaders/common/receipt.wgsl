// The last dispatch of every batch. It copies the batch's number for the host to read, which proves that the
// batch ran. See src/gpu/batch.rs.

@group(0) @binding(0) var<uniform> batch_number: u32;
@group(0) @binding(1) var<storage, read_write> receipt: u32;

@compute @workgroup_size(1)
fn main() {
    receipt = batch_number;
}
