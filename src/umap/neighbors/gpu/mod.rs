//! The search on the GPU: `distance_tiles`, then `merge_stripes`, `rerank` and `settle`.

mod chunks;
mod halves;
mod scan;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use self::chunks::Chunk;
use self::scan::Scan;
use super::Metric;
use super::shortlist::{Answer, Ask, Candidate, Form, Progress, Shortlister};
use super::space::Points;
use crate::error::Result;
use crate::gpu::{Gpu, Kernel, Pacer, shader};

const TILE: usize = 128;
/// A tile takes this many groups of four columns at a step.
const STEP_QUADS: usize = 4;
const PAIRS_PER_UNIT: usize = 1 << 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RerankParams {
    quads: u32,
    width: u32,
    first_query: u32,
    first_pair: u32,
    end_pair: u32,
    first_reference_id: u32,
    reference_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SettleParams {
    width: u32,
    k: u32,
    first_pair: u32,
    end_pair: u32,
}

/// Compiles the kernels that a search under `metric` may need.
pub fn compile(gpu: &Gpu, metric: Metric) -> Result<()> {
    if metric == Metric::Manhattan {
        return scan::compile(gpu, Form::AbsoluteDifference, false).map(drop);
    }
    if gpu.limits.cooperative_matrices {
        halves::compile(gpu)?;
        scan::compile(gpu, Form::DotProduct, true)?;
    }
    scan::compile(gpu, Form::DotProduct, false)?;
    scan::compile(gpu, Form::SquaredDifference, false)?;
    settling_kernels(gpu).map(drop)
}

fn settling_kernels(gpu: &Gpu) -> Result<[Kernel; 2]> {
    Ok([
        gpu.kernel(
            &shader!("rerank", "thread_index", "candidate", "distance_term"),
            &[("FORM", Form::SquaredDifference as usize), ("STEP_QUADS", STEP_QUADS)],
        )?,
        gpu.kernel(&shader!("settle", "thread_index", "candidate"), &[])?,
    ])
}

/// Queries of one chunk whose lists fit one binding.
struct Run<'a> {
    chunk: &'a Chunk,
    ids: Range<usize>,
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    references: Points<'a>,
    quads: usize,
    chunks: Vec<Chunk>,
    centre: wgpu::Buffer,
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, references: Points<'a>, progress: Progress<'_>) -> Result<Self> {
        let (chunks, quads) = (chunks::upload(gpu, references, progress)?, chunks::quads(references.space));
        let centre = gpu.zeroed::<[f32; 4]>(quads);
        gpu.write(&centre, 0, &references.space.centre);
        Ok(Self { gpu, references, quads, chunks, centre })
    }

    /// Each shortlist's best `k` by direct distance, and a flag for each query that is in doubt.
    fn settle(&self, run: &Run<'_>, ask: Ask<'_>, lists: &wgpu::Buffer) -> Result<[wgpu::Buffer; 2]> {
        let (gpu, [rerank, settle], width) = (self.gpu, settling_kernels(self.gpu)?, ask.width());
        let pairs = run.ids.len() * width;
        let (distances, nearest, doubts) = (
            gpu.zeroed::<u32>(pairs),
            gpu.zeroed::<Candidate>(run.ids.len() * ask.k),
            gpu.zeroed::<u32>(run.ids.len()),
        );
        let unit_queries = PAIRS_PER_UNIT / width;
        Pacer::new(usize::MAX).all(run.ids.len().div_ceil(unit_queries), |units| {
            let [first_pair, end_pair] =
                [units.start, units.end].map(|unit| pairs.min(unit * unit_queries * width) as u32);
            let (mut batch, threads) = (gpu.batch(), (end_pair - first_pair) as usize);
            for references in &self.chunks {
                let params = RerankParams {
                    quads: self.quads as u32,
                    width: width as u32,
                    first_query: (run.ids.start - run.chunk.ids.start) as u32,
                    first_pair,
                    end_pair,
                    first_reference_id: references.ids.start as u32,
                    reference_count: references.ids.len() as u32,
                };
                batch.for_each(
                    &rerank,
                    &params,
                    &[&run.chunk.values, &references.values, lists, &distances],
                    threads,
                );
            }
            let params = SettleParams { width: width as u32, k: ask.k as u32, first_pair, end_pair };
            batch.for_each(&settle, &params, &[lists, &distances, &nearest, &doubts], threads);
            batch.finish()
        })?;
        Ok([nearest, doubts])
    }
}

impl Shortlister for OnGpu<'_> {
    fn references(&self) -> Points<'_> {
        self.references
    }

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer> {
        let gpu = self.gpu;
        let uploaded;
        let chunks = if queries.same_as(&self.references) {
            &self.chunks
        } else {
            uploaded = chunks::upload(gpu, queries, progress)?;
            &uploaded
        };
        // Fragments cannot be gathered by probes, and packing does not pay for a few queries.
        let suits_halves =
            ask.shortlist.is_some() && ask.probes.is_none() && 16 * queries.len() >= self.references.len();
        let half_references = (gpu.limits.cooperative_matrices && suits_halves)
            .then(|| halves::pack(self, &self.chunks))
            .transpose()?;
        let half_queries = (half_references.is_some() && !std::ptr::eq(chunks, &self.chunks))
            .then(|| halves::pack(self, chunks))
            .transpose()?;

        let run_queries =
            (gpu.limits.binding_bytes / (TILE * ask.width() * size_of::<Candidate>())).max(1) * TILE;
        let mut answer =
            Answer { nearest: bytemuck::zeroed_vec(queries.len() * ask.k), doubtful: Vec::new() };
        for (index, chunk) in chunks.iter().enumerate() {
            for first in chunk.ids.clone().step_by(run_queries) {
                let run = Run { chunk, ids: first..chunk.ids.end.min(first + run_queries) };
                let progress =
                    |done| progress((first as f32 + done * run.ids.len() as f32) / queries.len() as f32);
                let mut lists = match &half_references {
                    Some(references) => {
                        let run = Run {
                            chunk: &half_queries.as_ref().unwrap_or(references)[index],
                            ids: run.ids.clone(),
                        };
                        Scan::run(self, &run, Some(references), ask, &progress)?
                    }
                    None => Scan::run(self, &run, None, ask, &progress)?,
                };
                if ask.shortlist.is_some() {
                    let [nearest, doubts] = self.settle(&run, ask, &lists)?;
                    let doubts = run.ids.clone().zip(gpu.read::<u32>(&doubts, run.ids.len())?);
                    answer.doubtful.extend(doubts.filter(|doubt| doubt.1 != 0).map(|doubt| doubt.0));
                    lists = nearest;
                }
                gpu.read_into(&lists, &mut answer.nearest[run.ids.start * ask.k..run.ids.end * ask.k])?;
            }
        }
        Ok(answer)
    }
}
