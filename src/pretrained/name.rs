//! The names of models: folders and hub ids.

use std::path::Path;

use super::{OFFERED_MODELS, OfferedModel};
use crate::util::error::{Error, Result};
use crate::util::text::listed;

/// Turns a typed model name into an absolute path if it is a folder, and otherwise into a full hub id. An offered
/// model may be typed in any letter case, and without its owner.
pub fn canonical_name(typed: &str) -> Result<String> {
    let path = Path::new(typed);
    if path.is_dir() {
        let folder = path.canonicalize().map_err(|error| Error::read(path, error))?;
        let name = folder.to_str().ok_or_else(|| Error::read(&folder, "its path is not valid Unicode"))?;
        return Ok(name.to_owned());
    }
    if path.exists() {
        return Err(Error::Setting(format!("the model {typed} is a file; name the folder that holds it")));
    }
    let offered = OFFERED_MODELS
        .iter()
        .find(|model| typed.eq_ignore_ascii_case(model.id) || typed.eq_ignore_ascii_case(model.short_name()));
    if let Some(model) = offered {
        return Ok(model.id.to_owned());
    }
    check_hub_id(typed)?;
    Ok(typed.to_owned())
}

/// A model's name without its owner or its parent folders.
pub fn short_model_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

/// Fails unless `name` has the form `owner/name`.
pub fn check_hub_id(name: &str) -> Result<()> {
    // The cache joins the two parts with "--".
    let is_valid = |part: &str| is_plain_name(part) && !part.contains("--");
    if name.split_once('/').is_some_and(|(owner, model)| is_valid(owner) && is_valid(model)) {
        return Ok(());
    }
    if Path::new(name).has_root() || name.starts_with(['.', '~']) || name.contains('\\') {
        return Err(Error::Setting(format!("there is no model folder {name}")));
    }
    Err(Error::Setting(format!(
        "the model \"{name}\" is neither a folder nor a Hugging Face id of the form owner/name; the models on \
         offer are {}",
        listed(OFFERED_MODELS.iter().map(OfferedModel::short_name))
    )))
}

/// Whether `name` is safe as one component of a path or of a URL.
pub fn is_plain_name(name: &str) -> bool {
    (1..=96).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && !name.starts_with(['.', '-'])
        && !name.ends_with(['.', '-'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offered_model_has_one_spelling() {
        for typed in ["all-MiniLM-L6-v2", "ALL-minilm-l6-V2", "Sentence-Transformers/all-minilm-l6-v2"] {
            assert_eq!(canonical_name(typed).unwrap(), "sentence-transformers/all-MiniLM-L6-v2");
        }
        assert_eq!(canonical_name("Some-one/model_v1.5").unwrap(), "Some-one/model_v1.5");
    }

    #[test]
    fn a_folder_is_named_by_its_absolute_path() {
        let name = canonical_name("src/../src/pretrained").unwrap();
        assert_eq!(Path::new(&name), Path::new("src/pretrained").canonicalize().unwrap());
    }

    #[test]
    fn other_names_are_refused() {
        let refusal = |typed| canonical_name(typed).unwrap_err().to_string();
        for typed in ["", "minilm", "a/b/c", "a/", "a/..", "a--b/c", "a/b?c", "a/b c", "https://a/b"] {
            assert!(refusal(typed).contains("owner/name"), "{typed}");
        }
        assert_eq!(refusal("./absent"), "there is no model folder ./absent");
        assert_eq!(refusal("/absent/model"), "there is no model folder /absent/model");
        assert!(refusal("src/lib.rs").contains("is a file"));
    }
}
