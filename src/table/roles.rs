//! Guesses what each column is for, as a careful analyst would on first sight.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::column::{Column, ColumnKind};
use super::stored_map::is_coordinate;
use crate::util::text::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Shapes the map.
    Feature,
    /// Describes rows, for colouring.
    Label,
    /// Names rows.
    Id,
    Ignored,
}

/// Names of labels, the most telling first.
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
const ID_WORDS: &[&str] =
    &["id", "index", "idx", "uuid", "guid", "barcode", "rowid", "rownames", "zip", "zipcode", "postcode"];
const MAP_MEASURES: &[&str] =
    &["neighbors_kept", "trustworthiness", "instability", "disconnected", "far_from_training"];
const NUMBERED_THINGS: &[&str] = &[
    "sample", "row", "record", "case", "serial", "subject", "patient", "customer", "order", "account",
    "phone",
];
/// A category with more values than this would swamp the other features, so is not one by default.
const MAX_DEFAULT_LEVELS: usize = 50;
const MAX_LABEL_VALUES: f64 = 1000.0;

pub(super) fn guess(columns: &[Column], rows: usize, notes: &mut Vec<String>) -> Vec<Role> {
    let has_x = columns.iter().any(|column| column.name.eq_ignore_ascii_case("x"));
    let mut roles: Vec<Role> =
        columns.iter().enumerate().map(|(index, column)| role_alone(column, index, rows, has_x)).collect();

    // What an export measured of its map must not shape the next one.
    for index in earlier_measures(columns) {
        roles[index] = Role::Label;
    }

    // A table that comes with vectors is about them, and its other columns describe the rows.
    let vector = main_vector(columns);
    if vector.is_some() || columns.iter().any(Column::is_bare) {
        for (index, (role, column)) in roles.iter_mut().zip(columns).enumerate() {
            if column.is_bare() || (Some(index) == vector && !columns.iter().any(Column::is_bare)) {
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
            && column.summary.distinct <= MAX_DEFAULT_LEVELS
            && label_rank(column).is_none()
    };
    let categories: Vec<usize> = (0..columns.len()).filter(is_plain_category).collect();
    if categories.len() > roles.iter().filter(|&&role| role == Role::Feature).count() {
        notes.push(format!(
            "The table is mostly categories, so they are features too: {}.",
            listed(categories.iter().map(|&index| &columns[index].name))
        ));
        categories.into_iter().for_each(|index| roles[index] = Role::Feature);
    }
    roles
}

/// The columns in which an export has measured its map. They follow its coordinates; a column of the same name
/// before those is the user's own.
pub(super) fn earlier_measures(columns: &[Column]) -> Vec<usize> {
    let after_map = columns.iter().position(is_coordinate).unwrap_or(columns.len());
    let is_measure = |column: &Column| {
        let name = column.name.split_once("_previous").map_or(column.name.as_str(), |(name, _)| name);
        MAP_MEASURES.contains(&name) && !column.is_label()
    };
    (after_map..columns.len()).filter(|&index| is_measure(&columns[index])).collect()
}

fn role_alone(column: &Column, index: usize, rows: usize, has_x: bool) -> Role {
    let words = words(&column.name);
    let named_as_id = is_named_as_id(column);
    // Beside an x, y is a coordinate and not a target.
    let named_as_label = label_rank(column).is_some() && !(has_x && words == ["y"]);
    match column.kind {
        ColumnKind::Vector | ColumnKind::Other => Role::Ignored,
        // Nothing is measured to sixteen digits.
        ColumnKind::Number if column.is_integer() && column.summary.extent.min > 1e15 => Role::Id,
        _ if is_coordinate(column) || column.is_constant() => Role::Ignored,
        ColumnKind::Number
            if column.is_integer()
                && (named_as_id && !named_as_label || index < 2 && counts_rows(column, rows)) =>
        {
            Role::Id
        }
        ColumnKind::Number if words == ["id"] => Role::Id,
        ColumnKind::Number
            if named_as_label
                && (words.len() == 1
                    || column.is_integer() && column.summary.extent.range() < MAX_LABEL_VALUES) =>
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

/// Whether its name says that it is an id or a label.
pub fn describes_rows(column: &Column) -> bool {
    is_named_as_id(column) || label_rank(column).is_some()
}

/// Whether the column runs through consecutive integers, in order.
fn counts_rows(column: &Column, rows: usize) -> bool {
    rows >= 5
        && column.summary.extent.range() == (rows - 1) as f64
        && column.numbers(None).is_ok_and(|numbers| numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0))
}

/// AnnData's X_pca or X, or else the widest float vector column that is not a finished map.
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

pub(super) fn evident_label(columns: &[Column], roles: &[Role]) -> Option<usize> {
    let labels = (0..columns.len()).filter(|&index| roles[index] == Role::Label);
    let rank = |index: usize| {
        label_rank(&columns[index])
            .or((columns[index].kind == ColumnKind::Category).then_some(LABEL_WORDS.len()))
    };
    // A plain category makes a better first colouring than a batch or a year.
    let weak = LABEL_WORDS.len() - 4..LABEL_WORDS.len();
    labels
        .filter_map(|index| rank(index).map(|rank| (weak.contains(&rank), rank, index)))
        .min()
        .map(|best| best.2)
}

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

/// "customerID" and "Customer_id" are both ["customer", "id"].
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
