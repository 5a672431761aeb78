//! The options of a figure's page, and presets for the places where figures go.

use std::ops::RangeInclusive;

use strum::{Display, IntoStaticStr, VariantArray};

use super::palette::{self, Rgb};

/// The title, size and theme of a figure.
#[derive(Clone, Debug, PartialEq)]
pub struct PageOptions {
    pub title: String,
    /// The width and the height.
    pub pixels: [u32; 2],
    /// A factor on the size of all text.
    pub text_size: f32,
    pub is_dark: bool,
}

/// A size of page and of text that suit each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum PagePreset {
    #[default]
    Screen,
    /// 16:9, with text that can be read across a room.
    Slide,
    /// 7 inches wide at 300 dots an inch, with text of about 8 points.
    Paper,
}

impl PageOptions {
    /// The widths and heights that a user may choose, in pixels.
    pub const SIDE_RANGE: RangeInclusive<u32> = 64..=20_000;
    pub const TEXT_SIZES: RangeInclusive<f32> = 0.5..=2.5;

    pub fn new(title: String, preset: PagePreset) -> Self {
        let (pixels, text_size) = match preset {
            PagePreset::Screen => ([2400, 1800], 1.0),
            PagePreset::Slide => ([2560, 1440], 1.5),
            PagePreset::Paper => ([2100, 1500], 1.25),
        };
        Self { title, pixels, text_size, is_dark: false }
    }

    pub(super) fn background(&self) -> Rgb {
        if self.is_dark { palette::DARK_BACKGROUND } else { palette::LIGHT_BACKGROUND }
    }

    pub(super) fn foreground(&self) -> Rgb {
        if self.is_dark { [230, 232, 237] } else { [28, 31, 36] }
    }
}
