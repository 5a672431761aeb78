//! A network as safetensors, with the names and shapes of PyTorch's linear layers.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::Network;
use crate::linalg::transposed;
use crate::util::error::{Error, Result};

/// One key only: several would be written in a random order.
const NOTE_KEY: &str = "umapscope";

fn fault(reason: impl std::fmt::Display) -> Error {
    Error::Data(format!("it is damaged, or is not a network from umapscope ({reason})"))
}

impl Network {
    pub fn to_safetensors(&self, note: Option<String>) -> Result<Vec<u8>> {
        let mut tensors = vec![
            ("input.centre".to_owned(), vec![self.inputs()], self.centre.clone()),
            ("input.scale".to_owned(), vec![1], vec![self.scale]),
        ];
        for (index, layer) in self.layers.iter().enumerate() {
            let (products, biases) = layer.of(&self.weights);
            tensors.push((
                format!("layers.{index}.weight"),
                vec![layer.outputs, layer.inputs],
                transposed(products, layer.inputs),
            ));
            tensors.push((format!("layers.{index}.bias"), vec![layer.outputs], biases.to_vec()));
        }
        let views = tensors.iter().map(|(name, shape, values)| {
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).map(|view| (name, view))
        });
        let bytes = views.collect::<Result<Vec<_>, _>>().and_then(|views| {
            safetensors::serialize(views, note.map(|note| [(NOTE_KEY.into(), note)].into()))
        });
        bytes.map_err(|error| Error::Internal(error.to_string()))
    }

    /// With its note.
    pub fn from_safetensors(bytes: &[u8]) -> Result<(Self, Option<String>)> {
        let (tensors, (_, header)) = (
            SafeTensors::deserialize(bytes).map_err(fault)?,
            SafeTensors::read_metadata(bytes).map_err(fault)?,
        );
        let read = |name: &str, shape: &dyn Fn(usize) -> Vec<usize>| {
            let tensor = tensors.tensor(name).map_err(|_| fault(format!("{name} is missing")))?;
            let values: Vec<f32> =
                tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            let fits =
                tensor.dtype() == Dtype::F32 && !values.is_empty() && tensor.shape() == shape(values.len());
            match fits && values.iter().all(|value| value.is_finite()) {
                true => Ok(values),
                false => Err(fault(format!("{name} does not hold finite float32 values of the right shape"))),
            }
        };
        let (centre, scale) =
            (read("input.centre", &|length| vec![length])?, read("input.scale", &|_| vec![1])?[0]);
        let mut network = Self { centre, scale, layers: Vec::new(), weights: Vec::new() };
        for index in 0..((tensors.len() - 1) / 2).max(1) {
            let (biases, inputs) =
                (read(&format!("layers.{index}.bias"), &|length| vec![length])?, network.outputs());
            let products = read(&format!("layers.{index}.weight"), &|_| vec![biases.len(), inputs])?;
            network.push(biases.len(), transposed(&products, biases.len()).into_iter().chain(biases));
        }
        Ok((network, header.metadata().as_ref().and_then(|notes| notes.get(NOTE_KEY).cloned())))
    }
}
