//! The offered models, from the real hub. These tests need the network.

use std::ffi::OsString;

use super::Reference;
use crate::pretrained::folder::ModelFolder;
use crate::pretrained::hub::Cache;
use crate::pretrained::{
    DEFAULT_IMAGE_MODEL, Download, ImageModel, OFFERED_MODELS, TextModel, canonical_name, is_available,
};
use crate::util::progress::Warnings;

/// Brings a model into the user's own cache, so that only the first run fetches its weights.
fn download(typed: &str) -> String {
    let name = canonical_name(typed).unwrap();
    Download::plan(&name, None).unwrap().run(&Warnings::default()).unwrap();
    assert!(is_available(&name, None));
    name
}

fn plan_for_cache(id: &str, cache: &Cache) -> Download {
    let variables = |name: &str| match name {
        "HF_HUB_CACHE" => Some(OsString::from(&cache.root)),
        _ => std::env::var_os(name),
    };
    Download::plan_with(id, None, &variables).unwrap()
}

#[test]
fn minilm_is_downloaded_into_an_empty_cache_and_matches_the_reference() {
    let id = OFFERED_MODELS[0].id;
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache { root: folder.path().into() };
    plan_for_cache(id, &cache).run(&Warnings::default()).unwrap();
    let model = TextModel::load(id, ModelFolder::in_cache(&cache, id, None).unwrap()).unwrap();
    Reference::load().assert_text_model(id, &model);
}

#[test]
fn the_multilingual_model_matches_the_reference() {
    let name = download("paraphrase-multilingual-MiniLM-L12-v2");
    Reference::load().assert_text_model(&name, &TextModel::open(&name, None).unwrap());
}

#[test]
fn the_image_model_matches_the_reference() {
    let name = download(DEFAULT_IMAGE_MODEL);
    Reference::load().assert_image_model(&name, &ImageModel::open(&name, None).unwrap());
}

#[test]
fn the_offered_sizes_are_right_to_a_megabyte() {
    let folder = tempfile::tempdir().unwrap();
    for model in OFFERED_MODELS {
        let bytes = plan_for_cache(model.id, &Cache { root: folder.path().into() }).bytes();
        assert!(bytes.abs_diff(model.download_bytes) <= 500_000, "{} has {bytes} bytes", model.id);
    }
}

#[test]
fn a_vector_does_not_depend_on_the_other_texts() {
    let model = TextModel::open(&download("all-MiniLM-L6-v2"), None).unwrap();
    let texts: Vec<String> =
        (0..30).map(|count| format!("card {count} is late, ").repeat(count % 7)).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let together = model.embed(&texts).unwrap();
    for (row, text) in texts.iter().enumerate() {
        assert_eq!(model.embed(&[text]).unwrap().values(), together.row(row), "{text}");
    }
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert_eq!(one_thread.install(|| model.embed(&texts)).unwrap().values(), together.values());
}
