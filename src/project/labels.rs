//! Label columns: the names that the user gives to rows, by hand or by clustering.

use std::sync::Arc;

#[cfg(feature = "gui")]
use crate::analysis::Selection;
#[cfg(feature = "gui")]
use crate::figure::palette;
use crate::figure::palette::Rgb;
use crate::table::Categories;

/// The most clusters that are named, and the most values of a column that is copied for editing.
#[cfg(feature = "gui")]
pub const MAX_LABELS: usize = 1000;

/// A column of labels, each with a colour. An edit returns a new column, which leaves the old one for undo.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelColumn {
    /// The number in the column's `ColumnId`, which `Document::put_labels` gives it.
    pub number: usize,
    pub name: String,
    /// The labels in the order in which they were made. Every label has at least one row.
    pub categories: Arc<Categories>,
    /// The colour of each label.
    pub colours: Vec<Rgb>,
    /// The Leiden resolution, if the column holds an unedited clustering. Any edit by hand clears it, so that the
    /// resolution slider cannot overwrite the edit.
    pub resolution: Option<f64>,
}

impl LabelColumn {
    /// A column in which no row has a label.
    #[cfg(feature = "gui")]
    pub fn empty(name: String, rows: usize) -> Self {
        Self::new(name, Vec::new(), vec![Categories::MISSING; rows])
    }

    /// A column in the palette's colours. `codes` has an index into `names` for each row; one past the end of
    /// `names`, or more, means unlabelled.
    #[cfg(feature = "gui")]
    pub fn new(name: String, names: Vec<String>, codes: Vec<u32>) -> Self {
        Self::with_colours(name, names.into_iter().zip((0..).map(palette::category)).collect(), codes)
    }

    /// A column with the labels and colours in `values`. Labels that no row has are dropped, and the codes are
    /// renumbered to match.
    pub(super) fn with_colours(name: String, values: Vec<(String, Rgb)>, mut codes: Vec<u32>) -> Self {
        let unlabelled = values.len();
        let mut old_counts = vec![0; unlabelled + 1];
        for &code in &codes {
            old_counts[unlabelled.min(code as usize)] += 1;
        }
        let mut new_codes = vec![Categories::MISSING; unlabelled + 1];
        let mut names = Vec::new();
        let mut colours = Vec::new();
        let mut counts = Vec::new();
        for (old_code, (label, colour)) in values.into_iter().enumerate() {
            if old_counts[old_code] > 0 {
                new_codes[old_code] = names.len() as u32;
                names.push(label);
                colours.push(colour);
                counts.push(old_counts[old_code]);
            }
        }
        for code in &mut codes {
            *code = new_codes[unlabelled.min(*code as usize)];
        }
        Self {
            number: 0,
            name,
            categories: Arc::new(Categories { names, counts, codes }),
            colours,
            resolution: None,
        }
    }

    pub(super) fn names_and_colours(&self) -> Vec<(String, Rgb)> {
        self.categories.names.iter().cloned().zip(self.colours.iter().copied()).collect()
    }

    #[cfg(feature = "gui")]
    fn code_of(&self, value: &str) -> Option<usize> {
        self.categories.names.iter().position(|name| name == value)
    }

    /// Gives `rows` the label `value`, or removes their label if `value` is empty. If `rows` are exactly the rows of
    /// one label, that label is renamed, so it keeps its colour and its position in the legend.
    #[cfg(feature = "gui")]
    pub fn with_rows_labelled(&self, rows: &Selection, value: &str) -> Self {
        let Categories { names, counts, codes } = &*self.categories;
        let mut selected_codes = codes
            .iter()
            .zip(rows.mask())
            .filter(|&(_, &is_selected)| is_selected)
            .map(|(&code, _)| code as usize);
        if let Some(first) = selected_codes.next()
            && counts.get(first) == Some(&(rows.count() as u32))
            && selected_codes.all(|code| code == first)
        {
            return self.with_label_renamed(&names[first], value);
        }
        self.with_rows_recoded(|row, _| rows.contains(row), value)
    }

    /// Renames the label `old`. If `new` is already a label, the two are merged. If `new` is empty, `old` is removed.
    #[cfg(feature = "gui")]
    pub fn with_label_renamed(&self, old: &str, new: &str) -> Self {
        let Some(code) = self.code_of(old) else { return self.clone() };
        if new.is_empty() || self.code_of(new).is_some() {
            return self.with_rows_recoded(|_, row_code| row_code as usize == code, new);
        }
        let mut values = self.names_and_colours();
        let (name, _) = &mut values[code];
        *name = new.into();
        Self::with_colours(self.name.clone(), values, self.categories.codes.clone())
    }

    /// Gives the label `value` another colour.
    #[cfg(feature = "gui")]
    pub fn with_label_recoloured(&self, value: &str, colour: Rgb) -> Self {
        let mut edited = Self { resolution: None, ..self.clone() };
        if let Some(code) = self.code_of(value) {
            edited.colours[code] = colour;
        }
        edited
    }

    /// Gives the label `value` to each row for which `is_changed(row, code)` is true. A new label gets a palette
    /// colour that is not in use, if there is one.
    #[cfg(feature = "gui")]
    fn with_rows_recoded(&self, is_changed: impl Fn(usize, u32) -> bool, value: &str) -> Self {
        let mut values = self.names_and_colours();
        let code = match self.code_of(value) {
            Some(code) => code as u32,
            None if value.is_empty() => Categories::MISSING,
            None => {
                let unused = (0..palette::CATEGORY_COUNT)
                    .map(palette::category)
                    .find(|colour| !self.colours.contains(colour));
                values.push((value.into(), unused.unwrap_or(palette::category(values.len()))));
                values.len() as u32 - 1
            }
        };
        let codes = self
            .categories
            .codes
            .iter()
            .enumerate()
            .map(|(row, &old_code)| if is_changed(row, old_code) { code } else { old_code });
        Self::with_colours(self.name.clone(), values, codes.collect())
    }
}
