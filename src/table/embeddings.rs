//! The vectors that were computed from a column's texts or pictures. They are slow to compute, so the column keeps
//! them for every later map, and a project saves them with the table.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::linalg::Matrix;
use crate::pretrained::Modality;
use crate::tfidf::TfIdf;

/// What turns a text or a picture into a vector.
#[derive(Clone, Debug, PartialEq)]
pub enum Embedder {
    TfIdf(Arc<TfIdf>),
    Pretrained(ModelVersion),
}

/// One version of a pretrained model.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelVersion {
    pub modality: Modality,
    /// A Hugging Face id, or the absolute path of a folder.
    pub name: String,
    pub revision: String,
}

/// The vectors of one column, by one embedder.
pub struct ColumnEmbedding {
    pub embedder: Embedder,
    /// Whether the embedder was fitted on, or chosen for, this column. Otherwise it came with another table's map.
    pub is_own: bool,
    /// A vector of length 1 for each table row, or NaN for a row that has none.
    pub vectors: Arc<Matrix>,
    /// A sentence about the cells that hold something and still have no vector.
    pub note: Option<String>,
}

/// The vector of one text or picture, or the reason why it has none.
pub type ValueVector = Result<Vec<f32>, String>;

/// The vectors of the first distinct values of a column, from work that was cancelled.
pub struct UnfinishedEmbedding {
    pub embedder: Embedder,
    pub vectors: Vec<ValueVector>,
}

/// The embeddings of one column, which all its clones share.
#[derive(Default)]
pub struct EmbeddingCache {
    finished: Mutex<Vec<Arc<ColumnEmbedding>>>,
    /// Whoever embeds the column holds this lock throughout, so that no second thread repeats the work.
    pub unfinished: Mutex<Option<UnfinishedEmbedding>>,
}

impl EmbeddingCache {
    pub fn all(&self) -> Vec<Arc<ColumnEmbedding>> {
        self.finished.lock().clone()
    }

    pub fn add(&self, embedding: Arc<ColumnEmbedding>) {
        self.finished.lock().push(embedding);
    }

    /// The column's own embedding by the pretrained `model`, or by TF-IDF if that is `None`.
    pub fn own(&self, model: Option<&str>) -> Option<Arc<ColumnEmbedding>> {
        let is_wanted = |embedding: &Arc<ColumnEmbedding>| {
            embedding.is_own && embedding.embedder.model().map(|version| version.name.as_str()) == model
        };
        self.all().into_iter().find(is_wanted)
    }

    pub fn by(&self, embedder: &Embedder) -> Option<Arc<ColumnEmbedding>> {
        self.all().into_iter().find(|embedding| embedding.embedder == *embedder)
    }
}

impl Embedder {
    pub fn model(&self) -> Option<&ModelVersion> {
        match self {
            Self::TfIdf(_) => None,
            Self::Pretrained(version) => Some(version),
        }
    }

    pub fn modality(&self) -> Modality {
        self.model().map_or(Modality::Text, |version| version.modality)
    }
}

#[cfg(feature = "gui")]
impl super::Table {
    /// Takes over the vectors of each column that is unchanged since an `earlier` reading of the same file.
    pub fn keep_embeddings_of(&self, earlier: &Self) {
        use super::column::ColumnData::Series;
        for old in &earlier.columns {
            let embeddings = old.embeddings.all();
            if !embeddings.is_empty()
                && (self.stamp, self.rows) == (earlier.stamp, earlier.rows)
                && let Ok(new) = self.column_index(&old.name).map(|index| &self.columns[index])
                && let (Series { parsed: old_cells, .. }, Series { parsed: new_cells, .. }) =
                    (&old.data, &new.data)
                && old_cells.equals_missing(new_cells)
                && old.folder == new.folder
            {
                *new.embeddings.finished.lock() = embeddings;
            }
        }
    }
}
