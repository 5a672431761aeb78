//! Downloads from a mock hub, and what they leave in the cache.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::mock_hub::{Behaviour, COMMIT, MODEL_ID, MockHub};
use super::{Reference, assert_fails_with, files_below, fixture};
use crate::pretrained::config::WEIGHTS_FILE;
use crate::pretrained::folder::ModelFolder;
use crate::pretrained::hub::Cache;
use crate::pretrained::{Download, TextModel};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage, Warnings};

const NEWER_COMMIT: &str = "ffffffffffffffffffffffffffffffffffffffff";

/// A mock hub that serves a tiny model, an empty cache, and the environment variables that lead to both.
struct TestHub {
    hub: MockHub,
    cache: TempDir,
    variables: HashMap<&'static str, OsString>,
}

impl TestHub {
    fn serving(model: &str) -> Self {
        let hub = MockHub::start(files_below(&fixture(model)));
        let cache = tempfile::tempdir().unwrap();
        let variables = HashMap::from([
            ("HF_ENDPOINT", format!("http://{}/", hub.address).into()),
            ("HF_HUB_CACHE", cache.path().into()),
            ("HF_HUB_ETAG_TIMEOUT", "1e300".into()),
        ]);
        Self { hub, cache, variables }
    }

    fn behave(&self, behaviour: Behaviour) {
        self.hub.state.lock().behaviour = behaviour;
    }

    fn plan(&self, revision: Option<&str>) -> Result<Download> {
        Download::plan_with(MODEL_ID, revision, &|name| self.variables.get(name).cloned())
    }

    fn download(&self, revision: Option<&str>) -> Result<()> {
        self.plan(revision)?.run(&Warnings::default())
    }

    fn open(&self, revision: Option<&str>) -> Result<TextModel> {
        let cache = Cache { root: self.cache.path().into() };
        TextModel::load(MODEL_ID, ModelFolder::in_cache(&cache, MODEL_ID, revision)?)
    }

    fn model_folder(&self) -> PathBuf {
        self.cache.path().join("models--someone--tiny")
    }

    fn weight_downloads(&self) -> usize {
        let requests = &self.hub.state.lock().requests;
        requests
            .iter()
            .filter(|request| request.method == "GET" && request.path.ends_with(WEIGHTS_FILE))
            .count()
    }

    /// Checks that the model does not count as downloaded, that the cache has only whole files, and that another
    /// try succeeds.
    fn assert_nothing_is_broken(&self) {
        assert_fails_with(self.open(None), "is not downloaded");
        assert_fails_with(self.open(Some(COMMIT)), "is not downloaded");
        for (name, contents) in files_below(self.cache.path()) {
            assert!(self.hub.state.lock().files.values().any(|whole| *whole == contents), "{name}");
        }
        self.behave(Behaviour::Plain);
        self.download(None).unwrap();
        Reference::load().assert_text_model("bert", &self.open(None).unwrap());
    }
}

/// Records the progress, and cancels once it is beyond `limit`.
struct ProgressLog {
    fractions: Mutex<Vec<f32>>,
    limit: f32,
}

impl Monitor for ProgressLog {
    fn progress(&self, stage: Stage, fraction: f32) -> Result<()> {
        assert_eq!(stage, Stage::Download);
        self.fractions.lock().push(fraction);
        if fraction > self.limit { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, message: String) {
        panic!("{message}");
    }
}

#[test]
fn a_plan_gives_the_size_and_fetches_no_weights() {
    let test = TestHub::serving("xlm-roberta");
    let bytes: usize = files_below(&fixture("xlm-roberta")).values().map(Vec::len).sum();
    test.hub.state.lock().files.insert("pytorch_model.bin".into(), vec![0; 1000]);
    assert_eq!(test.plan(None).unwrap().bytes(), bytes as u64);
    assert_eq!(test.weight_downloads(), 0);
    assert!(files_below(test.cache.path()).is_empty());
}

#[test]
fn a_download_has_the_layout_of_the_python_cache_and_is_done_once() {
    let test = TestHub::serving("xlm-roberta");
    let log = ProgressLog { fractions: Mutex::default(), limit: 1.0 };
    test.plan(None).unwrap().run(&log).unwrap();
    assert!(log.fractions.lock().is_sorted());
    assert_eq!(log.fractions.lock().last(), Some(&1.0));

    let folder = test.model_folder();
    let snapshot = folder.join("snapshots").join(COMMIT);
    assert_eq!(std::fs::read_to_string(folder.join("refs/main")).unwrap(), COMMIT);
    assert_eq!(files_below(&snapshot), files_below(&fixture("xlm-roberta")));
    assert!(folder.join(".no_exist").join(COMMIT).join("modules.json").is_file());
    #[cfg(unix)]
    assert!(snapshot.join(WEIGHTS_FILE).read_link().unwrap().starts_with("../../blobs"));
    assert_eq!(test.open(None).unwrap().revision(), COMMIT);

    assert_eq!(test.plan(None).unwrap().bytes(), 0);
    test.download(None).unwrap();
    assert_eq!(test.weight_downloads(), 1);
}

#[test]
fn a_snapshot_without_its_pooling_is_completed_rather_than_run() {
    let test = TestHub::serving("bert");
    test.download(None).unwrap();
    std::fs::remove_file(test.model_folder().join("snapshots").join(COMMIT).join("modules.json")).unwrap();
    assert_fails_with(test.open(None), "is not downloaded");
    test.download(None).unwrap();
    Reference::load().assert_text_model("bert", &test.open(None).unwrap());
    assert_eq!(test.weight_downloads(), 1);
}

#[test]
fn a_list_of_files_from_python_shows_which_are_absent() {
    let test = TestHub::serving("xlm-roberta");
    test.download(None).unwrap();
    let folder = test.model_folder();
    std::fs::remove_dir_all(folder.join(".no_exist")).unwrap();
    std::fs::create_dir(folder.join("trees")).unwrap();
    let tree = folder.join(format!("trees/{COMMIT}.json"));
    std::fs::write(&tree, r#"{"files": {"config.json": {}, "modules.json": {}}}"#).unwrap();
    assert_fails_with(test.open(None), "is not downloaded");
    std::fs::write(&tree, r#"{"files": {"config.json": {}}}"#).unwrap();
    assert_eq!(test.open(None).unwrap().revision(), COMMIT);
}

#[test]
fn a_cut_download_leaves_nothing_broken() {
    for (behaviour, expected) in [
        (Behaviour::CutsWeights, "model.safetensors was cut off"),
        (Behaviour::StallsWeights, "model.safetensors was cut off"),
        (Behaviour::ShortensWeights, "does not have the size that the hub announced"),
    ] {
        let mut test = TestHub::serving("bert");
        test.variables.insert("HF_HUB_DOWNLOAD_TIMEOUT", "3".into());
        test.behave(behaviour);
        assert_fails_with(test.download(None), expected);
        test.assert_nothing_is_broken();
    }
}

#[test]
fn a_cancelled_download_leaves_nothing_broken() {
    let test = TestHub::serving("bert");
    let log = ProgressLog { fractions: Mutex::default(), limit: 0.5 };
    assert!(matches!(test.plan(None).unwrap().run(&log), Err(Error::Cancelled)));
    test.assert_nothing_is_broken();
}

#[test]
fn main_moves_only_when_its_new_commit_is_complete() {
    let test = TestHub::serving("bert");
    test.download(None).unwrap();
    test.hub.state.lock().commit = NEWER_COMMIT.into();
    test.hub.state.lock().files = files_below(&fixture("mpnet"));
    test.behave(Behaviour::CutsWeights);
    assert_fails_with(test.download(None), "cut off");
    assert_eq!(test.open(None).unwrap().revision(), COMMIT);

    test.behave(Behaviour::Plain);
    test.download(Some(NEWER_COMMIT)).unwrap();
    assert_eq!(test.open(None).unwrap().revision(), COMMIT);
    test.download(None).unwrap();
    Reference::load().assert_text_model("mpnet", &test.open(None).unwrap());
    Reference::load().assert_text_model("bert", &test.open(Some(COMMIT)).unwrap());
    assert_fails_with(test.plan(Some(COMMIT)), "the hub has no such revision");
}

#[test]
fn redirects_are_followed_and_the_token_stays_with_the_hub() {
    let mut test = TestHub::serving("bert");
    test.variables.insert("HF_TOKEN", "secret".into());
    test.behave(Behaviour::Redirects);
    test.download(None).unwrap();
    Reference::load().assert_text_model("bert", &test.open(None).unwrap());
    let requests = &test.hub.state.lock().requests;
    assert!(requests.iter().any(|request| request.headers["host"].starts_with("localhost")));
    for request in requests {
        let expected = request.headers["host"].starts_with("127.0.0.1").then_some("Bearer secret");
        assert_eq!(request.headers.get("authorization").map(String::as_str), expected, "{}", request.path);
    }
}

#[test]
fn an_unsupported_model_is_refused_by_the_plan() {
    let test = TestHub::serving("bert");
    test.hub.state.lock().files.remove(WEIGHTS_FILE);
    assert_fails_with(test.plan(None), "it has no model.safetensors");
    test.hub.state.lock().files.insert("config.json".into(), br#"{"model_type": "gpt2"}"#.into());
    assert_fails_with(test.plan(None), "its architecture is \"gpt2\"");
    test.hub.state.lock().files.clear();
    assert_fails_with(test.plan(None), "the hub has no such model");
    test.behave(Behaviour::Unauthorized);
    assert_fails_with(test.plan(None), "HF_TOKEN");
}

#[test]
fn no_name_from_the_hub_or_a_project_leads_out_of_the_cache() {
    let test = TestHub::serving("bert");
    assert_fails_with(test.plan(Some("../outside")), "is not the hash of a commit");
    assert_fails_with(test.open(Some("../outside")), "is not the hash of a commit");
    assert_fails_with(TextModel::open("someone/../../outside", None), "owner/name");
    test.behave(Behaviour::GivesPathAsHash);
    assert_fails_with(test.download(None), "did not give a valid commit, hash and size");
    test.behave(Behaviour::Plain);
    test.hub.state.lock().commit = "../../outside".into();
    assert_fails_with(test.download(None), "did not give a valid commit, hash and size");
    assert!(files_below(test.cache.path()).is_empty());
}

#[test]
fn offline_the_error_points_to_a_folder() {
    let mut test = TestHub::serving("bert");
    test.variables.insert("HF_HUB_OFFLINE", "True".into());
    assert_fails_with(test.plan(None), "HF_HUB_OFFLINE is set; to work offline");
    assert!(test.hub.state.lock().requests.is_empty());
    test.variables.insert("HF_HUB_OFFLINE", "0".into());
    test.hub.stop();
    assert_fails_with(test.plan(None), "cannot be reached");
    assert_fails_with(test.plan(None), "--model FOLDER");
}

#[test]
fn the_variables_choose_the_cache_as_in_python() {
    let root = |set: &[(&str, &str)]| {
        let variables = |name: &str| set.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Cache::new(&variables).unwrap().root
    };
    let home = std::env::home_dir().unwrap();
    let all = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "~/b"), ("XDG_CACHE_HOME", "/c")];
    assert_eq!(root(&all), Path::new("/a"));
    assert_eq!(root(&all[1..]), home.join("b/hub"));
    assert_eq!(root(&all[2..]), Path::new("/c/huggingface/hub"));
    assert_eq!(root(&[]), home.join(".cache/huggingface/hub"));
}
