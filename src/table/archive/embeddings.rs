//! The stored form of a column's embeddings, and of the embedders that tables and recipes refer to.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{ArchiveReader, damaged};
use crate::pretrained::Modality;
use crate::table::embeddings::{ColumnEmbedding, Embedder, EmbeddingCache, ModelVersion};
use crate::table::write::numpy::ArchiveWriter;
use crate::tfidf::TfIdf;
use crate::util::error::Result;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum StoredEmbedder {
    /// `entry` names a project's entry, or a network's tensor, that holds the vocabulary and the axes.
    Tfidf {
        entry: String,
    },
    TextModel {
        model: String,
        revision: String,
    },
    ImageModel {
        model: String,
        revision: String,
    },
}

#[derive(Serialize, Deserialize)]
pub struct StoredEmbedding {
    #[serde(flatten)]
    embedder: StoredEmbedder,
    own: bool,
    #[serde(rename = "vectors")]
    vectors_entry: String,
    note: Option<String>,
}

/// The name under which a fitted vocabulary is stored.
pub fn tfidf_entry(tfidf: &TfIdf) -> String {
    format!("tfidf/{}", tfidf.fingerprint())
}

impl StoredEmbedder {
    pub fn new(embedder: &Embedder) -> Self {
        match embedder.clone() {
            Embedder::TfIdf(tfidf) => Self::Tfidf { entry: tfidf_entry(&tfidf) },
            Embedder::Pretrained(ModelVersion { modality, name: model, revision }) => match modality {
                Modality::Text => Self::TextModel { model, revision },
                Modality::Image => Self::ImageModel { model, revision },
            },
        }
    }

    /// `read_tfidf` gives the vocabulary that is stored under a name.
    pub fn restore(self, read_tfidf: &dyn Fn(&str) -> Option<Arc<TfIdf>>) -> Option<Embedder> {
        let (modality, name, revision) = match self {
            Self::Tfidf { entry } => return read_tfidf(&entry).map(Embedder::TfIdf),
            Self::TextModel { model, revision } => (Modality::Text, model, revision),
            Self::ImageModel { model, revision } => (Modality::Image, model, revision),
        };
        Some(Embedder::Pretrained(ModelVersion { modality, name, revision }))
    }
}

/// Writes a vocabulary, unless the archive has it already. A table and all its maps share one.
pub fn write_tfidf(tfidf: &TfIdf, archive: &mut ArchiveWriter<impl Write + Seek>) -> Result<()> {
    let entry = tfidf_entry(tfidf);
    if !archive.has(&entry) {
        archive.start_entry(&entry)?.write_all(&tfidf.to_bytes())?;
    }
    Ok(())
}

/// The vocabularies that have been read from one archive, by their entries' names.
#[derive(Default)]
pub(super) struct TfIdfCache(Mutex<HashMap<String, Arc<TfIdf>>>);

impl ArchiveReader {
    /// The vocabulary in an entry, which is read only once. `None` if it is missing or damaged.
    pub fn tfidf(&self, entry: &str) -> Option<Arc<TfIdf>> {
        let mut known = self.vocabularies.0.lock();
        if !known.contains_key(entry) {
            known.insert(entry.into(), TfIdf::from_bytes(&self.bytes(entry).ok()?)?.into());
        }
        known.get(entry).cloned()
    }
}

/// Writes the embeddings of one column as entries whose names begin with `stem`.
pub(super) fn write(
    cache: &EmbeddingCache,
    stem: &str,
    archive: &mut ArchiveWriter<impl Write + Seek>,
) -> Result<Vec<StoredEmbedding>> {
    let mut stored = Vec::new();
    for (index, embedding) in cache.all().into_iter().enumerate() {
        let ColumnEmbedding { embedder, is_own, vectors, note } = &*embedding;
        if let Embedder::TfIdf(tfidf) = embedder {
            write_tfidf(tfidf, archive)?;
        }
        let name = format!("{stem}_{index}");
        archive.add_array(&name, &[vectors.rows(), vectors.columns()], vectors.values().iter().copied())?;
        stored.push(StoredEmbedding {
            embedder: StoredEmbedder::new(embedder),
            own: *is_own,
            vectors_entry: name + ".npy",
            note: note.clone(),
        });
    }
    Ok(stored)
}

pub(super) fn read(
    stored: &[StoredEmbedding],
    rows: usize,
    entries: &ArchiveReader,
) -> Result<EmbeddingCache> {
    let cache = EmbeddingCache::default();
    for StoredEmbedding { embedder, own, vectors_entry, note } in stored {
        let embedder = embedder.clone().restore(&|entry| entries.tfidf(entry));
        cache.add(Arc::new(ColumnEmbedding {
            embedder: embedder.ok_or_else(|| damaged(vectors_entry, "has lost its vocabulary"))?,
            is_own: *own,
            vectors: Arc::new(entries.matrix(vectors_entry, rows)?),
            note: note.clone(),
        }));
    }
    Ok(cache)
}
