//! Targets, given neighbours and given starts as entries. Many settings share one, so each is written and
//! read once, and stays the same value to all of them.

use std::io::{Seek, Write};

use super::manifest;
use crate::linalg::Matrix;
use crate::table::archive::{Entries, damaged};
use crate::table::write::numpy::Archive;
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target};
use crate::util::error::Result;
use crate::util::same::Same;

pub type Listed = (Option<manifest::Target>, Option<manifest::Neighbors>, Option<manifest::Start>);

/// Those met so far, each with its listing.
#[derive(Default)]
pub struct Known {
    targets: Vec<(Same<Target>, manifest::Target)>,
    neighbors: Vec<(Same<FromFile<NeighborLists>>, manifest::Neighbors)>,
    starts: Vec<(Same<FromFile<Matrix>>, manifest::Start)>,
}

/// `write` gets a number that no other of its kind has.
fn written<T, L: Clone>(
    known: &mut Vec<(Same<T>, L)>,
    value: &Option<Same<T>>,
    write: impl FnOnce(&T, usize) -> Result<L>,
) -> Result<Option<L>> {
    let Some(value) = value else { return Ok(None) };
    let place = known.iter().position(|known| known.0 == *value).unwrap_or(known.len());
    if place == known.len() {
        known.push((value.clone(), write(value, place)?));
    }
    Ok(Some(known[place].1.clone()))
}

fn read<T, L: PartialEq>(
    known: &mut Vec<(Same<T>, L)>,
    listing: Option<L>,
    read: impl FnOnce(&L) -> Result<T>,
) -> Result<Option<Same<T>>> {
    let Some(listing) = listing else { return Ok(None) };
    let place = known.iter().position(|known| known.1 == listing).unwrap_or(known.len());
    if place == known.len() {
        known.push((Same::new(read(&listing)?), listing));
    }
    Ok(Some(known[place].0.clone()))
}

impl Known {
    pub fn write(
        &mut self,
        given: &ExternalInputs,
        rows: usize,
        archive: &mut Archive<impl Write + Seek>,
    ) -> Result<Listed> {
        let target = written(&mut self.targets, &given.target, |target, number| {
            let entry = format!("given/target_{number}");
            archive.add(&entry, &[rows], target.values.iter().copied())?;
            Ok(manifest::Target {
                name: target.name.clone(),
                metric: target.metric,
                values: entry + ".npy",
                was_feature: target.was_feature,
            })
        })?;
        let neighbors = written(&mut self.neighbors, &given.neighbors, |file, number| {
            let ([indices, distances], lists) =
                (["indices", "distances"].map(|name| format!("given/{name}_{number}")), &file.contents);
            archive.add(&indices, &[rows, lists.k - 1], lists.indices.iter().copied())?;
            archive.add(&distances, &[rows, lists.k - 1], lists.distances.iter().copied())?;
            Ok(manifest::Neighbors {
                name: file.name(),
                indices: indices + ".npy",
                distances: distances + ".npy",
            })
        })?;
        let start = written(&mut self.starts, &given.start, |file, number| {
            let entry = format!("given/start_{number}");
            archive.add(&entry, &[rows, file.contents.columns()], file.contents.values().iter().copied())?;
            Ok(manifest::Start { name: file.name(), positions: entry + ".npy" })
        })?;
        Ok((target, neighbors, start))
    }

    pub fn read(
        &mut self,
        (target, neighbors, start): Listed,
        rows: usize,
        entries: &Entries,
    ) -> Result<ExternalInputs> {
        let target = read(
            &mut self.targets,
            target,
            |manifest::Target { name, metric, values: entry, was_feature }| match entries
                .values::<f64>(entry)?
            {
                values if values.len() == rows => {
                    Ok(Target { name: name.clone(), metric: *metric, values, was_feature: *was_feature })
                }
                _ => Err(damaged(entry, "does not hold a value for each row")),
            },
        )?;
        let neighbors = read(&mut self.neighbors, neighbors, |listing| {
            let (indices, distances) =
                (entries.values::<i32>(&listing.indices)?, entries.values(&listing.distances)?);
            let contents = NeighborLists { k: 1 + indices.len() / rows.max(1), indices, distances };
            match contents.fault(rows) {
                Some(fault) => Err(damaged(&listing.indices, format!("cannot be used ({fault})"))),
                None => Ok(FromFile { path: listing.name.as_str().into(), contents }),
            }
        })?;
        let start = read(&mut self.starts, start, |listing| {
            Ok(FromFile {
                path: listing.name.as_str().into(),
                contents: entries.matrix(&listing.positions, rows)?,
            })
        })?;
        Ok(ExternalInputs { target, neighbors, start })
    }
}
