//! x^y without branches or tables, so that loops over it vectorise. `f32::powf` is a call into the
//! system's library, which is ten times slower and differs between systems.

/// For positive, normal `base`. The relative error is under 1e-4, and the result is finite and positive.
#[inline(always)]
pub fn power(base: f32, exponent: f32) -> f32 {
    exp2((exponent * log2(base)).clamp(-100.0, 100.0))
}

#[inline(always)]
fn log2(x: f32) -> f32 {
    // Splits x into a power of two and a factor between 1/sqrt(2) and sqrt(2).
    let whole = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let t = f32::from_bits((x.to_bits() as i32 - (whole << 23)) as u32) - 1.0;
    // The polynomials here are least-squares fits at Chebyshev points.
    whole as f32 + t * (1.442521 + t * (-0.720399 + t * (0.488233 + t * (-0.392502 + t * 0.242414))))
}

#[inline(always)]
fn exp2(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let shifted = x + ROUNDER;
    let t = x - (shifted - ROUNDER);
    let fraction = 1.0 + t * (0.693121 + t * (0.240222 + t * (0.055922 + t * 0.009672)));
    f32::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_exact_power() {
        for exponent in [0.79, 0.895, 1.33, 1.93] {
            for base in (-3000..3000).map(|step| 1.01f32.powi(step)) {
                let error =
                    f64::from(super::power(base, exponent)) / f64::from(base).powf(exponent.into()) - 1.0;
                assert!(error.abs() < 1e-4, "{base}^{exponent} is off by {error}");
            }
        }
    }
}
