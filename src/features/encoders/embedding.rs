//! Encodes a column of texts or pictures as the components of its embedding.

use super::EncoderInput;
use crate::features::embedding;
use crate::features::feature_column::{FeatureColumn, FeatureValues};
use crate::pretrained::Modality;
use crate::table::block::NumericBlock;
use crate::table::embeddings::{ColumnEmbedding, Embedder};
use crate::util::error::{Error, Result};

#[derive(Debug, PartialEq)]
pub struct EmbeddingEncoder {
    pub embedder: Embedder,
    /// The length of the vectors.
    pub width: usize,
}

impl EmbeddingEncoder {
    /// Without a pretrained `model`, TF-IDF is fitted.
    pub(super) fn fit_transform(
        input: EncoderInput<'_>,
        modality: Modality,
        model: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Vec<FeatureColumn>)> {
        let embedding = embedding::fit_and_embed(input.table, input.index, modality, model, input.monitor)?;
        let encoder = Self { embedder: embedding.embedder.clone(), width: embedding.vectors.columns() };
        Ok((encoder, components(input, &embedding, notes)))
    }

    pub(super) fn transform(
        &self,
        input: EncoderInput<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<FeatureColumn>> {
        let embedding = embedding::embed(input.table, input.index, &self.embedder, input.monitor)?;
        if embedding.vectors.columns() != self.width {
            let name = &input.column().name;
            return Err(Error::Data(format!(
                "the vectors of \"{name}\" are not as long as those that the map was made from"
            )));
        }
        Ok(components(input, &embedding, notes))
    }
}

fn components(
    input: EncoderInput<'_>,
    embedding: &ColumnEmbedding,
    notes: &mut Vec<String>,
) -> Vec<FeatureColumn> {
    notes.extend(embedding.note.clone());
    let block = NumericBlock::F32(embedding.vectors.clone());
    let component = |(index, extent)| FeatureColumn {
        is_embedded: true,
        ..FeatureColumn::new(input.index, FeatureValues::Component(block.clone(), index), extent)
    };
    block.extents().into_iter().enumerate().map(component).collect()
}
