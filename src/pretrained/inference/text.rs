//! Sentence models: BERT, RoBERTa, XLM-R and MPNet, followed by pooling.

use candle_core::{Device, Module, Tensor};
use candle_nn::{LayerNorm, VarBuilder};
use rayon::prelude::*;

use super::relative_positions::RelativePositions;
use super::tokenizer::Tokenizer;
use super::transformer::{LayerNames, NormPosition, Transformer, load_norm, split_rows};
use super::weights::read_weights;
use super::{check_finite, model_error};
use crate::linalg::Matrix;
use crate::pretrained::config::{ModelConfig, Pooling, TextArchitecture, TextConfig};
use crate::pretrained::folder::ModelFolder;
use crate::util::error::{Error, Result};

/// A thread takes texts until they have this many tokens: enough for efficient matrix products, and few enough to
/// stay in the processor's cache.
const BATCH_TOKENS: usize = 256;

const BERT_LAYER: LayerNames = LayerNames {
    query_key_value: ["attention.self.query", "attention.self.key", "attention.self.value"],
    attention_output: "attention.output.dense",
    attention_norm: "attention.output.LayerNorm",
    expansion: "intermediate.dense",
    contraction: "output.dense",
    feed_forward_norm: "output.LayerNorm",
    output_scales: None,
};

const MPNET_LAYER: LayerNames = LayerNames {
    query_key_value: ["attention.attn.q", "attention.attn.k", "attention.attn.v"],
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
        let (tokenizer, weights) =
            rayon::join(|| Tokenizer::load(name, &folder.path, &config), || read_weights(name, &folder.path));
        Ok(Self {
            name: name.to_owned(),
            revision: folder.revision,
            tokenizer: tokenizer?,
            network: TextNetwork::load(&weights?, config).map_err(|error| model_error(name, error))?,
        })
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
        let vectors = batches(&token_ids)
            .into_par_iter()
            .with_max_len(1)
            .map(|batch| self.network.forward(batch).map_err(|error| model_error(&self.name, error)))
            .collect::<Result<Vec<_>>>()?
            .concat();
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
    word_embeddings: Tensor,
    /// Includes the embedding of the first token type, which all the tokens of a single text have.
    position_embeddings: Tensor,
    embedding_norm: LayerNorm,
    transformer: Transformer,
}

impl TextNetwork {
    fn load(weights: &VarBuilder<'_>, config: TextConfig) -> candle_core::Result<Self> {
        let embeddings = weights.pp("embeddings");
        let table = |name: &str| {
            let rows = embeddings.get_unchecked(name)?.dim(0)?;
            embeddings.get((rows, config.transformer.hidden_size), name)
        };
        let is_mpnet = config.architecture == TextArchitecture::Mpnet;
        let names = if is_mpnet { &MPNET_LAYER } else { &BERT_LAYER };
        let mut transformer = Transformer::load(weights, &config.transformer, names, NormPosition::After)?;
        let mut position_embeddings = table("position_embeddings.weight")?;
        if is_mpnet {
            let heads = config.transformer.num_attention_heads;
            transformer.relative_positions = Some(RelativePositions::load(weights, heads)?);
        } else {
            position_embeddings =
                position_embeddings.broadcast_add(&table("token_type_embeddings.weight")?.get(0)?)?;
        }
        Ok(Self {
            word_embeddings: table("word_embeddings.weight")?,
            position_embeddings,
            embedding_norm: load_norm(&embeddings.pp("LayerNorm"), &config.transformer)?,
            transformer,
            config,
        })
    }

    /// The vectors of some texts, one after another.
    fn forward(&self, texts: &[Vec<u32>]) -> candle_core::Result<Vec<f32>> {
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let ids = Tensor::new(texts.concat(), &Device::Cpu)?;
        let positions = Tensor::from_iter(texts.iter().flat_map(|ids| self.positions(ids)), &Device::Cpu)?;
        let embedded =
            (self.word_embeddings.embedding(&ids)? + self.position_embeddings.embedding(&positions)?)?;
        let tokens = self.transformer.forward(self.embedding_norm.forward(&embedded)?, &lengths)?;
        let mut vectors = Vec::new();
        for text_tokens in split_rows(&tokens, &lengths)? {
            vectors.extend(self.pool(&text_tokens)?);
        }
        Ok(vectors)
    }

    /// The position of each token. Where positions follow the padding id, a padding token does not take one up.
    fn positions(&self, ids: &[u32]) -> Vec<u32> {
        let Some(padding_id) = self.config.padding_id else { return (0..ids.len() as u32).collect() };
        let mut position = padding_id;
        let next_position = |&id: &u32| {
            if id == padding_id {
                return padding_id;
            }
            position += 1;
            position
        };
        ids.iter().map(next_position).collect()
    }

    fn pool(&self, tokens: &Tensor) -> candle_core::Result<Vec<f32>> {
        let pooled = match self.config.pooling {
            Pooling::FirstToken => tokens.get(0)?,
            Pooling::Mean => tokens.mean(0)?,
            Pooling::Max => tokens.max(0)?,
        };
        let mut vector = pooled.to_vec1::<f32>()?;
        if self.config.normalizes {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            for value in &mut vector {
                *value /= length;
            }
        }
        Ok(vector)
    }
}
