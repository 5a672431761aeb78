//! The step that reduces the features to their leading principal components.

use std::sync::Arc;

use rayon::prelude::*;

use super::{FitContext, Step, StepData, TransformContext};
use crate::linalg::pca::Pca;
use crate::util::error::Result;
use crate::util::text::counted;

/// The axes are fitted on a sample of at least this many rows, if the matrix has so many.
const SAMPLE_ROWS: usize = 20_000;

/// Runs if `RecipeConfig::pca` asks for fewer components than there are features.
#[derive(Debug, PartialEq)]
pub struct PcaStep {
    pub pca: Pca,
}

impl Step for PcaStep {
    fn fit(data: &StepData, context: &FitContext<'_>, notes: &mut Vec<String>) -> Result<Option<Self>> {
        let Some(components) = context.config.pca else { return Ok(None) };
        let matrix = data.matrix()?;
        let features = counted(matrix.columns(), "feature");
        if components >= matrix.columns() {
            notes.push(format!(
                "PCA to {components} was skipped, since that is no fewer than the {features}."
            ));
            return Ok(None);
        }
        notes.push(format!("PCA reduced {features} to {components}."));
        Ok((matrix.rows() > 0).then(|| Self { pca: Pca::fit(matrix, components, SAMPLE_ROWS) }))
    }

    fn transform(&self, data: StepData, _context: &TransformContext<'_>) -> Result<StepData> {
        let mut scores = self.pca.transform(data.matrix()?);
        // `Pca` gives scores in a unit of its own. Bring them back to the unit of the features.
        let unit = self.pca.unit();
        scores.values_mut().par_iter_mut().for_each(|score| *score = (f64::from(*score) * unit) as f32);
        Ok(StepData::Dense(Arc::new(scores)))
    }
}
