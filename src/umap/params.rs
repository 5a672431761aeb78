//! UMAP's parameters, and which values are possible.

use serde::{Deserialize, Serialize};

use super::{Init, Knn, Metric, MetricSpec};
use crate::util::capacity::MAX_COMPONENTS;
use crate::util::error::{Error, Result};

/// The distance kernel's work on one tile must fit every adapter's loop budget.
pub(crate) const MAX_NEIGHBORS: usize = 512;
pub(crate) const MAX_EPOCHS: usize = 100_000;
pub(crate) const MAX_NEGATIVE_SAMPLES: usize = 100;
/// Beyond these, powers of differences leave the range of an f32.
pub(crate) const MINKOWSKI_POWERS: [f64; 2] = [0.5, 10.0];
pub(crate) const MAX_HIDDEN_LAYERS: usize = 8;
pub(crate) const MAX_HIDDEN_SIZE: usize = 2048;
pub(crate) const MAX_BATCH: usize = 8192;

/// UMAP's parameters, with umap-learn's names, meanings and defaults.
///
/// Start from [`Params::default`] and set the fields that differ. With serde, they are the `[umap]` table of a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Params {
    /// How many rows make a neighbourhood, the row itself included.
    pub n_neighbors: usize,
    /// How close points may sit on the map.
    pub min_dist: f64,
    /// The scale of the map's clusters.
    pub spread: f64,
    /// How the distance between two rows is measured.
    pub metric: Metric,
    /// Which neighbour search is used.
    pub knn: Knn,
    /// The map's number of dimensions.
    pub n_components: usize,
    /// `None` means 500 up to 10,000 rows, and 200 above. densMAP adds 200.
    pub n_epochs: Option<usize>,
    /// Where points start.
    pub init: Init,
    /// The first epoch's step size; it falls to zero.
    pub learning_rate: f64,
    /// How many random points push for each pull.
    pub negative_sample_rate: usize,
    /// The weight of those pushes.
    pub repulsion_strength: f64,
    /// How many neighbours count as fully connected. May be fractional.
    pub local_connectivity: f64,
    /// 1 links two rows if either lists the other; 0 only if both do.
    pub set_op_mix_ratio: f64,
    /// The same data, parameters, seed and adapter give the same bits.
    pub seed: u64,
    /// The exponent of `Metric::Minkowski`.
    pub minkowski_p: f64,
    /// How much a target counts against the data, from 0 to 1. Only the command line and the window take one.
    pub(crate) target_weight: f64,
    /// Whether the map also keeps local density: dense regions of the data stay dense.
    pub densmap: bool,
    /// The weight of that aim.
    pub dens_lambda: f64,
    /// The share of the epochs, at the end, that pursue it.
    pub dens_frac: f64,
    /// Whether a network is trained to give the map. It does not use `init` or `learning_rate`.
    pub parametric: bool,
    /// The widths of its hidden layers.
    pub hidden_sizes: Vec<usize>,
    /// How many edges make one step of its training.
    pub batch_size: usize,
    /// Adam's first step size; it falls to zero.
    pub network_learning_rate: f64,
    /// The share of each weight that a step takes off, for a step size of 1.
    pub weight_decay: f64,
    /// Training stops once the loss has not fallen for this many epochs. 0 means never.
    pub patience: usize,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            n_neighbors: 15,
            min_dist: 0.1,
            spread: 1.0,
            metric: Metric::Euclidean,
            knn: Knn::Auto,
            n_components: 2,
            n_epochs: None,
            init: Init::Spectral,
            learning_rate: 1.0,
            negative_sample_rate: 5,
            repulsion_strength: 1.0,
            local_connectivity: 1.0,
            set_op_mix_ratio: 1.0,
            seed: 42,
            minkowski_p: 2.0,
            target_weight: 0.5,
            densmap: false,
            dens_lambda: 2.0,
            dens_frac: 0.3,
            parametric: false,
            hidden_sizes: vec![128; 3],
            batch_size: 512,
            network_learning_rate: 0.003,
            weight_decay: 0.0,
            patience: 0,
        }
    }
}

impl Params {
    pub(crate) fn epochs_for(&self, rows: usize) -> usize {
        self.n_epochs.unwrap_or(if rows <= 10_000 { 500 } else { 200 } + if self.densmap { 200 } else { 0 })
    }

    pub(crate) fn metric_spec(&self) -> MetricSpec {
        MetricSpec::new(self.metric, self.minkowski_p)
    }

    /// With the settings that another one bounds brought within that bound.
    pub(crate) fn reconciled(self) -> Self {
        let least_batch = if self.parametric { self.negative_sample_rate.saturating_add(1) } else { 0 };
        Self {
            min_dist: self.min_dist.min(self.spread),
            batch_size: self.batch_size.max(least_batch),
            ..self
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        within("n_neighbors", self.n_neighbors, 2, MAX_NEIGHBORS)?;
        within("spread", self.spread, 0.001, 1000.0)?;
        if self.min_dist > self.spread {
            return Err(Error::Setting(format!(
                "min_dist ({}) must not be above spread ({})",
                self.min_dist, self.spread
            )));
        }
        within("min_dist", self.min_dist, 0.0, self.spread)?;
        within("n_components", self.n_components, 1, MAX_COMPONENTS)?;
        within("n_epochs", self.n_epochs.unwrap_or(0), 0, MAX_EPOCHS)?;
        within("learning_rate", self.learning_rate, 0.000_001, 1000.0)?;
        within("negative_sample_rate", self.negative_sample_rate, 0, MAX_NEGATIVE_SAMPLES)?;
        within("repulsion_strength", self.repulsion_strength, 0.0, 1000.0)?;
        within("local_connectivity", self.local_connectivity, 0.0, MAX_NEIGHBORS as f64)?;
        within("set_op_mix_ratio", self.set_op_mix_ratio, 0.0, 1.0)?;
        within("minkowski_p", self.minkowski_p, MINKOWSKI_POWERS[0], MINKOWSKI_POWERS[1])?;
        within("target_weight", self.target_weight, 0.0, 1.0)?;
        within("dens_lambda", self.dens_lambda, 0.0, 1000.0)?;
        within("dens_frac", self.dens_frac, 0.0, 1.0)?;
        within("the number of hidden_sizes", self.hidden_sizes.len(), 1, MAX_HIDDEN_LAYERS)?;
        self.hidden_sizes
            .iter()
            .try_for_each(|&size| within("each of hidden_sizes", size, 1, MAX_HIDDEN_SIZE))?;
        // An edge's negatives are other edges of its batch.
        within(
            "batch_size",
            self.batch_size,
            if self.parametric { self.negative_sample_rate + 1 } else { 1 },
            MAX_BATCH,
        )?;
        within("network_learning_rate", self.network_learning_rate, 0.000_001, 1.0)?;
        within("weight_decay", self.weight_decay, 0.0, 100.0)?;
        within("patience", self.patience, 0, MAX_EPOCHS)?;
        match self.densmap && self.parametric {
            true => Err(Error::Setting("densmap and parametric cannot be combined".into())),
            false => Ok(()),
        }
    }
}

fn within<T: PartialOrd + std::fmt::Display>(name: &str, value: T, least: T, most: T) -> Result<()> {
    if least <= value && value <= most {
        Ok(())
    } else {
        Err(Error::Setting(format!("{name} must be between {least} and {most}, not {value}")))
    }
}
