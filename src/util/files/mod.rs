//! Writing files safely: whole or not at all, never over an input, and no more readable than the inputs.

pub mod atomic;
pub mod permissions;
mod sources;
mod temp_file;

pub use self::sources::SourceFiles;
pub use self::temp_file::{TempFile, remove_on_signals};
