//! UMAP: matrix -> neighbours -> graph -> start -> layout. Each stage runs on the GPU or on its CPU twin.

pub mod external;
mod footprint;
pub mod gradient;
pub mod graph;
mod graph_stage;
mod init;
pub mod layout;
pub mod neighbors;
pub mod parametric;
pub mod params;
mod permutation;
mod pipeline;
mod power;
#[cfg(test)]
mod tests;
pub mod transform;

pub use self::init::Init;
pub use self::neighbors::{Knn, Metric, MetricInput, MetricSpec};
pub use self::parametric::Network;
pub use self::params::Params;
pub use self::permutation::Permutation;
pub use self::pipeline::{Continuation, Fit, FitPlan, MIN_ROWS, Pipeline, Timings, compile};
