//! The layers of a transformer encoder.
//!
//! The tokens of several sequences are the rows of one matrix, with no padding. Every step works row by row, except
//! attention, which takes one sequence at a time. So no sequence affects another, and no work is spent on padding.

use std::ops::Range;

use super::layers::{LayerNorm, Linear, add, gelu, softmax};
use super::relative_positions::RelativePositions;
use super::weights::Weights;
use crate::linalg::{MatrixView, multiply};
use crate::pretrained::config::TransformerConfig;
use crate::util::error::Result;

/// Where an architecture keeps the weights of a layer.
pub struct LayerNames {
    pub query: &'static str,
    pub key: &'static str,
    pub value: &'static str,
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
    width: usize,
    heads: usize,
    norm_position: NormPosition,
    pub relative_positions: Option<RelativePositions>,
}

struct Layer {
    /// Includes the scaling of the attention scores.
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    expansion: Linear,
    contraction: Linear,
    feed_forward_norm: LayerNorm,
}

/// Intermediate values, with a row for each token. All the layers use the same memory.
#[derive(Default)]
struct Buffers {
    queries: Vec<f32>,
    keys: Vec<f32>,
    values: Vec<f32>,
    attended: Vec<f32>,
    expanded: Vec<f32>,
}

impl Transformer {
    pub fn load(
        weights: &Weights<'_>,
        config: &TransformerConfig,
        names: &LayerNames,
        norm_position: NormPosition,
    ) -> Result<Self> {
        let layers = (0..config.num_hidden_layers).map(|index| Layer::load(weights, index, config, names));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            width: config.hidden_size,
            heads: config.num_attention_heads,
            norm_position,
            relative_positions: None,
        })
    }

    /// Takes `tokens` through every layer. Each of `sequences` is a range of its rows.
    pub fn apply(&self, tokens: &mut [f32], sequences: &[Range<usize>]) {
        let mut buffers = Buffers { attended: vec![0.0; tokens.len()], ..Default::default() };
        let mut update = Vec::new();
        for layer in &self.layers {
            self.add_residual(tokens, &layer.attention_norm, &mut update, |input, output| {
                layer.query.apply(input, &mut buffers.queries);
                layer.key.apply(input, &mut buffers.keys);
                layer.value.apply(input, &mut buffers.values);
                for rows in sequences {
                    self.attend(&mut buffers, rows);
                }
                layer.attention_output.apply(&buffers.attended, output);
            });
            self.add_residual(tokens, &layer.feed_forward_norm, &mut update, |input, output| {
                layer.expansion.apply(input, &mut buffers.expanded);
                gelu(&mut buffers.expanded);
                layer.contraction.apply(&buffers.expanded, output);
            });
        }
    }

    /// Adds to `tokens` what `block` makes of them. `update` is the buffer for the block's output.
    fn add_residual(
        &self,
        tokens: &mut [f32],
        norm: &LayerNorm,
        update: &mut Vec<f32>,
        block: impl FnOnce(&[f32], &mut Vec<f32>),
    ) {
        match self.norm_position {
            NormPosition::Before => {
                let mut normalized = tokens.to_vec();
                norm.apply(&mut normalized);
                block(&normalized, update);
                add(tokens, update);
            }
            NormPosition::After => {
                block(tokens, update);
                add(tokens, update);
                norm.apply(tokens);
            }
        }
    }

    /// Dot-product attention within one sequence. Fills its rows of `buffers.attended`.
    fn attend(&self, buffers: &mut Buffers, rows: &Range<usize>) {
        let length = rows.len();
        let head_width = self.width / self.heads;
        let span = rows.start * self.width..rows.end * self.width;
        let mut scores = vec![0.0; length * length];
        let mut mixed = vec![0.0; length * head_width];
        for head in 0..self.heads {
            let columns = head * head_width..(head + 1) * head_width;
            let [queries, keys, values] = [&buffers.queries, &buffers.keys, &buffers.values]
                .map(|all| MatrixView::new(&all[span.clone()], self.width).columns(columns.clone()));
            multiply(queries, keys.transposed(), &mut scores);
            if let Some(positions) = &self.relative_positions {
                positions.add_bias(head, &mut scores, length);
            }
            softmax(&mut scores, length);
            multiply(MatrixView::new(&scores, length), values, &mut mixed);
            let attended = buffers.attended[span.clone()].chunks_mut(self.width);
            for (row, part) in attended.zip(mixed.chunks(head_width)) {
                row[columns.clone()].copy_from_slice(part);
            }
        }
    }
}

impl Layer {
    fn load(
        weights: &Weights<'_>,
        index: usize,
        config: &TransformerConfig,
        names: &LayerNames,
    ) -> Result<Self> {
        let full_name = |name: &str| format!("encoder.layer.{index}.{name}");
        let linear = |name, inputs, outputs| Linear::load(weights, &full_name(name), &[outputs, inputs]);
        let width = config.hidden_size;
        let inner_width = weights.size(&format!("{}.bias", full_name(names.expansion)), 0)?;
        let mut layer = Self {
            query: linear(names.query, width, width)?,
            key: linear(names.key, width, width)?,
            value: linear(names.value, width, width)?,
            attention_output: linear(names.attention_output, width, width)?,
            attention_norm: LayerNorm::load(weights, &full_name(names.attention_norm), config)?,
            expansion: linear(names.expansion, width, inner_width)?,
            contraction: linear(names.contraction, inner_width, width)?,
            feed_forward_norm: LayerNorm::load(weights, &full_name(names.feed_forward_norm), config)?,
        };
        let head_width = width / config.num_attention_heads;
        layer.query.scale_outputs(&vec![(head_width as f32).sqrt().recip(); width]);
        if let Some([attention_scale, feed_forward_scale]) = names.output_scales {
            layer.attention_output.scale_outputs(&weights.values(&full_name(attention_scale), &[width])?);
            layer.contraction.scale_outputs(&weights.values(&full_name(feed_forward_scale), &[width])?);
        }
        Ok(layer)
    }
}
