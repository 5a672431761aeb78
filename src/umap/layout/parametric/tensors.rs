//! Reads and writes a network as safetensors, with the names and shapes of PyTorch's linear layers.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::Network;
use crate::linalg::transposed;
use crate::util::error::{Error, Result};

/// The only key in the file's metadata. Several keys would be written in a random order.
const METADATA_KEY: &str = "umapscope";

/// The error for a file that cannot be read. Callers put the file's name before it.
fn invalid_file(reason: impl std::fmt::Display) -> Error {
    Error::Data(format!("it is damaged, or is not a network from umapscope ({reason})"))
}

impl Network {
    /// The bytes of a safetensors file, with the `metadata` text in its header. Each of the named `attachments` becomes
    /// a tensor of bytes.
    pub fn to_safetensors(
        &self,
        metadata: Option<String>,
        attachments: &[(String, Vec<u8>)],
    ) -> Result<Vec<u8>> {
        let mut tensors = vec![
            ("input.centre".to_owned(), vec![self.inputs()], self.centre.clone()),
            ("input.scale".to_owned(), vec![1], vec![self.scale]),
        ];
        for (index, layer) in self.layers.iter().enumerate() {
            let (weights, biases) = layer.weights_and_biases(&self.weights);
            tensors.push((
                format!("layers.{index}.weight"),
                vec![layer.outputs, layer.inputs],
                transposed(weights, layer.inputs),
            ));
            tensors.push((format!("layers.{index}.bias"), vec![layer.outputs], biases.to_vec()));
        }
        let views = tensors.iter().map(|(name, shape, values)| {
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).map(|view| (name, view))
        });
        let views = views.chain(attachments.iter().map(|(name, bytes)| {
            TensorView::new(Dtype::U8, vec![bytes.len()], bytes).map(|view| (name, view))
        }));
        let metadata = metadata.map(|text| [(METADATA_KEY.into(), text)].into());
        let bytes =
            views.collect::<Result<Vec<_>, _>>().and_then(|views| safetensors::serialize(views, metadata));
        bytes.map_err(|error| Error::Internal(error.to_string()))
    }

    /// Reads the network and the metadata text that `to_safetensors` wrote.
    pub fn from_safetensors(bytes: &[u8]) -> Result<(Self, Option<String>)> {
        let tensors = SafeTensors::deserialize(bytes).map_err(invalid_file)?;
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(invalid_file)?;
        // With no `shape`, the tensor must be a vector, of any length.
        let read = |name: &str, shape: Option<&[usize]>| {
            let tensor = tensors.tensor(name).map_err(|_| invalid_file(format!("{name} is missing")))?;
            let values: Vec<f32> =
                tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            let is_valid = tensor.dtype() == Dtype::F32
                && !values.is_empty()
                && tensor.shape() == shape.unwrap_or(&[values.len()])
                && values.iter().all(|value| value.is_finite());
            if is_valid {
                Ok(values)
            } else {
                Err(invalid_file(format!("{name} does not hold finite float32 values of the right shape")))
            }
        };
        let centre = read("input.centre", None)?;
        let scale = read("input.scale", Some(&[1]))?[0];
        let mut network = Self { centre, scale, layers: Vec::new(), weights: Vec::new() };
        let float_count = tensors.iter().filter(|(_, tensor)| tensor.dtype() != Dtype::U8).count();
        // The input and each layer have two tensors. Rounding up makes an incomplete layer an error.
        let layer_count = ((float_count - 1) / 2).max(1);
        for index in 0..layer_count {
            let biases = read(&format!("layers.{index}.bias"), None)?;
            let outputs = biases.len();
            let weights = read(&format!("layers.{index}.weight"), Some(&[outputs, network.outputs()]))?;
            network.push_layer(outputs, transposed(&weights, outputs).into_iter().chain(biases));
        }
        let metadata = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY).cloned());
        Ok((network, metadata))
    }
}
