//! Chooses how each table column is scaled, and tells the user.
//!
//! `Scale::Auto` standardises columns of mixed units. Columns that share a unit, such as pixels, genes or principal
//! components, form a group whose proportions are kept: unscaled if the group is all there is, and otherwise
//! scaled by one shared factor.

use std::collections::BTreeMap;

use crate::features::{RecipeConfig, Scale};
use crate::table::{ColumnKind, Role, Table};
use crate::umap::MetricInput;
use crate::util::text::listed;

/// This many numbered columns with similar ranges are taken to share a unit, as pixels do.
const MIN_NUMBERED_GROUP: usize = 8;
/// This many columns with similar ranges are taken to share a unit whatever their names, as genes do.
const MIN_UNNUMBERED_GROUP: usize = 100;
/// Numbered columns with these names are coordinates, whose unequal ranges mean something.
const COORDINATE_STEMS: &[&str] = &["pc", "pca", "dim", "emb", "embedding", "latent", "component"];

/// How the features of one table column are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalingMethod {
    /// Each feature is scaled on its own. Never holds `Scale::Auto`.
    PerColumn(Scale),
    /// All features of a group get one factor, which keeps their proportions and makes them comparable with
    /// standardised columns. `group` is the index of the group's first table column.
    SharedFactor { group: usize },
    /// Zeros and ones are left as they are.
    OneHot,
}

impl ScalingMethod {
    /// The start of a note that goes on to list the columns.
    fn heading(self) -> &'static str {
        match self {
            Self::PerColumn(Scale::Auto | Scale::None) => "Not scaled",
            Self::PerColumn(Scale::Standard) => "Standardised",
            Self::PerColumn(Scale::Robust) => "Scaled by median and quartiles",
            Self::PerColumn(Scale::MinMax) => "Scaled to 0..1",
            Self::PerColumn(Scale::Log) => "Logged, then standardised",
            Self::SharedFactor { .. } => "Scaled by one shared factor",
            Self::OneHot => "One-hot encoded",
        }
    }
}

/// Returns the method for each table column that is a feature, by the column's index.
pub fn choose(
    table: &Table,
    config: &RecipeConfig,
    metric_input: MetricInput,
) -> BTreeMap<usize, ScalingMethod> {
    let features: Vec<usize> = config.features().collect();
    let groups = same_unit_groups(table, &features);
    let is_all_one_group = features.iter().all(|index| groups.get(index) == groups.get(&features[0]));
    let method = |index: usize| {
        let column = config.columns[index];
        if matches!(column.kind, ColumnKind::Category | ColumnKind::Text) {
            return ScalingMethod::OneHot;
        }
        let scale = if column.scale == Scale::Auto { config.scale } else { column.scale };
        if scale != Scale::Auto {
            return ScalingMethod::PerColumn(scale);
        }
        if metric_input.needs_raw_values() {
            return ScalingMethod::PerColumn(Scale::None);
        }
        match groups.get(&index) {
            Some(_) if is_all_one_group => ScalingMethod::PerColumn(Scale::None),
            Some(&group) => ScalingMethod::SharedFactor { group },
            None => ScalingMethod::PerColumn(Scale::Standard),
        }
    };
    features.iter().map(|&index| (index, method(index))).collect()
}

/// Maps each of `features` that belongs to a group with one unit to the group's first column. A bare matrix is such
/// a group, and so is each vector column.
fn same_unit_groups(table: &Table, features: &[usize]) -> BTreeMap<usize, usize> {
    let of_kind = |kind| features.iter().copied().filter(move |&index| table.columns[index].kind == kind);
    let (bare, named): (Vec<_>, Vec<_>) =
        of_kind(ColumnKind::Number).partition(|&index| table.columns[index].is_in_bare_matrix());

    // "pixel1" and "Pixel_2" have the stem "pixel".
    let mut by_stem: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for &index in &named {
        let name = &table.columns[index].name;
        if name.contains(|character: char| character.is_ascii_digit()) {
            let stem: String = name.chars().filter(|character| character.is_alphabetic()).collect();
            by_stem.entry(stem.to_lowercase()).or_default().push(index);
        }
    }
    by_stem.retain(|stem, columns| {
        COORDINATE_STEMS.contains(&stem.as_str())
            || (columns.len() >= MIN_NUMBERED_GROUP && have_similar_ranges(table, columns))
    });
    let mut groups: Vec<Vec<usize>> = by_stem.into_values().collect();

    let is_mostly_ungrouped = 2 * groups.iter().map(Vec::len).sum::<usize>() < named.len();
    if is_mostly_ungrouped && named.len() >= MIN_UNNUMBERED_GROUP && have_similar_ranges(table, &named) {
        groups = vec![named];
    }
    groups.push(bare);
    groups.extend(of_kind(ColumnKind::Vector).map(|index| vec![index]));
    groups.iter().flat_map(|group| group.iter().map(|&index| (index, group[0]))).collect()
}

/// Whether the largest range is at most 8 times the median range, and the lower quartile at least a quarter of it.
fn have_similar_ranges(table: &Table, columns: &[usize]) -> bool {
    let mut ranges: Vec<f64> =
        columns.iter().map(|&index| table.columns[index].summary.extent.range()).collect();
    ranges.sort_by(f64::total_cmp);
    let median = ranges[ranges.len() / 2];
    ranges[ranges.len() - 1] <= 8.0 * median && ranges[ranges.len() / 4] >= median / 4.0
}

/// Returns one note for each way in which columns are treated, such as "Standardised: a, b.". The columns that are
/// not features are listed too.
pub fn describe(
    table: &Table,
    config: &RecipeConfig,
    methods: &BTreeMap<usize, ScalingMethod>,
) -> Vec<String> {
    let mut lists: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut add = |heading, index: usize| {
        let name = table.columns[index].name.as_str();
        match lists.iter_mut().find(|(existing, _)| *existing == heading) {
            Some((_, names)) => names.push(name),
            None => lists.push((heading, vec![name])),
        }
    };
    for (&index, &method) in methods {
        // Using a matrix as it is involves no guess, and needs no note.
        if !(table.columns[index].is_vector_or_matrix() && method == ScalingMethod::PerColumn(Scale::None)) {
            add(method.heading(), index);
        }
        if config.columns[index].kind == ColumnKind::Date {
            add("Dates used as numbers", index);
        }
    }
    for (index, column) in config.columns.iter().enumerate() {
        match column.role {
            Role::Feature => {}
            Role::Id => add("Not used as features (ids)", index),
            Role::Label => add("Not used as features (labels)", index),
            Role::Ignored if table.columns[index].is_constant() => {
                add("Not used as features (constant)", index)
            }
            Role::Ignored => add("Not used as features", index),
        }
    }
    lists.into_iter().map(|(heading, names)| format!("{heading}: {}.", listed(names))).collect()
}
