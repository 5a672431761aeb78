//! Brings a document of an older format up to date.

use std::collections::HashSet;
use std::sync::Arc;

use crate::features::steps::blocks_of;
use crate::features::{AngleUnit, RecipeConfig, Scale};
use crate::project::Document;
use crate::table::{ColumnKind, Role, Table};
use crate::umap::MetricInput;

/// In format 1, the scaling `auto` standardised without clipping, and haversine took small angles for radians.
/// The settings are made to say so, and so still give the features that the saved maps were made from.
pub fn from_format_1(document: &mut Document, table: &Table) {
    // The labels of unedited clusters were numbers that umapscope chose.
    for column in document.labels.iter_mut().filter(|column| column.clustering.is_some()) {
        for origin in &mut Arc::make_mut(column).origins {
            origin.named_after = Some(Vec::new());
        }
    }
    // Format 1 took some columns for a block that are none today. A fitted recipe shows which it left unscaled.
    let automatic_maps = document
        .subsets
        .iter()
        .flat_map(|subset| &subset.map)
        .filter(|map| map.config.recipe.scale == Scale::Auto);
    let unscaled: HashSet<String> = automatic_maps
        .filter(|map| !map.config.params.metric.input().needs_raw_values())
        .flat_map(|map| map.recipe.iter().flat_map(|recipe| &recipe.features))
        .filter(|feature| feature.scaling.factor == 1.0 && feature.scaling.centre == 0.0)
        .map(|feature| feature.column.clone())
        .collect();
    for config in document.all_configs_mut() {
        let config = Arc::make_mut(config);
        // Format 1 one-hot encoded all text.
        for (column, source) in config.recipe.columns.iter_mut().zip(&table.columns) {
            if column.role == Role::Feature && column.kind.modality().is_some() {
                column.kind = if source.holds_text() { ColumnKind::Category } else { source.kind };
            }
        }
        match config.params.metric.input() {
            MetricInput::Angles => keep_radians(&mut config.recipe, table),
            input if config.recipe.scale == Scale::Auto && !input.needs_raw_values() => {
                keep_scaling(&mut config.recipe, table, &unscaled)
            }
            _ => {}
        }
    }
}

fn keep_radians(recipe: &mut RecipeConfig, table: &Table) {
    let is_small = |index: usize| {
        let extent = table.columns[index].summary.extent;
        extent.max.max(-extent.min) <= std::f64::consts::TAU
    };
    let are_small = recipe.features().all(is_small);
    recipe.angle_unit = are_small.then_some(AngleUnit::Radians);
}

fn keep_scaling(recipe: &mut RecipeConfig, table: &Table, unscaled: &HashSet<String>) {
    let blocks = blocks_of(table, recipe);
    let is_automatic = |&index: &usize| {
        let column = recipe.columns[index];
        column.scale == Scale::Auto && column.kind != ColumnKind::Category && !blocks.contains_key(&index)
    };
    let automatic: Vec<usize> = recipe.features().filter(is_automatic).collect();
    let was_block =
        automatic.len() > 1 && automatic.iter().all(|&index| unscaled.contains(&table.columns[index].name));
    let scale = if was_block { Scale::None } else { Scale::Standard };
    // One setting for the whole table is easier to see and to change, but it would apply to the blocks too.
    if blocks.is_empty() && !automatic.is_empty() {
        recipe.scale = scale;
        return;
    }
    for index in automatic {
        recipe.columns[index].scale = scale;
    }
}
