//! Which columns make up some distances.
//!
//! A sum of distances grows in proportion to the data, so it equals the sum of each value times its
//! gradient (Euler). A column's share is its part of that.

use std::collections::HashMap;

use crate::analysis::NeighborGraph;
use crate::features::Features;
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::table::{Field, Table};
use crate::umap::gradient::{self, Distance};
use crate::umap::neighbors::{DistanceIndex, NO_NEIGHBOR};
use crate::umap::{Metric, MetricSpec};
use crate::util::error::Result;
use crate::util::random;

/// The most values that are looked at: of the rows asked about with their neighbours, and of random pairs.
const NEIGHBOR_VALUES: usize = 1 << 24;
const PAIR_VALUES: usize = 1 << 20;
const MOST_ROWS: usize = 5000;
const MOST_PAIRS: usize = 1000;

pub struct Attribution {
    pub field: Field,
    pub share: f64,
}

/// For the distances from some vertices to their neighbours, the largest share first. Also tells how many
/// of them were looked at.
pub fn drivers(
    table: &Table,
    ground: &NeighborGraph,
    vertices: &[u32],
    gpu: Option<&Gpu>,
) -> Result<(Vec<Attribution>, usize)> {
    let (k, row_of) = (ground.others, |vertex: u32| ground.neighbors.order.rows[vertex as usize]);
    let wanted = (NEIGHBOR_VALUES / ((k + 1) * ground.features.recipe.features.len())).clamp(1, MOST_ROWS);
    let asked: Vec<u32> =
        random::sample(vertices.len(), wanted).into_iter().map(|place| vertices[place as usize]).collect();
    let (mut rows, mut places): (Vec<u32>, HashMap<u32, u32>) =
        (asked.iter().copied().map(row_of).collect(), asked.iter().copied().zip(0..).collect());
    let mut indices = vec![NO_NEIGHBOR; asked.len() * k];
    for (&vertex, list) in asked.iter().zip(indices.chunks_mut(k)) {
        for (slot, other) in list.iter_mut().zip(ground.nearest(vertex as usize)) {
            *slot = *places.entry(other).or_insert_with(|| {
                rows.push(row_of(other));
                rows.len() as u32 - 1
            });
        }
    }
    Ok((shares(table, &ground.features, ground.metric, &rows, k, indices, gpu)?, asked.len()))
}

/// Judged by random pairs. Among neighbours, a column that decides who they are can look ordinary.
pub fn dominance_warning(table: &Table, features: &Features, gauge: MetricSpec) -> Option<String> {
    let pairs = (PAIR_VALUES / (2 * features.recipe.features.len())).clamp(10, MOST_PAIRS) as u32;
    let rows: Vec<u32> = (0..2 * pairs)
        .map(|index| random::below(random::draw(3, index), features.matrix.rows() as u32))
        .collect();
    // Data that cannot be measured is refused by the search, which knows its rows.
    let drivers = shares(table, features, gauge, &rows, 1, (pairs..2 * pairs).collect(), None).ok()?;
    // Of two or three columns, one often has most.
    let too_much = (1.0 - 0.05 * (drivers.len() as f64 - 1.0)).max(0.7);
    // A vector's components share a unit, so there it is the data and not the scaling.
    let culprit = drivers
        .first()
        .filter(|first| drivers.len() > 1 && first.share >= too_much && first.field.component.is_none());
    culprit.map(|Attribution { field, share }| {
        let (name, percent) = (table.field_name(*field), (100.0 * share).floor());
        format!("\"{name}\" makes up {percent}% of the distances between rows, so the map shows little else. Scale it, or lower its weight.")
    })
}

/// `indices` has `k` places in `rows` for each of the first of them. Empty if all distances are zero, or do not split by column.
fn shares(
    table: &Table,
    features: &Features,
    gauge: MetricSpec,
    rows: &[u32],
    k: usize,
    indices: Vec<u32>,
    gpu: Option<&Gpu>,
) -> Result<Vec<Attribution>> {
    if features.matrix.rows() == 0 || rows.is_empty() || !gauge.splits_by_column() {
        return Ok(Vec::new());
    }
    let ruler = DistanceIndex::new(features.matrix.select_rows(rows).into(), gauge)?;
    let placed =
        ruler.placed(&Vec::from_iter(0..rows.len() as u32)).leading_columns(features.matrix.columns());
    // Turning principal components back keeps Euclidean distances, and no others.
    let (data, distance) = match features.recipe.turned_back(&placed) {
        Some(data) => (data, Distance::Euclidean),
        None => (
            placed,
            if gauge.metric == Metric::Manhattan { Distance::Manhattan } else { Distance::Euclidean },
        ),
    };
    let lists = gradient::measured(&data, k, indices, distance);
    let parts = column_parts(
        &data,
        &gradient::backward(&data, &lists, &vec![1.0; lists.indices.len()], distance, gpu)?,
    );

    let columns: HashMap<&str, usize> =
        table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
    let (total, mut drivers) = (parts.iter().sum::<f64>(), Vec::<Attribution>::new());
    for (feature, part) in features.recipe.features.iter().zip(parts).filter(|_| total > 0.0) {
        let Some(&column) = columns.get(feature.column.as_str()) else { continue };
        let field = Field { column, component: feature.component };
        // A category's levels come together, and count as one.
        match drivers.last_mut().filter(|last| last.field == field) {
            Some(last) => last.share += part / total,
            None => drivers.push(Attribution { field, share: part / total }),
        }
    }
    drivers.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok(drivers)
}

fn column_parts(data: &Matrix, gradient: &Matrix) -> Vec<f64> {
    let mut parts = vec![0.0; data.columns()];
    for row in 0..data.rows() {
        // A column's gradients sum to zero, so any origin will do. One among the rows loses the fewest digits.
        for ((part, slope), (value, origin)) in
            parts.iter_mut().zip(gradient.row(row)).zip(data.row(row).iter().zip(data.row(0)))
        {
            *part += f64::from(*slope) * (f64::from(*value) - f64::from(*origin));
        }
    }
    parts.into_iter().map(|part: f64| part.max(0.0)).collect()
}
