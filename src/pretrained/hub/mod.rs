//! Downloads models from the Hugging Face Hub into the cache that Python's huggingface_hub uses too.

mod cache;
mod client;
mod download;

pub use self::cache::{Cache, CachedModel};
pub use self::download::Download;

/// Looks up an environment variable. Tests pass their own, since the real environment is shared between threads.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<std::ffi::OsString>;

/// The value of an environment variable, unless it is unset or empty.
fn environment(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether `text` can be the hash of a commit or of a file. Such a text is safe in a path.
fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
