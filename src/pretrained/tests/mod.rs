//! Tests of the pretrained models. `tests/fixtures/make_models.py` makes their fixtures.

mod downloads;
mod folders;
mod mock_hub;
mod offered;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{ImageModel, TextModel};

/// Inputs, and the vectors that the Python libraries give for them.
#[derive(Deserialize)]
struct Reference {
    texts: Vec<String>,
    pictures: Vec<String>,
    /// The reference vectors, by the model's id or by the name of a tiny model's folder.
    vectors: HashMap<String, Vec<Vec<f32>>>,
}

impl Reference {
    fn load() -> Self {
        serde_json::from_slice(&std::fs::read(fixture("reference.json")).unwrap()).unwrap()
    }

    fn assert_text_model(&self, name: &str, model: &TextModel) {
        let texts: Vec<&str> = self.texts.iter().map(String::as_str).collect();
        let vectors = model.embed(&texts).unwrap();
        self.assert_vectors(name, model.width(), vectors.values());
    }

    fn assert_image_model(&self, name: &str, model: &ImageModel) {
        let embed = |file: &String| model.embed(&image::open(fixture(file)).unwrap()).unwrap();
        let vectors: Vec<f32> = self.pictures.iter().flat_map(embed).collect();
        self.assert_vectors(name, model.width(), &vectors);
    }

    fn assert_vectors(&self, name: &str, width: usize, vectors: &[f32]) {
        let dot =
            |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
        assert_eq!(vectors.len(), self.vectors[name].concat().len(), "{name}");
        for (input, (ours, theirs)) in vectors.chunks(width).zip(&self.vectors[name]).enumerate() {
            let cosine = dot(ours, theirs) / (dot(ours, ours) * dot(theirs, theirs)).sqrt();
            let length_ratio = (dot(ours, ours) / dot(theirs, theirs)).sqrt();
            println!("{name}, input {input}: cosine {cosine:.7}");
            assert!(cosine >= 0.9999, "{name}, input {input}: the cosine is {cosine}");
            assert!((length_ratio - 1.0).abs() < 1e-3, "{name}, input {input}: {length_ratio} times as long");
        }
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/models").join(name)
}

/// The contents of every file below `folder`, by its path from there. Links are followed.
fn files_below(folder: &Path) -> HashMap<String, Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let named_contents = |path: PathBuf| {
        let name = path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
        (name, std::fs::read(path).unwrap())
    };
    paths.filter(|path| !path.is_dir()).map(named_contents).collect()
}

#[track_caller]
fn assert_fails_with<T>(result: crate::util::error::Result<T>, expected: &str) {
    let Err(error) = result else { panic!("it did not fail with \"{expected}\"") };
    assert!(error.to_string().contains(expected), "\"{error}\" lacks \"{expected}\"");
}
