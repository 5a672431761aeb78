//! A column of names that the user gave to rows. An edit makes a new one, and leaves the old for undoing.

use std::sync::Arc;

use crate::analysis::Selection;
use crate::figure::palette::{self, Rgb};
use crate::table::Categories;

/// The most clusters that are named, and the most values of a column that is copied for editing.
pub const MAX_LABELS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct LabelColumn {
    pub name: String,
    /// In the order in which they were made. Each has a row.
    pub categories: Arc<Categories>,
    pub colours: Vec<Rgb>,
    /// Leiden's, while the column holds just what that found. Any edit by hand ends this, so that the
    /// slider cannot overwrite one.
    pub resolution: Option<f64>,
}

impl LabelColumn {
    pub fn empty(name: String, rows: usize) -> Self {
        Self::new(name, Vec::new(), vec![Categories::MISSING; rows])
    }

    /// A code past the end of `names` means unlabelled.
    pub fn new(name: String, names: Vec<String>, codes: Vec<u32>) -> Self {
        Self::with_colours(name, names.into_iter().zip((0..).map(palette::category)).collect(), codes)
    }

    pub(super) fn with_colours(name: String, mut values: Vec<(String, Rgb)>, mut codes: Vec<u32>) -> Self {
        let (unlabelled, mut counts) = (values.len(), vec![0; values.len() + 1]);
        codes.iter().for_each(|&code| counts[unlabelled.min(code as usize)] += 1);
        counts[unlabelled] = 0;
        let mut next = 0..;
        let new_codes: Vec<u32> = counts
            .iter()
            .map(|&count| (count > 0).then(|| next.next()).flatten().unwrap_or(Categories::MISSING))
            .collect();
        codes.iter_mut().for_each(|code| *code = new_codes[unlabelled.min(*code as usize)]);
        let mut own_counts = counts.iter();
        values.retain(|_| own_counts.next() != Some(&0));
        counts.retain(|&count| count > 0);
        let (names, colours) = values.into_iter().unzip();
        Self { name, categories: Arc::new(Categories { names, counts, codes }), colours, resolution: None }
    }

    pub(super) fn values(&self) -> Vec<(String, Rgb)> {
        self.categories.names.iter().cloned().zip(self.colours.iter().copied()).collect()
    }

    fn code_of(&self, value: &str) -> Option<usize> {
        self.categories.names.iter().position(|name| name == value)
    }

    /// An empty `value` takes their label away. Rows that are just one value's keep its colour and place.
    pub fn naming(&self, rows: &Selection, value: &str) -> Self {
        let Categories { names, counts, codes } = &*self.categories;
        let mut own_codes = codes.iter().zip(rows.flags()).filter(|row| *row.1).map(|row| *row.0 as usize);
        if let Some(first) = own_codes.next()
            && counts.get(first) == Some(&(rows.count() as u32))
            && own_codes.all(|code| code == first)
        {
            return self.renaming(&names[first], value);
        }
        self.recoded(|row, _| rows.contains(row), value)
    }

    /// To another value's name, it merges the two. To nothing, it removes the value.
    pub fn renaming(&self, old: &str, new: &str) -> Self {
        let Some(code) = self.code_of(old) else { return self.clone() };
        if new.is_empty() || self.code_of(new).is_some() {
            return self.recoded(|_, own| own as usize == code, new);
        }
        let mut values = self.values();
        values[code].0 = new.into();
        Self::with_colours(self.name.clone(), values, self.categories.codes.clone())
    }

    pub fn recolouring(&self, value: &str, colour: Rgb) -> Self {
        let mut edited = Self { resolution: None, ..self.clone() };
        self.code_of(value).into_iter().for_each(|code| edited.colours[code] = colour);
        edited
    }

    fn recoded(&self, is_changed: impl Fn(usize, u32) -> bool, value: &str) -> Self {
        let mut values = self.values();
        let code = match self.code_of(value) {
            Some(code) => code as u32,
            None if value.is_empty() => Categories::MISSING,
            None => {
                let unused = (0..palette::CATEGORIES)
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
            .map(|(row, &own)| if is_changed(row, own) { code } else { own });
        Self::with_colours(self.name.clone(), values, codes.collect())
    }
}
