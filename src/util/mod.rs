//! Small utilities that know nothing of UMAP or of tables. Every other module may use them.

pub mod buckets;
pub mod by_address;
pub mod capacity;
pub mod choice;
pub mod countdown;
pub mod error;
pub mod extension;
pub mod files;
pub mod huge_pages;
pub mod progress;
pub mod random;
pub mod ranges;
pub mod text;
