//! The distinct texts or pictures of a column, in the order in which they are encoded.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use crate::pretrained::Modality;
use crate::table::Table;
use crate::table::pictures::PictureColumn;
use crate::util::error::{Error, Result};

/// Costs are counted in bytes of text. Models cut a text off, so that a longer one costs no more than this.
const MAX_TEXT_COST: usize = 1200;
/// The cost of a text beyond that of its bytes.
const MIN_TEXT_COST: usize = 10;
const PICTURE_COST: usize = 2000;
/// What one core encodes between two reports of progress: a fraction of a second for a small model.
const BATCH_COST_PER_CORE: usize = 6000;

pub struct DistinctValues {
    pub values: Values,
    /// The index in `values` of each table row's text or picture, or `None` if the cell is empty.
    pub of_row: Vec<Option<u32>>,
}

pub enum Values {
    /// Sorted by length, so that the texts of a batch are alike in cost, and the order of the rows plays no part.
    Texts(Vec<String>),
    /// The first row that holds each picture.
    Pictures(PictureColumn, Vec<usize>),
}

impl DistinctValues {
    pub fn of(table: &Table, index: usize, modality: Modality) -> Result<Self> {
        match modality {
            Modality::Text => Self::of_texts(table, index),
            Modality::Image => Self::of_pictures(table, index),
        }
    }

    fn of_texts(table: &Table, index: usize) -> Result<Self> {
        let column = &table.columns[index];
        if column.is_vector_or_matrix() {
            return Err(Error::Data(format!(
                "\"{}\" in {} holds vectors, not text",
                column.name, table.name
            )));
        }
        let categories = column.categories()?;
        let mut texts: Vec<(String, usize)> = categories.names.into_iter().zip(0..).collect();
        let mut index_of_code = vec![None; texts.len()];
        texts.retain(|(text, _)| !text.trim().is_empty());
        texts.sort_by_key(|(text, _)| text.len());
        for (index, &(_, code)) in texts.iter().enumerate() {
            index_of_code[code] = Some(index as u32);
        }
        Ok(Self {
            values: Values::Texts(texts.into_iter().map(|(text, _)| text).collect()),
            of_row: categories.codes.iter().map(|&code| *index_of_code.get(code as usize)?).collect(),
        })
    }

    fn of_pictures(table: &Table, index: usize) -> Result<Self> {
        let pictures = PictureColumn::of(table, index).ok_or_else(|| {
            let name = &table.columns[index].name;
            Error::Data(format!("\"{name}\" in {} holds neither paths nor the bytes of pictures", table.name))
        })?;
        let mut index_of_key = HashMap::new();
        let mut first_rows = Vec::new();
        let index_of_row = |row| {
            Some(*index_of_key.entry(pictures.key(row)?).or_insert_with(|| {
                first_rows.push(row);
                first_rows.len() as u32 - 1
            }))
        };
        let of_row = (0..table.rows).map(index_of_row).collect();
        Ok(Self { values: Values::Pictures(pictures, first_rows), of_row })
    }

    pub fn count(&self) -> usize {
        match &self.values {
            Values::Texts(texts) => texts.len(),
            Values::Pictures(_, rows) => rows.len(),
        }
    }

    /// Empty for a column of pictures.
    pub fn texts(&self) -> &[String] {
        match &self.values {
            Values::Texts(texts) => texts,
            Values::Pictures(..) => &[],
        }
    }

    /// The file of a table row's picture, if it has one.
    pub fn picture_path(&self, row: usize) -> Option<PathBuf> {
        match &self.values {
            Values::Texts(_) => None,
            Values::Pictures(pictures, _) => pictures.path(row),
        }
    }

    /// A number that is roughly proportional to the time that these values take to encode.
    pub fn cost(&self, values: Range<usize>) -> usize {
        match &self.values {
            Values::Texts(texts) => {
                texts[values].iter().map(|text| MIN_TEXT_COST + text.len().min(MAX_TEXT_COST)).sum()
            }
            Values::Pictures(..) => PICTURE_COST * values.len(),
        }
    }

    /// The values to encode together, from the one with the index `first` on.
    pub fn batch_from(&self, first: usize) -> Range<usize> {
        let length = rayon::current_num_threads() * BATCH_COST_PER_CORE / self.cost(first..first + 1);
        first..self.count().min(first + length)
    }
}
