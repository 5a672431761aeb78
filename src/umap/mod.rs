//! UMAP: matrix -> neighbours -> graph -> start -> layout. Each stage runs on the GPU or on its CPU twin.

mod footprint;
pub mod gradient;
pub mod graph;
mod init;
pub mod layout;
mod linking;
pub mod neighbors;
mod order;
pub mod parametric;
pub mod params;
mod pipeline;
mod power;
#[cfg(test)]
mod tests;
pub mod transform;

pub use self::init::Init;
pub use self::neighbors::{Gauge, Knn, Metric};
pub use self::order::Order;
pub use self::parametric::Network;
pub use self::params::Params;
pub use self::pipeline::{Continuation, Fit, MIN_ROWS, Pipeline, Plan, Timings, compile};
