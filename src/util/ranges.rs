//! Ranges, cut into pieces.

use std::ops::Range;

/// Cuts a range into consecutive ones of `length`, or of 1 if that is 0. The last may be shorter.
pub fn spans(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let (end, length) = (range.end, length.max(1));
    range.step_by(length).map(move |first| first..end.min(first.saturating_add(length)))
}
