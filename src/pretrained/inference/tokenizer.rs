//! Turns a text into the ids of the tokens that a model reads.

use std::path::Path;

use tokenizers::{PostProcessor, TruncationParams};

use crate::pretrained::config::{TOKENIZER_FILE, TextConfig, unusable};
use crate::util::error::{Error, Result, catch_panic};

/// A text is cut to this many bytes for each token that the model reads, so that a whole book is not tokenized for
/// the sake of its first page. Tokens of ordinary text average under 10 bytes.
const MAX_BYTES_PER_TOKEN: usize = 64;

/// A model's tokenizer, with its prompt, its letter case and its limit on tokens.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    prompt: String,
    lowercases: bool,
    max_tokens: usize,
}

impl Tokenizer {
    pub fn load(model_name: &str, folder: &Path, config: &TextConfig) -> Result<Self> {
        let invalid = |error: &dyn std::fmt::Display| {
            unusable(model_name, format!("its {TOKENIZER_FILE} is not valid ({error})"))
        };
        // The tokenizers crate panics on some malformed files.
        let parsed = catch_panic(|| Ok(tokenizers::Tokenizer::from_file(folder.join(TOKENIZER_FILE))));
        let mut inner = parsed.map_err(|error| invalid(&error))?.map_err(|error| invalid(&error))?;
        let markers = inner.get_post_processor().map_or(0, |processor| processor.added_tokens(false));
        if markers == 0 {
            return Err(unusable(model_name, "its tokenizer does not mark the start or the end of a text"));
        }
        if config.max_tokens <= markers {
            return Err(unusable(model_name, "its limit on tokens leaves no room for a text"));
        }
        inner.with_padding(None);
        let truncation = TruncationParams { max_length: config.max_tokens, ..Default::default() };
        inner.with_truncation(Some(truncation)).map_err(|error| invalid(&error))?;
        Ok(Self {
            inner,
            prompt: config.prompt.clone(),
            lowercases: config.lowercases,
            max_tokens: config.max_tokens,
        })
    }

    /// The ids of the text's first tokens, between the model's start and end markers.
    pub fn token_ids(&self, text: &str) -> Result<Vec<u32>> {
        let end = text.floor_char_boundary(self.max_tokens * MAX_BYTES_PER_TOKEN);
        let mut input = format!("{}{}", self.prompt, &text[..end]);
        if self.lowercases {
            input = input.to_lowercase();
        }
        let encoding = catch_panic(|| {
            let encoded = self.inner.encode_fast(input, true);
            encoded.map_err(|error| Error::Data(format!("the model's tokenizer failed: {error}")))
        })?;
        // A template that is wrong can repeat the text, or leave it out.
        if !(1..=self.max_tokens).contains(&encoding.len()) {
            return Err(Error::Data(format!(
                "the model's tokenizer gave {} tokens for a text",
                encoding.len()
            )));
        }
        Ok(encoding.get_ids().to_vec())
    }
}
