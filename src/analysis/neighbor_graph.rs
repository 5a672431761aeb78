//! The neighbour graph that a map is laid out from. Reliability checks and clustering read it too.

use std::sync::Arc;

use crate::features::Features;
use crate::umap::graph::FuzzySet;
use crate::umap::neighbors::KnnResult;
use crate::umap::{Fit, MetricSpec};

/// A run's features, nearest neighbours and fuzzy simplicial set.
///
/// Vertices are a permutation of the rows of the feature matrix. `table_row` gives a vertex's row in the table.
pub struct NeighborGraph {
    pub features: Arc<Features>,
    pub metric: MetricSpec,
    /// The number of neighbours of a vertex, not counting itself: n_neighbors - 1.
    pub k: usize,
    pub search: Arc<KnnResult>,
    /// Built from the features alone, without any target, so that a supervised map is checked against the data.
    pub fuzzy_set: Arc<FuzzySet>,
}

impl NeighborGraph {
    pub fn new(features: Arc<Features>, fit: &Fit) -> Self {
        Self {
            features,
            metric: fit.params.metric_spec(),
            k: fit.params.n_neighbors - 1,
            search: fit.search.clone(),
            fuzzy_set: fit.fuzzy_set.clone(),
        }
    }

    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.search.neighbors.vertices()
    }

    /// The table row that `vertex` stands for.
    pub fn table_row(&self, vertex: usize) -> usize {
        self.features.rows.table_row(self.search.neighbors.order.rows[vertex] as usize)
    }

    /// The vertices of the `k` nearest neighbours of `vertex`.
    pub fn nearest(&self, vertex: usize) -> impl Iterator<Item = u32> {
        self.search.neighbors.others(vertex, self.k + 1).map(|(other, _)| other)
    }

    /// Turns one value per vertex into one value per table row. Rows that were not embedded get `missing`.
    pub fn by_table_row<T: Clone>(&self, values: Vec<T>, table_rows: usize, missing: T) -> Vec<T> {
        let mut by_row = vec![missing; table_rows];
        for (vertex, value) in values.into_iter().enumerate() {
            by_row[self.table_row(vertex)] = value;
        }
        by_row
    }
}
