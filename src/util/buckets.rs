//! A counting sort.

use bytemuck::Zeroable;

/// Takes pairs of a bucket and an item. Returns where each bucket begins, then where the last one ends, and the
/// items by bucket. Within one they keep their order.
pub fn into_buckets<T: Zeroable>(
    buckets: usize,
    pairs: impl Iterator<Item = (u32, T)> + Clone,
) -> (Vec<usize>, Vec<T>) {
    // Shifted by one, so that the cursors end up as the starts.
    let mut starts = vec![0; buckets + 2];
    pairs.clone().for_each(|(bucket, _)| starts[bucket as usize + 2] += 1);
    (2..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
    let mut items = crate::util::huge_pages::zeroed(starts[buckets + 1]);
    pairs.for_each(|(bucket, item)| {
        let cursor = &mut starts[bucket as usize + 1];
        items[*cursor] = item;
        *cursor += 1;
    });
    starts.pop();
    (starts, items)
}
