//! One column of a table: the values that the file held, and the kind of data that they are taken for.
//!
//! This file has the types and the questions that a column can answer without reading its values. `construct`
//! builds columns, `rows` rearranges them, and `values` reads them as numbers, categories or text.

mod construct;
mod rows;
mod values;

use std::sync::Arc;

use polars::prelude::{DataType, Series};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::values::{float_type, series_numbers};
use super::block::NumericBlock;
use super::embeddings::EmbeddingCache;
use super::genes::Expression;
use super::interpret::two_values::TwoValues;
use super::on_disk::OnDiskMatrix;
use super::original::OriginalCells;
use super::summary::ColumnSummary;
use super::write::cells;
use super::{Categories, Role, file_coordinates, roles};
use crate::pretrained::Modality;

/// An integer label column whose range is below this is taken to hold category codes.
const MAX_CODE_RANGE: f64 = 100.0;

/// Vectors of this many numbers are taken for an embedding, whatever else their table holds.
pub const MIN_EMBEDDING_WIDTH: usize = 32;

/// 2^53. An `f64` of this magnitude or more may be a rounded integer.
pub const FIRST_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The kind of data in a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ColumnKind {
    Number,
    /// Two values, however they are spelt.
    Boolean,
    /// A date, time or duration.
    Date,
    /// Text whose values repeat, or a column that the file types as categorical.
    Category,
    /// Text whose values are mostly different. As a feature, it is embedded.
    Text,
    /// The paths or the bytes of pictures. A column is only ever treated as this kind, and keeps its own.
    Image,
    /// The same number of components in every row.
    Vector,
    /// Nested or binary data. Such a column is carried through to exports, but is neither a feature nor a field.
    Other,
}

impl ColumnKind {
    /// What a feature of this kind is embedded as, if it is embedded.
    pub fn modality(self) -> Option<Modality> {
        match self {
            Self::Text => Some(Modality::Text),
            Self::Image => Some(Modality::Image),
            _ => None,
        }
    }
}

/// A field's values, NaN where one is missing.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    /// One value for every row.
    All(&'a [f64]),
    /// The nonzero values as (row, value) pairs. All other rows hold 0.
    Nonzero(&'a [(u32, f64)]),
}

/// How a column's values are stored.
#[derive(Clone)]
pub enum ColumnData {
    /// An ordinary column, held by polars.
    Series {
        /// The values that are shown. They are also exported, unless `Column::original` is exported instead.
        stored: Series,
        /// The values that are computed with: numbers are parsed, and markers such as NA are nulls.
        parsed: Series,
    },
    /// One column of a bare matrix: the shared block, and the index of the column in it.
    BareMatrixColumn(NumericBlock, usize),
    /// A vector column in memory.
    Vectors {
        block: NumericBlock,
        /// The list or array type that an export gives the column.
        exported_as: DataType,
    },
    /// A vector column that is read from its file on demand.
    OnDisk(Arc<OnDiskMatrix>),
    /// A label column that the user made in umapscope.
    UserLabels(Arc<Categories>),
}

/// A named column of a table. Clones share their values.
#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    pub summary: ColumnSummary,
    /// The names of a vector's components, such as genes, if they have any.
    pub component_names: Arc<[String]>,
    /// Second names of the components, such as genes' Ensembl ids, if they have any.
    pub component_ids: Arc<[String]>,
    /// What the values are, if the column is, or is part of, a matrix of cells by genes.
    pub expression: Option<Expression>,
    pub data: ColumnData,
    /// The two values of a column of the kind `Boolean`. A column of true and false from a project may lack them.
    pub two_values: Option<TwoValues>,
    /// The numbers that stand for a missing value, such as -999. The column shows them, but does not compute with them.
    pub missing_codes: Vec<f64>,
    /// Why a column that is meant to be an embedding cannot be a feature.
    pub defect: Option<String>,
    /// The vectors that have been computed from the column's texts or pictures.
    pub embeddings: Arc<EmbeddingCache>,
    /// The cells exactly as the file had them. `None` if `data` reproduces them.
    pub(super) original: Option<OriginalCells>,
    /// The folder that the paths in the column's cells start from: that of the file which the column came from.
    pub(super) folder: Option<Arc<std::path::Path>>,
}

impl Column {
    /// The number of components of a vector column, and 1 for any other column.
    pub fn width(&self) -> usize {
        match &self.data {
            ColumnData::Vectors { block, .. } => block.width(),
            ColumnData::OnDisk(vectors) => vectors.width(),
            ColumnData::Series { .. } | ColumnData::BareMatrixColumn(..) | ColumnData::UserLabels(_) => 1,
        }
    }

    pub fn rows(&self) -> usize {
        match &self.data {
            ColumnData::Series { parsed, .. } => parsed.len(),
            ColumnData::BareMatrixColumn(block, _) | ColumnData::Vectors { block, .. } => block.rows(),
            ColumnData::OnDisk(vectors) => vectors.shape()[0],
            ColumnData::UserLabels(categories) => categories.codes.len(),
        }
    }

    /// The number of rows whose value is missing or not finite.
    pub fn missing_count(&self) -> usize {
        self.summary.extent.missing
    }

    /// Whether the column is part of a bare matrix.
    pub fn is_in_bare_matrix(&self) -> bool {
        matches!(self.data, ColumnData::BareMatrixColumn(..))
    }

    /// Whether the column is a vector column or part of a bare matrix.
    pub fn is_vector_or_matrix(&self) -> bool {
        !matches!(self.data, ColumnData::Series { .. } | ColumnData::UserLabels(_))
    }

    /// Whether the column holds a few numbers in each row, such as a location, and no embedding.
    pub fn is_short_list(&self) -> bool {
        matches!(self.data, ColumnData::Vectors { .. })
            && self.width() < MIN_EMBEDDING_WIDTH
            && !self.is_coordinate()
            && !roles::is_named_as_embedding(self)
    }

    /// Whether the column's values are words, even if there are only two of them.
    pub fn holds_text(&self) -> bool {
        match &self.data {
            ColumnData::Series { parsed, .. } => is_text(parsed.dtype()),
            data => matches!(data, ColumnData::UserLabels(_)),
        }
    }

    /// Whether the column's values are single numbers, even if there are only two of them.
    pub fn holds_numbers(&self) -> bool {
        match &self.data {
            ColumnData::Series { parsed, .. } => parsed.dtype().is_numeric(),
            data => matches!(data, ColumnData::BareMatrixColumn(..)),
        }
    }

    /// Whether the column holds embeddings, whose components have no names and mean nothing singly.
    pub fn has_anonymous_components(&self) -> bool {
        self.kind == ColumnKind::Vector && !self.has_component_names() && !self.is_short_list()
    }

    /// False for an on-disk column whose file has changed since it was opened.
    pub fn is_readable(&self) -> bool {
        !matches!(&self.data, ColumnData::OnDisk(vectors) if !vectors.is_readable())
    }

    /// Whether the user made the column in umapscope, by labelling or clustering.
    pub fn is_user_label(&self) -> bool {
        matches!(self.data, ColumnData::UserLabels(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(&self.data, ColumnData::Series { parsed, .. } if parsed.dtype().is_integer())
    }

    /// Whether the column holds whole numbers, even as floats. pandas makes floats of integers that have a gap.
    pub fn is_whole(&self) -> bool {
        let is_whole = |number: &f64| number.is_nan() || number.fract() == 0.0;
        self.is_integer()
            || ([self.summary.extent.min, self.summary.extent.max].iter().all(is_whole)
                && self.numbers(None).is_ok_and(|numbers| numbers.iter().all(is_whole)))
    }

    /// Whether the column's numbers were read from text whose spelling they would lose, as `1.10` and `1E5` would.
    #[cfg(feature = "gui")]
    pub fn has_spelt_numbers(&self) -> bool {
        let ColumnData::Series { stored, .. } = &self.data else { return false };
        stored.str().is_ok_and(|text| !text.iter().flatten().all(super::read::has_canonical_spelling))
    }

    /// Whether the column holds vectors of whole numbers, such as token ids.
    pub fn is_integer_vector(&self) -> bool {
        matches!(&self.data, ColumnData::Vectors { exported_as, .. } if !exported_as.leaf_dtype().is_float())
    }

    /// Whether the column is best shown as categories when the user treats it as `kind`, in `role`.
    pub fn holds_categories(&self, kind: ColumnKind, role: Role) -> bool {
        let holds_codes = self.kind == ColumnKind::Number
            && self.is_integer()
            && role == Role::Label
            && self.summary.extent.range() < MAX_CODE_RANGE;
        let holds_paths = kind == ColumnKind::Image && self.holds_text();
        holds_codes
            || holds_paths
            || matches!(kind, ColumnKind::Category | ColumnKind::Text | ColumnKind::Boolean)
    }

    /// Whether the column's name, such as `UMAP_1` or `X_tsne`, marks it as coordinates of an earlier map.
    pub fn is_coordinate(&self) -> bool {
        file_coordinates::is_coordinate(self)
    }

    /// For dates and durations, the length of a day in the unit that `numbers` returns.
    pub fn ticks_per_day(&self) -> Option<f64> {
        let ColumnData::Series { parsed, .. } = &self.data else { return None };
        match parsed.dtype() {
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

    /// Whether all values that are present are equal. Always false for vector and nested columns.
    pub fn is_constant(&self) -> bool {
        match self.kind {
            _ if self.two_values.is_some() => false,
            ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Date => self.summary.extent.range() == 0.0,
            ColumnKind::Category | ColumnKind::Text => self.summary.distinct <= 1,
            ColumnKind::Vector | ColumnKind::Image | ColumnKind::Other => false,
        }
    }

    /// The kinds that the user may treat the column as. Numbers may be category codes, and text may be numbers
    /// with many words among them.
    pub fn possible_kinds(&self) -> Vec<ColumnKind> {
        match self.kind {
            ColumnKind::Number | ColumnKind::Date => vec![self.kind, ColumnKind::Category],
            ColumnKind::Category | ColumnKind::Text => {
                vec![ColumnKind::Category, ColumnKind::Text, ColumnKind::Image, ColumnKind::Number]
            }
            ColumnKind::Boolean => vec![self.kind, ColumnKind::Number, ColumnKind::Category],
            ColumnKind::Other => vec![self.kind, ColumnKind::Image],
            ColumnKind::Vector | ColumnKind::Image => vec![self.kind],
        }
    }

    /// The name under which the user sees a component. The genes of the main gene matrix go by their names alone.
    pub fn component_name(&self, component: usize) -> String {
        match self.component_names.get(component) {
            Some(name) if self.expression.as_ref().map_or(self.name == "X", |genes| genes.is_main) => {
                name.clone()
            }
            Some(name) => format!("{name} ({})", self.name),
            None => format!("{}[{component}]", self.name),
        }
    }
}

fn is_text(dtype: &DataType) -> bool {
    dtype.is_string() || dtype.is_categorical() || dtype.is_enum()
}
