//! From a table's columns to the matrix that UMAP sees. Every guess and every changed or dropped
//! value is reported.

mod config;
mod feature_column;
mod filling;
mod fitted;
mod matching;
mod metric_input;
mod report;
mod scaling;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use self::config::{
    ColumnConfig, ColumnSettings, MissingPolicy, RecipeConfig, RecipeSettings, RowScope, Scale,
};
use self::feature_column::FeatureColumn;
use self::filling::{matrix_of, usable_rows};
pub use self::fitted::{Feature, Recipe};
use self::scaling::{Scaling, Transform};
use crate::linalg::pca::Pca;
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::umap::MetricInput;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

const PCA_SAMPLE_ROWS: usize = 20_000;
/// A column this many ranges from zero would lose three of f32's seven digits.
const LARGE_OFFSET: f64 = 1000.0;

pub struct Features {
    pub matrix: Arc<Matrix>,
    pub rows: RowMap,
    pub recipe: Arc<Recipe>,
    /// What was done, as sentences.
    pub notes: Vec<String>,
}

impl Features {
    /// Fits a recipe and applies it.
    pub fn new(
        table: &Table,
        choices: &RecipeConfig,
        intake: MetricInput,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        monitor.progress(Stage::Features, 0.0)?;
        if intake == MetricInput::Distances
            && (choices.pca.is_some() || !matches!(choices.scale, Scale::Auto | Scale::None))
        {
            return Err(Error::Setting(
                "precomputed distances can be neither scaled nor reduced by PCA".into(),
            ));
        }
        let columns: Vec<usize> = choices.features().collect();
        let mut lanes = Vec::new();
        for &column in &columns {
            lanes.extend(FeatureColumn::all_of(
                column,
                &table.columns[column],
                choices.columns[column].kind,
                choices.missing,
                monitor,
            )?);
        }
        if lanes.is_empty() {
            return Err(Error::Data(format!(
                "{} has nothing to embed: none of its {} is a feature",
                table.name,
                counted(table.columns.len(), "column")
            )));
        }
        // A missing distance is no link, and never costs a row.
        let missing = if intake == MetricInput::Distances { MissingPolicy::Impute } else { choices.missing };
        match intake {
            MetricInput::Angles => metric_input::order_angles(table, &mut lanes),
            MetricInput::Distances => {
                lanes = metric_input::distances_among(table, lanes, &choices.scope.rows)?
            }
            _ => {}
        }
        let scalings = scaling::decide(table, choices, &columns, intake);
        let mut notes = report::columns(table, choices, &scalings);
        notes.extend(report::near_duplicates(table, &lanes));
        let is_usable = usable_rows(table, &lanes, missing, &choices.scope.rows)?;
        let [rows, scaled_on] =
            [&choices.scope.rows, &choices.scope.scaled_on].map(|rows| rows.narrowed(&is_usable));

        let mut transforms = fit_transforms(table, choices, &lanes, &scalings, &scaled_on, intake, monitor)?;
        if intake == MetricInput::Distances {
            notes.extend(report::missing_distances(&lanes));
        } else {
            notes.extend(report::missing(table, &lanes, choices, &rows));
        }
        if intake == MetricInput::Angles && matches!(choices.scale, Scale::Auto | Scale::None) {
            notes.extend(metric_input::take_degrees(table, &lanes, &mut transforms)?);
        }
        let matrix = matrix_of(table, &lanes, &transforms, &rows, monitor)?;
        let pca = choices
            .pca
            .filter(|&components| components < lanes.len() && matrix.rows() > 0)
            .map(|components| Pca::fit(&matrix, components, PCA_SAMPLE_ROWS));
        notes.extend(report::pca(choices.pca, lanes.len()));
        let recipe = Arc::new(Recipe::new(table, &lanes, transforms, pca));
        Ok(Self { matrix: recipe.reduced(matrix), rows, recipe, notes })
    }
}

fn fit_transforms(
    table: &Table,
    choices: &RecipeConfig,
    lanes: &[FeatureColumn],
    scalings: &BTreeMap<usize, Scaling>,
    rows: &RowMap,
    intake: MetricInput,
    monitor: &dyn Monitor,
) -> Result<Vec<Transform>> {
    let lanes_done = AtomicUsize::new(0);
    let fit = |lane: &FeatureColumn| -> Result<Transform> {
        monitor.progress(
            Stage::Features,
            0.5 * lanes_done.fetch_add(1, Ordering::Relaxed) as f32 / lanes.len() as f32,
        )?;
        let scale = match scalings[&lane.column] {
            Scaling::OneHot => return Ok(Transform::IDENTITY),
            Scaling::Together(_) => Scale::Standard,
            Scaling::Each(scale) => scale,
        };
        if intake == MetricInput::Distances {
            return Ok(Transform { fill: MetricInput::NO_LINK.into(), ..Transform::IDENTITY });
        }
        // With no gap, only new rows need the median, and a sample's will do.
        let is_sampled = scale == Scale::None && lane.extent.missing == 0;
        let mut values = if is_sampled {
            lane.sample_among(rows, table.rows)?
        } else {
            rows.pick(lane.read(0..table.rows)?)
        };
        values.retain(|value| value.is_finite());
        let mut transform = Transform::fit(scale, values);
        if scale == Scale::None
            && intake == MetricInput::Differences
            && !lane.is_single()
            && lane.extent.min.is_finite()
            && lane.extent.min.abs() > LARGE_OFFSET * lane.extent.range()
        {
            transform.centre = lane.extent.min;
        }
        Ok(transform)
    };
    let mut transforms = lanes.par_iter().map(fit).collect::<Result<Vec<_>>>()?;

    // A block's shared factor gives its columns a mean variance of 1.
    let mut variances: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (lane, transform) in lanes.iter().zip(&transforms) {
        if let (Scaling::Together(block), true) = (scalings[&lane.column], transform.factor > 0.0) {
            variances.entry(block).or_default().push(transform.factor.powi(-2));
        }
    }
    let shared: BTreeMap<usize, f64> = variances
        .into_iter()
        .map(|(block, all)| (block, (all.len() as f64 / all.iter().sum::<f64>()).sqrt()))
        .collect();
    for (lane, transform) in lanes.iter().zip(&mut transforms) {
        if let Scaling::Together(block) = scalings[&lane.column] {
            transform.factor = shared.get(&block).copied().unwrap_or(0.0);
        }
        transform.factor *= choices.columns[lane.column].weight;
        if *rows == RowMap::All
            && ![lane.extent.min, lane.extent.max].iter().all(|&value| transform.apply(value).is_finite())
        {
            return Err(Error::Data(format!(
                "\"{}\" has values too large for 32-bit floats; scale it",
                table.columns[lane.column].name
            )));
        }
    }
    Ok(transforms)
}
