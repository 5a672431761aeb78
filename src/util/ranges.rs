//! Splits a range into chunks.

use std::ops::Range;

/// Splits `range` into consecutive ranges of `length` items. The last may be shorter. A length of 0 counts as
/// 1.
pub fn range_chunks(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = range.end;
    let length = length.max(1);
    range.step_by(length).map(move |first| first..end.min(first.saturating_add(length)))
}
