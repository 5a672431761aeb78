//! Turns texts into vectors with nothing to download, by latent semantic analysis: TF-IDF, reduced by a truncated SVD.
//!
//! The weights are those of scikit-learn's `TfidfVectorizer` with `sublinear_tf`. Words and letter pieces are
//! normalised apart and then joined, so that the many pieces do not drown the few words.

mod terms;
#[cfg(test)]
mod tests;

use half::f16;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use self::terms::{Term, TermKind, count_terms};
use crate::linalg::Matrix;
use crate::linalg::sparse::{SparseEntry, SparseMatrix, TruncatedSvd, add_row_product};
use crate::util::error::Result;
use crate::util::random;

const COMPONENTS: usize = 256;
/// How much a text's words count, and how much its pieces.
const KIND_WEIGHTS: [f32; 2] = [1.0, 1.5];
/// Each axis is weighted by this power of its singular value, which favours broad subjects over chance wording.
const AXIS_WEIGHT_POWER: f32 = 0.25;
/// The vocabulary has the commonest words, and as many of the commonest pieces.
const MAX_TERMS_OF_A_KIND: usize = 20_000;
/// The fit takes a random sample of the texts, which ends at this many texts or at about this many terms in all.
const MAX_SAMPLE_TEXTS: usize = 50_000;
const MAX_SAMPLE_TERMS: usize = 12_000_000;
const SAMPLE_CHUNK_TEXTS: usize = 256;

/// A fitted vocabulary, with the axes that its weights are projected on.
pub struct TfIdf {
    vocabulary: Vocabulary,
    /// A row for each term. The values are rounded to f16, as they are stored.
    axes: Matrix,
    fingerprint: String,
}

struct Vocabulary {
    /// In ascending order.
    terms: Vec<Term>,
    /// The inverse document frequency of each term.
    idf: Vec<f32>,
}

impl TfIdf {
    /// Fits on distinct `texts`. Returns `None` if they have no words. `progress` gets the fraction that is done.
    pub fn fit(texts: &[String], progress: &dyn Fn(f32) -> Result<()>) -> Result<Option<Self>> {
        let mut sample = Vec::new();
        let mut term_count = 0;
        for chunk in random::shuffled(texts.len()).chunks(SAMPLE_CHUNK_TEXTS) {
            if sample.len() >= MAX_SAMPLE_TEXTS || term_count >= MAX_SAMPLE_TERMS {
                break;
            }
            progress(0.0)?;
            let counted: Vec<_> =
                chunk.par_iter().map(|&index| count_terms(&texts[index as usize])).collect();
            term_count += counted.iter().map(Vec::len).sum::<usize>();
            sample.extend(counted);
        }
        // Texts that differ only in case or punctuation count once, and the order of the texts plays no part.
        sample.retain(|counts| !counts.is_empty());
        sample.par_sort_unstable();
        sample.dedup();
        let vocabulary = Vocabulary::fit(&sample);
        if vocabulary.terms.is_empty() {
            return Ok(None);
        }
        let components = COMPONENTS.min(sample.len()).min(vocabulary.terms.len());
        let rows: Vec<_> = sample.into_par_iter().map(|counts| vocabulary.weights(&counts)).collect();
        let TruncatedSvd { values, vectors: mut axes } =
            SparseMatrix::from_rows(vocabulary.terms.len(), rows).truncated_svd(components, progress)?;
        let axis_weights =
            Vec::from_iter(values.iter().map(|value| (value / values[0]).powf(AXIS_WEIGHT_POWER)));
        axes.values_mut().par_chunks_mut(components).for_each(|row| {
            for (value, weight) in row.iter_mut().zip(&axis_weights) {
                *value = f16::from_f32(*value * weight).into();
            }
        });
        Ok(Some(Self::new(vocabulary, axes)))
    }

    fn new(vocabulary: Vocabulary, axes: Matrix) -> Self {
        let mut fitted = Self { vocabulary, axes, fingerprint: String::new() };
        fitted.fingerprint = format!("{:016x}", xxh3_64(&fitted.to_bytes()));
        fitted
    }

    /// The length of the vectors.
    pub fn width(&self) -> usize {
        self.axes.columns()
    }

    /// A name that differs between any two fits that give different vectors.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The vector of one text, which is all zeros if none of its terms is in the vocabulary.
    pub fn embed(&self, text: &str) -> Vec<f32> {
        let mut vector = vec![0.0; self.width()];
        add_row_product(&self.vocabulary.weights(&count_terms(text)), &self.axes, &mut vector);
        vector
    }

    /// The stored form, which `docs/project-file.md` describes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Vocabulary { terms, idf } = &self.vocabulary;
        let mut bytes = Vec::new();
        bytes.extend([terms.len(), self.width()].into_iter().flat_map(|count| (count as u32).to_le_bytes()));
        bytes.extend(terms.iter().flat_map(|term| term.to_le_bytes()));
        bytes.extend(idf.iter().flat_map(|weight| weight.to_le_bytes()));
        bytes.extend(self.axes.values().iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()));
        bytes
    }

    /// Reads what `to_bytes` wrote. Returns `None` if the bytes are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (count, bytes) = bytes.split_first_chunk()?;
        let (width, bytes) = bytes.split_first_chunk()?;
        let [count, width] = [count, width].map(|number| u32::from_le_bytes(*number) as usize);
        let (terms, bytes) = bytes.split_at_checked(count * size_of::<Term>())?;
        let (idf, axes) = bytes.split_at_checked(count * size_of::<f32>())?;
        let terms: Vec<_> = terms.as_chunks().0.iter().map(|&term| Term::from_le_bytes(term)).collect();
        let idf: Vec<_> = idf.as_chunks().0.iter().map(|&weight| f32::from_le_bytes(weight)).collect();
        let axes: Vec<f32> =
            axes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).into()).collect();
        let is_valid = !axes.is_empty()
            && axes.len() == count * width
            && terms.is_sorted()
            && idf.iter().chain(&axes).all(|value| value.is_finite());
        is_valid.then(|| Self::new(Vocabulary { terms, idf }, Matrix::from_values(width, axes)))
    }
}

impl PartialEq for TfIdf {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl std::fmt::Debug for TfIdf {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "TfIdf({})", self.fingerprint)
    }
}

impl Vocabulary {
    /// `texts` holds the counted terms of each text.
    fn fit(texts: &[Vec<(Term, u32)>]) -> Self {
        let mut occurrences: Vec<Term> = texts.iter().flatten().map(|&(term, _)| term).collect();
        occurrences.par_sort_unstable();
        let mut frequencies: Vec<(Term, usize)> =
            occurrences.chunk_by(|a, b| a == b).map(|repeats| (repeats[0], repeats.len())).collect();
        frequencies.sort_by_key(|&(_, frequency)| std::cmp::Reverse(frequency));
        let commonest_of = |kind| {
            frequencies.iter().filter(move |(term, _)| TermKind::of(*term) == kind).take(MAX_TERMS_OF_A_KIND)
        };
        let mut kept: Vec<_> = TermKind::ALL.into_iter().flat_map(commonest_of).collect();
        kept.sort_unstable();
        let idf = |frequency: usize| ((1 + texts.len()) as f32 / (1 + frequency) as f32).ln() + 1.0;
        let (terms, idf) = kept.into_iter().map(|&(term, frequency)| (term, idf(frequency))).unzip();
        Self { terms, idf }
    }

    /// One text's row of the TF-IDF matrix, in which the terms of each kind have the length in `KIND_WEIGHTS`.
    fn weights(&self, counts: &[(Term, u32)]) -> Vec<SparseEntry> {
        let mut row = Vec::with_capacity(counts.len());
        let mut squared_lengths = [0.0; TermKind::ALL.len()];
        for &(term, count) in counts {
            if let Ok(column) = self.terms.binary_search(&term) {
                let weight = (1.0 + (count as f32).ln()) * self.idf[column];
                squared_lengths[TermKind::of(term) as usize] += weight * weight;
                row.push((column as u32, weight));
            }
        }
        let lengths = squared_lengths.map(f32::sqrt);
        for (column, weight) in &mut row {
            let kind = TermKind::of(self.terms[*column as usize]) as usize;
            *weight *= KIND_WEIGHTS[kind] / lengths[kind];
        }
        row
    }
}
