//! Deals the work out to `distance_tiles`: a workgroup takes one `Visit`.
//!
//! No two visits of a dispatch share a list. In an exact search of few queries, the references are
//! cut into stripes with lists of their own, to keep the GPU busy. With probes, there is a round of
//! visits for each query's first cell, another for its second, and so on.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::chunks::Chunk;
use super::{OnGpu, Run, STEP_QUADS, TILE};
use crate::error::Result;
use crate::gpu::{Gpu, Kernel, Pacer, Shader, shader};
use crate::umap::neighbors::shortlist::{Ask, Candidate, Form, Probes, Progress};

/// How many candidates a row may have waiting in workgroup memory.
const QUEUE: usize = 8;
const MAX_STRIPES: usize = 32;
pub(super) const COOPERATIVE_TILES: Shader =
    shader!("distance_tiles", "sums_cooperative", "halves", "candidate", "distance_term", "select_subgroup");

/// Up to a tile of queries, and the references that they meet. `Visit` in `shaders/distance_tiles.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Visit {
    first_visitor: u32,
    visitors: u32,
    first_reference: u32,
    references: u32,
    first_list: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TileParams {
    quads: u32,
    width: u32,
    first_run_id: u32,
    first_query_id: u32,
    first_reference_id: u32,
    first_tile: u32,
    end_tile: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MergeParams {
    width: u32,
    stripes: u32,
    stripe_entries: u32,
}

pub fn compile(gpu: &Gpu, form: Form, on_halves: bool) -> Result<[Kernel; 3]> {
    let tiles = match (on_halves, gpu.limits.subgroups) {
        (true, _) => COOPERATIVE_TILES,
        (false, true) => {
            shader!("distance_tiles", "sums_plain", "candidate", "distance_term", "select_subgroup")
        }
        (false, false) => {
            shader!("distance_tiles", "sums_plain", "candidate", "distance_term", "select_workgroup")
        }
    };
    Ok([
        gpu.kernel(&shader!("clear_lists", "thread_index", "candidate"), &[])?,
        gpu.kernel(
            &tiles,
            &[("TILE", TILE), ("STEP_QUADS", STEP_QUADS), ("QUEUE", QUEUE), ("FORM", form as usize)],
        )?,
        gpu.kernel(&shader!("merge_stripes", "thread_index", "candidate"), &[])?,
    ])
}

pub(super) struct Scan<'a> {
    search: &'a OnGpu<'a>,
    run: &'a Run<'a>,
    /// The references in f16, if the run's queries are too.
    halves: Option<&'a [Chunk]>,
    width: usize,
    kernel: Kernel,
    lists: wgpu::Buffer,
    pacer: Pacer,
}

impl<'a> Scan<'a> {
    /// The run's lists, each sorted by the form's own distance.
    pub fn run(
        search: &'a OnGpu<'a>,
        run: &'a Run<'a>,
        halves: Option<&'a [Chunk]>,
        ask: Ask<'_>,
        progress: Progress<'_>,
    ) -> Result<wgpu::Buffer> {
        let (gpu, width, [clear, kernel, merge]) =
            (search.gpu, ask.width(), compile(search.gpu, ask.form, halves.is_some())?);
        let entries = run.ids.len() * width;
        let stripes = match ask.probes {
            Some(_) => 1,
            None => (gpu.limits.busy_groups / run.ids.len().div_ceil(TILE))
                .min(search.references.len() / (8 * width).max(TILE))
                .min(gpu.limits.binding_bytes / (entries * size_of::<Candidate>()))
                .clamp(1, MAX_STRIPES),
        };
        let lists = gpu.zeroed::<Candidate>(stripes * entries);
        let mut batch = gpu.batch();
        batch.for_each(&clear, &((stripes * entries) as u32), &[&lists], stripes * entries);
        batch.finish()?;

        // The most loop iterations that one tile can take, with 8-lane subgroups.
        let tile_iterations = 2 * search.quads + 80 * width + 1000;
        let mut scan = Self {
            search,
            run,
            halves,
            width,
            kernel,
            lists,
            pacer: Pacer::new(gpu.limits.loop_budget / tile_iterations),
        };
        match ask.probes {
            Some(probes) => scan.probed(probes, progress)?,
            None => scan.striped(stripes, progress)?,
        }
        if stripes == 1 {
            return Ok(scan.lists);
        }
        let merged = gpu.zeroed::<Candidate>(entries);
        let params =
            MergeParams { width: width as u32, stripes: stripes as u32, stripe_entries: entries as u32 };
        let mut batch = gpu.batch();
        batch.for_each(&merge, &params, &[&scan.lists, &merged], stripes * entries);
        batch.finish()?;
        Ok(merged)
    }

    fn striped(&mut self, stripes: usize, progress: Progress<'_>) -> Result<()> {
        let (search, queries) = (self.search, self.run.ids.len());
        let visitors = search.gpu.upload(&self.run.ids.clone().map(|id| id as u32).collect::<Vec<_>>());
        for chunk in self.halves.unwrap_or(&search.chunks) {
            let length = chunk.ids.len().div_ceil(stripes).next_multiple_of(TILE);
            let stripe = |index: usize| {
                visits(
                    0..queries,
                    chunk.ids.start + index * length..chunk.ids.start + (index + 1) * length,
                    chunk,
                    index * queries,
                )
            };
            let progress = |done| {
                progress(
                    (chunk.ids.start as f32 + done * chunk.ids.len() as f32) / search.references.len() as f32,
                )
            };
            self.visit((0..stripes).flat_map(stripe).collect(), &visitors, chunk, &progress)?;
        }
        Ok(())
    }

    fn probed(&mut self, probes: &Probes<'_>, progress: Progress<'_>) -> Result<()> {
        let (search, rounds): (_, Vec<usize>) = (self.search, (0..probes.per_query).collect());
        let buffer = search.gpu.zeroed::<u32>(self.run.ids.len());
        for rounds in rounds.chunks(rayon::current_num_threads()) {
            let grouped: Vec<_> = rounds
                .par_iter()
                .map(|&round| probes.visitors(self.run.ids.clone(), round..round + 1))
                .collect();
            for (&round, (starts, visitors)) in rounds.iter().zip(grouped) {
                search.gpu.write(&buffer, 0, &visitors);
                for chunk in &search.chunks {
                    let to_cell = |(cell, span): (usize, &[usize])| {
                        visits(span[0]..span[1], probes.references_in(cell), chunk, 0)
                    };
                    let visits = starts.windows(2).enumerate().flat_map(to_cell).collect();
                    self.visit(visits, &buffer, chunk, &|_| {
                        progress(round as f32 / probes.per_query as f32)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn visit(
        &mut self,
        mut visits: Vec<Visit>,
        visitors: &wgpu::Buffer,
        chunk: &Chunk,
        progress: Progress<'_>,
    ) -> Result<()> {
        let (search, run, gpu) = (self.search, self.run, self.search.gpu);
        // The longest go first, so that none is left running alone at the end.
        visits.sort_by_key(|visit| std::cmp::Reverse((visit.references as usize).div_ceil(TILE)));
        // A dispatch does at least one tile a workgroup, so wide data gets fewer workgroups.
        let most = (gpu.limits.busy_groups * 256 / search.quads.max(16))
            .clamp(1, gpu.limits.binding_bytes / size_of::<Visit>());
        let groups = visits.len().div_ceil(most);
        for (index, visits) in visits.chunks(visits.len().div_ceil(groups.max(1)).max(1)).enumerate() {
            let (buffer, tiles) = (gpu.upload(visits), (visits[0].references as usize).div_ceil(TILE));
            self.pacer.all(tiles, |slice| {
                let params = TileParams {
                    quads: search.quads as u32,
                    width: self.width as u32,
                    first_run_id: run.ids.start as u32,
                    first_query_id: run.chunk.ids.start as u32,
                    first_reference_id: chunk.ids.start as u32,
                    first_tile: slice.start as u32,
                    end_tile: slice.end as u32,
                };
                let buffers = [
                    &buffer,
                    visitors,
                    &run.chunk.norms,
                    &chunk.norms,
                    &self.lists,
                    &run.chunk.values,
                    &chunk.values,
                    &search.centre,
                ];
                // Halves are centred already.
                let buffers = &buffers[..buffers.len() - usize::from(self.halves.is_some())];
                let unfinished =
                    visits.partition_point(|visit| visit.references as usize > slice.start * TILE);
                let mut batch = gpu.batch();
                batch.dispatch(&self.kernel, &params, buffers, [unfinished, 1]);
                batch.finish()?;
                progress((index as f32 + slice.end as f32 / tiles as f32) / groups as f32)
            })?;
        }
        Ok(())
    }
}

/// The visits that take a range of the visitors to those of `references` that are in `chunk`.
fn visits(
    visitors: Range<usize>,
    references: Range<usize>,
    chunk: &Chunk,
    first_list: usize,
) -> impl Iterator<Item = Visit> + use<> {
    let (references, base) =
        (references.start.max(chunk.ids.start)..references.end.min(chunk.ids.end), chunk.ids.start);
    let end = if references.is_empty() { visitors.start } else { visitors.end };
    (visitors.start..end).step_by(TILE).map(move |first| Visit {
        first_visitor: first as u32,
        visitors: TILE.min(end - first) as u32,
        first_reference: (references.start - base) as u32,
        references: references.len() as u32,
        first_list: first_list as u32,
    })
}
