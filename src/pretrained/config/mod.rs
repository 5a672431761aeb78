//! Reads a model's configuration files, and refuses what umapscope cannot run. The same code reads a folder and the
//! hub, so a model is refused before its weights are downloaded.

mod image;
mod text;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::image::{ImageConfig, Preprocessing};
pub use self::text::{Pooling, TextArchitecture, TextConfig};
use crate::util::error::{Error, Result};

/// The file that names the architecture. Every model has one.
pub const CONFIG_FILE: &str = "config.json";
pub const WEIGHTS_FILE: &str = "model.safetensors";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
/// The limit on each size in a configuration. It keeps products of sizes from overflowing.
const MAX_SIZE: usize = 1 << 15;

/// Where a model's files come from: a folder or the hub.
pub trait FileSource {
    /// The model's id or folder, for messages.
    fn model_name(&self) -> &str;

    /// The contents of a small file, or `None` if the model has no such file.
    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>>;

    /// Notes that the model cannot run without a large file, and fails if it has no such file.
    fn require(&mut self, file: &str) -> Result<()>;

    /// The error for a model that cannot be run.
    fn refusal(&self, reason: impl std::fmt::Display) -> Error {
        unusable(self.model_name(), reason)
    }

    /// The error for a model that lacks a file that it needs.
    fn missing(&self, file: &str) -> Error {
        self.refusal(format!("it has no {file}"))
    }

    fn optional_json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>> {
        let parsed = self.read(file)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        parsed.map_err(|error| self.refusal(format!("its {file} is not valid ({error})")))
    }

    fn json<T: DeserializeOwned>(&mut self, file: &str) -> Result<T> {
        self.optional_json(file)?.ok_or_else(|| self.missing(file))
    }
}

/// The error for a model that is damaged, or of a kind that umapscope does not run.
pub fn unusable(model_name: &str, reason: impl std::fmt::Display) -> Error {
    Error::Data(format!("cannot use the model {model_name}: {reason}"))
}

/// All that is needed to run a model, apart from its weights and its tokenizer.
pub enum ModelConfig {
    Text(TextConfig),
    Image(ImageConfig),
}

impl ModelConfig {
    /// Asks `source` for every file that the model needs, and for no other.
    pub fn read(source: &mut impl FileSource) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            #[serde(alias = "architecture")]
            model_type: String,
        }

        let header: Header = source.json(CONFIG_FILE)?;
        let config = match header.model_type.as_str() {
            "bert" => Self::Text(TextConfig::read(source, TextArchitecture::Bert)?),
            "roberta" | "xlm-roberta" => Self::Text(TextConfig::read(source, TextArchitecture::Roberta)?),
            "mpnet" => Self::Text(TextConfig::read(source, TextArchitecture::Mpnet)?),
            "dinov2" => Self::Image(ImageConfig::read(source)?),
            other => {
                return Err(source.refusal(format!(
                    "its architecture is {other:?}; umapscope runs bert, roberta, xlm-roberta and mpnet for text, \
                     and dinov2 for pictures"
                )));
            }
        };
        source.require(WEIGHTS_FILE)?;
        Ok(config)
    }
}

/// The part of `config.json` that every transformer has.
#[derive(Deserialize)]
pub struct TransformerConfig {
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub layer_norm_eps: f32,
    hidden_act: String,
}

impl TransformerConfig {
    fn read(source: &mut impl FileSource) -> Result<Self> {
        let config: Self = source.json(CONFIG_FILE)?;
        if config.hidden_act != "gelu" {
            return Err(source.refusal(format!("its activation is {:?}, not \"gelu\"", config.hidden_act)));
        }
        check_size(source, "hidden_size", config.hidden_size)?;
        check_size(source, "num_hidden_layers", config.num_hidden_layers)?;
        if !config.hidden_size.is_multiple_of(config.num_attention_heads) {
            return Err(source.refusal("its num_attention_heads does not divide its hidden_size"));
        }
        Ok(config)
    }
}

fn check_size(source: &impl FileSource, key: &str, size: usize) -> Result<()> {
    if (1..=MAX_SIZE).contains(&size) {
        Ok(())
    } else {
        Err(source.refusal(format!("its {key} is {size}, which is not between 1 and {MAX_SIZE}")))
    }
}
