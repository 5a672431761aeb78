//! One column: what the file held, and what it is taken to mean.

use std::ops::Range;
use std::sync::Arc;

use polars::prelude::{BooleanChunked, DataType, Float32Chunked, IntoSeries, NamedFrom, Series};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::Role;
use super::block::Block;
use super::categories::{Categories, count_values};
use super::on_disk::OnDisk;
use super::original::Original;
use super::summary::{Extent, Summary};
use super::write::cells;
use crate::linalg::RowMap;
use crate::util::error::{Error, Result};

/// Text with more different values than this is a category only if each comes about 20 times.
const FEW_VALUES: usize = 50;
/// A label of whole numbers within this range is taken for codes.
const CODE_RANGE: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ColumnKind {
    Number,
    Boolean,
    Date,
    Category,
    Text,
    Vector,
    /// Nested or binary data. It is exported, and nothing else.
    Other,
}

/// A field's values, NaN where one is missing.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    All(&'a [f64]),
    /// With their rows. All other rows hold 0.
    Nonzero(&'a [(u32, f64)]),
}

#[derive(Clone)]
pub enum Data {
    /// `stored` is shown, and exported unless the column's `original` is. `meaning` has the same rows, with numbers parsed and markers such as NA as nulls.
    Series {
        stored: Series,
        meaning: Series,
    },
    /// One column of a bare matrix.
    Component(Block, usize),
    /// `exported_as` is a list or array type.
    Vectors {
        block: Block,
        exported_as: DataType,
    },
    OnDisk(Arc<OnDisk>),
    /// Labels that the user gave.
    Codes(Arc<Categories>),
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    pub summary: Summary,
    /// The names of a vector's components, such as genes, if they have any.
    pub component_names: Arc<[String]>,
    pub data: Data,
    /// `None` if `data` gives the cells back just as they came.
    pub(super) original: Option<Original>,
}

impl Column {
    pub fn new(values: Series) -> Result<Self> {
        Self::interpreted(values.clone(), values)
    }

    pub fn interpreted(stored: Series, meaning: Series) -> Result<Self> {
        let dtype = meaning.dtype();
        let (kind, summary) = if dtype.is_string() || dtype.is_categorical() || dtype.is_enum() {
            let text = meaning.cast(&DataType::String)?;
            let summary =
                Summary::of_counts(count_values(text.str()?).into_values().collect(), meaning.null_count());
            let present = meaning.len() - meaning.null_count();
            let repeats = summary.distinct < present && summary.distinct <= FEW_VALUES.max(present / 20);
            (if repeats || !dtype.is_string() { ColumnKind::Category } else { ColumnKind::Text }, summary)
        } else if dtype.is_numeric() || dtype.is_bool() || dtype.is_temporal() || dtype.is_null() {
            let kind = match dtype {
                DataType::Boolean => ColumnKind::Boolean,
                _ if dtype.is_temporal() => ColumnKind::Date,
                _ => ColumnKind::Number,
            };
            (kind, summarise_numbers(&meaning)?)
        } else {
            (ColumnKind::Other, Summary::only_missing(meaning.null_count()))
        };
        Ok(Self::with(stored.name().to_string(), kind, summary, Data::Series { stored, meaning }))
    }

    /// A bare matrix's columns, named by position from 0.
    pub fn components_of(block: &Block) -> Vec<Self> {
        let column = |(index, extent)| {
            let summary = Summary::of_numbers(extent, block.rows(), |row| block.get(row, index));
            Self::with(format!("{index}"), ColumnKind::Number, summary, Data::Component(block.clone(), index))
        };
        block.extents().into_iter().enumerate().map(column).collect()
    }

    pub fn vectors(name: &str, block: Block, exported_as: Option<DataType>) -> Self {
        let mut extent = block.extents().into_iter().fold(Extent::EMPTY, Extent::merged);
        if extent.missing > 0 {
            extent.missing = (0..block.rows()).filter(|&row| !block.row(row).all(f64::is_finite)).count();
        }
        let width = block.width();
        let summary = Summary::of_numbers(extent, block.rows() * width, |index| {
            block.get(index / width, index % width)
        });
        let exported_as = exported_as.unwrap_or_else(|| DataType::List(Box::new(float_type(&block))));
        Self::with(name.to_owned(), ColumnKind::Vector, summary, Data::Vectors { block, exported_as })
    }

    pub fn on_disk(name: &str, vectors: OnDisk) -> Self {
        Self::with(
            name.to_owned(),
            ColumnKind::Vector,
            Summary::only_missing(0),
            Data::OnDisk(Arc::new(vectors)),
        )
    }

    pub fn of_labels(name: &str, categories: Arc<Categories>) -> Self {
        let missing = categories.codes.len() - categories.counts.iter().sum::<u32>() as usize;
        let summary = Summary::of_counts(categories.counts.clone(), missing);
        Self::with(name.to_owned(), ColumnKind::Category, summary, Data::Codes(categories))
    }

    /// Of numbers that are all missing.
    pub fn blank(name: &str, rows: usize) -> Self {
        let series = Series::full_null(name.into(), rows, &DataType::Float32);
        Self::with(
            name.to_owned(),
            ColumnKind::Number,
            Summary::only_missing(rows),
            Data::Series { stored: series.clone(), meaning: series },
        )
    }

    /// NaN is a missing value.
    pub fn of_numbers(name: &str, numbers: impl Iterator<Item = f32>) -> Result<Self> {
        let numbers: Float32Chunked = numbers.map(|number| (!number.is_nan()).then_some(number)).collect();
        Self::new(numbers.into_series().with_name(name.into()))
    }

    /// True for the `flagged` table rows, which rise, and missing for those outside `among`.
    pub fn of_flags(name: &str, flagged: &[u32], among: &RowMap, table_rows: usize) -> Result<Self> {
        let flag = |row: usize| among.matrix_row(row).map(|_| flagged.binary_search(&(row as u32)).is_ok());
        let flags = (0..table_rows).map(flag);
        Self::new(flags.collect::<BooleanChunked>().into_series().with_name(name.into()))
    }

    fn with(name: String, kind: ColumnKind, summary: Summary, data: Data) -> Self {
        Self { name, kind, summary, component_names: Arc::default(), data, original: None }
    }

    pub fn with_original(self, cells: Series) -> Self {
        Self { original: Some(Original::Cells(cells)), ..self }
    }

    /// How many numbers a vector has; 1 for anything else.
    pub fn width(&self) -> usize {
        match &self.data {
            Data::Vectors { block, .. } => block.width(),
            Data::OnDisk(vectors) => vectors.width(),
            Data::Series { .. } | Data::Component(..) | Data::Codes(_) => 1,
        }
    }

    pub fn missing(&self) -> usize {
        self.summary.extent.missing
    }

    pub fn is_bare(&self) -> bool {
        matches!(self.data, Data::Component(..))
    }

    /// Whether only `--keep-vectors` exports it.
    pub fn is_bulky(&self) -> bool {
        !matches!(self.data, Data::Series { .. } | Data::Codes(_))
    }

    /// False if it stayed in a file that has changed since.
    pub fn is_readable(&self) -> bool {
        !matches!(&self.data, Data::OnDisk(vectors) if !vectors.is_readable())
    }

    /// Whether the user made it.
    pub fn is_label(&self) -> bool {
        matches!(self.data, Data::Codes(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(&self.data, Data::Series { meaning, .. } if meaning.dtype().is_integer())
    }

    /// Whether it holds vectors of whole numbers, such as token ids.
    pub fn is_integer_vector(&self) -> bool {
        matches!(&self.data, Data::Vectors { exported_as, .. } if !exported_as.leaf_dtype().is_float())
    }

    /// Whether it is best shown as categories, if the user takes it for this kind and role.
    pub fn holds_categories(&self, kind: ColumnKind, role: Role) -> bool {
        let holds_codes = self.kind == ColumnKind::Number
            && self.is_integer()
            && role == Role::Label
            && self.summary.extent.range() < CODE_RANGE;
        holds_codes || matches!(kind, ColumnKind::Category | ColumnKind::Text | ColumnKind::Boolean)
    }

    /// Whether its name says that it is part of a finished map.
    pub fn is_coordinate(&self) -> bool {
        super::stored_map::is_coordinate(self)
    }

    /// How many of its numbers make a day, if it holds dates.
    pub fn ticks_per_day(&self) -> Option<f64> {
        let Data::Series { meaning, .. } = &self.data else { return None };
        match meaning.dtype() {
            DataType::Date => Some(1.0),
            DataType::Datetime(unit, _) | DataType::Duration(unit) => {
                Some(cells::ticks_per_day(*unit) as f64)
            }
            _ => None,
        }
    }

    pub fn has_component_names(&self) -> bool {
        !self.component_names.is_empty()
    }

    pub fn is_constant(&self) -> bool {
        match self.kind {
            ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Date => self.summary.extent.range() == 0.0,
            ColumnKind::Category | ColumnKind::Text => self.summary.distinct <= 1,
            ColumnKind::Vector | ColumnKind::Other => false,
        }
    }

    /// What the column can be taken as: codes as categories, or a column with many words as numbers.
    pub fn possible_kinds(&self) -> Vec<ColumnKind> {
        match self.kind {
            ColumnKind::Number | ColumnKind::Date => vec![self.kind, ColumnKind::Category],
            ColumnKind::Category | ColumnKind::Text => vec![self.kind, ColumnKind::Number],
            ColumnKind::Boolean | ColumnKind::Vector | ColumnKind::Other => vec![self.kind],
        }
    }

    pub fn component_name(&self, component: usize) -> String {
        match self.component_names.get(component) {
            Some(name) if self.name == "X" => name.clone(),
            Some(name) => format!("{name} ({})", self.name),
            None => format!("{}[{component}]", self.name),
        }
    }

    pub fn numbers(&self, component: Option<usize>) -> Result<Vec<f64>> {
        match (&self.data, component) {
            (Data::Series { .. } | Data::Codes(_), _)
                if matches!(self.kind, ColumnKind::Category | ColumnKind::Text) =>
            {
                let categories = self.categories()?;
                let numbers = super::read::numbers_in(&categories.names);
                Ok(categories
                    .codes
                    .iter()
                    .map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN))
                    .collect())
            }
            (Data::Series { meaning, .. }, _) => series_numbers(meaning, 0..meaning.len()),
            (Data::Component(block, component), _) => Ok(block.component(*component)),
            (Data::Vectors { block, .. }, Some(component)) => Ok(block.component(component)),
            (Data::OnDisk(vectors), Some(component)) => vectors.component(component),
            _ => Err(Error::Data(format!("\"{}\" holds vectors, not single numbers", self.name))),
        }
    }

    /// Shows `visit` each of its fields, on all cores. Vectors on disk are read many at a time, until
    /// `carry_on` fails.
    pub fn visit_numbers(
        &self,
        carry_on: &dyn Fn() -> Result<()>,
        visit: &(dyn Fn(Option<usize>, Numbers<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let visit_all = |component| visit(component, Numbers::All(&self.numbers(component)?));
        match &self.data {
            Data::Series { .. } | Data::Component(..) | Data::Codes(_) => visit_all(None),
            Data::Vectors { .. } => (0..self.width()).into_par_iter().map(Some).try_for_each(visit_all),
            Data::OnDisk(vectors) => {
                let mut first = 0;
                while first < vectors.width() {
                    let batch = vectors.nonzeros_from(first, carry_on)?;
                    let components = batch.par_iter().enumerate();
                    components.try_for_each(|(index, values)| {
                        visit(Some(first + index), Numbers::Nonzero(values))
                    })?;
                    first += batch.len();
                }
                Ok(())
            }
        }
    }

    pub fn categories(&self) -> Result<Categories> {
        match &self.data {
            Data::Series { meaning, .. } => Categories::of(meaning),
            Data::Codes(categories) => Ok(Categories::clone(categories)),
            _ => Categories::of(&Series::new("".into(), self.numbers(None)?)),
        }
    }

    /// One cell with all its digits. Of a vector, only its length.
    pub fn cell(&self, row: usize) -> String {
        match &self.data {
            Data::Series { stored, .. } => stored.get(row).map(cells::text).unwrap_or_default(),
            Data::Component(block, component) => cells::text(match (block, block.get(row, *component)) {
                (Block::Single(_), number) => (number as f32).into(),
                (Block::Double { .. }, number) => number.into(),
            }),
            Data::Vectors { .. } | Data::OnDisk(_) => format!("{} numbers", self.width()),
            Data::Codes(categories) => categories.name_of(row).unwrap_or_default().to_owned(),
        }
    }

    /// Sets `found` for the rows whose text has a match.
    pub fn mark_matches(&self, pattern: &regex::Regex, found: &mut [bool]) -> Result<()> {
        match &self.data {
            Data::Series { stored, .. } => {
                let text = stored.cast(&DataType::String)?;
                for (found, text) in found.iter_mut().zip(text.str()?.iter()) {
                    *found = *found || text.is_some_and(|text| pattern.is_match(text));
                }
            }
            Data::Codes(categories) => {
                let matches: Vec<bool> = categories.names.iter().map(|name| pattern.is_match(name)).collect();
                for (found, &code) in found.iter_mut().zip(&categories.codes) {
                    *found |= matches.get(code as usize) == Some(&true);
                }
            }
            Data::Component(..) | Data::Vectors { .. } | Data::OnDisk(_) => {}
        }
        Ok(())
    }

    /// A number from `numbers`, for a person to read.
    pub fn format_number(&self, number: f64) -> String {
        self.format_date(number).unwrap_or_else(|| crate::util::text::short(number))
    }

    /// A number from `numbers`, written as the column's own values are.
    pub fn format_date(&self, number: f64) -> Option<String> {
        let Data::Series { meaning, .. } = &self.data else { return None };
        let physical = Series::new("".into(), [number as i64]).cast(&meaning.dtype().to_physical()).ok()?;
        (self.kind == ColumnKind::Date)
            .then_some(cells::text(physical.cast(meaning.dtype()).ok()?.get(0).ok()?))
    }
}

/// In bands that stay in the cache: a wide table has tens of millions of numbers.
fn summarise_numbers(series: &Series) -> Result<Summary> {
    const BAND: usize = 8192;
    let (mut extent, mut sample) = (Extent::EMPTY, Vec::new());
    let mut sampled_rows = Summary::sampled_places(series.len()).into_iter().peekable();
    for first in (0..series.len()).step_by(BAND) {
        let numbers = series_numbers(series, first..series.len().min(first + BAND))?;
        sample.extend(
            std::iter::from_fn(|| sampled_rows.next_if(|&row| row < first + BAND))
                .map(|row| numbers[row - first]),
        );
        extent = extent.merged(Extent::of(&numbers));
    }
    Ok(Summary::of_sample(extent, sample))
}

pub fn float_type(block: &Block) -> DataType {
    if matches!(block, Block::Single(_)) { DataType::Float32 } else { DataType::Float64 }
}

/// Dates count from 1970 in their own unit; true is 1; null is NaN.
pub fn series_numbers(series: &Series, rows: Range<usize>) -> Result<Vec<f64>> {
    let part = series.slice(rows.start as i64, rows.len());
    let floats = if part.dtype().is_temporal() {
        part.to_physical_repr().cast(&DataType::Float64)?
    } else {
        part.cast(&DataType::Float64)?
    };
    let mut numbers = Vec::with_capacity(rows.len());
    for chunk in floats.f64()?.downcast_iter() {
        match chunk.validity() {
            None => numbers.extend_from_slice(chunk.values()),
            Some(_) => numbers.extend(chunk.iter().map(|value| value.copied().unwrap_or(f64::NAN))),
        }
    }
    Ok(numbers)
}
