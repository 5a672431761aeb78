//! The key to a colouring: a colour bar for numbers, and entries for categories and missing values.

use super::palette::{Ramp, Rgb};
use crate::util::text::{format_count, format_part};

/// It describes only the rows in the recipe's scope.
#[derive(Clone)]
pub struct Legend {
    pub title: String,
    pub bar: Option<ColourBar>,
    pub entries: Vec<LegendEntry>,
}

/// The ramp of a numeric colouring, with its tick labels.
#[derive(Clone)]
pub struct ColourBar {
    pub ramp: Ramp,
    /// The labels at the ramp's start, middle and end.
    pub ticks: [String; 3],
}

/// One swatch of a legend, with its name.
#[derive(Clone)]
pub struct LegendEntry {
    pub name: String,
    pub colour: Rgb,
    /// The number of rows in scope that the entry covers.
    pub count: usize,
    /// How many of those are selected, if there is a selection.
    pub selected: Option<usize>,
    /// The chosen outcome among those rows, such as "27% Churn".
    pub outcome: Option<String>,
    /// Whether `name` is one of the column's values. False for the entries of missing and of rare values.
    pub is_value: bool,
    /// The names of the ever larger groups that the entry is part of.
    pub coarse_names: Vec<String>,
}

impl Legend {
    /// The legend of the density view of a map that is not coloured by categories.
    pub fn of_density(on_dark: bool) -> Self {
        let bar = ColourBar {
            ramp: Ramp::Density { on_dark },
            ticks: ["few", "log scale", "many"].map(Into::into),
        };
        Self { title: "density of rows".into(), bar: Some(bar), entries: Vec::new() }
    }

    /// Whether the colours stand for categories.
    pub fn has_categories(&self) -> bool {
        self.bar.is_none() && self.entries.iter().any(|entry| entry.is_value)
    }
}

impl LegendEntry {
    pub(super) fn new(name: String, colour: Rgb, count: usize, is_value: bool) -> Self {
        Self { name, colour, count, selected: None, outcome: None, is_value, coarse_names: Vec::new() }
    }

    /// The entry's number of rows, or the selection's part of them.
    pub fn count_text(&self) -> String {
        self.selected.map_or_else(|| format_count(self.count), |selected| format_part(selected, self.count))
    }

    /// The count, followed by any outcome. Beside a selection's part, the outcome would seem to be that part's, so it
    /// is left out.
    pub fn details(&self) -> String {
        match self.outcome.as_ref().filter(|_| self.selected.is_none()) {
            Some(outcome) => format!("{}; {outcome}", self.count_text()),
            None => self.count_text(),
        }
    }
}
