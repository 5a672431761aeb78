//! What a map is made from, and is checked against.

use std::sync::Arc;

use crate::features::Features;
use crate::umap::graph::FuzzySet;
use crate::umap::neighbors::Neighbors;
use crate::umap::{Fit, MetricSpec};

pub struct NeighborGraph {
    pub features: Arc<Features>,
    pub metric: MetricSpec,
    /// How many other rows a neighbourhood has: n_neighbors - 1.
    pub others: usize,
    pub neighbors: Arc<Neighbors>,
    /// Of the data alone, so that a target cannot vouch for itself.
    pub fuzzy_set: Arc<FuzzySet>,
}

impl NeighborGraph {
    pub fn new(features: Arc<Features>, fit: &Fit) -> Self {
        let (neighbors, fuzzy_set) = (fit.neighbors.clone(), fit.fuzzy_set.clone());
        Self {
            features,
            metric: fit.params.metric_spec(),
            others: fit.params.n_neighbors - 1,
            neighbors,
            fuzzy_set,
        }
    }

    pub fn vertices(&self) -> usize {
        self.neighbors.vertices()
    }

    pub fn table_row(&self, vertex: usize) -> usize {
        self.features.rows.table_row(self.neighbors.order.rows[vertex] as usize)
    }

    pub fn nearest(&self, vertex: usize) -> impl Iterator<Item = u32> {
        self.neighbors.others(vertex, self.others + 1).map(|(other, _)| other)
    }

    /// From one value a vertex. Rows that were not embedded get `missing`.
    pub fn by_table_row<T: Clone>(&self, values: Vec<T>, table_rows: usize, missing: T) -> Vec<T> {
        let mut all = vec![missing; table_rows];
        values.into_iter().enumerate().for_each(|(vertex, value)| all[self.table_row(vertex)] = value);
        all
    }
}
