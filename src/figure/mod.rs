//! Colours and legends, with no GPU and no window.

mod colouring;
pub mod palette;

pub use self::colouring::{Colouring, LegendEntry};
