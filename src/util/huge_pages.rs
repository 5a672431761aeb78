//! Allocates large arrays on huge pages. With small pages, the page faults of fresh memory cost more than
//! filling it.

use bytemuck::Zeroable;

/// A vector of `count` zeroed values, on huge pages where possible.
pub fn zeroed<T: Zeroable>(count: usize) -> Vec<T> {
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
