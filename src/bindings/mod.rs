//! What the Python extension in `python/` calls: UMAP on a bare matrix. Its other functions start the command line.

mod job;

use std::sync::Arc;

pub use self::job::Job;
pub use crate::cli::switches;
use crate::linalg::Matrix;
use crate::umap::external::{ExternalInputs, FromFile, Target, TargetMetric};
use crate::umap::graph::FuzzySet;
use crate::umap::layout::NoStops;
use crate::umap::neighbors::Neighbors;
use crate::umap::transform::TrainedMap;
use crate::umap::{FitPlan, Metric, MetricInput, Network, Params, Pipeline};
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};
use crate::util::{capacity, huge_pages};

/// A map, with all that placing new rows on it needs.
pub struct FittedMap {
    /// The training rows.
    pub data: Matrix,
    /// The positions of the training rows.
    pub map: Matrix,
    params: Params,
    network: Option<Arc<Network>>,
    /// The graph that was laid out, and the lists that know the order of its vertices. A restored map has none.
    graph: Option<(Arc<FuzzySet>, Arc<Neighbors>)>,
}

/// What a fit takes besides the matrix.
pub struct FitOptions {
    /// The JSON of [`Params`].
    pub params: String,
    /// Each row's number or category code. NaN marks an unlabelled row.
    pub target: Option<Vec<f64>>,
    /// Whether the target holds codes.
    pub is_target_categorical: bool,
    /// Positions to start from.
    pub start: Option<Matrix>,
}

/// A square sparse matrix in compressed rows, with SciPy's names.
pub struct SparseGraph {
    /// The weight of each edge.
    pub data: Vec<f32>,
    /// The row that each edge leads to.
    pub indices: Vec<u32>,
    /// Where each row's edges start.
    pub indptr: Vec<u64>,
}

impl FittedMap {
    /// Runs UMAP on `data`, as it is.
    ///
    /// # Errors
    /// The errors of [`crate::embed`], and [`Error::Cancelled`] if the job is cancelled.
    pub fn fit(mut data: Matrix, options: FitOptions, job: &Job) -> Result<Self> {
        let params = parse_params(&options.params)?;
        mark_unknown_distances(&mut data, &params);
        let lengths = [options.target.as_ref().map(Vec::len), options.start.as_ref().map(Matrix::rows)];
        if let Some((name, Some(rows))) = ["y", "init"]
            .into_iter()
            .zip(lengths)
            .find(|(_, rows)| rows.is_some_and(|rows| rows != data.rows()))
        {
            return Err(Error::Data(format!("{name} has {rows} rows, and X has {}", data.rows())));
        }
        let metric =
            if options.is_target_categorical { TargetMetric::Categorical } else { TargetMetric::Numbers };
        let external = ExternalInputs {
            target: options.target.map(|values| {
                ByAddress::new(Target { name: "y".into(), metric, values, was_feature: false })
            }),
            neighbors: None,
            start: options.start.map(|contents| ByAddress::new(FromFile { path: "init".into(), contents })),
        };
        let plan = FitPlan { params: params.clone(), external, ..FitPlan::default() };
        let fit = job.run(|gpu| Pipeline::new(&data, gpu.cloned()).fit(&plan, &mut NoStops, job))?;
        let graph = Some((fit.layout_graph, fit.search.neighbors.clone()));
        Ok(Self { data, map: fit.map, params, network: fit.network, graph })
    }

    /// The map whose matrices, parameters and `network_bytes` these are.
    ///
    /// # Errors
    /// If the parts do not fit together.
    pub fn restore(data: Matrix, map: Matrix, params: &str, network: Option<&[u8]>) -> Result<Self> {
        let params = parse_params(params)?;
        let network =
            network.map(Network::from_safetensors).transpose()?.map(|(network, _)| Arc::new(network));
        if (map.rows(), map.columns()) != (data.rows(), params.n_components) {
            return Err(Error::Data("the stored map does not fit its data".into()));
        }
        Ok(Self { data, map, params, network, graph: None })
    }

    /// The positions of new rows.
    ///
    /// # Errors
    /// If `rows` has other columns than the training rows, or values that do not suit the metric.
    pub fn transform(&self, mut rows: Matrix, job: &Job) -> Result<Matrix> {
        if rows.columns() != self.data.columns() {
            return Err(Error::Data(format!(
                "the map has {} features, and the new rows {}",
                self.data.columns(),
                rows.columns()
            )));
        }
        mark_unknown_distances(&mut rows, &self.params);
        let network = self.network.as_deref();
        let trained = TrainedMap {
            data: &self.data,
            map: &self.map,
            params: &self.params,
            network,
            has_unit_rows: false,
        };
        Ok(job.run(|gpu| trained.place(&rows, gpu, job))?.positions)
    }

    /// The graph that was laid out.
    ///
    /// # Errors
    /// If the map was restored.
    pub fn graph(&self) -> Result<SparseGraph> {
        let (fuzzy_set, neighbors) =
            self.graph.as_ref().ok_or_else(|| Error::Internal("a restored map has no graph".into()))?;
        let graph = job::new_pool(0)?.install(|| fuzzy_set.graph.by_row(&neighbors.order));
        Ok(SparseGraph {
            data: graph.edges.iter().map(|edge| edge.weight).collect(),
            indices: graph.edges.iter().map(|edge| edge.to).collect(),
            indptr: graph.starts.iter().map(|&start| start as u64).collect(),
        })
    }

    /// A parametric map's network, as a safetensors file.
    ///
    /// # Errors
    /// Only through a bug.
    pub fn network_bytes(&self) -> Result<Option<Vec<u8>>> {
        self.network.as_ref().map(|network| network.to_safetensors(None, &[])).transpose()
    }
}

/// A copy of the matrix that `values` holds row by row. On a fast GPU a plain copy would take as long as the map, so this one
/// is made by all cores, into huge pages. It uses no lasting pool, which a forked process would lack.
///
/// # Errors
/// If the shape does not match the values.
pub fn copy_matrix(rows: usize, columns: usize, values: &[f32]) -> Result<Matrix> {
    const MIN_VALUES_PER_THREAD: usize = 1 << 19;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let length = values.len().div_ceil(threads).max(MIN_VALUES_PER_THREAD);
    let mut copy = vec![0.0; values.len()];
    huge_pages::prefer_huge(&mut copy);
    std::thread::scope(|scope| {
        for (to, from) in copy.chunks_mut(length).zip(values.chunks(length)) {
            scope.spawn(|| to.copy_from_slice(from));
        }
    });
    Matrix::new(rows, columns, copy)
}

/// Checks that a dense matrix of this shape would fit in memory.
///
/// # Errors
/// If it would not.
pub fn check_matrix_size(rows: usize, columns: usize) -> Result<()> {
    capacity::check_table(rows, columns, size_of::<f32>())
}

/// Among precomputed distances, one that is NaN or infinite joins no rows.
fn mark_unknown_distances(matrix: &mut Matrix, params: &Params) {
    if params.metric == Metric::Precomputed {
        for distance in matrix.values_mut().iter_mut().filter(|distance| !distance.is_finite()) {
            *distance = MetricInput::NO_DISTANCE;
        }
    }
}

fn parse_params(json: &str) -> Result<Params> {
    let params: Params = serde_json::from_str(json).map_err(|error| Error::Setting(error.to_string()))?;
    params.validate()?;
    Ok(params)
}

/// Checks the JSON of some [`Params`] for unknown names and values of the wrong type, but not for ranges.
///
/// # Errors
/// If a name is unknown, or a value has the wrong type. The message says what was expected.
pub fn check_param_types(json: &str) -> Result<()> {
    let value = serde_json::from_str(json).and_then(serde_json::from_value::<Params>);
    value.map(drop).map_err(|error| Error::Setting(error.to_string()))
}
