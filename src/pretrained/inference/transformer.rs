//! The layers of a transformer encoder.
//!
//! The tokens of several sequences are the rows of one matrix, with no padding. Every step works row by row, except
//! attention, which takes one sequence at a time. So no sequence affects another, and no work is spent on padding.

use candle_core::{Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder};

use super::relative_positions::RelativePositions;
use crate::pretrained::config::TransformerConfig;

/// Where an architecture keeps the weights of a layer.
pub struct LayerNames {
    pub query_key_value: [&'static str; 3],
    pub attention_output: &'static str,
    pub attention_norm: &'static str,
    pub expansion: &'static str,
    pub contraction: &'static str,
    pub feed_forward_norm: &'static str,
    /// The factors, one a column, on the outputs of the attention and of the feed-forward network.
    pub output_scales: Option<[&'static str; 2]>,
}

/// Where a layer normalises its values.
#[derive(Clone, Copy)]
pub enum NormPosition {
    /// On the way into the attention and the feed-forward network, as in vision transformers.
    Before,
    /// After each residual sum, as in BERT.
    After,
}

/// A stack of layers.
pub struct Transformer {
    layers: Vec<Layer>,
    heads: usize,
    norm_position: NormPosition,
    pub relative_positions: Option<RelativePositions>,
}

struct Layer {
    /// The three projections side by side, so that they are one product.
    query_key_value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    expansion: Linear,
    contraction: Linear,
    feed_forward_norm: LayerNorm,
}

impl Transformer {
    pub fn load(
        weights: &VarBuilder<'_>,
        config: &TransformerConfig,
        names: &LayerNames,
        norm_position: NormPosition,
    ) -> Result<Self> {
        let layers = (0..config.num_hidden_layers)
            .map(|index| Layer::load(&weights.pp("encoder.layer").pp(index), config, names))
            .collect::<Result<_>>()?;
        Ok(Self { layers, heads: config.num_attention_heads, norm_position, relative_positions: None })
    }

    /// `tokens` has a row for each token: those of the first sequence, then those of the second, and so on.
    pub fn forward(&self, mut tokens: Tensor, lengths: &[usize]) -> Result<Tensor> {
        let biases = lengths
            .iter()
            .map(|&length| {
                self.relative_positions.as_ref().map(|positions| positions.bias(length)).transpose()
            })
            .collect::<Result<Vec<_>>>()?;
        for layer in &self.layers {
            let attention = |input: &Tensor| {
                let projected = split_rows(&layer.query_key_value.forward(input)?, lengths)?;
                let attended = (projected.iter().zip(&biases))
                    .map(|(sequence, bias)| attend(sequence, self.heads, bias.as_ref()))
                    .collect::<Result<Vec<_>>>()?;
                layer.attention_output.forward(&Tensor::cat(&attended, 0)?)
            };
            let feed_forward =
                |input: &Tensor| layer.contraction.forward(&layer.expansion.forward(input)?.gelu_erf()?);
            tokens = self.add_residual(&tokens, &layer.attention_norm, attention)?;
            tokens = self.add_residual(&tokens, &layer.feed_forward_norm, feed_forward)?;
        }
        Ok(tokens)
    }

    fn add_residual(
        &self,
        tokens: &Tensor,
        norm: &LayerNorm,
        block: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match self.norm_position {
            NormPosition::Before => tokens + block(&norm.forward(tokens)?)?,
            NormPosition::After => norm.forward(&(tokens + block(tokens)?)?),
        }
    }
}

impl Layer {
    fn load(weights: &VarBuilder<'_>, config: &TransformerConfig, names: &LayerNames) -> Result<Self> {
        let width = config.hidden_size;
        let inner_width = weights.pp(names.expansion).get_unchecked("bias")?.dims1()?;
        let linear = |inputs, outputs, name| candle_nn::linear(inputs, outputs, weights.pp(name));
        let stacked = |shape: &[usize], part| {
            let parts = names.query_key_value.iter().map(|name| weights.pp(name).get(shape, part));
            Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
        };
        let mut attention_output = linear(width, width, names.attention_output)?;
        let mut contraction = linear(inner_width, width, names.contraction)?;
        if let Some([attention_scale, feed_forward_scale]) = names.output_scales {
            attention_output = scale_outputs(&attention_output, &weights.get(width, attention_scale)?)?;
            contraction = scale_outputs(&contraction, &weights.get(width, feed_forward_scale)?)?;
        }
        Ok(Self {
            query_key_value: Linear::new(
                stacked(&[width, width], "weight")?,
                Some(stacked(&[width], "bias")?),
            ),
            attention_output,
            attention_norm: load_norm(&weights.pp(names.attention_norm), config)?,
            expansion: linear(width, inner_width, names.expansion)?,
            contraction,
            feed_forward_norm: load_norm(&weights.pp(names.feed_forward_norm), config)?,
        })
    }
}

fn scale_outputs(linear: &Linear, scales: &Tensor) -> Result<Linear> {
    let bias = linear.bias().map(|bias| bias * scales).transpose()?;
    Ok(Linear::new(linear.weight().broadcast_mul(&scales.unsqueeze(1)?)?, bias))
}

pub fn load_norm(weights: &VarBuilder<'_>, config: &TransformerConfig) -> Result<LayerNorm> {
    let width = config.hidden_size;
    Ok(LayerNorm::new(weights.get(width, "weight")?, weights.get(width, "bias")?, config.layer_norm_eps))
}

/// The rows of each sequence, without copying them.
pub fn split_rows(tokens: &Tensor, lengths: &[usize]) -> Result<Vec<Tensor>> {
    let mut end = 0;
    let next_rows = |&length: &usize| {
        end += length;
        tokens.narrow(0, end - length, length)
    };
    lengths.iter().map(next_rows).collect()
}

/// Scaled dot-product attention within one sequence. Each row of `projected` is a token's query, key and value.
fn attend(projected: &Tensor, heads: usize, bias: Option<&Tensor>) -> Result<Tensor> {
    let (length, columns) = projected.dims2()?;
    let head_width = columns / 3 / heads;
    let by_head = projected.reshape((length, 3, heads, head_width))?.permute((1, 2, 0, 3))?;
    let queries = (by_head.get(0)? / (head_width as f64).sqrt())?;
    let mut scores = queries.matmul(&by_head.get(1)?.t()?)?;
    if let Some(bias) = bias {
        scores = (scores + bias)?;
    }
    let shares = candle_nn::ops::softmax_last_dim(&scores)?;
    shares.matmul(&by_head.get(2)?)?.transpose(0, 1)?.reshape((length, heads * head_width))
}
