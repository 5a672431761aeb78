//! Reliability scores for each point of a map.
//!
//! A map is passed in the row order of the feature matrix. The scoring functions return one value per vertex of
//! the neighbour graph.

use rayon::prelude::*;
use strum::{Display, IntoStaticStr, VariantArray};

use super::kd_tree::KdTree;
use super::trustworthiness_term;
use crate::analysis::NeighborGraph;
use crate::linalg::{Matrix, squared_distance};
use crate::table::{Column, ColumnId, Field};
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::text::format_count;

/// Up to this many rows, trustworthiness ranks a neighbour against all rows. Above it, against a sample.
pub const MAX_EXACT_ROWS: usize = if cfg!(test) { 2000 } else { 20_000 };
const SAMPLE_ROWS: usize = MAX_EXACT_ROWS / 10;
/// For instability, a neighbour has stayed near a point if it is among this fraction of the rows that are nearest
/// to the point, or among the nearest 3k if that is more.
const NEAR_FRACTION: f64 = 0.01;
/// The radius that holds those near rows is estimated from a sample, of such a size that this many of its points
/// are expected within the radius.
const SAMPLE_POINTS_IN_RADIUS: usize = 20;

/// A score for each point. The variants' names are those of exported columns, and their order is that of a
/// project's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum PointScore {
    NeighborsKept,
    Trustworthiness,
    Instability,
}

impl PointScore {
    pub fn column_id(self) -> ColumnId {
        ColumnId::Score(self as usize)
    }

    pub fn field(self) -> Field {
        Field::whole(self.column_id())
    }

    /// The score that `field` is, if it is one.
    pub fn of_field(field: Field) -> Option<Self> {
        Self::ALL.iter().copied().find(|score| score.field() == field)
    }

    /// Computes the score as a column with one value per table row, NaN for rows that are not on the map.
    /// `reruns` are maps of the same graph from other seeds, which only instability uses.
    pub fn column(
        self,
        graph: &NeighborGraph,
        map: &Matrix,
        reruns: &[&Matrix],
        table_rows: usize,
        monitor: &dyn Monitor,
    ) -> Result<Column> {
        let values = match self {
            Self::NeighborsKept => neighbors_kept(graph, map, monitor)?,
            Self::Trustworthiness => trustworthiness(graph, map, monitor)?,
            Self::Instability => instability(graph, map, reruns, monitor)?,
        };
        Column::from_numbers(self.name(), graph.by_table_row(values, table_rows, f32::NAN).into_iter())
    }
}

/// The k nearest vertices on the map of every vertex, as one list after another.
fn nearest_on_map(
    map: &Matrix,
    graph: &NeighborGraph,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Vec<u32>> {
    KdTree::new(&map.select_rows(&graph.search.neighbors.order.rows)).all_nearest(graph.k, progress)
}

/// The fraction of each point's k nearest neighbours in the data that are among its k nearest on the map.
pub fn neighbors_kept(graph: &NeighborGraph, map: &Matrix, monitor: &dyn Monitor) -> Result<Vec<f32>> {
    let k = graph.k;
    let mut map_neighbors = nearest_on_map(map, graph, &|done| monitor.progress(Stage::Check, done))?;
    let fraction_kept = |(vertex, map_neighbors): (usize, &mut [u32])| {
        map_neighbors.sort_unstable();
        let kept = graph.nearest(vertex).filter(|neighbor| map_neighbors.binary_search(neighbor).is_ok());
        kept.count() as f32 / k as f32
    };
    Ok(map_neighbors.par_chunks_mut(k).enumerate().map(fraction_kept).collect())
}

/// A note for the user, if a map of `rows` points is so large that their trustworthiness is only estimated.
pub fn sampling_note(rows: usize) -> Option<String> {
    (rows > MAX_EXACT_ROWS).then(|| {
        format!(
            "Trustworthiness is an estimate: ranks are taken against a fixed sample of {} rows.",
            format_count(SAMPLE_ROWS)
        )
    })
}

/// Each point's term of scikit-learn's trustworthiness. It falls from 1 as the point's nearest neighbours on the
/// map rank farther from it in the data. Equal distances share the better rank.
pub fn trustworthiness(graph: &NeighborGraph, map: &Matrix, monitor: &dyn Monitor) -> Result<Vec<f32>> {
    let row_of_vertex = &graph.search.neighbors.order.rows;
    let k = graph.k;
    let count = graph.vertices();
    let is_sampled = count > MAX_EXACT_ROWS;
    let map_neighbors = nearest_on_map(map, graph, &|done| monitor.progress(Stage::Check, 0.2 * done))?;
    let neighbor_rows: Vec<u32> =
        map_neighbors.par_iter().map(|&vertex| row_of_vertex[vertex as usize]).collect();
    let reference_rows = random::sample(count, if is_sampled { SAMPLE_ROWS } else { count });
    let distances = DistanceIndex::new(graph.features.matrix.clone(), graph.metric)?;
    let nearer_counts = distances.count_nearer(row_of_vertex, &neighbor_rows, &reference_rows, &|done| {
        monitor.progress(Stage::Check, 0.2 + 0.8 * done)
    })?;
    let rows_per_reference = count as f64 / reference_rows.len() as f64;
    let term = |(vertex, (map_neighbors, nearer_counts)): (usize, (&[u32], &[u32]))| {
        // A sample is too coarse for the first k ranks, but the neighbour search has found those rows. Any rank
        // up to k has no penalty, so 1 stands for them all.
        let data_neighbors: Vec<u32> = if is_sampled { graph.nearest(vertex).collect() } else { Vec::new() };
        let rank = |(neighbor, &nearer): (&u32, &u32)| {
            if data_neighbors.contains(neighbor) { 1.0 } else { 1.0 + f64::from(nearer) * rows_per_reference }
        };
        trustworthiness_term(map_neighbors.iter().zip(nearer_counts).map(rank), count) as f32
    };
    Ok(map_neighbors.par_chunks(k).zip(nearer_counts.par_chunks(k)).enumerate().map(term).collect())
}

/// The fraction of each point's k nearest neighbours on `map` that do not stay near it on `reruns`.
/// Requiring them to stay among its k nearest would make every point of a large map unstable.
pub fn instability(
    graph: &NeighborGraph,
    map: &Matrix,
    reruns: &[&Matrix],
    monitor: &dyn Monitor,
) -> Result<Vec<f32>> {
    let k = graph.k;
    let count = graph.vertices();
    let map_neighbors = nearest_on_map(map, graph, &|done| monitor.progress(Stage::Check, 0.2 * done))?;
    let near_rows = ((NEAR_FRACTION * count as f64) as usize).max(3 * k).min(count - 1);
    let (sample, points_in_radius) = if near_rows > 3 * SAMPLE_POINTS_IN_RADIUS {
        (random::sample(count, count * SAMPLE_POINTS_IN_RADIUS / near_rows), SAMPLE_POINTS_IN_RADIUS)
    } else {
        // The sample is all points, so a point finds itself as well.
        (random::sample(count, count), near_rows + 1)
    };
    let mut lost_counts = vec![0.0; count];
    for (done, rerun) in reruns.iter().enumerate() {
        monitor.progress(Stage::Check, 0.2 + 0.8 * done as f32 / reruns.len() as f32)?;
        let positions = rerun.select_rows(&graph.search.neighbors.order.rows);
        let tree = KdTree::new(&positions.select_rows(&sample));
        lost_counts.par_iter_mut().zip(map_neighbors.par_chunks(k)).enumerate().for_each_init(
            Vec::new,
            |scratch, (vertex, (lost, map_neighbors))| {
                let position = positions.row(vertex);
                let farthest = tree.nearest(position, None, points_in_radius, scratch).last();
                let squared_radius = farthest.map_or(0.0, |(_, squared_distance)| squared_distance);
                let is_lost = |&&neighbor: &&u32| {
                    squared_distance(positions.row(neighbor as usize), position) > squared_radius
                };
                *lost += map_neighbors.iter().filter(is_lost).count() as f32;
            },
        );
    }
    Ok(lost_counts.into_iter().map(|lost| lost / (k * reruns.len()) as f32).collect())
}
