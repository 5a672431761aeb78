//! The configuration of a text model, in the files that sentence-transformers writes.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::{CONFIG_FILE, FileSource, TOKENIZER_FILE, TransformerConfig, check_size};
use crate::pretrained::name::is_plain_name;
use crate::util::error::Result;

/// The kinds of text model. XLM-R differs from RoBERTa only in its tokenizer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextArchitecture {
    Bert,
    Roberta,
    Mpnet,
}

/// How the vectors of a text's tokens become one vector.
#[derive(Clone, Copy)]
pub enum Pooling {
    FirstToken,
    Mean,
    Max,
}

/// How to run a text model.
pub struct TextConfig {
    pub architecture: TextArchitecture,
    pub transformer: TransformerConfig,
    /// The number of position embeddings.
    pub positions: usize,
    /// RoBERTa and MPNet number their positions from just after the id of their padding token. `None` for BERT.
    pub padding_id: Option<u32>,
    /// The most tokens that the model reads of a text, with its start and end markers.
    pub max_tokens: usize,
    /// What the model puts before every text.
    pub prompt: String,
    pub lowercases: bool,
    pub pooling: Pooling,
    /// Whether the vectors are scaled to unit length.
    pub normalizes: bool,
}

/// The part of `config.json` that describes positions.
#[derive(Deserialize)]
struct PositionConfig {
    max_position_embeddings: usize,
    position_embedding_type: Option<String>,
    pad_token_id: Option<u16>,
    #[serde(default)]
    is_decoder: bool,
}

/// An entry of `modules.json`.
#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

/// `sentence_bert_config.json`.
#[derive(Default, Deserialize)]
struct InputConfig {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

/// `tokenizer_config.json`.
#[derive(Default, Deserialize)]
struct TokenizerConfig {
    /// A float, because "no limit" is written as 10^30.
    model_max_length: Option<f64>,
}

/// `config_sentence_transformers.json`.
#[derive(Default, Deserialize)]
struct PromptConfig {
    default_prompt_name: Option<String>,
    #[serde(default)]
    prompts: HashMap<String, Option<String>>,
}

impl TextConfig {
    pub(super) fn read(source: &mut impl FileSource, architecture: TextArchitecture) -> Result<Self> {
        let transformer = TransformerConfig::read(source)?;
        let positions: PositionConfig = source.json(CONFIG_FILE)?;
        if let Some(kind) = positions.position_embedding_type.filter(|kind| kind != "absolute") {
            return Err(source.refusal(format!("its position embeddings are {kind:?}, not \"absolute\"")));
        }
        if positions.is_decoder {
            return Err(source.refusal("it is a decoder"));
        }
        let padding_id = match architecture {
            TextArchitecture::Bert => None,
            TextArchitecture::Roberta | TextArchitecture::Mpnet => {
                Some(positions.pad_token_id.unwrap_or(1).into())
            }
        };
        let first_position = padding_id.map_or(0, |id| id as usize + 1);
        // sentence-transformers gives these defaults to a model that has no modules.json.
        let mut config = Self {
            architecture,
            transformer,
            positions: positions.max_position_embeddings,
            padding_id,
            max_tokens: positions.max_position_embeddings.saturating_sub(first_position),
            prompt: String::new(),
            lowercases: false,
            pooling: Pooling::Mean,
            normalizes: false,
        };
        let mut input = InputConfig::default();
        if let Some(modules) = source.optional_json::<Vec<Module>>("modules.json")? {
            config.prompt = read_default_prompt(source)?;
            config.read_modules(source, &modules)?;
            input = source.optional_json("sentence_bert_config.json")?.unwrap_or_default();
        }
        let tokenizer: TokenizerConfig = source.optional_json("tokenizer_config.json")?.unwrap_or_default();
        if let Some(limit) = input.max_seq_length.or(tokenizer.model_max_length.map(|limit| limit as usize)) {
            config.max_tokens = config.max_tokens.min(limit);
        }
        config.lowercases = input.do_lower_case;
        check_size(source, "limit on tokens", config.max_tokens)?;
        source.require(TOKENIZER_FILE)?;
        Ok(config)
    }

    /// Sets the pooling and the normalisation.
    fn read_modules(&mut self, source: &mut impl FileSource, modules: &[Module]) -> Result<()> {
        let classes: Vec<&str> = modules.iter().map(Module::short_class).collect();
        self.normalizes = match classes[..] {
            ["Transformer", "Pooling"] => false,
            ["Transformer", "Pooling", "Normalize"] => true,
            _ => {
                return Err(source.refusal(format!(
                    "its modules are {classes:?}; umapscope runs Transformer, Pooling and an optional Normalize"
                )));
            }
        };
        if !modules[0].path.is_empty() {
            return Err(source.refusal("its Transformer module is in a subfolder"));
        }
        let pooling_folder = &modules[1].path;
        if !is_plain_name(pooling_folder) {
            return Err(
                source.refusal(format!("its Pooling module is in {pooling_folder:?}, not in a subfolder"))
            );
        }
        let pooling: BTreeMap<String, Value> = source.json(&format!("{pooling_folder}/{CONFIG_FILE}"))?;
        if !self.prompt.is_empty() && pooling.get("include_prompt") == Some(&Value::Bool(false)) {
            return Err(source.refusal("its pooling leaves out a prompt"));
        }
        self.pooling = match pooling_modes(&pooling)[..] {
            ["cls" | "cls_token"] => Pooling::FirstToken,
            ["mean" | "mean_tokens"] => Pooling::Mean,
            ["max" | "max_tokens"] => Pooling::Max,
            ref modes => {
                return Err(
                    source.refusal(format!("its pooling is {modes:?}; umapscope runs cls, mean or max"))
                );
            }
        };
        Ok(())
    }
}

impl Module {
    /// The name of a class of sentence-transformers without its Python module. Other classes keep their full name.
    fn short_class(&self) -> &str {
        match self.class.rsplit_once('.') {
            Some((_, name)) if self.class.starts_with("sentence_transformers.") => name,
            _ => &self.class,
        }
    }
}

/// Recent versions of sentence-transformers list the modes under one key, and older ones have a flag for each.
fn pooling_modes(config: &BTreeMap<String, Value>) -> Vec<&str> {
    match config.get("pooling_mode") {
        Some(Value::String(mode)) => vec![mode],
        Some(Value::Array(modes)) => modes.iter().filter_map(Value::as_str).collect(),
        _ => config
            .iter()
            .filter(|(_, flag)| flag.as_bool() == Some(true))
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .collect(),
    }
}

fn read_default_prompt(source: &mut impl FileSource) -> Result<String> {
    let mut config: PromptConfig =
        source.optional_json("config_sentence_transformers.json")?.unwrap_or_default();
    Ok(config.default_prompt_name.and_then(|name| config.prompts.remove(&name)?).unwrap_or_default())
}
