//! A numeric field's effect: the AUC, which is the chance that a row inside has a higher value than
//! one on the other side. Ties count half, and missing or infinite values are left out.

use super::sides::{NEITHER, Sides};
use crate::table::{Field, Numbers};

const BINS: usize = 28;
/// The histograms leave this share of each side's tails to their end bins.
const TAIL: f64 = 0.005;

/// Each pair is the inside, then the other side.
pub struct NumberFinding {
    pub field: Field,
    pub auc: f64,
    pub medians: [f64; 2],
    /// Each bin's share of its side's values.
    pub histograms: [[f32; BINS]; 2],
}

impl NumberFinding {
    /// `None` if a side has no values.
    pub(super) fn new(field: Field, values: Numbers<'_>, sides: &Sides) -> Option<Self> {
        let both = match values {
            Numbers::All(values) => {
                Sorted::split(sides.of_row.iter().copied().zip(values.iter().copied()), sides.counts)
            }
            Numbers::Nonzero(values) => Sorted::split(
                values.iter().map(|&(row, value)| (sides.of_row[row as usize], value)),
                sides.counts,
            ),
        };
        let [inside, other] = Some(&both).filter(|both| both.iter().all(|side| side.len() > 0))?;
        let (low, high) = (
            inside.quantile(TAIL).min(other.quantile(TAIL)),
            inside.quantile(1.0 - TAIL).max(other.quantile(1.0 - TAIL)),
        );
        Some(Self {
            field,
            auc: auc(inside, other),
            medians: both.each_ref().map(|side| side.quantile(0.5)),
            histograms: both.each_ref().map(|side| side.histogram(low, high)),
        })
    }

    /// From 0 for no difference to 1 for no overlap.
    pub fn strength(&self) -> f64 {
        (2.0 * self.auc - 1.0).abs()
    }
}

/// One side's values. Zeros are only counted: most of a gene's or a pixel's values are.
struct Sorted {
    nonzero: Vec<f64>,
    negatives: usize,
    zeros: usize,
}

impl Sorted {
    /// Of each side's `counts` rows, those that `values` leaves out are zeros.
    fn split(values: impl ExactSizeIterator<Item = (u8, f64)>, counts: [usize; 2]) -> [Self; 2] {
        // A row's side picks a list and not a branch, which would be mispredicted. The last list is a sink.
        let mut lists = [counts[0], counts[1], 0].map(|count| vec![0.0; count.min(values.len()) + 1]);
        let (mut lengths, mut missing) = ([0; 3], [0; 3]);
        for (side, value) in values {
            let list = usize::from(side);
            lists[list][lengths[list]] = value;
            lengths[list] += usize::from((side != NEITHER) & value.is_finite() & (value != 0.0));
            if !value.is_finite() {
                missing[list] += 1;
            }
        }
        [0, 1].map(|side| {
            let mut nonzero = std::mem::take(&mut lists[side]);
            nonzero.truncate(lengths[side]);
            // An f32 key halves the passes, and leaves little to settle.
            radsort::sort_by_key(&mut nonzero, |&value| value as f32);
            if !nonzero.is_sorted() {
                nonzero
                    .chunk_by_mut(|&a, &b| a as f32 == b as f32)
                    .for_each(|run| run.sort_unstable_by(f64::total_cmp));
            }
            let negatives = nonzero.partition_point(|&value| value < 0.0);
            Self { negatives, zeros: counts[side] - missing[side] - nonzero.len(), nonzero }
        })
    }

    fn len(&self) -> usize {
        self.nonzero.len() + self.zeros
    }

    fn nth(&self, rank: usize) -> f64 {
        match rank.checked_sub(self.negatives) {
            None => self.nonzero[rank],
            Some(beyond) if beyond < self.zeros => 0.0,
            Some(_) => self.nonzero[rank - self.zeros],
        }
    }

    fn quantile(&self, share: f64) -> f64 {
        let rank = share * (self.len() - 1) as f64;
        let (below, above) = (self.nth(rank.floor() as usize), self.nth(rank.ceil() as usize));
        below + rank.fract() * (above - below)
    }

    fn histogram(&self, low: f64, high: f64) -> [f32; BINS] {
        let below = |edge: usize| match low + (high - low) * edge as f64 / BINS as f64 {
            _ if edge == 0 => 0,
            _ if edge == BINS => self.len(),
            at => self.nonzero.partition_point(|&value| value < at) + if at > 0.0 { self.zeros } else { 0 },
        };
        std::array::from_fn(|bin| below(bin + 1).saturating_sub(below(bin)) as f32 / self.len() as f32)
    }
}

fn auc(inside: &Sorted, other: &Sorted) -> f64 {
    // Twice the pairs won and once those tied: the pairs that are won, and those that are not lost.
    let among_nonzero = count_pairs(&inside.nonzero, &other.nonzero, |own, theirs| own > theirs)
        + count_pairs(&inside.nonzero, &other.nonzero, |own, theirs| own >= theirs);
    let positives = inside.nonzero.len() - inside.negatives;
    let with_zeros = inside.zeros * (2 * other.negatives + other.zeros) + 2 * positives * other.zeros;
    (among_nonzero + with_zeros) as f64 / (2 * inside.len() * other.len()) as f64
}

/// How many pairs from two sorted lists are in order by `beats`. A merge without a branch.
fn count_pairs(own: &[f64], theirs: &[f64], beats: impl Fn(f64, f64) -> bool) -> usize {
    let (mut place, mut beaten, mut pairs) = (0, 0, 0);
    while place < own.len() && beaten < theirs.len() {
        let wins = usize::from(beats(own[place], theirs[beaten]));
        (pairs, place, beaten) = (pairs + wins * (own.len() - place), place + 1 - wins, beaten + wins);
    }
    pairs
}
