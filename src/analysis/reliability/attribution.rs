//! Attributes the distances between rows to the columns that cause them.
//!
//! A sum of distances grows in proportion to the data. By Euler's theorem on homogeneous functions, it therefore
//! equals the sum over all values of the value times its gradient. A column's share is its part of that sum.

use std::collections::HashMap;

#[cfg(feature = "gui")]
use crate::analysis::NeighborGraph;
use crate::features::Features;
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::table::{Field, Table};
use crate::umap::gradient::{self, DifferentiableMetric};
use crate::umap::neighbors::DistanceIndex;
#[cfg(feature = "gui")]
use crate::umap::neighbors::NO_NEIGHBOR;
use crate::umap::{Metric, MetricSpec};
use crate::util::error::Result;
use crate::util::random;

/// The most feature values that `attribute_distances` reads, for the sampled rows and their neighbours together.
#[cfg(feature = "gui")]
const MAX_NEIGHBOR_VALUES: usize = 1 << 24;
#[cfg(feature = "gui")]
const MAX_SAMPLE_ROWS: usize = 5000;
/// The most feature values that `dominance_warning` reads, for its random pairs of rows.
const MAX_PAIR_VALUES: usize = 1 << 20;
const MAX_PAIRS: usize = 1000;

/// One field's part in a sum of distances.
pub struct Attribution {
    pub field: Field,
    /// From 0 to 1.
    pub share: f64,
}

/// Each field's share of the distances from `vertices` to their neighbours, the largest first.
/// Many vertices are sampled, so the number that was used is returned too.
#[cfg(feature = "gui")]
pub fn attribute_distances(
    table: &Table,
    graph: &NeighborGraph,
    vertices: &[u32],
    gpu: Option<&Gpu>,
) -> Result<(Vec<Attribution>, usize)> {
    let k = graph.k;
    let row_of = |vertex: u32| graph.search.neighbors.order.rows[vertex as usize];
    let values_per_vertex = (k + 1) * graph.features.recipe.features.len();
    let sample_size = (MAX_NEIGHBOR_VALUES / values_per_vertex).clamp(1, MAX_SAMPLE_ROWS);
    let sample: Vec<u32> = random::sample(vertices.len(), sample_size)
        .into_iter()
        .map(|index| vertices[index as usize])
        .collect();
    // `rows` starts with the sample, and gains each neighbour when it is first met.
    let mut rows: Vec<u32> = sample.iter().copied().map(row_of).collect();
    let mut index_in_rows: HashMap<u32, u32> = sample.iter().copied().zip(0..).collect();
    let mut neighbor_indices = vec![NO_NEIGHBOR; sample.len() * k];
    for (&vertex, list) in sample.iter().zip(neighbor_indices.chunks_mut(k)) {
        for (slot, neighbor) in list.iter_mut().zip(graph.nearest(vertex as usize)) {
            *slot = *index_in_rows.entry(neighbor).or_insert_with(|| {
                rows.push(row_of(neighbor));
                rows.len() as u32 - 1
            });
        }
    }
    let attributions = field_shares(table, &graph.features, graph.metric, &rows, k, neighbor_indices, gpu)?;
    Ok((attributions, sample.len()))
}

/// A warning for the user, if one column makes up most of the distances between rows.
///
/// It measures random pairs. Between neighbours, the column that decides who the neighbours are can look ordinary.
pub fn dominance_warning(table: &Table, features: &Features, metric: MetricSpec) -> Option<String> {
    let pairs = (MAX_PAIR_VALUES / (2 * features.recipe.features.len())).clamp(10, MAX_PAIRS) as u32;
    let rows: Vec<u32> = (0..2 * pairs)
        .map(|index| random::below(random::draw(3, index), features.matrix.rows() as u32))
        .collect();
    let partners = (pairs..2 * pairs).collect();
    // Data that the metric cannot measure is left for the neighbour search to refuse, since it can name the rows.
    let attributions = field_shares(table, features, metric, &rows, 1, partners, None).ok()?;
    // The threshold is higher for few columns: among two or three, one often has most of the distance.
    let threshold = (1.0 - 0.05 * (attributions.len() as f64 - 1.0)).max(0.7);
    let largest = attributions.first()?;
    // A vector's components share a unit, so a dominant component comes from the data and not from its scaling.
    let dominates = attributions.len() > 1 && largest.share >= threshold && largest.field.component.is_none();
    dominates.then(|| {
        let name = table.field_name(largest.field);
        let percent = (100.0 * largest.share).floor();
        format!("\"{name}\" makes up {percent}% of the distances between rows, so the map shows little else. Scale it, or lower its weight.")
    })
}

/// Each field's share of the distances between some pairs of rows of the feature matrix, the largest first.
///
/// `partners` holds `k` indices into `rows` for `rows[0]`, then `k` for `rows[1]`, and so on as far as it goes.
/// The result is empty if all distances are zero, or if the metric cannot be split by column.
fn field_shares(
    table: &Table,
    features: &Features,
    metric: MetricSpec,
    rows: &[u32],
    k: usize,
    partners: Vec<u32>,
    gpu: Option<&Gpu>,
) -> Result<Vec<Attribution>> {
    if features.matrix.rows() == 0 || rows.is_empty() || !metric.is_attributable_to_columns() {
        return Ok(Vec::new());
    }
    // Transform the rows so that the metric is Euclidean or Manhattan distance: to unit vectors for cosine, say.
    let index = DistanceIndex::new(features.matrix.select_rows(rows).into(), metric)?;
    let transformed = index
        .transformed_rows(&Vec::from_iter(0..rows.len() as u32))
        .leading_columns(features.matrix.columns());
    // Undoing PCA preserves Euclidean distances, and no others.
    let (data, distance) = match features.recipe.undo_pca(&transformed) {
        Some(before_pca) => (before_pca, DifferentiableMetric::Euclidean),
        None if metric.metric == Metric::Manhattan => (transformed, DifferentiableMetric::Manhattan),
        None => (transformed, DifferentiableMetric::Euclidean),
    };
    let lists = gradient::forward(&data, k, partners, distance);
    let data_gradient = gradient::backward(&data, &lists, &vec![1.0; lists.indices.len()], distance, gpu)?;
    let contributions = feature_contributions(&data, &data_gradient);
    let total: f64 = contributions.iter().sum();

    let column_by_name: HashMap<&str, usize> =
        table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
    let mut attributions = Vec::<Attribution>::new();
    if total > 0.0 {
        for (feature, contribution) in features.recipe.features.iter().zip(contributions) {
            let Some(&column) = column_by_name.get(feature.column.as_str()) else { continue };
            let field = feature.field(table, column);
            // The one-hot features of a categorical column are adjacent, and count as one field.
            match attributions.last_mut().filter(|last| last.field == field) {
                Some(last) => last.share += contribution / total,
                None => attributions.push(Attribution { field, share: contribution / total }),
            }
        }
    }
    attributions.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok(attributions)
}

/// For each column of `data`, the sum of its values times their gradients.
fn feature_contributions(data: &Matrix, gradient: &Matrix) -> Vec<f64> {
    let mut sums = vec![0.0; data.columns()];
    for row in 0..data.rows() {
        // A column's gradients sum to zero, so values can be measured from any origin. Taking one of the rows
        // loses the fewest digits.
        for ((sum, slope), (value, origin)) in
            sums.iter_mut().zip(gradient.row(row)).zip(data.row(row).iter().zip(data.row(0)))
        {
            *sum += f64::from(*slope) * (f64::from(*value) - f64::from(*origin));
        }
    }
    sums.into_iter().map(|sum: f64| sum.max(0.0)).collect()
}
