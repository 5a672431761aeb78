//! The flags that make a column of texts or pictures the feature.

use clap::Args;

use crate::features::RecipeSettings;
use crate::pretrained;
use crate::table::ColumnKind;
use crate::util::error::Result;

/// The value of `--model` that asks for no pretrained model.
const TFIDF: &str = "tfidf";

#[derive(Args)]
pub struct EmbeddingFlags {
    /// Map this column of text, alone or beside --columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', help_heading = "Recipe")]
    text: Vec<String>,
    /// Map this column of picture paths or bytes, with an image model that is downloaded if need be
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', help_heading = "Recipe")]
    image: Vec<String>,
    /// A Hugging Face id such as all-MiniLM-L6-v2, which is downloaded if need be, or a model's folder [default for text: tfidf]
    #[arg(long, value_name = "NAME|FOLDER", value_parser = model_name, help_heading = "Recipe")]
    model: Option<String>,
}

impl EmbeddingFlags {
    #[cfg(feature = "gui")]
    pub fn is_given(&self) -> bool {
        !self.text.is_empty() || !self.image.is_empty() || self.model.is_some()
    }

    /// `other_features` are the columns of `--columns`, if that was given.
    pub fn apply_to(&self, recipe: &mut RecipeSettings, other_features: Option<&[String]>) {
        if !self.text.is_empty() || !self.image.is_empty() {
            recipe.only = Some([other_features.unwrap_or_default(), &self.text, &self.image].concat());
        }
        for (names, kind) in [(&self.text, ColumnKind::Text), (&self.image, ColumnKind::Image)] {
            for name in names {
                recipe.set_kind(name, kind);
            }
        }
        match self.model.as_deref() {
            None => {}
            Some(model) if self.text.is_empty() && !self.image.is_empty() => {
                recipe.image_model = Some(model.into())
            }
            Some(TFIDF) => recipe.text_model = None,
            Some(model) => recipe.text_model = Some(model.into()),
        }
    }
}

fn model_name(typed: &str) -> Result<String> {
    if typed.replace('-', "").eq_ignore_ascii_case(TFIDF) {
        Ok(TFIDF.into())
    } else {
        pretrained::canonical_name(typed)
    }
}
