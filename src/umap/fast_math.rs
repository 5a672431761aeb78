//! Approximate logarithms and exponentials without branches or tables, so that loops over them vectorise. `f32::powf`
//! and `f32::exp` call the system's library, which is ten times slower and differs between systems.

/// 2^x. The relative error is under 1e-5, and the result is finite and positive.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    exp2_with(x.clamp(-100.0, 100.0), |t| {
        (1.0 + 0.693121 * t) + t * t * (0.240222 + t * (0.055922 + t * 0.009672))
    })
}

/// The base-2 logarithm of a positive, normal `x`. The error is under 5e-5.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    // Splits x into a power of two and a factor between 1/sqrt(2) and sqrt(2).
    let exponent = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let t = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32) - 1.0;
    // The polynomials here are least-squares fits at Chebyshev points.
    (exponent as f32 + 1.442521 * t)
        + t * t * ((-0.720399 + t * 0.488233) + t * t * (-0.392502 + t * 0.242414))
}

/// e^x, for `x` up to 0. The relative error is that of rounding `x`, and results too small for a normal `f32` are 0.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = x * std::f32::consts::LOG2_E;
    let value = exp2_with(x, |t| {
        let t = t * std::f32::consts::LN_2;
        1.0 + t
            * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0 + t * (1.0 / 120.0 + t * (1.0 / 720.0))))))
    });
    if x > -125.0 { value } else { 0.0 }
}

/// 2^x, from a polynomial `near_zero` that gives 2^t for t between -0.5 and 0.5.
#[inline(always)]
fn exp2_with(x: f32, near_zero: impl Fn(f32) -> f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let shifted = x + ROUNDER;
    f32::from_bits(near_zero(x - (shifted - ROUNDER)).to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_exact_exponential() {
        for x in (0..8000).map(|step| step as f32 * -0.01) {
            let error = f64::from(super::exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 3e-7 * f64::from(1.0 - x), "e^{x} is off by {error}");
        }
        assert_eq!([0.0, -90.0, -1e30, f32::NEG_INFINITY].map(super::exp), [1.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn exp2_of_log2_matches_the_exact_power() {
        for exponent in [0.79, 0.895, 1.33, 1.93] {
            for base in (-3000..3000).map(|step| 1.01f32.powi(step)) {
                let error = f64::from(super::exp2(exponent * super::log2(base)))
                    / f64::from(base).powf(exponent.into())
                    - 1.0;
                assert!(error.abs() < 1e-4, "{base}^{exponent} is off by {error}");
            }
        }
    }
}
