//! A lane is one column of the future matrix, before scaling.

use std::ops::Range;
use std::sync::Arc;

use polars::prelude::{NamedFrom, Series};

use super::MissingPolicy;
use crate::linalg::RowMap;
use crate::table::block::Block;
use crate::table::column::{Data, series_numbers};
use crate::table::summary::Extent;
use crate::table::{Categories, Column, ColumnKind};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

const MAX_LEVELS: usize = 1000;
const SAMPLE_ROWS: usize = 255;

#[derive(Clone)]
pub enum Source {
    Series(Series),
    Component(Block, usize),
    /// 1 where a row has this category, else 0.
    Level {
        categories: Arc<Categories>,
        code: u32,
        missing: MissingPolicy,
    },
}

#[derive(Clone)]
pub struct FeatureColumn {
    /// The table column that it comes from.
    pub column: usize,
    pub source: Source,
    pub extent: Extent,
}

impl FeatureColumn {
    pub fn all_of(
        index: usize,
        column: &Column,
        kind: ColumnKind,
        missing: MissingPolicy,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Self>> {
        let lane = |source, extent| Self { column: index, source, extent };
        let components = |block: &Block| {
            block
                .extents()
                .into_iter()
                .enumerate()
                .map(|(component, extent)| lane(Source::Component(block.clone(), component), extent))
                .collect()
        };
        match (&column.data, kind) {
            (_, ColumnKind::Other) => Err(Error::Data(format!(
                "\"{}\" holds nested or binary data, which cannot be a feature",
                column.name
            ))),
            (Data::Codes(_), _) | (_, ColumnKind::Category | ColumnKind::Text) => {
                let categories = Arc::new(column.categories()?);
                if categories.names.len() > MAX_LEVELS {
                    let (name, distinct) = (&column.name, categories.names.len());
                    return Err(Error::Data(format!(
                        "\"{name}\" has {distinct} different values; a category can be a feature with up to {MAX_LEVELS}"
                    )));
                }
                let own_level = missing == MissingPolicy::Impute && column.missing() > 0;
                let extent =
                    Extent { min: 0.0, max: 1.0, missing: if own_level { 0 } else { column.missing() } };
                let codes =
                    (0..categories.names.len() as u32).chain(own_level.then_some(Categories::MISSING));
                Ok(codes
                    .map(|code| lane(Source::Level { categories: categories.clone(), code, missing }, extent))
                    .collect())
            }
            _ if kind != column.kind => Ok(vec![Self::of_numbers(index, &column.numbers(None)?)]),
            (Data::Series { meaning, .. }, _) => {
                Ok(vec![lane(Source::Series(meaning.clone()), column.summary.extent)])
            }
            (Data::Component(block, component), _) => {
                Ok(vec![lane(Source::Component(block.clone(), *component), column.summary.extent)])
            }
            (Data::Vectors { block, .. }, _) => Ok(components(block)),
            (Data::OnDisk(vectors), _) => Ok(components(&vectors.load(monitor)?)),
        }
    }

    pub fn of_numbers(column: usize, numbers: &[f64]) -> Self {
        Self { column, source: Source::Series(Series::new("".into(), numbers)), extent: Extent::of(numbers) }
    }

    /// NaN where a value is missing.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        match &self.source {
            Source::Series(series) => series_numbers(series, rows),
            Source::Component(block, component) => Ok(rows.map(|row| block.get(row, *component)).collect()),
            Source::Level { categories, code, missing } => {
                let is_gap = |found: u32| found == Categories::MISSING && *missing != MissingPolicy::Impute;
                Ok(categories.codes[rows]
                    .iter()
                    .map(|&found| if is_gap(found) { f64::NAN } else { f64::from(found == *code) })
                    .collect())
            }
        }
    }

    /// As `read`, for a stretch of `rows`.
    pub fn read_among(&self, rows: &RowMap, stretch: Range<usize>) -> Result<Vec<f64>> {
        let RowMap::Only(rows) = rows else { return self.read(stretch) };
        let rows = rows[stretch].iter().map(|&row| row as usize);
        if let Source::Component(block, component) = &self.source {
            return Ok(rows.map(|row| block.get(row, *component)).collect());
        }
        let Some((first, last)) = rows.clone().next().zip(rows.clone().next_back()) else {
            return Ok(Vec::new());
        };
        let values = self.read(first..last + 1)?;
        Ok(rows.map(|row| values[row - first]).collect())
    }

    /// A fixed few of `rows`.
    pub fn sample_among(&self, rows: &RowMap, table_rows: usize) -> Result<Vec<f64>> {
        let places = crate::util::random::sample(rows.count(table_rows), SAMPLE_ROWS).into_iter();
        let sample: Vec<u32> = places.map(|place| rows.table_row(place as usize) as u32).collect();
        match &self.source {
            Source::Series(series) => series_numbers(&series.take_slice(&sample)?, 0..sample.len()),
            _ => self.read_among(&RowMap::Only(sample.as_slice().into()), 0..sample.len()),
        }
    }

    /// Whether the values are f32 already, so that casting them loses nothing.
    pub fn is_single(&self) -> bool {
        matches!(self.source, Source::Component(Block::Single(_), _))
    }
}
