//! Chooses how each table column is scaled, and tells the user.
//!
//! `Scale::Auto` standardises columns of mixed units. Columns that share a unit, such as pixels, genes or principal
//! components, form a block whose proportions are kept: unscaled if the block is all there is, and otherwise
//! scaled by one shared factor.

use std::collections::BTreeMap;

use crate::features::{RecipeConfig, Scale};
use crate::pretrained::short_model_name;
use crate::table::{ColumnKind, Role, Table, same_unit};
use crate::umap::MetricInput;
use crate::util::text::listed;

/// How the features of one table column are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalingMethod {
    /// Each feature is scaled on its own. Never holds `Scale::Auto`.
    PerColumn(Scale),
    /// Each feature is standardised after its long tail is compressed and its outliers are clipped.
    Clipped,
    /// All features of a block get one factor, which keeps their proportions and makes them comparable with
    /// standardised columns. `block` is the index of the block's first table column.
    SharedFactor { block: usize },
    /// All components of an embedded text or picture get one factor, with which they vary as much in all as this many
    /// standardised columns.
    Embedding { columns: usize },
    /// The two values become as far apart as two one-hot categories.
    TwoValues,
    /// Zeros and ones are left as they are.
    OneHot,
}

impl ScalingMethod {
    /// The start of a note that goes on to list the columns.
    fn heading(self) -> &'static str {
        match self {
            Self::PerColumn(Scale::Auto | Scale::None) => "Not scaled",
            Self::PerColumn(Scale::Standard) | Self::Clipped => "Standardised",
            Self::TwoValues => "Two-valued, with the weight of a category",
            Self::PerColumn(Scale::Robust) => "Scaled by median and quartiles",
            Self::PerColumn(Scale::MinMax) => "Scaled to 0..1",
            Self::PerColumn(Scale::Log) => "Logged, then standardised",
            Self::SharedFactor { .. } => "Scaled by one shared factor",
            Self::Embedding { .. } => "Weighted to count as much as all plain columns together",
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
    let blocks = blocks_of(table, config);
    let is_all_one_block = features.iter().all(|index| blocks.get(index) == blocks.get(&features[0]));
    let plain_features = features.iter().filter(|&&index| config.columns[index].kind.modality().is_none());
    let plain_width: usize = plain_features.map(|&index| table.columns[index].width()).sum();
    let method = |index: usize| {
        let column = config.columns[index];
        if column.kind == ColumnKind::Category {
            return ScalingMethod::OneHot;
        }
        if column.kind.modality().is_some() {
            let is_unscaled = plain_width == 0 || metric_input.needs_raw_values();
            return if is_unscaled {
                ScalingMethod::PerColumn(Scale::None)
            } else {
                ScalingMethod::Embedding { columns: plain_width }
            };
        }
        let scale = if column.scale == Scale::Auto { config.scale } else { column.scale };
        if scale != Scale::Auto {
            return ScalingMethod::PerColumn(scale);
        }
        if metric_input.needs_raw_values() {
            return ScalingMethod::PerColumn(Scale::None);
        }
        match blocks.get(&index) {
            Some(_) if is_all_one_block => ScalingMethod::PerColumn(Scale::None),
            Some(&block) => ScalingMethod::SharedFactor { block },
            None if column.kind == ColumnKind::Boolean => ScalingMethod::TwoValues,
            None => ScalingMethod::Clipped,
        }
    };
    features.iter().map(|&index| (index, method(index))).collect()
}

/// Maps each feature column that belongs to a block with one unit to the block's first column. A vector column is a
/// block by itself.
pub fn blocks_of(table: &Table, config: &RecipeConfig) -> BTreeMap<usize, usize> {
    let of_kind = |kind| {
        config
            .features()
            .filter(move |&index| config.columns[index].kind == kind && !table.columns[index].holds_text())
    };
    let mut blocks = same_unit::blocks(&table.columns, of_kind(ColumnKind::Number));
    blocks.extend(of_kind(ColumnKind::Vector).map(|index| vec![index]));
    blocks.iter().flat_map(|block| block.iter().map(|&index| (index, block[0]))).collect()
}

/// Returns one note for each way in which columns are treated, such as "Standardised: a, b.". The columns that are
/// not features are listed too.
pub fn describe(
    table: &Table,
    config: &RecipeConfig,
    methods: &BTreeMap<usize, ScalingMethod>,
) -> Vec<String> {
    let mut lists: Vec<(String, Vec<&str>)> = Vec::new();
    let mut add = |heading: &str, index: usize| {
        let name = table.columns[index].name.as_str();
        match lists.iter_mut().find(|(existing, _)| *existing == heading) {
            Some((_, names)) => names.push(name),
            None => lists.push((heading.into(), vec![name])),
        }
    };
    for (&index, &method) in methods {
        let kind = config.columns[index].kind;
        if kind.modality().is_some() {
            let embedder =
                config.model_for(kind).map_or("TF-IDF of words and letter pieces", short_model_name);
            add(&format!("Embedded by {embedder}"), index);
        }
        // Using vectors as they are involves no guess, and needs no note.
        let has_vectors = table.columns[index].is_vector_or_matrix() || kind.modality().is_some();
        if !(has_vectors && method == ScalingMethod::PerColumn(Scale::None)) {
            add(method.heading(), index);
        }
        if kind == ColumnKind::Date {
            add("Dates used as numbers", index);
        }
    }
    for (index, column) in config.columns.iter().enumerate() {
        match column.role {
            Role::Feature => {}
            Role::Id if table.columns[index].is_free_text() => add("Not used as features", index),
            Role::Id => add("Not used as features (ids)", index),
            Role::Label => add("Not used as features (annotations)", index),
            Role::Ignored if table.columns[index].is_constant() => {
                add("Not used as features (constant)", index)
            }
            Role::Ignored => add("Not used as features", index),
        }
    }
    lists.into_iter().map(|(heading, names)| format!("{heading}: {}.", listed(names))).collect()
}
