//! Stores a whole `Table` as entries of a project's ZIP file, and restores it without guessing anything again.
//!
//! Ordinary columns go into Arrow files, dense matrices into .npy arrays, and on-disk matrices into sparse parts.
//! A JSON manifest lists the columns and where each is stored. `docs/project-file.md` describes the entries.

pub mod embeddings;
mod entries;
mod load;
mod manifest;
mod save;
mod sparse;

pub use self::entries::{ArchiveReader, damaged};
pub use self::load::{read, register_saved_copies};
pub use self::save::write;
