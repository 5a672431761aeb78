//! Models in folders: the architectures and their options, revisions, and damaged files.

use std::path::Path;
use std::time::{Duration, Instant};

use image::DynamicImage;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Reference, assert_fails_with, files_below, fixture};
use crate::pretrained::{ImageModel, TextModel, is_available};
use crate::util::error::{Error, Result};

/// A copy of a tiny model, which a test may change.
struct ModelCopy(TempDir);

impl ModelCopy {
    fn of(model: &str) -> Self {
        let copy = Self(tempfile::tempdir().unwrap());
        for (file, contents) in files_below(&fixture(model)) {
            copy.write(&file, &contents);
        }
        copy
    }

    fn name(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn write(&self, file: &str, contents: &[u8]) {
        let path = self.0.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    fn read_json(&self, file: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.path().join(file)).unwrap()).unwrap()
    }

    fn set(&self, file: &str, pointer: &str, value: Value) {
        let mut json = self.read_json(file);
        *json.pointer_mut(pointer).unwrap() = value;
        self.write(file, json.to_string().as_bytes());
    }

    /// Opens the model, as the kind that its `original` is, and embeds one input.
    fn run(&self, original: &str) -> Result<Vec<f32>> {
        if original == "dinov2" {
            ImageModel::open(self.name(), None)?.embed(&DynamicImage::new_rgb8(30, 20))
        } else {
            Ok(TextModel::open(self.name(), None)?.embed(&[&"some text ".repeat(30)])?.values().to_vec())
        }
    }
}

fn tiny(model: &str) -> String {
    fixture(model).to_str().unwrap().to_owned()
}

#[test]
fn each_architecture_matches_the_reference() {
    let reference = Reference::load();
    for name in ["bert", "xlm-roberta", "mpnet"] {
        reference.assert_text_model(name, &TextModel::open(&tiny(name), None).unwrap());
    }
    reference.assert_image_model("dinov2", &ImageModel::open(&tiny("dinov2"), None).unwrap());
}

#[test]
fn no_texts_give_no_rows() {
    let vectors = TextModel::open(&tiny("bert"), None).unwrap().embed(&[]).unwrap();
    assert_eq!((vectors.rows(), vectors.columns()), (0, 16));
}

#[test]
fn a_huge_text_is_as_quick_as_its_beginning() {
    let model = TextModel::open(&tiny("bert"), None).unwrap();
    let huge = "naïve 文字 ".repeat(10_000_000);
    let started = Instant::now();
    let vector = model.embed(&[&huge]).unwrap();
    assert!(started.elapsed() < Duration::from_secs(5));
    assert_eq!(vector.values(), model.embed(&[&"naïve 文字 ".repeat(10)]).unwrap().values());
}

#[test]
fn a_picture_of_any_shape_is_embedded() {
    let model = ImageModel::open(&tiny("dinov2"), None).unwrap();
    let black = |width, height| model.embed(&DynamicImage::new_luma16(width, height));
    for (width, height) in [(1, 1), (1, 1_000_000), (1_000_000, 1), (23, 25)] {
        assert_eq!(black(width, height).unwrap(), black(24, 24).unwrap());
    }
    assert_fails_with(black(0, 5), "no pixels");
}

#[test]
fn a_model_of_the_other_kind_is_refused() {
    assert_fails_with(TextModel::open(&tiny("dinov2"), None), "is for pictures, not for text");
    assert_fails_with(ImageModel::open(&tiny("bert"), None), "is for text, not for pictures");
}

#[test]
fn a_missing_folder_is_named() {
    assert!(is_available(&tiny("bert"), None));
    assert!(!is_available(&tiny("absent"), None));
    assert_fails_with(TextModel::open(&tiny("absent"), None), "there is no model folder");
}

#[test]
fn the_revision_of_a_folder_follows_the_files_that_matter() {
    let original = TextModel::open(&tiny("bert"), None).unwrap();
    let revision = Some(original.revision());
    for (file, mut contents) in files_below(&fixture("bert")) {
        let copy = ModelCopy::of("bert");
        copy.write("README.md", b"Notes");
        assert_eq!(TextModel::open(copy.name(), revision).unwrap().revision(), original.revision());
        if !Path::new(&file).starts_with("2_Normalize") {
            contents.push(b' ');
            copy.write(&file, &contents);
            assert_fails_with(TextModel::open(copy.name(), revision), "has changed");
        }
    }
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let cases = [
        ("bert", "config.json", "/model_type", json!("t5"), "its architecture is \"t5\""),
        ("bert", "config.json", "/hidden_act", json!("relu"), "its activation is \"relu\""),
        ("bert", "config.json", "/is_decoder", json!(true), "it is a decoder"),
        ("bert", "config.json", "/num_hidden_layers", json!(3), "encoder.layer.2"),
        ("bert", "modules.json", "/2/type", json!("sentence_transformers.models.Dense"), "\"Dense\""),
        ("bert", "modules.json", "/0/type", json!("custom.Transformer"), "\"custom.Transformer\""),
        ("bert", "modules.json", "/1/path", json!("../other"), "not in a subfolder"),
        ("bert", "1_Pooling/config.json", "/pooling_mode", json!("lasttoken"), "\"lasttoken\""),
        ("bert", "1_Pooling/config.json", "/include_prompt", json!(false), "leaves out a prompt"),
        ("bert", "sentence_bert_config.json", "/max_seq_length", json!(1), "no room for a text"),
        ("bert", "tokenizer.json", "/post_processor", Value::Null, "does not mark the start"),
        ("dinov2", "config.json", "/use_swiglu_ffn", json!(true), "SwiGLU"),
        ("dinov2", "preprocessor_config.json", "/resample", json!(2), "not a bicubic resize"),
        ("dinov2", "preprocessor_config.json", "/image_std/0", json!(0), "not finite"),
    ];
    for (model, file, pointer, value, expected) in cases {
        let copy = ModelCopy::of(model);
        copy.set(file, pointer, value);
        assert_fails_with(copy.run(model), expected);
    }
}

#[test]
fn a_cut_or_missing_file_is_named() {
    for model in ["bert", "dinov2"] {
        for (file, contents) in files_below(&fixture(model)) {
            if !Path::new(&file).starts_with("2_Normalize") {
                let copy = ModelCopy::of(model);
                copy.write(&file, &contents[..contents.len() / 2]);
                assert_fails_with(copy.run(model), &format!("its {file} is not valid"));
            }
        }
    }
    for file in ["config.json", "model.safetensors", "tokenizer.json", "1_Pooling/config.json"] {
        let copy = ModelCopy::of("bert");
        std::fs::remove_file(copy.0.path().join(file)).unwrap();
        assert_fails_with(copy.run("bert"), &format!("it has no {file}"));
    }
}

/// The JSON pointer of every number in `value`.
fn number_pointers(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Number(_) => vec![pointer.to_owned()],
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| number_pointers(field, &format!("{pointer}/{}", key.replace('/', "~1"))))
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn no_wrong_number_in_a_configuration_causes_a_panic() {
    for model in ["bert", "xlm-roberta", "mpnet", "dinov2"] {
        let copy = ModelCopy::of(model);
        for (file, contents) in
            files_below(&fixture(model)).iter().filter(|(file, _)| file.ends_with(".json"))
        {
            for pointer in number_pointers(&copy.read_json(file), "") {
                for number in [0, 1, 3, 30_000, u64::MAX] {
                    copy.set(file, &pointer, json!(number));
                    let result = copy.run(model);
                    assert!(matches!(result, Ok(_) | Err(Error::Data(_))), "{model} {pointer}: {result:?}");
                }
                copy.write(file, contents);
            }
        }
    }
}
