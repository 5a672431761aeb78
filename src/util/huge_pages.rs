//! Allocates large arrays on huge pages. With small pages, the page faults of fresh memory cost more than
//! filling it.

use std::ops::RangeInclusive;

use bytemuck::Zeroable;
use rayon::prelude::*;

/// The allocator may serve these sizes from freed memory, which it would zero on one core and on small pages. Larger
/// arrays come from the system, which zeroes each page when it is first touched.
const RECYCLED_BYTES: RangeInclusive<usize> = 4 << 20..=32 << 20;

/// A vector of `count` zeroed values, on huge pages where possible.
pub fn zeroed<T: Zeroable + Send>(count: usize) -> Vec<T> {
    if RECYCLED_BYTES.contains(&count.saturating_mul(size_of::<T>())) {
        let mut values = Vec::with_capacity(count);
        prefer_huge(&mut values);
        values.par_extend(
            (0..count).into_par_iter().with_min_len((1 << 19) / size_of::<T>()).map(|_| T::zeroed()),
        );
        return values;
    }
    let mut values = bytemuck::zeroed_vec(count);
    prefer_huge(&mut values);
    values
}

/// Asks Linux to back the vector's allocation with huge pages. This is only a hint, for memory that has not
/// been touched yet.
#[cfg(target_os = "linux")]
pub fn prefer_huge<T>(values: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let bytes = values.capacity() * size_of::<T>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within the vector's own allocation, and this advice changes no content.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge<T>(_: &mut Vec<T>) {}
