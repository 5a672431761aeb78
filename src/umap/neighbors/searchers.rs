//! Makes searchers for the GPU or the CPU. On the GPU, they share points that are there already.

use super::cpu::CpuSearcher;
use super::gpu::{ChunkedPoints, GpuSearcher};
use super::shortlist::{SearchProgress, Searcher};
use super::space::PointSet;
use crate::gpu::Gpu;
use crate::util::error::Result;

/// Prepares `references` to be searched on the GPU, or on the CPU if there is none.
pub fn new_searcher<'a>(
    references: PointSet<'a>,
    gpu: Option<&'a Gpu>,
    progress: SearchProgress<'_>,
) -> Result<Box<dyn Searcher + 'a>> {
    Ok(match gpu {
        Some(gpu) => Box::new(GpuSearcher::new(ChunkedPoints::resident(gpu, references, progress)?, None)),
        None => Box::new(CpuSearcher::new(references)),
    })
}

/// A searcher of a few `references`, such as centroids, whose queries will mostly be the references of `queries`.
pub fn searcher_beside<'a>(
    queries: &'a dyn Searcher,
    references: PointSet<'a>,
) -> Result<Box<dyn Searcher + 'a>> {
    Ok(match queries.gpu_points() {
        Some(uploaded) => {
            let references = ChunkedPoints::resident(uploaded.gpu, references, &|_| Ok(()))?;
            Box::new(GpuSearcher::new(references, Some(uploaded)))
        }
        None => Box::new(CpuSearcher::new(references)),
    })
}

/// A searcher of the references of `source` in another order. `source_ids` has the id in `source` of each of
/// `references`. If the GPU has no room for both, `source` is dropped first, which frees its memory if it is owned.
pub fn reordered_searcher<'a, 'source>(
    source: impl std::ops::Deref<Target = dyn Searcher + 'source>,
    references: PointSet<'a>,
    source_ids: &[u32],
    gpu: Option<&'a Gpu>,
    progress: SearchProgress<'_>,
) -> Result<Box<dyn Searcher + 'a>> {
    if let (Some(gpu), Some(uploaded)) = (gpu, source.gpu_points())
        && let Some(copy) = uploaded.reordered(gpu, references, source_ids)?
    {
        return Ok(Box::new(GpuSearcher::new(copy, None)));
    }
    drop(source);
    new_searcher(references, gpu, progress)
}
