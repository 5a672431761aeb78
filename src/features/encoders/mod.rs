//! Encoders turn one table column each into columns of numbers.
//!
//! An encoder is fitted on a column of the training table, and remembers enough to encode the matching column of
//! another table in the same way: the categories, the unit of dates, the names of vector components, or a vocabulary.
//!
//! A new encoder is a file here and a variant of `Encoder`. The compiler then points to each `match` that needs
//! it, including the one in `project/file/recipe.rs` that stores it.

mod dates;
mod embedding;
mod indicator;
mod matching;
mod numbers;
mod one_hot;
mod vectors;

pub use self::dates::DateEncoder;
pub use self::embedding::EmbeddingEncoder;
pub use self::indicator::IndicatorEncoder;
pub(super) use self::matching::transform;
pub use self::one_hot::OneHotEncoder;
pub use self::vectors::{VectorComponent, VectorEncoder};
use super::feature_column::{FeatureColumn, FeatureValues};
use super::{MissingPolicy, RecipeConfig};
use crate::table::column::ColumnData;
use crate::table::interpret::two_values::canonical_spelling;
use crate::table::{Column, ColumnKind, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// A fitted encoder.
#[derive(Debug, PartialEq)]
pub enum Encoder {
    /// Passes numbers and booleans through. `missing_codes` are the numbers that stand for a missing value.
    Numbers {
        missing_codes: Vec<f64>,
    },
    Indicator(IndicatorEncoder),
    Dates(DateEncoder),
    OneHot(OneHotEncoder),
    Vectors(VectorEncoder),
    Embedding(EmbeddingEncoder),
}

/// A fitted encoder, with the name of the table column that it encodes.
#[derive(Debug, PartialEq)]
pub struct ColumnEncoder {
    pub column: String,
    pub encoder: Encoder,
}

/// A fitted encoder, with its output for the training table.
pub(super) struct EncodedColumn {
    pub encoder: ColumnEncoder,
    pub outputs: Vec<FeatureColumn>,
}

/// The table column that an encoder is fitted on or applied to.
#[derive(Clone, Copy)]
struct EncoderInput<'a> {
    table: &'a Table,
    /// The index of the column in `table`.
    index: usize,
    policy: MissingPolicy,
    monitor: &'a dyn Monitor,
}

impl<'a> EncoderInput<'a> {
    fn column(self) -> &'a Column {
        &self.table.columns[self.index]
    }
}

/// Fits an encoder on each column that `config` makes a feature. Fails if that gives no features at all.
pub(super) fn fit_transform(
    table: &Table,
    config: &RecipeConfig,
    monitor: &dyn Monitor,
    notes: &mut Vec<String>,
) -> Result<Vec<EncodedColumn>> {
    let mut encoded = Vec::new();
    for index in config.features() {
        let input = EncoderInput { table, index, policy: config.missing, monitor };
        let kind = config.columns[index].kind;
        let (encoder, outputs) = match kind.modality() {
            Some(modality) => {
                check_intact(input.column())?;
                let (encoder, outputs) = EmbeddingEncoder::fit_transform(input, modality, config, notes)?;
                (Encoder::Embedding(encoder), outputs)
            }
            None => Encoder::fit_transform(input, kind)?,
        };
        if !outputs.is_empty() {
            let encoder = ColumnEncoder { column: input.column().name.clone(), encoder };
            encoded.push(EncodedColumn { encoder, outputs });
        }
    }
    if encoded.is_empty() {
        return Err(Error::Data(format!(
            "{} has nothing to embed: none of its {} is a feature{}",
            table.name,
            counted(table.columns.len(), "column"),
            embedding_advice(table).unwrap_or_default()
        )));
    }
    Ok(encoded)
}

/// Fails for a column of printed vectors that were cut short, which would otherwise pass for text.
fn check_intact(column: &Column) -> Result<()> {
    let Some(defect) = &column.defect else { return Ok(()) };
    Err(Error::Data(format!(
        "\"{}\" cannot be a feature: {defect}. Save the vectors in full, as Parquet or JSON, or choose other features (--columns)",
        column.name
    )))
}

/// A sentence that tells how to map the pictures or the text of a table, if it has any.
fn embedding_advice(table: &Table) -> Option<String> {
    let advice = |kind, contents, flag| {
        let column = table.columns.iter().find(|column| column.default_kind() == kind)?;
        Some(format!(". To map the {contents} in \"{}\", choose it as a feature ({flag})", column.name))
    };
    advice(ColumnKind::Image, "pictures", "--image").or_else(|| advice(ColumnKind::Text, "text", "--text"))
}

impl Encoder {
    /// Whether `name` was one of the training column's categories, or one of its two values.
    pub fn has_category(&self, name: &str) -> bool {
        match self {
            Self::OneHot(encoder) => encoder.categories.iter().any(|category| category == name),
            Self::Indicator(IndicatorEncoder { values }) => {
                values.zero.iter().chain([&values.one]).any(|value| *value == canonical_spelling(name))
            }
            _ => false,
        }
    }

    /// Chooses and fits the encoder for a column that is to be treated as `kind`, and encodes the column. The two
    /// are one operation so that the column is read only once.
    fn fit_transform(input: EncoderInput<'_>, kind: ColumnKind) -> Result<(Self, Vec<FeatureColumn>)> {
        let column = input.column();
        let single = |output| {
            let numbers = || Self::Numbers { missing_codes: column.missing_codes.clone() };
            let encoder = DateEncoder::fit(column).map_or_else(numbers, Self::Dates);
            (encoder, vec![output])
        };
        let view = |values| FeatureColumn::new(input.index, values, column.summary.extent);
        let vectors = |block| {
            let (encoder, outputs) = VectorEncoder::fit_transform(input, block);
            (Self::Vectors(encoder), outputs)
        };
        check_intact(column)?;
        if let Some(encoder) = IndicatorEncoder::fit(column, kind) {
            let output = encoder.transform(input, &mut Vec::new())?;
            return Ok((Self::Indicator(encoder), vec![output]));
        }
        Ok(match (&column.data, kind) {
            (_, ColumnKind::Other) => {
                return Err(Error::Data(format!(
                    "\"{}\" holds nested or binary data, which cannot be a feature",
                    column.name
                )));
            }
            (ColumnData::UserLabels(_), _) | (_, ColumnKind::Category) => {
                let (encoder, outputs) = OneHotEncoder::fit_transform(input)?;
                (Self::OneHot(encoder), outputs)
            }
            // Text that is to be parsed as numbers.
            _ if column.holds_text() => {
                single(FeatureColumn::from_numbers(input.index, &column.numbers(None)?))
            }
            (ColumnData::Series { parsed: meaning, .. }, _) => {
                single(view(FeatureValues::Series(meaning.clone())))
            }
            (ColumnData::BareMatrixColumn(block, component), _) => {
                single(view(FeatureValues::Component(block.clone(), *component)))
            }
            (ColumnData::Vectors { block, .. }, _) => vectors(block.clone()),
            (ColumnData::OnDisk(on_disk), _) => vectors(on_disk.load(input.monitor)?),
        })
    }

    /// Encodes a column of any table, giving `output_count` columns.
    fn transform(&self, input: EncoderInput<'_>, notes: &mut Vec<String>) -> Result<Vec<FeatureColumn>> {
        match self {
            Self::Numbers { missing_codes } => {
                Ok(vec![numbers::read_scalars(input)?.without_codes(missing_codes, input.table.rows)?])
            }
            Self::Indicator(encoder) => Ok(vec![encoder.transform(input, notes)?]),
            Self::Dates(encoder) => Ok(vec![encoder.transform(input)?]),
            Self::OneHot(encoder) => encoder.transform(input, notes),
            Self::Vectors(encoder) => encoder.transform(input),
            Self::Embedding(encoder) => encoder.transform(input, notes),
        }
    }

    fn output_count(&self) -> usize {
        match self {
            Self::Numbers { .. } | Self::Indicator(_) | Self::Dates(_) => 1,
            Self::OneHot(encoder) => encoder.categories.len(),
            Self::Vectors(encoder) => encoder.components.len(),
            Self::Embedding(encoder) => encoder.width + usize::from(encoder.marks_empty),
        }
    }
}

impl EncodedColumn {
    /// Keeps the outputs for which `keep` is true, both here and when the encoder is applied to new rows. A column
    /// that is left with no outputs must be discarded.
    pub fn retain_outputs(&mut self, keep: &[bool]) {
        fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
            let mut keep = keep.iter();
            items.retain(|_| keep.next() == Some(&true));
        }
        retain(&mut self.outputs, keep);
        match &mut self.encoder.encoder {
            Encoder::Numbers { .. } | Encoder::Indicator(_) | Encoder::Dates(_) | Encoder::Embedding(_) => {}
            Encoder::OneHot(encoder) => retain(&mut encoder.categories, keep),
            Encoder::Vectors(encoder) => retain(&mut encoder.components, keep),
        }
    }
}
