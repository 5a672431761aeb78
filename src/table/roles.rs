//! Guesses the role of each column (feature, label or id) from its name, its kind and its values.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::column::{Column, ColumnKind};
use super::file_coordinates::is_coordinate;
use crate::util::text::listed;

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// An input to UMAP.
    Feature,
    /// Describes rows, and can colour the map, but is no input to UMAP.
    Label,
    /// Identifies rows.
    Id,
    Ignored,
}

/// Words that name a label column, with the likeliest class labels first.
const LABEL_WORDS: &[&str] = &[
    "label",
    "labels",
    "class",
    "target",
    "species",
    "digit",
    "celltype",
    "cluster",
    "clusters",
    "leiden",
    "louvain",
    "churn",
    "diagnosis",
    "outcome",
    "variety",
    "category",
    "group",
    "type",
    "y",
    "batch",
    "fold",
    "split",
    "year",
];
/// The last few of `LABEL_WORDS`, from "batch" on, make a worse colouring than any other category.
const WEAK_LABEL_WORDS: usize = 4;
/// Words that name an id column.
const ID_WORDS: &[&str] =
    &["id", "index", "idx", "uuid", "guid", "barcode", "rowid", "rownames", "zip", "zipcode", "postcode"];
/// The names of the score columns that an export writes after its coordinates.
const SCORE_NAMES: &[&str] =
    &["neighbors_kept", "trustworthiness", "instability", "disconnected", "far_from_training"];
/// Words that name an id column when followed by "number" or the like, as in "patient no".
const NUMBERED_THINGS: &[&str] = &[
    "sample", "row", "record", "case", "serial", "subject", "patient", "customer", "order", "account",
    "phone",
];
/// A category with more values than this would swamp the other features, so is not one by default.
const MAX_FEATURE_CATEGORIES: usize = 50;
/// A numeric column with a name such as "cell type" is a label only if it holds integers of a smaller range than this.
const MAX_LABEL_RANGE: f64 = 1000.0;

/// The likeliest role of each column. Adds to `notes` if categories are made features.
pub(super) fn guess(columns: &[Column], rows: usize, notes: &mut Vec<String>) -> Vec<Role> {
    let has_x = columns.iter().any(|column| column.name.eq_ignore_ascii_case("x"));
    let mut roles: Vec<Role> = columns
        .iter()
        .enumerate()
        .map(|(index, column)| guess_for_column(column, index, rows, has_x))
        .collect();

    // The scores that an export wrote for its map must not become features of the next map.
    for index in earlier_score_columns(columns) {
        roles[index] = Role::Label;
    }

    // If the table has a bare matrix or vectors, they are the features, and the other columns describe the rows.
    let vector = main_vector(columns);
    let has_bare_matrix = columns.iter().any(Column::is_in_bare_matrix);
    if vector.is_some() || has_bare_matrix {
        for (index, (role, column)) in roles.iter_mut().zip(columns).enumerate() {
            if column.is_in_bare_matrix() || (Some(index) == vector && !has_bare_matrix) {
                *role = Role::Feature;
            } else if *role == Role::Feature {
                *role = Role::Label;
            }
        }
        return roles;
    }

    let is_plain_category = |&index: &usize| {
        let column = &columns[index];
        roles[index] == Role::Label
            && column.kind == ColumnKind::Category
            && column.summary.distinct <= MAX_FEATURE_CATEGORIES
            && label_rank(column).is_none()
    };
    let categories: Vec<usize> = (0..columns.len()).filter(is_plain_category).collect();
    if categories.len() > roles.iter().filter(|&&role| role == Role::Feature).count() {
        notes.push(format!(
            "The table is mostly categories, so they are features too: {}.",
            listed(categories.iter().map(|&index| &columns[index].name))
        ));
        for index in categories {
            roles[index] = Role::Feature;
        }
    }
    roles
}

/// The indices of the score columns that an earlier export wrote. They follow its coordinates; a column with such
/// a name before the coordinates is the user's data.
pub(super) fn earlier_score_columns(columns: &[Column]) -> Vec<usize> {
    let after_map = columns.iter().position(is_coordinate).unwrap_or(columns.len());
    let is_score = |column: &Column| {
        let name = column.name.split_once("_previous").map_or(column.name.as_str(), |(name, _)| name);
        SCORE_NAMES.contains(&name) && !column.is_user_label()
    };
    (after_map..columns.len()).filter(|&index| is_score(&columns[index])).collect()
}

/// Guesses the role of the column at `index` by itself. `has_x` tells whether the table has a column called x.
fn guess_for_column(column: &Column, index: usize, rows: usize, has_x: bool) -> Role {
    let words = words(&column.name);
    let named_as_id = is_named_as_id(column);
    // Beside an x, y is a coordinate and not a target.
    let named_as_label = label_rank(column).is_some() && !(has_x && words == ["y"]);
    match column.kind {
        ColumnKind::Vector | ColumnKind::Other => Role::Ignored,
        // Nothing is measured to sixteen digits, so such long integers are ids.
        ColumnKind::Number if column.is_integer() && column.summary.extent.min > 1e15 => Role::Id,
        _ if is_coordinate(column) || column.is_constant() => Role::Ignored,
        ColumnKind::Number
            if column.is_integer()
                && (named_as_id && !named_as_label || index < 2 && is_row_counter(column, rows)) =>
        {
            Role::Id
        }
        ColumnKind::Number if words == ["id"] => Role::Id,
        ColumnKind::Number
            if named_as_label
                && (words.len() == 1
                    || column.is_integer() && column.summary.extent.range() < MAX_LABEL_RANGE) =>
        {
            Role::Label
        }
        ColumnKind::Boolean if named_as_label => Role::Label,
        ColumnKind::Number | ColumnKind::Boolean => Role::Feature,
        ColumnKind::Text if named_as_id || column.summary.distinct == rows => Role::Id,
        ColumnKind::Category if named_as_id && !named_as_label => Role::Id,
        ColumnKind::Category | ColumnKind::Text | ColumnKind::Date => Role::Label,
    }
}

fn is_named_as_id(column: &Column) -> bool {
    match &words(&column.name)[..] {
        [only] => ID_WORDS.contains(&only.as_str()) || only == "row",
        // "body mass index" is a measurement, and so is "number of rooms".
        [.., before, last] => {
            (ID_WORDS.contains(&last.as_str()) && last != "index")
                || (NUMBERED_THINGS.contains(&before.as_str())
                    && ["number", "no", "num", "nr", "index"].contains(&last.as_str()))
                || before == "unnamed"
                || column.name.starts_with("__index_level")
        }
        [] => column.name == "#",
    }
}

/// Whether the column's name suggests an id or a label.
pub fn is_named_as_id_or_label(column: &Column) -> bool {
    is_named_as_id(column) || label_rank(column).is_some()
}

/// Whether the column runs through consecutive integers, in order.
fn is_row_counter(column: &Column, rows: usize) -> bool {
    rows >= 5
        && column.summary.extent.range() == (rows - 1) as f64
        && column.numbers(None).is_ok_and(|numbers| numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0))
}

/// The vector column to use as features: AnnData's X_pca or X, or else the widest, preferring floats to integers.
/// The coordinates of an earlier map are never chosen.
fn main_vector(columns: &[Column]) -> Option<usize> {
    let vectors = columns.iter().enumerate().filter(|(_, column)| {
        column.kind == ColumnKind::Vector && column.width() > 1 && !is_coordinate(column)
    });
    vectors
        .min_by_key(|(_, column)| {
            (
                column.name != "X_pca",
                column.name != "X",
                column.is_integer_vector(),
                std::cmp::Reverse(column.width()),
            )
        })
        .map(|(index, _)| index)
}

/// The label column with the most telling name, or else the first category.
pub(super) fn default_colour_column(columns: &[Column], roles: &[Role]) -> Option<usize> {
    let labels = (0..columns.len()).filter(|&index| roles[index] == Role::Label);
    let rank = |index: usize| {
        label_rank(&columns[index])
            .or((columns[index].kind == ColumnKind::Category).then_some(LABEL_WORDS.len()))
    };
    // A plain category makes a better first colouring than a batch or a year.
    let weak = LABEL_WORDS.len() - WEAK_LABEL_WORDS..LABEL_WORDS.len();
    labels
        .filter_map(|index| rank(index).map(|rank| (weak.contains(&rank), rank, index)))
        .min()
        .map(|(_, _, index)| index)
}

/// The index in `LABEL_WORDS` of the word that marks the column's name as a label's, if there is one.
fn label_rank(column: &Column) -> Option<usize> {
    let words = words(&column.name);
    let rank_of = |word: &str| LABEL_WORDS.iter().position(|label| *label == word);
    match &words[..] {
        [] => None,
        [only] => rank_of(only),
        [.., before, last] if ["id", "name", "code"].contains(&last.as_str()) => rank_of(before),
        // "position y" and "sales per year" are measurements.
        [.., last] => rank_of(&words.concat()).or(rank_of(last).filter(|_| last != "y" && last != "year")),
    }
}

/// Splits a name into lower-case words: "customerID" and "Customer_id" are both ["customer", "id"]. A word does not
/// end after a capital or a digit, so "HLAType" and "p53ID" each stay one word.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in name.chars() {
        if after_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
