//! Computes the direct distances of given pairs of references, with `shaders/neighbors/pair_distances.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{GpuSearcher, PAIRS_PER_UNIT, kernels};
use crate::gpu::Pacer;
use crate::umap::neighbors::shortlist::Pair;
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

/// Matches `Params` in `shaders/neighbors/pair_distances.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PairParams {
    point_vec4s: u32,
    first_pair: u32,
    end_pair: u32,
    first_query_id: u32,
    first_reference_id: u32,
    reference_count: u32,
}

/// Writes the distance of each of `pairs`, which are in order of their query.
pub fn measure(searcher: &GpuSearcher<'_>, pairs: &[Pair], distances: &mut [f32]) -> Result<()> {
    let gpu = searcher.gpu;
    let chunks = &searcher.references;
    let kernel = kernels::pair_distances(gpu, chunks.points.space.kernel)?;
    let mut pacer = Pacer::new(usize::MAX);
    for (query_index, query_ids) in chunks.id_ranges.iter().enumerate() {
        let [first, end] = [query_ids.start, query_ids.end]
            .map(|id| pairs.partition_point(|pair| (pair.query as usize) < id));
        for span in range_chunks(first..end, gpu.limits.chunk_bytes() / size_of::<Pair>()) {
            let queries = chunks.get(query_index);
            let pair_buffer = gpu.upload(&pairs[span.clone()]);
            let distance_buffer = gpu.zeroed::<f32>(span.len());
            for index in 0..chunks.id_ranges.len() {
                let references = if index == query_index { queries.clone() } else { chunks.get(index) };
                pacer.run_all(span.len().div_ceil(PAIRS_PER_UNIT), |units| {
                    let first_pair = units.start * PAIRS_PER_UNIT;
                    let end_pair = span.len().min(units.end * PAIRS_PER_UNIT);
                    let params = PairParams {
                        point_vec4s: searcher.point_vec4s as u32,
                        first_pair: first_pair as u32,
                        end_pair: end_pair as u32,
                        first_query_id: queries.ids.start as u32,
                        first_reference_id: references.ids.start as u32,
                        reference_count: references.ids.len() as u32,
                    };
                    let buffers = [&queries.values, &references.values, &pair_buffer, &distance_buffer];
                    let mut batch = gpu.batch();
                    batch.dispatch_threads(&kernel, &params, &buffers, end_pair - first_pair);
                    batch.finish()
                })?;
            }
            gpu.read_into(&distance_buffer, &mut distances[span])?;
        }
    }
    Ok(())
}
