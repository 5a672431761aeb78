//! Sentence models: BERT, RoBERTa, XLM-R and MPNet, followed by pooling.

use rayon::prelude::*;

use super::check_finite;
use super::layers::{LayerNorm, add};
use super::relative_positions::RelativePositions;
use super::tokenizer::Tokenizer;
use super::transformer::{LayerNames, NormPosition, Transformer};
use super::weights::{Weights, with_weights};
use crate::linalg::Matrix;
use crate::pretrained::config::{ModelConfig, Pooling, TextArchitecture, TextConfig, unusable};
use crate::pretrained::folder::ModelFolder;
use crate::util::error::{Error, Result};

/// A thread takes texts until they have this many tokens: enough for efficient matrix products, and few enough to
/// stay in the processor's cache.
const BATCH_TOKENS: usize = 256;

const BERT_LAYER: LayerNames = LayerNames {
    query: "attention.self.query",
    key: "attention.self.key",
    value: "attention.self.value",
    attention_output: "attention.output.dense",
    attention_norm: "attention.output.LayerNorm",
    expansion: "intermediate.dense",
    contraction: "output.dense",
    feed_forward_norm: "output.LayerNorm",
    output_scales: None,
};

const MPNET_LAYER: LayerNames = LayerNames {
    query: "attention.attn.q",
    key: "attention.attn.k",
    value: "attention.attn.v",
    attention_output: "attention.attn.o",
    attention_norm: "attention.LayerNorm",
    ..BERT_LAYER
};

/// A model that turns a text into a vector.
pub struct TextModel {
    name: String,
    revision: String,
    tokenizer: Tokenizer,
    network: TextNetwork,
}

impl TextModel {
    /// Loads the model with this canonical name from its folder or from the cache. Never goes online.
    pub fn open(name: &str, revision: Option<&str>) -> Result<Self> {
        Self::load(name, ModelFolder::find(name, revision)?)
    }

    pub(in crate::pretrained) fn load(name: &str, folder: ModelFolder) -> Result<Self> {
        let ModelConfig::Text(config) = folder.config else {
            return Err(Error::Setting(format!("the model {name} is for pictures, not for text")));
        };
        let tokenizer = Tokenizer::load(name, &folder.path, &config)?;
        let network = with_weights(name, &folder.path, |weights| TextNetwork::load(weights, config))?;
        Ok(Self { name: name.to_owned(), revision: folder.revision, tokenizer, network })
    }

    /// The hub's commit, or a hash of a folder's files.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.network.config.transformer.hidden_size
    }

    /// A row for each text, computed on all cores. A row does not depend on the other texts.
    pub fn embed(&self, texts: &[&str]) -> Result<Matrix> {
        let token_ids =
            texts.par_iter().map(|text| self.tokenizer.token_ids(text)).collect::<Result<Vec<_>>>()?;
        if let Some(id) =
            token_ids.iter().flatten().find(|&&id| id as usize >= self.network.word_embeddings.rows())
        {
            return Err(unusable(
                &self.name,
                format!("its tokenizer gives the token {id}, which its weights lack"),
            ));
        }
        let vectors: Vec<f32> = batches(&token_ids)
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(|batch| self.network.apply(batch))
            .collect();
        check_finite(&self.name, &vectors)?;
        Matrix::new(texts.len(), self.width(), vectors)
    }
}

fn batches(token_ids: &[Vec<u32>]) -> Vec<&[Vec<u32>]> {
    let mut tokens = 0;
    let fills_batch = |ids: &Vec<u32>| {
        tokens += ids.len();
        let is_full = tokens >= BATCH_TOKENS;
        if is_full {
            tokens = 0;
        }
        is_full
    };
    token_ids.split_inclusive(fills_batch).collect()
}

/// The steps from token ids to a vector.
struct TextNetwork {
    config: TextConfig,
    word_embeddings: Matrix,
    /// Includes the embedding of the first token type, which all the tokens of a single text have.
    position_embeddings: Matrix,
    embedding_norm: LayerNorm,
    transformer: Transformer,
}

impl TextNetwork {
    fn load(weights: &Weights<'_>, config: TextConfig) -> Result<Self> {
        let width = config.transformer.hidden_size;
        let is_mpnet = config.architecture == TextArchitecture::Mpnet;
        let names = if is_mpnet { &MPNET_LAYER } else { &BERT_LAYER };
        let mut transformer = Transformer::load(weights, &config.transformer, names, NormPosition::After)?;
        let mut positions =
            weights.values("embeddings.position_embeddings.weight", &[config.positions, width])?;
        if is_mpnet {
            let heads = config.transformer.num_attention_heads;
            transformer.relative_positions = Some(RelativePositions::load(weights, heads)?);
        } else {
            let token_types = weights.table("embeddings.token_type_embeddings.weight", width)?;
            for position in positions.chunks_mut(width) {
                add(position, token_types.row(0));
            }
        }
        Ok(Self {
            word_embeddings: weights.table("embeddings.word_embeddings.weight", width)?,
            position_embeddings: Matrix::from_values(width, positions),
            embedding_norm: LayerNorm::load(weights, "embeddings.LayerNorm", &config.transformer)?,
            transformer,
            config,
        })
    }

    /// The vectors of some texts, one after another.
    fn apply(&self, texts: &[Vec<u32>]) -> Vec<f32> {
        let width = self.config.transformer.hidden_size;
        let mut tokens = Vec::new();
        let mut sequences = Vec::new();
        for ids in texts {
            let first_row = tokens.len() / width;
            sequences.push(first_row..first_row + ids.len());
            for (&id, position) in ids.iter().zip(self.positions(ids)) {
                let word = self.word_embeddings.row(id as usize);
                tokens.extend(word.iter().zip(self.position_embeddings.row(position)).map(|(a, b)| a + b));
            }
        }
        self.embedding_norm.apply(&mut tokens);
        self.transformer.apply(&mut tokens, &sequences);
        sequences.iter().flat_map(|rows| self.pool(&tokens[rows.start * width..rows.end * width])).collect()
    }

    /// The position of each token. Where positions follow the padding id, a padding token does not take one up.
    fn positions(&self, ids: &[u32]) -> Vec<usize> {
        let Some(padding_id) = self.config.padding_id else { return (0..ids.len()).collect() };
        let mut position = padding_id as usize;
        let next_position = |&id: &u32| {
            if id == padding_id {
                return padding_id as usize;
            }
            position += 1;
            position
        };
        ids.iter().map(next_position).collect()
    }

    /// The vector of a text, from the final states of its tokens.
    fn pool(&self, tokens: &[f32]) -> Vec<f32> {
        let width = self.config.transformer.hidden_size;
        let pool_column = |column: usize| {
            let values = tokens[column..].iter().step_by(width).copied();
            match self.config.pooling {
                Pooling::FirstToken => tokens[column],
                Pooling::Mean => values.sum::<f32>() / (tokens.len() / width) as f32,
                Pooling::Max => values.fold(f32::NEG_INFINITY, f32::max),
            }
        };
        let mut vector: Vec<f32> = (0..width).map(pool_column).collect();
        if self.config.normalizes {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            for value in &mut vector {
                *value /= length;
            }
        }
        vector
    }
}
