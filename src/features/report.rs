//! What a recipe did, in sentences.

use std::collections::{BTreeMap, BTreeSet};

use super::feature_column::{FeatureColumn, Source};
use super::scaling::Scaling;
use super::{MissingPolicy, RecipeConfig};
use crate::linalg::RowMap;
use crate::table::{Column, ColumnKind, Role, Table};
use crate::util::text::{counted, grouped, listed};

pub fn columns(table: &Table, choices: &RecipeConfig, scalings: &BTreeMap<usize, Scaling>) -> Vec<String> {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut add = |phrase, column: usize| {
        let name = table.columns[column].name.as_str();
        match groups.iter_mut().find(|group| group.0 == phrase) {
            Some(group) => group.1.push(name),
            None => groups.push((phrase, vec![name])),
        }
    };
    for (&column, scaling) in scalings {
        // Using a matrix as it is involves no guess.
        if !(table.columns[column].is_bulky() && *scaling == Scaling::Each(super::Scale::None)) {
            add(scaling.phrase(), column);
        }
        if choices.columns[column].kind == ColumnKind::Date {
            add("Dates used as numbers", column);
        }
    }
    for (column, choice) in choices.columns.iter().enumerate() {
        match choice.role {
            Role::Feature => {}
            Role::Id => add("Not used as features (ids)", column),
            Role::Label => add("Not used as features (labels)", column),
            Role::Ignored if table.columns[column].is_constant() => {
                add("Not used as features (constant)", column)
            }
            Role::Ignored => add("Not used as features", column),
        }
    }
    groups.into_iter().map(|(phrase, names)| format!("{phrase}: {}.", listed(names))).collect()
}

/// "Oslo" and "oslo." are probably one category, but only the user can know.
pub fn near_duplicates(table: &Table, lanes: &[FeatureColumn]) -> Vec<String> {
    let note = |lane: &FeatureColumn| {
        let Source::Level { categories, code: 0, .. } = &lane.source else { return None };
        let plain = |name: &str| name.trim_matches([' ', '.', ',']).to_lowercase();
        let mut seen = BTreeMap::new();
        let (one, other) =
            categories.names.iter().find_map(|name| Some((seen.insert(plain(name), name)?, name)))?;
        Some(format!(
            "{} has both \"{one}\" and \"{other}\", which count as different categories.",
            table.columns[lane.column].name
        ))
    };
    lanes.iter().filter_map(note).collect()
}

pub fn missing(table: &Table, lanes: &[FeatureColumn], choices: &RecipeConfig, rows: &RowMap) -> Vec<String> {
    let (mut numbers, mut categories) = (BTreeMap::new(), BTreeMap::new());
    for lane in lanes {
        match lane.source {
            Source::Level { .. } => {
                *categories.entry(lane.column).or_default() = table.columns[lane.column].missing()
            }
            _ => *numbers.entry(lane.column).or_insert(0) += lane.extent.missing,
        }
    }
    let gaps = |counts: &BTreeMap<usize, usize>| {
        let named = |column: &Column, count| format!("{} ({})", column.name, grouped(count));
        let gaps: Vec<_> = counts
            .iter()
            .filter(|gap| *gap.1 > 0)
            .map(|(&column, &count)| named(&table.columns[column], count))
            .collect();
        (!gaps.is_empty()).then(|| listed(gaps))
    };
    // The columns' counts are the whole table's.
    let within = if choices.scope.rows == RowMap::All { "" } else { " (counted in the whole table)" };
    match (choices.missing, choices.scope.rows.count(table.rows) - rows.count(table.rows)) {
        (MissingPolicy::Impute, _) => {
            let total = counted(numbers.values().sum(), "missing or infinite value");
            let filled = gaps(&numbers)
                .map(|gaps| format!("Replaced {total} by the column's median{within}: {gaps}."));
            filled
                .into_iter()
                .chain(
                    gaps(&categories)
                        .map(|gaps| format!("Missing counts as a category of its own{within}: {gaps}.")),
                )
                .collect()
        }
        (_, 0) => Vec::new(),
        (_, dropped) => {
            numbers.append(&mut categories);
            let (dropped, gaps) = (counted(dropped, "row"), gaps(&numbers).unwrap_or_default());
            vec![format!(
                "Dropped {dropped} with missing or infinite values{within}: {gaps}. An export keeps them, with empty coordinates."
            )]
        }
    }
}

pub fn missing_distances(lanes: &[FeatureColumn]) -> Option<String> {
    let count: usize = lanes.iter().map(|lane| lane.extent.missing).sum();
    (count > 0).then(|| {
        format!("Took {} as no link between the two rows.", counted(count, "missing or infinite distance"))
    })
}

pub fn missing_in_new_rows(
    table: &Table,
    lanes: &[FeatureColumn],
    missing: MissingPolicy,
    rows: &RowMap,
) -> Option<String> {
    let with_gaps = lanes.iter().filter(|lane| lane.extent.missing > 0);
    let columns: BTreeSet<usize> = with_gaps.clone().map(|lane| lane.column).collect();
    let names = listed(columns.iter().map(|&column| &table.columns[column].name));
    (!columns.is_empty()).then(|| match missing {
        MissingPolicy::Impute => {
            let count = with_gaps.map(|lane| lane.extent.missing).sum();
            format!(
                "Filled {} as the map's recipe does: {names}.",
                counted(count, "missing or infinite value")
            )
        }
        _ => format!(
            "Left {} unplaced, for missing or infinite values: {names}.",
            counted(table.rows - rows.count(table.rows), "row")
        ),
    })
}

pub fn pca(components: Option<usize>, features: usize) -> Option<String> {
    components.map(|components| match components < features {
        true => format!("PCA reduced {} to {components}.", counted(features, "feature")),
        false => format!(
            "PCA to {components} was skipped, since that is no fewer than the {}.",
            counted(features, "feature")
        ),
    })
}
