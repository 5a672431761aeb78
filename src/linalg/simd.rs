//! Small helpers for loops that are compiled once for each instruction set.

/// Runs `work` compiled for the best instruction set that this processor has. `work` and all that it
/// calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // Given to pulp directly, a closure is not taken as `FnOnce`, and is called through a shim that is not inlined.
    pulp::Arch::new().dispatch(work)
}

/// Sums SIMD lanes pairwise, an order that vectorises and gives the same bits on every instruction set.
#[inline(always)]
pub fn sum_of_lanes(mut lanes: [f32; 16]) -> f32 {
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] += lanes[lane + width];
        }
    }
    lanes[0]
}

/// Prefetches the cache line of `values[index]`. The index may be out of bounds. Does nothing except on
/// x86-64.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, index);
}
