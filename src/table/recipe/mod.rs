//! From a table's columns to the matrix that UMAP sees. Every guess and every changed or dropped
//! value is reported.

mod choices;
mod lane;
mod report;
mod scaling;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::choices::{Choices, ColumnChoice, Missing, NamedChoices, Scale, Scope};
use self::lane::{Lane, Source};
use self::scaling::{Scaling, Transform};
use super::block::{Block, room};
use super::{RowMap, Table};
use crate::error::{Error, Result};
use crate::linalg::Matrix;
use crate::linalg::pca::Pca;
use crate::progress::{Monitor, Stage};
use crate::text::counted;

const BAND_ROWS: usize = 512;
const PCA_SAMPLE_ROWS: usize = 20_000;
/// A column this many ranges from zero would lose three of f32's seven digits.
const LARGE_OFFSET: f64 = 1000.0;

/// The fitted way from a table's values to features.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub features: Vec<Feature>,
    pca: Option<Pca>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub column: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<usize>,
    /// The category that a one-hot feature stands for; empty for the missing one.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<String>,
    #[serde(flatten)]
    transform: Transform,
}

pub struct Features {
    pub matrix: Arc<Matrix>,
    pub rows: RowMap,
    pub recipe: Arc<Recipe>,
    /// What was done, as sentences.
    pub notes: Vec<String>,
}

impl Features {
    /// Fits a recipe and applies it. Large offsets are removed only if `may_shift`.
    pub fn new(table: &Table, choices: &Choices, may_shift: bool, monitor: &dyn Monitor) -> Result<Self> {
        monitor.progress(Stage::Features, 0.0)?;
        let columns: Vec<usize> = choices.features().collect();
        let mut lanes = Vec::new();
        for &column in &columns {
            lanes.extend(Lane::all_of(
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
        let scalings = scaling::decide(table, choices, &columns);
        let mut notes = report::columns(table, choices, &scalings);
        notes.extend(report::near_duplicates(table, &lanes));
        let is_usable = usable_rows(table, &lanes, choices)?;
        let [rows, scaled_on] =
            [&choices.scope.rows, &choices.scope.scaled_on].map(|rows| rows.narrowed(&is_usable));
        notes.extend(report::missing(table, &lanes, choices, &rows));

        let transforms = fit_transforms(table, choices, &lanes, &scalings, &scaled_on, may_shift, monitor)?;
        let mut matrix = match whole_block(&lanes, &transforms, &rows) {
            Some(matrix) => matrix,
            None => Arc::new(fill_matrix(table, &lanes, &transforms, &rows, monitor)?),
        };
        let pca = choices
            .pca
            .filter(|&components| components < lanes.len() && matrix.rows() > 0)
            .map(|components| Pca::fit(&matrix, components, PCA_SAMPLE_ROWS));
        if let Some(pca) = &pca {
            let mut scores = pca.apply(&matrix);
            scores
                .values_mut()
                .par_iter_mut()
                .for_each(|score| *score = (f64::from(*score) * pca.unit()) as f32);
            matrix = Arc::new(scores);
        }
        notes.extend(report::pca(choices.pca, lanes.len()));

        let features = lanes
            .iter()
            .zip(transforms)
            .map(|(lane, transform)| Feature::new(table, lane, transform))
            .collect();
        Ok(Self { matrix, rows, recipe: Arc::new(Recipe { features, pca }), notes })
    }
}

impl Recipe {
    /// Rows of the matrix with one column for each feature. `None` if there is no PCA, and they are so already.
    pub fn turned_back(&self, rows: &Matrix) -> Option<Matrix> {
        self.pca.as_ref().map(|pca| pca.turned_back(rows))
    }
}

impl Feature {
    fn new(table: &Table, lane: &Lane, transform: Transform) -> Self {
        let column = &table.columns[lane.column];
        let (component, level) = match &lane.source {
            Source::Component(_, component) if !column.is_bare() => (Some(*component), None),
            Source::Level { categories, code, .. } => {
                (None, Some(categories.names.get(*code as usize).cloned().unwrap_or_default()))
            }
            _ => (None, None),
        };
        Self { column: column.name.clone(), component, level, transform }
    }
}

fn usable_rows(table: &Table, lanes: &[Lane], choices: &Choices) -> Result<Vec<bool>> {
    let (mut keep, missing) = (vec![true; table.rows], choices.missing);
    for lane in lanes.iter().filter(|lane| lane.extent.missing > 0 && missing != Missing::Impute) {
        let gaps = lane.read(0..table.rows)?.into_iter().enumerate().filter(|(_, value)| !value.is_finite());
        for (row, _) in gaps {
            if missing == Missing::Fail && choices.scope.rows.matrix_row(row).is_some() {
                let (name, count) = (
                    &table.columns[lane.column].name,
                    counted(lane.extent.missing, "missing or infinite value"),
                );
                return Err(Error::Data(format!(
                    "\"{name}\" has {count}, first in row {}; impute them, drop those rows or leave the column out",
                    row + 1
                )));
            }
            keep[row] = false;
        }
    }
    Ok(keep)
}

fn fit_transforms(
    table: &Table,
    choices: &Choices,
    lanes: &[Lane],
    scalings: &BTreeMap<usize, Scaling>,
    rows: &RowMap,
    may_shift: bool,
    monitor: &dyn Monitor,
) -> Result<Vec<Transform>> {
    let lanes_done = AtomicUsize::new(0);
    let fit = |lane: &Lane| -> Result<Transform> {
        monitor.progress(
            Stage::Features,
            0.5 * lanes_done.fetch_add(1, Ordering::Relaxed) as f32 / lanes.len() as f32,
        )?;
        let scale = match scalings[&lane.column] {
            Scaling::OneHot => return Ok(Transform::IDENTITY),
            Scaling::Together(_) => Scale::Standard,
            Scaling::Each(scale) => scale,
        };
        let mut transform = Transform::IDENTITY;
        if scale != Scale::None || lane.extent.missing > 0 {
            let mut values = rows.pick(lane.read(0..table.rows)?);
            values.retain(|value| value.is_finite());
            transform = Transform::fit(scale, values);
        }
        if scale == Scale::None
            && may_shift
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

/// The table's own matrix, if the features are just that.
fn whole_block(lanes: &[Lane], transforms: &[Transform], rows: &RowMap) -> Option<Arc<Matrix>> {
    let Source::Component(Block::Single(matrix), _) = &lanes[0].source else { return None };
    let is_next = |(index, lane): (usize, &Lane)| {
        matches!(&lane.source, Source::Component(Block::Single(own), component) if Arc::ptr_eq(own, matrix) && *component == index)
            && lane.extent.missing == 0
    };
    let unchanged =
        *rows == RowMap::All && transforms.iter().all(|transform| *transform == Transform::IDENTITY);
    (unchanged && lanes.len() == matrix.columns() && lanes.iter().enumerate().all(is_next))
        .then(|| matrix.clone())
}

fn fill_matrix(
    table: &Table,
    lanes: &[Lane],
    transforms: &[Transform],
    rows: &RowMap,
    monitor: &dyn Monitor,
) -> Result<Matrix> {
    let (height, width) = (rows.count(table.rows), lanes.len());
    let mut values = room(height, width)?;
    values.resize(height * width, 0.0);
    let rows_done = AtomicUsize::new(0);
    values.par_chunks_mut(BAND_ROWS * width).enumerate().try_for_each(|(band, out)| {
        let band = band * BAND_ROWS..band * BAND_ROWS + out.len() / width;
        for (index, (lane, transform)) in lanes.iter().zip(transforms).enumerate() {
            out.chunks_mut(width)
                .zip(lane.read_among(rows, band.clone())?)
                .for_each(|(row, value)| row[index] = transform.apply(value));
        }
        monitor.progress(
            Stage::Features,
            0.5 + 0.5 * rows_done.fetch_add(band.len(), Ordering::Relaxed) as f32 / height as f32,
        )
    })?;
    Ok(Matrix::from_values(width, values))
}
