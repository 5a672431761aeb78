//! A counting sort, which groups items by bucket in two passes.

use bytemuck::Zeroable;

/// Groups `(bucket, item)` pairs, and returns `(starts, items)` as in a CSR matrix: bucket `b` holds
/// `items[starts[b]..starts[b + 1]]`. The items of a bucket keep their order.
pub fn into_buckets<T: Zeroable + Send>(
    buckets: usize,
    pairs: impl Iterator<Item = (u32, T)> + Clone,
) -> (Vec<usize>, Vec<T>) {
    // Bucket b's write cursor is `starts[b + 1]`. It ends at the bucket's end, which is where bucket b + 1 starts.
    let mut starts = vec![0; buckets + 2];
    pairs.clone().for_each(|(bucket, _)| starts[bucket as usize + 2] += 1);
    for bucket in 2..starts.len() {
        starts[bucket] += starts[bucket - 1];
    }
    let mut items = crate::util::huge_pages::zeroed(starts[buckets + 1]);
    pairs.for_each(|(bucket, item)| {
        let cursor = &mut starts[bucket as usize + 1];
        items[*cursor] = item;
        *cursor += 1;
    });
    starts.pop();
    (starts, items)
}
