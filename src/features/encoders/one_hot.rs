//! One-hot encoding: a column of categories becomes one column of zeros and ones for each category.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::EncoderInput;
use crate::features::MissingPolicy;
use crate::features::feature_column::{FeatureColumn, FeatureValues};
use crate::table::Categories;
use crate::table::free_text::MAX_ONE_HOT_CATEGORIES;
use crate::table::interpret::spellings::SpellingIndex;
use crate::table::summary::Extent;
use crate::table::write::escape_formulas;
use crate::util::error::{Error, Result};
use crate::util::text::{counted, listed};

/// Remembers the categories of the training column. Any other value is 0 in every output, as with scikit-learn's
/// `handle_unknown="ignore"`.
#[derive(Debug, PartialEq)]
pub struct OneHotEncoder {
    /// The category of each output. Imputed missing values are a category too, whose name is empty.
    pub categories: Vec<String>,
}

impl OneHotEncoder {
    pub(super) fn fit_transform(input: EncoderInput<'_>) -> Result<(Self, Vec<FeatureColumn>)> {
        let column = input.column();
        let found = column.categories()?;
        let distinct = found.names.len();
        if distinct > MAX_ONE_HOT_CATEGORIES {
            return Err(Error::Data(format!(
                "\"{}\" has {distinct} different values; a category can be a feature with up to {MAX_ONE_HOT_CATEGORIES}",
                column.name
            )));
        }
        let mut categories = found.names.clone();
        let mut codes: Vec<u32> = (0..distinct as u32).collect();
        if input.policy == MissingPolicy::Impute && column.missing_count() > 0 {
            categories.push(String::new());
            codes.push(Categories::MISSING);
        }
        Ok((Self { categories }, indicator_columns(input, found, codes)))
    }

    pub(super) fn transform(
        &self,
        input: EncoderInput<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<FeatureColumn>> {
        let column = input.column();
        let found = column.categories()?;

        // Renumber the rows' categories by their index in `self.categories`.
        let lookup = CategoryLookup::new(&self.categories);
        let unseen_code = self.categories.len() as u32;
        let fitted_code = |name: &str| lookup.find(name).unwrap_or(unseen_code);
        let fitted_codes: Vec<u32> = found.names.iter().map(|name| fitted_code(name)).collect();
        let missing_code =
            if input.policy == MissingPolicy::Impute { fitted_code("") } else { Categories::MISSING };
        let codes: Vec<u32> = found
            .codes
            .iter()
            .map(|&code| fitted_codes.get(code as usize).copied().unwrap_or(missing_code))
            .collect();

        let unseen_rows: Vec<usize> = (0..codes.len()).filter(|&row| codes[row] == unseen_code).collect();
        if !unseen_rows.is_empty() {
            let values: BTreeSet<_> = unseen_rows
                .iter()
                .map(|&row| found.name_of(row).map_or("a missing one".into(), |name| format!("\"{name}\"")))
                .collect();
            notes.push(format!(
                "{} has a value that the map has not seen in {}: {}. It counts as unlike every known one.",
                column.name,
                counted(unseen_rows.len(), "row"),
                listed(values)
            ));
        }
        let renumbered = Categories { names: Vec::new(), counts: Vec::new(), codes };
        Ok(indicator_columns(input, renumbered, 0..unseen_code))
    }
}

/// Makes a column for each of `codes`, which is 1 in the rows that have that code in `categories`.
fn indicator_columns(
    input: EncoderInput<'_>,
    categories: Categories,
    codes: impl IntoIterator<Item = u32>,
) -> Vec<FeatureColumn> {
    let categories = Arc::new(categories);
    let missing = if input.policy == MissingPolicy::Impute { 0 } else { input.column().missing_count() };
    let indicator = |code| {
        let values = FeatureValues::OneHot { categories: categories.clone(), code, policy: input.policy };
        FeatureColumn::new(input.index, values, Extent { min: 0.0, max: 1.0, missing })
    };
    codes.into_iter().map(indicator).collect()
}

/// Finds the index of a fitted category from any spelling that it may have in another file.
struct CategoryLookup<'a> {
    exact: HashMap<&'a str, u32>,
    /// The names as an export writes them, escaped so that a spreadsheet does not run them as formulas.
    escaped: HashMap<Cow<'a, str>, u32>,
    canonical: HashMap<String, u32>,
    spellings: SpellingIndex,
}

impl<'a> CategoryLookup<'a> {
    fn new(categories: &'a [String]) -> Self {
        let numbered = || categories.iter().map(String::as_str).zip(0..);
        Self {
            exact: numbered().collect(),
            escaped: numbered().map(|(name, code)| (escape_formulas(name), code)).collect(),
            canonical: numbered()
                .filter_map(|(name, code)| Some((canonical_spelling(name)?, code)))
                .collect(),
            spellings: SpellingIndex::new(categories),
        }
    }

    fn find(&self, name: &str) -> Option<u32> {
        self.exact
            .get(name)
            .or_else(|| self.escaped.get(name))
            .or_else(|| self.canonical.get(&canonical_spelling(name)?))
            .copied()
            .or_else(|| self.spellings.find(name))
    }
}

/// One spelling for each number and boolean. How a cell is read depends on the rest of its column, so 2 may come
/// as 2.0, and True as true.
fn canonical_spelling(name: &str) -> Option<String> {
    if let Ok(number) = name.parse::<f64>() {
        return Some(number.to_string());
    }
    ["true", "false"].into_iter().find(|word| name.eq_ignore_ascii_case(word)).map(str::to_owned)
}
