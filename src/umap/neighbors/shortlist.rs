//! What a back end delivers, and how a shortlist becomes a certain list.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::space::Points;
use crate::error::Result;

/// What is summed over the columns. The numbers are `FORM` in `shaders/common/distance_term.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Gives a lower bound of the squared distance, at half the cost of the direct form.
    DotProduct = 0,
    SquaredDifference = 1,
    AbsoluteDifference = 2,
}

/// `Candidate` in `shaders/common/candidate.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub id: u32,
    /// Non-negative floats order as their bits do.
    distance_bits: u32,
}

impl Candidate {
    pub const NONE: Self = Self { id: u32::MAX, distance_bits: f32::INFINITY.to_bits() };

    pub fn new(id: u32, distance: f32) -> Self {
        Self { id, distance_bits: if distance > 0.0 { distance.to_bits() } else { 0 } }
    }

    pub fn distance(self) -> f32 {
        f32::from_bits(self.distance_bits)
    }

    /// Sorts by distance, then id.
    pub fn rank(&self) -> u64 {
        (u64::from(self.distance_bits) << 32) | u64::from(self.id)
    }
}

/// The best `width` references for each of a run of queries.
pub struct Shortlists {
    pub width: usize,
    /// Each list sorted by the form's own distance.
    pub candidates: Vec<Candidate>,
    /// The candidates' direct distances, if the form is not itself direct.
    pub direct: Option<Vec<f32>>,
}

impl Shortlists {
    /// Writes each list's best `k` by direct distance to the front of `nearest`, and tells for each
    /// whether the lower bounds prove that no reference outside the list can belong among them.
    pub fn settle(&self, k: usize, nearest: &mut [Candidate]) -> Vec<bool> {
        let lists = self.candidates.par_chunks(self.width).zip(nearest.par_chunks_mut(k)).enumerate();
        lists
            .map_init(Vec::new, |ranked, (query, (list, nearest))| {
                let Some(direct) = &self.direct else {
                    nearest.copy_from_slice(&list[..k]);
                    return true;
                };
                ranked.clear();
                ranked.extend(
                    list.iter()
                        .zip(&direct[query * self.width..])
                        .map(|(found, &distance)| Candidate::new(found.id, distance)),
                );
                ranked.sort_unstable_by_key(Candidate::rank);
                nearest.copy_from_slice(&ranked[..k]);
                nearest[k - 1].distance() < list[self.width - 1].distance()
            })
            .collect()
    }
}

pub type Progress<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

/// A back end that holds the references.
pub trait Shortlister {
    /// Hands every query's shortlist to `deliver`, in runs, each with the index of its first query.
    /// `width` is at most the number of references.
    fn shortlist(
        &self,
        queries: Points<'_>,
        form: Form,
        width: usize,
        progress: Progress<'_>,
        deliver: &mut dyn FnMut(usize, Shortlists),
    ) -> Result<()>;
}
