//! The search on the GPU: `distance_tiles`, then `merge_stripes` and `rerank`.
//!
//! Points live in chunks of at most one binding. Few queries would leave the GPU idle, so the
//! reference tiles are dealt out to several stripes, each with lists of its own.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::Metric;
use super::shortlist::{Candidate, Form, Progress, Shortlister, Shortlists};
use super::space::Points;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::progress::{Monitor, Stage};

const TILE: usize = 128;
/// A tile takes this many groups of four columns at a step.
const STEP_QUADS: usize = 4;
/// How many candidates a row may have waiting in workgroup memory.
const QUEUE: usize = 8;
const MAX_STRIPES: usize = 32;
const UPLOAD_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TileParams {
    quads: u32,
    width: u32,
    first_query: u32,
    query_count: u32,
    first_reference_id: u32,
    reference_count: u32,
    first_tile: u32,
    end_tile: u32,
    lists_are_new: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MergeParams {
    width: u32,
    stripes: u32,
    stripe_entries: u32,
}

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

/// Compiles the kernels that a search under `metric` may need.
pub fn compile(gpu: &Gpu, metric: Metric) -> Result<()> {
    if metric == Metric::Manhattan {
        tile_kernel(gpu, Form::AbsoluteDifference)?;
    } else {
        tile_kernel(gpu, Form::DotProduct)?;
        tile_kernel(gpu, Form::SquaredDifference)?;
        rerank_kernel(gpu)?;
    }
    merge_kernel(gpu).map(drop)
}

fn tile_kernel(gpu: &Gpu, form: Form) -> Result<Kernel> {
    let shader = if gpu.limits.subgroups {
        shader!("distance_tiles", "candidate", "distance_term", "select_subgroup")
    } else {
        shader!("distance_tiles", "candidate", "distance_term", "select_workgroup")
    };
    gpu.kernel(
        &shader,
        &[("TILE", TILE), ("STEP_QUADS", STEP_QUADS), ("QUEUE", QUEUE), ("FORM", form as usize)],
    )
}

fn merge_kernel(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("merge_stripes", "thread_index", "candidate"), &[])
}

fn rerank_kernel(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(
        &shader!("rerank", "thread_index", "candidate", "distance_term"),
        &[("FORM", Form::SquaredDifference as usize)],
    )
}

/// Consecutive points, padded with zeros to whole tiles and whole steps.
struct Chunk {
    first_id: usize,
    count: usize,
    values: wgpu::Buffer,
    norms: wgpu::Buffer,
}

/// Queries of one chunk that are searched together.
struct Run<'a> {
    chunk: &'a Chunk,
    first: usize,
    count: usize,
    width: usize,
}

pub struct Search<'a> {
    gpu: &'a Gpu,
    references: Points<'a>,
    quads: usize,
    chunks: Vec<Chunk>,
    centre: wgpu::Buffer,
}

impl<'a> Search<'a> {
    pub fn new(gpu: &'a Gpu, references: Points<'a>, monitor: &dyn Monitor) -> Result<Self> {
        let quads = references.space.columns.div_ceil(4).next_multiple_of(STEP_QUADS);
        if !gpu.fits::<[f32; 4]>(TILE * quads) || quads > gpu.limits.loop_budget / 4 {
            return Err(Error::Gpu(format!(
                "{} columns are too many for {}",
                references.matrix.columns(),
                gpu.name
            )));
        }
        let centre = gpu.zeroed::<[f32; 4]>(quads);
        gpu.write(&centre, 0, &references.space.centre);
        let mut search = Self { gpu, references, quads, chunks: Vec::new(), centre };
        search.chunks = search.upload(references, &|| monitor.progress(Stage::Neighbors, 0.0))?;
        Ok(search)
    }

    fn upload(&self, points: Points<'_>, after_piece: &dyn Fn() -> Result<()>) -> Result<Vec<Chunk>> {
        let (gpu, stride) = (self.gpu, self.quads * 4);
        let chunk_rows = gpu.limits.binding_bytes / (TILE * stride * size_of::<f32>()) * TILE;
        let piece_rows = (UPLOAD_BYTES / (stride * size_of::<f32>())).clamp(1, points.len());
        let mut piece = vec![0.0; piece_rows * stride];
        let mut chunks = Vec::new();
        for first_id in (0..points.len()).step_by(chunk_rows) {
            let count = chunk_rows.min(points.len() - first_id);
            let padded = count.next_multiple_of(TILE);
            let chunk = Chunk {
                first_id,
                count,
                values: gpu.zeroed::<f32>(padded * stride),
                norms: gpu.zeroed::<f32>(padded),
            };
            for first in (0..count).step_by(piece_rows) {
                let piece = &mut piece[..piece_rows.min(count - first) * stride];
                let write_point = |(index, out): (usize, &mut [f32])| {
                    points.write(first_id + first + index, out);
                    points.space.shrunk_norm(out)
                };
                let norms: Vec<f32> = piece.par_chunks_mut(stride).enumerate().map(write_point).collect();
                gpu.write(&chunk.values, first * stride, piece);
                gpu.write(&chunk.norms, first, &norms);
                gpu.batch().finish()?;
                after_piece()?;
            }
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// The run's lists over all references.
    fn scan(
        &self,
        run: &Run<'_>,
        form: Form,
        stripes: usize,
        progress: &dyn Fn(f32) -> Result<()>,
    ) -> Result<wgpu::Buffer> {
        let (gpu, kernel) = (self.gpu, tile_kernel(self.gpu, form)?);
        let stripe_entries = run.count.next_multiple_of(TILE) * run.width;
        let lists = gpu.zeroed::<Candidate>(stripes * stripe_entries);
        // The most loop iterations that one tile can take, with 8-lane subgroups.
        let tile_iterations = 2 * self.quads + 80 * run.width + 1000;
        let mut pacer = Pacer::new(gpu.limits.loop_budget / tile_iterations);

        for references in &self.chunks {
            let tiles = references.count.div_ceil(TILE);
            let (mut round, rounds) = (0, tiles.div_ceil(stripes));
            while round < rounds {
                round = pacer.slice(round..rounds, |slice| {
                    let params = TileParams {
                        quads: self.quads as u32,
                        width: run.width as u32,
                        first_query: run.first as u32,
                        query_count: run.count as u32,
                        first_reference_id: references.first_id as u32,
                        reference_count: references.count as u32,
                        first_tile: (slice.start * stripes) as u32,
                        end_tile: (slice.end * stripes).min(tiles) as u32,
                        lists_are_new: u32::from(references.first_id == 0 && slice.start == 0),
                    };
                    let buffers = [
                        &run.chunk.values,
                        &run.chunk.norms,
                        &references.values,
                        &references.norms,
                        &self.centre,
                        &lists,
                    ];
                    let mut batch = gpu.batch();
                    batch.dispatch(&kernel, &params, &buffers, [run.count.div_ceil(TILE), stripes]);
                    batch.finish()
                })?;
                progress(
                    (references.first_id + references.count * round / rounds) as f32
                        / self.references.len() as f32,
                )?;
            }
        }
        if stripes == 1 {
            return Ok(lists);
        }
        let merged = gpu.zeroed::<Candidate>(stripe_entries);
        let params = MergeParams {
            width: run.width as u32,
            stripes: stripes as u32,
            stripe_entries: stripe_entries as u32,
        };
        let mut batch = gpu.batch();
        batch.for_each(&merge_kernel(gpu)?, &params, &[&lists, &merged], stripes * stripe_entries);
        batch.finish()?;
        Ok(merged)
    }

    fn rerank(&self, run: &Run<'_>, lists: &wgpu::Buffer) -> Result<Vec<f32>> {
        const PAIRS_PER_UNIT: usize = 1 << 15;
        let (gpu, kernel, pairs) = (self.gpu, rerank_kernel(self.gpu)?, run.count * run.width);
        let distances = gpu.zeroed::<f32>(pairs);
        let (mut pacer, mut unit, units) = (Pacer::new(usize::MAX), 0, pairs.div_ceil(PAIRS_PER_UNIT));
        while unit < units {
            unit = pacer.slice(unit..units, |slice| {
                let (first_pair, end_pair) =
                    (slice.start * PAIRS_PER_UNIT, pairs.min(slice.end * PAIRS_PER_UNIT));
                let mut batch = gpu.batch();
                for references in &self.chunks {
                    let params = RerankParams {
                        quads: self.quads as u32,
                        width: run.width as u32,
                        first_query: run.first as u32,
                        first_pair: first_pair as u32,
                        end_pair: end_pair as u32,
                        first_reference_id: references.first_id as u32,
                        reference_count: references.count as u32,
                    };
                    batch.for_each(
                        &kernel,
                        &params,
                        &[&run.chunk.values, &references.values, lists, &distances],
                        end_pair - first_pair,
                    );
                }
                batch.finish()
            })?;
        }
        gpu.read(&distances, pairs)
    }
}

impl Shortlister for Search<'_> {
    fn shortlist(
        &self,
        queries: Points<'_>,
        form: Form,
        width: usize,
        progress: Progress<'_>,
        deliver: &mut dyn FnMut(usize, Shortlists),
    ) -> Result<()> {
        let uploaded;
        let chunks = if queries.same_as(&self.references) {
            &self.chunks
        } else {
            uploaded = self.upload(queries, &|| progress(0.0))?;
            &uploaded
        };
        let limits = self.gpu.limits;
        // A dispatch does at least one tile a workgroup, so very wide data gets fewer workgroups.
        let groups = (limits.busy_groups / self.quads.div_ceil(256))
            .min(limits.binding_bytes / (TILE * width * size_of::<Candidate>()))
            .max(1);

        for chunk in chunks {
            for first in (0..chunk.count).step_by(groups * TILE) {
                let run = Run { chunk, first, count: (groups * TILE).min(chunk.count - first), width };
                let stripes = (groups / run.count.div_ceil(TILE))
                    .min(self.references.len() / (8 * width))
                    .clamp(1, MAX_STRIPES);
                let first_id = chunk.first_id + first;
                let lists = self.scan(&run, form, stripes, &|done| {
                    progress((first_id as f32 + done * run.count as f32) / queries.len() as f32)
                })?;
                let direct = (form == Form::DotProduct).then(|| self.rerank(&run, &lists)).transpose()?;
                deliver(
                    first_id,
                    Shortlists { width, candidates: self.gpu.read(&lists, run.count * width)?, direct },
                );
            }
        }
        Ok(())
    }
}
