//! Encodes a column of texts or pictures as the components of its embedding.
//!
//! Beside other features, an empty cell is imputed. The median vector alone would be nearer to every text than texts
//! are to each other, and so would become everyone's neighbour. One more feature therefore sets empty cells apart.

use std::sync::Arc;

use super::EncoderInput;
use crate::features::feature_column::{FeatureColumn, FeatureValues};
use crate::features::{MissingPolicy, RecipeConfig, embedding};
use crate::pretrained::Modality;
use crate::table::Categories;
use crate::table::block::NumericBlock;
use crate::table::embeddings::{ColumnEmbedding, Embedder};
use crate::table::summary::Extent;
use crate::util::error::{Error, Result};

#[derive(Debug, PartialEq)]
pub struct EmbeddingEncoder {
    pub embedder: Embedder,
    /// The length of the vectors.
    pub width: usize,
    /// Whether a last output is 1 for a row with no vector, and 0 for the others.
    pub marks_empty: bool,
}

impl EmbeddingEncoder {
    /// If `config` has no pretrained model for the column, TF-IDF is fitted.
    pub(super) fn fit_transform(
        input: EncoderInput<'_>,
        modality: Modality,
        config: &RecipeConfig,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Vec<FeatureColumn>)> {
        let model = config.model_for(config.columns[input.index].kind);
        let embedding = embedding::fit_and_embed(input.table, input.index, modality, model, input.monitor)?;
        let encoder = Self {
            embedder: embedding.embedder.clone(),
            width: embedding.vectors.columns(),
            marks_empty: input.policy == MissingPolicy::Impute && config.features().count() > 1,
        };
        let outputs = encoder.outputs(input, &embedding, notes);
        Ok((encoder, outputs))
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
        Ok(self.outputs(input, &embedding, notes))
    }

    fn outputs(
        &self,
        input: EncoderInput<'_>,
        embedding: &ColumnEmbedding,
        notes: &mut Vec<String>,
    ) -> Vec<FeatureColumn> {
        notes.extend(embedding.note.clone());
        let output = |values, extent| FeatureColumn {
            is_embedded: true,
            ..FeatureColumn::new(input.index, values, extent)
        };
        let block = NumericBlock::F32(embedding.vectors.clone());
        let component = |(index, extent)| output(FeatureValues::Component(block.clone(), index), extent);
        let mut outputs: Vec<FeatureColumn> =
            block.extents().into_iter().enumerate().map(component).collect();
        if self.marks_empty {
            let code_of = |value: f32| if value.is_nan() { Categories::MISSING } else { 0 };
            let codes = embedding.vectors.column(0).map(code_of).collect();
            let categories = Arc::new(Categories { names: Vec::new(), counts: Vec::new(), codes });
            let values = FeatureValues::OneHot {
                categories,
                code: Categories::MISSING,
                policy: MissingPolicy::Impute,
            };
            outputs.push(output(values, Extent { min: 0.0, max: 1.0, missing: 0 }));
        }
        outputs
    }
}
