//! Outliers and near-duplicates, from each row's distances to its nearest neighbours.
//!
//! A row's outlier score is its median distance to its neighbours, as a multiple of the typical row's. The local
//! outlier factor would be infinite beside duplicates, which real tables are full of.
//!
//! The recipe clips extreme values, which hides the very rows that are wanted here. So a row that was clipped is
//! measured again with its real values.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::RowScore;
use super::blame::ComparedRows;
use crate::analysis::NeighborGraph;
use crate::features::RecipeConfig;
use crate::linalg::Matrix;
use crate::table::{Column, ColumnId, Field, Role, Table};
use crate::umap::Metric;
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Columns are blamed for up to this many of the highest scores, if those are at least `MIN_BLAMED_SCORE`.
const MAX_BLAMED_ROWS: usize = 10_000;
const MIN_BLAMED_SCORE: f32 = 1.5;
/// Two rows are near-duplicates if their distance is at most this share of a typical row's distance to its nearest.
const NEAR_DUPLICATE_SHARE: f32 = 0.25;
/// Rows are measured again this many at a time.
const BATCH_ROWS: usize = 1 << 14;

pub struct DistanceScores {
    /// `NearestId` is among them only if the table has an id column.
    pub columns: Vec<(ColumnId, Column)>,
    /// For the table rows with the highest outlier scores, the fields in which they differ most from their neighbours.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub blamed: BTreeMap<u32, Vec<Field>>,
    /// The near-duplicates, the nearest first.
    pub pairs: Vec<NearPair>,
}

/// Two table rows, of which one is the other's nearest.
pub struct NearPair {
    pub rows: [u32; 2],
    pub distance: f32,
}

/// One vertex's distances to its neighbours. They are NaN if it has none.
#[derive(Clone, Copy)]
struct NeighborDistances {
    nearest_vertex: u32,
    nearest: f32,
    median: f32,
}

impl NeighborDistances {
    /// `neighbors` are vertices with their distances, nearest first.
    fn new(neighbors: &[(u32, f32)]) -> Self {
        let (nearest_vertex, nearest) = neighbors.first().copied().unwrap_or((u32::MAX, f32::NAN));
        let median = neighbors.get(neighbors.len() / 2).map_or(f32::NAN, |&(_, distance)| distance);
        Self { nearest_vertex, nearest, median }
    }
}

impl DistanceScores {
    /// `table` is the one that the graph's features were made from.
    pub fn new(
        table: &Table,
        config: &RecipeConfig,
        graph: &NeighborGraph,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let features = &graph.features;
        // Neighbours that the user supplied have distances in a unit of their own.
        let is_searched = graph.search.key.external_lists.is_none();
        let unclipped = if is_searched {
            features.recipe.unclipped_matrix(table, &features.rows, monitor)?
        } else {
            None
        };
        let mut distances = listed_distances(graph);
        if let Some(unclipped) = &unclipped {
            measure_clipped_rows(graph, unclipped, &mut distances, monitor)?;
        }

        let typical = typical_distance(distances.iter().map(|distances| distances.median));
        let highest = distances.iter().map(|distances| distances.median / typical).fold(1.0, f32::max);
        // A row that has no neighbour at all is as odd as the oddest.
        let scores: Vec<f32> =
            distances.iter().map(|distances| (distances.median / typical).min(highest)).collect();
        let compared = ComparedRows { table, graph, unclipped };
        let blamed = compared.blame(&highest_scoring(&scores), monitor)?;

        let nearest_row = |distances: &NeighborDistances| {
            (!distances.nearest.is_nan()).then(|| graph.table_row(distances.nearest_vertex as usize) as u32)
        };
        let nearest_rows = graph.by_table_row(distances.iter().map(nearest_row).collect(), table.rows, None);
        let nearest = graph.by_table_row(
            distances.iter().map(|distances| distances.nearest).collect(),
            table.rows,
            f32::NAN,
        );
        // Texts and pictures are compared by the cosine, whose distance is half the square of the Euclidean one.
        let is_embedded = features.recipe.embeds_all_columns();
        let is_root_of_cosine = is_embedded && is_searched && graph.metric.metric == Metric::Euclidean;
        let share = if is_root_of_cosine { NEAR_DUPLICATE_SHARE.sqrt() } else { NEAR_DUPLICATE_SHARE };
        let pairs = near_pairs(&nearest_rows, &nearest, share);

        let names_of = |fields: &Vec<Field>| {
            fields.iter().map(|&field| table.field_name(field)).collect::<Vec<_>>().join(", ")
        };
        let mut columns = Vec::new();
        let mut add =
            |score: RowScore, column: Column| columns.push((score.column_id(), column.renamed(score.name())));
        add(
            RowScore::OutlierScore,
            Column::from_numbers("", graph.by_table_row(scores, table.rows, f32::NAN).into_iter())?,
        );
        add(
            RowScore::OutlierColumns,
            Column::from_text("", (0..table.rows as u32).map(|row| blamed.get(&row).map(names_of)))?,
        );
        add(RowScore::NearestRow, Column::from_integers("", nearest_rows.iter().copied())?);
        if let Some(index) = (0..table.columns.len()).find(|&index| config.column_at(index).role == Role::Id)
        {
            add(RowScore::NearestId, table.columns[index].at_rows(&nearest_rows, monitor)?);
        }
        add(RowScore::NearestDistance, Column::from_numbers("", nearest.into_iter())?);
        Ok(Self { columns, blamed, pairs })
    }
}

/// Each vertex's distances as the neighbour search found them.
fn listed_distances(graph: &NeighborGraph) -> Vec<NeighborDistances> {
    let neighbors = &graph.search.neighbors;
    let in_data_units =
        |(other, distance): (u32, f32)| (other, (f64::from(distance) * neighbors.conversion.unit) as f32);
    let of_vertex = |list: &mut Vec<(u32, f32)>, vertex: usize| {
        list.clear();
        list.extend(neighbors.others(vertex, graph.k + 1).map(in_data_units));
        NeighborDistances::new(list)
    };
    (0..graph.vertices()).into_par_iter().map_init(Vec::new, of_vertex).collect()
}

/// Replaces the distances of each vertex whose features differ from its row of `unclipped`. After PCA, that is all.
fn measure_clipped_rows(
    graph: &NeighborGraph,
    unclipped: &Arc<Matrix>,
    distances: &mut [NeighborDistances],
    monitor: &dyn Monitor,
) -> Result<()> {
    let order = &graph.search.neighbors.order;
    let is_clipped = |&row: &usize| unclipped.row(row) != graph.features.matrix.row(row);
    let clipped_rows: Vec<usize> = (0..unclipped.rows()).into_par_iter().filter(is_clipped).collect();
    let index = DistanceIndex::new(unclipped.clone(), graph.metric)?;
    for (done, rows) in clipped_rows.chunks(BATCH_ROWS).enumerate() {
        monitor.progress(Stage::Check, (done * BATCH_ROWS) as f32 / clipped_rows.len() as f32)?;
        let neighbors_of = |row: usize| graph.nearest(order.vertices[row] as usize);
        let pairs_of =
            |&row: &usize| neighbors_of(row).map(move |other| [row as u32, order.rows[other as usize]]);
        let pairs: Vec<[u32; 2]> = rows.par_iter().flat_map_iter(pairs_of).collect();
        let mut measured = index.pair_distances(&pairs).into_iter();
        let mut list = Vec::new();
        for &row in rows {
            list.clear();
            list.extend(neighbors_of(row).zip(measured.by_ref()));
            list.sort_by(|(_, a), (_, b)| a.total_cmp(b));
            distances[order.vertices[row] as usize] = NeighborDistances::new(&list);
        }
    }
    Ok(())
}

/// The median of the distances that are above 0, or 1 if none is.
fn typical_distance(distances: impl Iterator<Item = f32>) -> f32 {
    let mut positive: Vec<f32> = distances.filter(|&distance| distance > 0.0).collect();
    let middle = positive.len() / 2;
    if positive.is_empty() { 1.0 } else { *positive.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

/// The vertices whose scores are high enough for their columns to be blamed.
fn highest_scoring(scores: &[f32]) -> Vec<u32> {
    let mut vertices: Vec<u32> =
        (0..scores.len() as u32).filter(|&vertex| scores[vertex as usize] >= MIN_BLAMED_SCORE).collect();
    if vertices.len() > MAX_BLAMED_ROWS {
        vertices.select_nth_unstable_by(MAX_BLAMED_ROWS, |&a, &b| {
            scores[b as usize].total_cmp(&scores[a as usize])
        });
        vertices.truncate(MAX_BLAMED_ROWS);
    }
    vertices
}

/// The pairs that are nearer than `share` of the typical distance, from each table row's nearest row and its distance.
fn near_pairs(nearest_rows: &[Option<u32>], distances: &[f32], share: f32) -> Vec<NearPair> {
    let limit = share * typical_distance(distances.iter().copied());
    let mut pairs = Vec::new();
    for (row, (nearest_row, &distance)) in (0..).zip(nearest_rows.iter().zip(distances)) {
        let Some(other) = nearest_row.filter(|_| distance <= limit) else { continue };
        let is_listed =
            other < row && nearest_rows[other as usize] == Some(row) && distances[other as usize] <= limit;
        if !is_listed {
            pairs.push(NearPair { rows: [row.min(other), row.max(other)], distance });
        }
    }
    pairs.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.rows.cmp(&b.rows)));
    pairs
}
