//! The colours themselves, in sRGB. Each reads on a light and on a dark background.
//!
//! Categories begin with six of Okabe and Ito's colours. Each further one is the colour farthest from
//! all before it, in Oklab, for whichever kind of colour vision sees them as closest.

use std::sync::LazyLock;

use color::{ColorSpace, LinearSrgb, Oklab, Srgb};

pub type Rgb = [u8; 3];

pub const PLAIN: Rgb = [84, 140, 230];
pub const MISSING: Rgb = [140, 140, 146];
/// Shared by the rarest categories, when there are too many to tell apart.
pub const OTHER: Rgb = [176, 166, 150];
/// After this many, the colours come round again.
pub const CATEGORIES: usize = 100;

const FIRST: [Rgb; 6] =
    [[0, 114, 178], [230, 159, 0], [0, 158, 115], [213, 94, 0], [86, 180, 233], [204, 121, 167]];
const LIGHTNESS: std::ops::Range<f32> = 0.45..0.82;
/// Greyer colours are left to `MISSING` and to dimmed points.
const LEAST_CHROMA: f32 = 0.07;

/// On linear RGB: full colour vision, then protanopia, deuteranopia and tritanopia after Machado,
/// Oliveira and Fernandes (2009).
const VISIONS: [[[f32; 3]; 3]; 4] = [
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
];

/// A colour in Oklab, as each kind of vision sees it.
type Seen = [[f32; 3]; 4];

fn seen(colour: Rgb) -> Seen {
    let linear = Srgb::to_linear_srgb(colour.map(|channel| f32::from(channel) / 255.0));
    VISIONS.map(|vision| {
        LinearSrgb::convert::<Oklab>(
            vision.map(|mix| (0..3).map(|own| mix[own] * linear[own]).sum::<f32>().clamp(0.0, 1.0)),
        )
    })
}

fn distances(a: &Seen, b: &Seen) -> [f32; 4] {
    std::array::from_fn(|vision| {
        (0..3).map(|axis| (a[vision][axis] - b[vision][axis]).powi(2)).sum::<f32>().sqrt()
    })
}

pub fn category(index: usize) -> Rgb {
    static ALL: LazyLock<Vec<Rgb>> = LazyLock::new(|| {
        let grid = (0..4096).map(|index: u32| [8, 4, 0].map(|shift| (index >> shift & 15) as u8 * 17));
        let reads_well = |(_, [[lightness, a, b], ..], _): &(Rgb, Seen, f32)| {
            LIGHTNESS.contains(lightness) && a.hypot(*b) >= LEAST_CHROMA
        };
        let mut candidates: Vec<_> =
            grid.map(|colour| (colour, seen(colour), f32::MAX)).filter(reads_well).collect();
        let mut farthest = MISSING;
        let mut take = |taken: Option<&Rgb>| {
            let (colour, mut most) = (taken.copied().unwrap_or(farthest), 0.0);
            let taken = seen(colour);
            for (candidate, own, gap) in &mut candidates {
                // Full colour vision has a dimension more, and is held to a wider gap.
                let [full, others @ ..] = distances(own, &taken);
                *gap = others.into_iter().fold(gap.min(0.6 * full), f32::min);
                if *gap > most {
                    (farthest, most) = (*candidate, *gap);
                }
            }
            colour
        };
        take(Some(&MISSING));
        (0..CATEGORIES).map(|index| take(FIRST.get(index))).collect()
    });
    ALL[index % CATEGORIES]
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    Rising,
    Diverging,
    /// From a quiet blue to red, or the other way.
    Alarm {
        at_high: bool,
    },
    /// Fades into the background at its low end.
    Density {
        on_dark: bool,
    },
}

impl Ramp {
    /// For many rows, looking a colour up is much quicker than `at`.
    pub fn table(self) -> impl Fn(f64) -> Rgb + Sync {
        let steps: [Rgb; 256] = std::array::from_fn(|step| self.at(step as f64 / 255.0));
        move |share| steps[usize::from((255.0 * share + 0.5) as u8)]
    }

    /// The ends that would vanish into the background are left off.
    pub fn at(self, share: f64) -> Rgb {
        let share = share.clamp(0.0, 1.0);
        match self {
            Self::Rising => colorous::VIRIDIS.eval_continuous(0.08 + 0.9 * share).into_array(),
            Self::Diverging => {
                let shade = 0.84 + 0.16 * (2.0 * share - 1.0).abs();
                colorous::RED_BLUE
                    .eval_continuous(0.92 - 0.84 * share)
                    .into_array()
                    .map(|channel| (f64::from(channel) * shade) as u8)
            }
            Self::Alarm { at_high } => {
                let heat = if at_high { share } else { 1.0 - share };
                colorous::RED_YELLOW_BLUE
                    .eval_continuous(0.92 - 0.85 * heat)
                    .into_array()
                    .map(|channel| (f64::from(channel) * 0.9) as u8)
            }
            Self::Density { on_dark: true } => {
                colorous::MAGMA.eval_continuous(0.22 + 0.78 * share).into_array()
            }
            Self::Density { on_dark: false } => {
                colorous::MAGMA.eval_continuous(0.93 - 0.85 * share).into_array()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// About 0.02 is the least difference that is noticed.
    #[test]
    fn categories_stay_apart_for_every_kind_of_colour_vision() {
        for (count, least) in [(6, 0.07), (12, 0.07), (20, 0.05), (100, 0.02)] {
            let pairs = (0..count)
                .flat_map(|a| (0..a).map(move |b| distances(&seen(category(a)), &seen(category(b)))));
            let closest = pairs.flatten().fold(f32::MAX, f32::min);
            assert!(closest >= least, "{closest} among {count}");
        }
    }
}
