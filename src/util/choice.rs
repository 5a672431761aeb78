//! Settings that are one of a few named values, spelled alike in flags, menus and reports.

use strum::VariantArray;

/// An enum that derives strum's `VariantArray` and `IntoStaticStr`.
pub trait Choice: VariantArray + Into<&'static str> + Copy + PartialEq + Send + Sync {
    /// Every value, in the order of declaration.
    const ALL: &'static [Self] = Self::VARIANTS;

    fn name(self) -> &'static str {
        self.into()
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.name() == name)
    }
}

impl<T: VariantArray + Into<&'static str> + Copy + PartialEq + Send + Sync> Choice for T {}
