//! The flags that make a column of texts or pictures the feature.

use clap::Args;

use crate::features::{RecipeSettings, canonical_model_name};
use crate::table::ColumnKind;

#[derive(Args)]
pub struct EmbeddingFlags {
    /// Map this column of text, alone or beside --columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', help_heading = "Recipe")]
    text: Vec<String>,
    /// Map this column of picture paths or bytes, with an image model that is downloaded if need be
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', help_heading = "Recipe")]
    image: Vec<String>,
    /// A Hugging Face id such as all-MiniLM-L6-v2, which is downloaded if need be, or a model's folder [default for text: tfidf]
    #[arg(long, value_name = "NAME|FOLDER", value_parser = canonical_model_name, help_heading = "Recipe")]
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
        if self.model.is_some() {
            let is_for_pictures = self.text.is_empty() && !self.image.is_empty();
            let model = if is_for_pictures { &mut recipe.image_model } else { &mut recipe.text_model };
            model.clone_from(&self.model);
        }
    }
}
