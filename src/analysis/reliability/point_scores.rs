//! A number for each point. Maps come by matrix row, and results go by vertex.

use rayon::prelude::*;
use strum::{Display, IntoStaticStr, VariantArray};

use super::map_tree::MapTree;
use super::trust_of;
use crate::analysis::NeighborGraph;
use crate::linalg::{Matrix, squared_distance};
use crate::table::Column;
use crate::umap::neighbors::DistanceIndex;
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::text::grouped;

/// Up to here, a row is ranked against all others.
pub const EXACT_ROWS: usize = if cfg!(test) { 2000 } else { 20_000 };
const SAMPLE_ROWS: usize = EXACT_ROWS / 10;
/// A neighbour has stayed near if it is among this share of the rows, or three neighbourhoods if that is more.
const NEAR_SHARE: f64 = 0.01;
/// That reach is judged by the distance of this many points of a sample.
const REACH_POINTS: usize = 20;

/// The names are those of exported columns, and the order is that of a project's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum PointScore {
    NeighborsKept,
    Trustworthiness,
    Instability,
}

impl PointScore {
    /// One value a table row. Only instability looks at `others`.
    pub fn column(
        self,
        ground: &NeighborGraph,
        map: &Matrix,
        others: &[&Matrix],
        table_rows: usize,
        monitor: &dyn Monitor,
    ) -> Result<Column> {
        let values = match self {
            Self::NeighborsKept => neighbors_kept(ground, map, monitor),
            Self::Trustworthiness => trustworthiness(ground, map, monitor),
            Self::Instability => instability(ground, map, others, monitor),
        };
        Column::of_numbers(self.name(), ground.by_table_row(values?, table_rows, f32::NAN).into_iter())
    }
}

fn nearest_on(
    map: &Matrix,
    ground: &NeighborGraph,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Vec<u32>> {
    MapTree::new(&map.select_rows(&ground.neighbors.order.rows)).all_nearest(ground.others, progress)
}

/// The share of a point's nearest in the data that are among as many nearest on the map.
pub fn neighbors_kept(ground: &NeighborGraph, map: &Matrix, monitor: &dyn Monitor) -> Result<Vec<f32>> {
    let mut on_map = nearest_on(map, ground, &|done| monitor.progress(Stage::Check, done))?;
    let kept = |(vertex, on_map): (usize, &mut [u32])| {
        on_map.sort_unstable();
        ground.nearest(vertex).filter(|other| on_map.binary_search(other).is_ok()).count() as f32
            / ground.others as f32
    };
    Ok(on_map.par_chunks_mut(ground.others).enumerate().map(kept).collect())
}

pub fn sampling_note(rows: usize) -> Option<String> {
    (rows > EXACT_ROWS).then(|| {
        format!(
            "Trustworthiness is an estimate: ranks are taken against a fixed sample of {} rows.",
            grouped(SAMPLE_ROWS)
        )
    })
}

/// Falls as a point's nearest on the map rank farther from it in the data. Equal distances share the better rank.
pub fn trustworthiness(ground: &NeighborGraph, map: &Matrix, monitor: &dyn Monitor) -> Result<Vec<f32>> {
    let (rows, k, count) = (&ground.neighbors.order.rows, ground.others, ground.vertices());
    let on_map = nearest_on(map, ground, &|done| monitor.progress(Stage::Check, 0.2 * done))?;
    let targets: Vec<u32> = on_map.par_iter().map(|&vertex| rows[vertex as usize]).collect();
    let references = random::sample(count, if count <= EXACT_ROWS { count } else { SAMPLE_ROWS });
    let ruler = DistanceIndex::new(ground.features.matrix.clone(), ground.metric)?;
    let nearer = ruler.count_nearer(rows, &targets, &references, &|done| {
        monitor.progress(Stage::Check, 0.2 + 0.8 * done)
    })?;
    let rows_a_reference = count as f64 / references.len() as f64;
    let trust = |(vertex, (on_map, nearer)): (usize, (&[u32], &[u32]))| {
        // A sample is too coarse for the first few ranks, which the search has told.
        let known: Vec<u32> = if count > EXACT_ROWS { ground.nearest(vertex).collect() } else { Vec::new() };
        let rank = |(other, &nearer): (&u32, &u32)| {
            if known.contains(other) { 1.0 } else { 1.0 + f64::from(nearer) * rows_a_reference }
        };
        trust_of(on_map.iter().zip(nearer).map(rank), count) as f32
    };
    Ok(on_map.par_chunks(k).zip(nearer.par_chunks(k)).enumerate().map(trust).collect())
}

/// The share of a point's nearest on the map that do not stay near it on `others`. Asking that they stay
/// its very nearest would make every point of a large map unstable.
pub fn instability(
    ground: &NeighborGraph,
    map: &Matrix,
    others: &[&Matrix],
    monitor: &dyn Monitor,
) -> Result<Vec<f32>> {
    let (k, count) = (ground.others, ground.vertices());
    let on_map = nearest_on(map, ground, &|done| monitor.progress(Stage::Check, 0.2 * done))?;
    let near_rows = ((NEAR_SHARE * count as f64) as usize).max(3 * k).min(count - 1);
    let (sample, reach_points) = match near_rows > 3 * REACH_POINTS {
        true => (random::sample(count, count * REACH_POINTS / near_rows), REACH_POINTS),
        // The point itself is one of them.
        false => (random::sample(count, count), near_rows + 1),
    };
    let mut moved = vec![0.0; count];
    for (done, other) in others.iter().enumerate() {
        monitor.progress(Stage::Check, 0.2 + 0.8 * done as f32 / others.len() as f32)?;
        let other = other.select_rows(&ground.neighbors.order.rows);
        let tree = MapTree::new(&other.select_rows(&sample));
        moved.par_iter_mut().zip(on_map.par_chunks(k)).enumerate().for_each_init(
            Vec::new,
            |scratch, (vertex, (moved, on_map))| {
                let place = other.row(vertex);
                let reach =
                    tree.nearest(place, None, reach_points, scratch).last().map_or(0.0, |(_, square)| square);
                let square = |&near: &u32| squared_distance(other.row(near as usize), place);
                *moved += on_map.iter().filter(|near| square(near) > reach).count() as f32;
            },
        );
    }
    Ok(moved.into_iter().map(|moved| moved / (k * others.len()) as f32).collect())
}
