//! Divides the rows of a neighbour graph into clusters: by Leiden's algorithm, and then by merging.

mod aggregate;
mod leiden;
mod local_moving;
mod merge;
mod refinement;
#[cfg(test)]
mod tests;
mod weights_by_group;

use std::cmp::Reverse;

use self::leiden::leiden;
use self::merge::{Agglomeration, ClusterShape, homes_among_first};
use super::NeighborGraph;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::random;
use crate::util::text::{counted, format_count};

/// The most clusters that there can be. Any smaller ones are merged into them.
pub const MAX_CLUSTERS: usize = 1000;
/// A cluster of this many rows, or of one row in `ROWS_PER_TINY_CLUSTER`, is not tiny.
const NEVER_TINY_ROWS: usize = 100;
const ROWS_PER_TINY_CLUSTER: usize = 200;
/// The search for a number of clusters raises the resolution no further than this.
const MAX_RESOLUTION: f64 = 1000.0;
/// Above this many clusters, a coarser level with a third as many is made.
const MAX_CLUSTERS_AT_A_GLANCE: usize = 12;

/// How finely the rows are to be divided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Granularity {
    /// Leiden's resolution. A higher one gives more clusters.
    Resolution(f64),
    /// The number of clusters.
    Count(usize),
}

impl Granularity {
    pub const DEFAULT: Self = Self::Resolution(1.0);

    /// The granularity that flags, settings and projects give as two optional values. The count wins.
    pub fn from_options(resolution: Option<f64>, count: Option<usize>) -> Option<Self> {
        count.map(Self::Count).or(resolution.map(Self::Resolution))
    }

    /// The inverse of `from_options`.
    pub fn to_options(self) -> (Option<f64>, Option<usize>) {
        match self {
            Self::Resolution(resolution) => (Some(resolution), None),
            Self::Count(count) => (None, Some(count)),
        }
    }

    pub fn validate(self) -> Result<()> {
        match self {
            Self::Resolution(resolution) if !(resolution > 0.0 && resolution <= MAX_RESOLUTION) => {
                Err(Error::Setting(format!("resolution must be above 0, and at most {MAX_RESOLUTION}")))
            }
            Self::Count(count) if !(1..=MAX_CLUSTERS).contains(&count) => {
                Err(Error::Setting(format!("n_clusters must be between 1 and {MAX_CLUSTERS}")))
            }
            _ => Ok(()),
        }
    }
}

pub struct Clusters {
    /// Each vertex's cluster, numbered from 0 by descending size.
    pub of_vertex: Vec<u32>,
    pub count: usize,
    /// Ever coarser divisions of the clusters. Each has, for each cluster, the lowest cluster of its part.
    pub coarser_levels: Vec<Vec<u32>>,
}

impl Clusters {
    pub fn find(graph: &NeighborGraph, granularity: Granularity, monitor: &dyn Monitor) -> Result<Self> {
        granularity.validate()?;
        let mut clusters = match granularity {
            Granularity::Resolution(resolution) => Self::at_resolution(graph, resolution, monitor)?,
            Granularity::Count(count) => Self::with_count(graph, count, monitor)?,
        };
        if clusters.count > MAX_CLUSTERS_AT_A_GLANCE {
            let mut agglomeration = Agglomeration::new(clusters.shapes(graph)?);
            let mut count = clusters.count;
            while count > MAX_CLUSTERS_AT_A_GLANCE {
                count = (count / 3).max(MAX_CLUSTERS_AT_A_GLANCE / 2);
                clusters.coarser_levels.push(agglomeration.merge_down_to(count).into());
            }
        }
        Ok(clusters)
    }

    /// Leiden's clusters, with each tiny one merged into another.
    fn at_resolution(graph: &NeighborGraph, resolution: f64, monitor: &dyn Monitor) -> Result<Self> {
        let clusters = Self::new(leiden(&graph.fuzzy_set.graph, resolution, monitor)?);
        let rows = graph.vertices();
        let min_rows = (rows / ROWS_PER_TINY_CLUSTER).min(NEVER_TINY_ROWS).max(graph.k + 1);
        // Where most clusters are small, only those under half the mean size are tiny.
        let min_rows = min_rows.min(rows / (2 * clusters.count));
        let sizes = cluster_sizes(&clusters.of_vertex, clusters.count);
        let kept = sizes.partition_point(|&size| size as usize >= min_rows).min(MAX_CLUSTERS);
        if kept == clusters.count {
            return Ok(clusters);
        }
        Ok(clusters.merged(&homes_among_first(&clusters.shapes(graph)?, kept)))
    }

    /// Raises the resolution from 1 until there are enough clusters, and merges them down to `count`.
    fn with_count(graph: &NeighborGraph, count: usize, monitor: &dyn Monitor) -> Result<Self> {
        if count > graph.vertices() {
            return Err(Error::Data(format!(
                "{} cannot make {}",
                counted(graph.vertices(), "row"),
                counted(count, "cluster")
            )));
        }
        let mut resolution = 1.0;
        let mut clusters = Self::at_resolution(graph, resolution, monitor)?;
        while clusters.count < count && resolution < MAX_RESOLUTION {
            resolution = (2.0 * resolution * count as f64 / clusters.count as f64).min(MAX_RESOLUTION);
            clusters = Self::at_resolution(graph, resolution, monitor)?;
        }
        if clusters.count < count {
            monitor.warn(format!("The rows divide into only {} clusters.", format_count(clusters.count)));
        }
        Ok(clusters.merged(Agglomeration::new(clusters.shapes(graph)?).merge_down_to(count)))
    }

    /// `of_vertex` must be numbered by size.
    fn new(of_vertex: Vec<u32>) -> Self {
        let count = of_vertex.iter().max().map_or(0, |&last| last as usize + 1);
        Self { of_vertex, count, coarser_levels: Vec::new() }
    }

    fn shapes(&self, graph: &NeighborGraph) -> Result<Vec<ClusterShape>> {
        ClusterShape::of_all(graph, &self.of_vertex, self.count)
    }

    /// The clusters after each has joined the one that `targets` names for it.
    fn merged(&self, targets: &[u32]) -> Self {
        Self::new(numbered_by_size(self.of_vertex.iter().map(|&cluster| targets[cluster as usize]).collect()))
    }
}

/// Renumbers the clusters so that 0 is the largest. Equal sizes go by first appearance.
fn numbered_by_size(mut clusters: Vec<u32>) -> Vec<u32> {
    let count = renumber(&mut clusters);
    let sizes = cluster_sizes(&clusters, count);
    let mut largest_first = Vec::from_iter(0..count as u32);
    largest_first.sort_by_key(|&cluster| Reverse(sizes[cluster as usize]));
    let ranks = random::inverse_permutation(&largest_first);
    clusters.into_iter().map(|cluster| ranks[cluster as usize]).collect()
}

fn cluster_sizes(clusters: &[u32], count: usize) -> Vec<u32> {
    let mut sizes = vec![0; count];
    for &cluster in clusters {
        sizes[cluster as usize] += 1;
    }
    sizes
}

/// Numbers the groups from 0 without gaps, in order of first appearance, and returns how many there are.
fn renumber(groups: &mut [u32]) -> usize {
    let mut new_numbers = vec![None; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut count = 0;
    for group in groups {
        *group = *new_numbers[*group as usize].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
    count as usize
}
