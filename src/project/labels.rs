//! Label columns: the names that the user gives to rows, by hand or by clustering.

#[cfg(feature = "gui")]
use std::collections::HashMap;
use std::sync::Arc;

use super::clustering::Clustering;
#[cfg(feature = "gui")]
use crate::analysis::Selection;
use crate::figure::palette::{self, Rgb};
use crate::table::Categories;

/// The most values of a column that is copied for editing.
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
    /// How each label came by its name.
    pub origins: Vec<LabelOrigin>,
    /// Whether an export writes each label's number from 1 under the column's name, and the labels themselves in a
    /// second column. That is so for clusters, even after they have been edited.
    pub is_numbered: bool,
    /// How the clusters were found, if no row has changed its cluster since. Only then may the column be clustered
    /// again in place, which would otherwise overwrite the edit.
    pub clustering: Option<Clustering>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelOrigin {
    /// If umapscope chose the name, the columns that it and the coarse names tell of.
    pub named_after: Option<Vec<String>>,
    /// The names of the ever larger groups of labels that this one is part of.
    pub coarse_names: Vec<String>,
}

/// One value of a label column.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub colour: Rgb,
    pub origin: LabelOrigin,
}

impl Label {
    /// A label in the palette's colour with this index.
    pub fn new(name: String, colour_index: usize) -> Self {
        Self { name, colour: palette::category(colour_index), origin: LabelOrigin::default() }
    }
}

impl LabelColumn {
    /// A column in which no row has a label.
    #[cfg(feature = "gui")]
    pub fn empty(name: String, rows: usize) -> Self {
        Self::new(name, Vec::new(), vec![Categories::MISSING; rows])
    }

    /// A column with the values of `categories`, in the palette's colours.
    #[cfg(feature = "gui")]
    pub fn copy_of(name: String, categories: Categories) -> Self {
        let labels = categories.names.into_iter().zip(0..).map(|(name, index)| Label::new(name, index));
        Self::new(name, labels.collect(), categories.codes)
    }

    /// `codes` has an index into `labels` for each row; one past the end, or more, means unlabelled. Labels that no row
    /// has are dropped, and the codes are renumbered to match.
    pub fn new(name: String, labels: Vec<Label>, mut codes: Vec<u32>) -> Self {
        let unlabelled = labels.len();
        let mut old_counts = vec![0; unlabelled + 1];
        for &code in &codes {
            old_counts[unlabelled.min(code as usize)] += 1;
        }
        let mut new_codes = vec![Categories::MISSING; unlabelled + 1];
        let mut names = Vec::new();
        let mut colours = Vec::new();
        let mut origins = Vec::new();
        let mut counts = Vec::new();
        for (old_code, label) in
            labels.into_iter().enumerate().filter(|&(old_code, _)| old_counts[old_code] > 0)
        {
            new_codes[old_code] = names.len() as u32;
            names.push(label.name);
            colours.push(label.colour);
            origins.push(label.origin);
            counts.push(old_counts[old_code]);
        }
        for code in &mut codes {
            *code = new_codes[unlabelled.min(*code as usize)];
        }
        let categories = Arc::new(Categories { names, counts, codes });
        Self { number: 0, name, categories, colours, origins, is_numbered: false, clustering: None }
    }

    pub(super) fn labels(&self) -> Vec<Label> {
        let parts = self.categories.names.iter().zip(&self.colours).zip(&self.origins);
        parts
            .map(|((name, &colour), origin)| Label { name: name.clone(), colour, origin: origin.clone() })
            .collect()
    }

    /// This column with other labels and rows, as `new` takes them. It no longer counts as an unedited clustering.
    pub(super) fn with_contents(&self, labels: Vec<Label>, codes: Vec<u32>) -> Self {
        Self {
            number: self.number,
            is_numbered: self.is_numbered,
            ..Self::new(self.name.clone(), labels, codes)
        }
    }

    /// This column with one label in the place of each of its own, on the same rows.
    pub(super) fn with_labels(&self, labels: Vec<Label>) -> Self {
        Self {
            clustering: self.clustering.clone(),
            ..self.with_contents(labels, self.categories.codes.clone())
        }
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
        self.with_rows_relabelled(|row| rows.contains(row).then_some(value))
    }

    /// Renames the label `old`. If `new` is already a label, the two are merged. If `new` is empty, `old` is removed.
    #[cfg(feature = "gui")]
    pub fn with_label_renamed(&self, old: &str, new: &str) -> Self {
        let Some(code) = self.code_of(old).filter(|_| old != new) else { return self.clone() };
        if new.is_empty() || self.code_of(new).is_some() {
            return self
                .with_rows_relabelled(|row| (self.categories.codes[row] as usize == code).then_some(new));
        }
        let mut labels = self.labels();
        labels[code] = Label { name: new.into(), colour: self.colours[code], origin: LabelOrigin::default() };
        let mut renamed = self.with_labels(labels);
        if let Some(clustering) = &mut renamed.clustering {
            clustering.forget_user_label(old);
        }
        renamed
    }

    /// Gives the label `value` another colour.
    #[cfg(feature = "gui")]
    pub fn with_label_recoloured(&self, value: &str, colour: Rgb) -> Self {
        let mut edited = self.clone();
        if let Some(code) = self.code_of(value) {
            edited.colours[code] = colour;
        }
        edited
    }

    /// Gives each row the label that `new_label` returns for it, if any. An empty one takes the row's label away.
    #[cfg(feature = "gui")]
    pub fn with_rows_relabelled<'a>(&self, new_label: impl Fn(usize) -> Option<&'a str>) -> Self {
        let mut labels = self.labels();
        let mut codes_by_name = HashMap::from([("", Categories::MISSING)]);
        let mut code_for = |name: &'a str| {
            *codes_by_name.entry(name).or_insert_with(|| {
                let known = labels.iter().position(|label| label.name == name);
                known.unwrap_or_else(|| push_label(&mut labels, name.into(), LabelOrigin::default())) as u32
            })
        };
        let old_codes = self.categories.codes.iter().enumerate();
        let codes =
            old_codes.map(|(row, &old_code)| new_label(row).map_or(old_code, &mut code_for)).collect();
        self.with_contents(labels, codes)
    }
}

/// Appends a label in a palette colour that is not in use, if there is one. Returns its index.
#[cfg(feature = "gui")]
pub(super) fn push_label(labels: &mut Vec<Label>, name: String, origin: LabelOrigin) -> usize {
    let is_unused = |&index: &usize| labels.iter().all(|label| label.colour != palette::category(index));
    let colour_index = (0..palette::CATEGORY_COUNT).find(is_unused).unwrap_or(labels.len());
    labels.push(Label { origin, ..Label::new(name, colour_index) });
    labels.len() - 1
}
