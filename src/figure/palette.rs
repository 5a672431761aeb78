//! The colours themselves, in sRGB. Each reads on a light and on a dark background.

pub type Rgb = [u8; 3];

pub const PLAIN: Rgb = [84, 140, 230];
pub const MISSING: Rgb = [140, 140, 146];
/// Shared by the rarest categories, when there are too many to tell apart.
pub const OTHER: Rgb = [176, 166, 150];

const FIRST: [Rgb; 12] = [
    [76, 134, 232],
    [245, 146, 30],
    [46, 176, 110],
    [232, 72, 85],
    [163, 112, 230],
    [38, 198, 218],
    [244, 130, 196],
    [222, 200, 40],
    [160, 104, 70],
    [166, 216, 110],
    [18, 122, 130],
    [176, 40, 140],
];

pub fn category(index: usize) -> Rgb {
    FIRST.get(index).copied().unwrap_or_else(|| {
        // Steps of the golden ratio keep consecutive hues far apart.
        let hue = colorous::SINEBOW.eval_continuous((index as f64 * 0.618_034).fract());
        let (strength, white) = [(0.55, 0.42), (0.72, 0.0), (0.8, 0.15)][index % 3];
        hue.into_array().map(|channel| (f64::from(channel) * strength + 255.0 * white) as u8)
    })
}

/// Viridis, without the ends that would vanish into the background.
pub fn continuous(share: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(0.08 + 0.9 * share.clamp(0.0, 1.0)).into_array()
}
