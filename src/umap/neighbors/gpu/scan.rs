//! Deals the work out to `distance_tiles`: a workgroup takes one `Visit`.
//!
//! No two visits of a dispatch share a list. In an exact search of few queries, the references are
//! cut into stripes with lists of their own, to keep the GPU busy. With probes, there is a round of
//! visits for each query's first cell, another for its second, and so on.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::chunks::Chunk;
use super::{OnGpu, Run, TILE, halves, kernels, pairs};
use crate::gpu::{Buffer, Kernel, Pacer};
use crate::umap::neighbors::probes::Probes;
use crate::umap::neighbors::shortlist::{Ask, Candidate, Progress};
use crate::util::error::Result;
use crate::util::ranges::spans;

const MAX_STRIPES: usize = 32;

/// Up to a tile of queries, and the references that they meet. `Visit` in `shaders/neighbors/tile.wgsl`.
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

pub(super) struct Scanned {
    /// The run's lists, each sorted by the form's own distance.
    pub lists: Buffer,
    /// The chunks of references that the run has met.
    pub chunks: Vec<usize>,
}

pub(super) struct Scan<'a> {
    search: &'a OnGpu<'a>,
    run: &'a Run<'a>,
    /// The run's chunk in f16, if the references are to be too.
    halves: Option<Chunk>,
    width: usize,
    kernel: Kernel,
    lists: Buffer,
    pacer: Pacer,
}

impl<'a> Scan<'a> {
    pub fn run(
        search: &'a OnGpu<'a>,
        run: &'a Run<'a>,
        on_halves: bool,
        ask: Ask<'_>,
        progress: Progress<'_>,
    ) -> Result<Scanned> {
        let (gpu, width) = (search.gpu, ask.width());
        let by_pairs = run.own_index.is_some()
            && run.ids.len() == search.references.points.len()
            && ask.shortlist.is_some()
            && ask.probes.is_none()
            && pairs::fit(gpu, run.ids.len(), width);
        let entries = run.ids.len() * width;
        let stripes = match ask.probes {
            Some(_) => 1,
            None if by_pairs => 1,
            None => (gpu.limits.busy_groups / run.ids.len().div_ceil(TILE))
                .min(search.references.points.len() / (8 * width).max(TILE))
                .min(gpu.limits.piece_bytes() / (entries * size_of::<Candidate>()))
                .clamp(1, MAX_STRIPES),
        };
        let lists = gpu.zeroed::<Candidate>(stripes * entries);
        let mut batch = gpu.batch();
        batch.for_each(
            &kernels::clear_lists(gpu)?,
            &((stripes * entries) as u32),
            &[&lists],
            stripes * entries,
        );
        batch.finish()?;

        let halves = on_halves.then(|| halves::pack(search, run.chunk)).transpose()?;
        if by_pairs {
            pairs::scan(search, halves.as_ref().unwrap_or(run.chunk), on_halves, width, &lists, progress)?;
            return Ok(Scanned { lists, chunks: vec![0] });
        }

        let [kernel, merge] = kernels::scanning(gpu, ask.form, on_halves)?;
        // The most loop iterations that one tile can take, with 8-lane subgroups.
        let tile_iterations = 4 * search.quads + 80 * width + 1000;
        let mut scan = Self {
            search,
            run,
            halves,
            width,
            kernel,
            lists,
            pacer: Pacer::new(gpu.limits.loop_budget / tile_iterations),
        };
        let chunks = match ask.probes {
            Some(probes) => scan.probed(probes, progress)?,
            None => scan.striped(stripes, progress)?,
        };
        if stripes == 1 {
            return Ok(Scanned { lists: scan.lists, chunks });
        }
        let merged = gpu.zeroed::<Candidate>(entries);
        let params =
            MergeParams { width: width as u32, stripes: stripes as u32, stripe_entries: entries as u32 };
        let mut batch = gpu.batch();
        batch.for_each(&merge, &params, &[&scan.lists, &merged], stripes * entries);
        batch.finish()?;
        Ok(Scanned { lists: merged, chunks })
    }

    fn striped(&mut self, stripes: usize, progress: Progress<'_>) -> Result<Vec<usize>> {
        let (search, queries) = (self.search, self.run.ids.len());
        let visitors = search.gpu.upload(&self.run.ids.clone().map(|id| id as u32).collect::<Vec<_>>());
        for index in 0..search.references.spans.len() {
            let chunk = match &self.halves {
                Some(own) if self.run.own_index == Some(index) => own.clone(),
                Some(_) => halves::pack(search, &search.chunk(self.run, index))?,
                None => search.chunk(self.run, index),
            };
            let Range { start, end } = chunk.ids;
            let stripes =
                spans(start..end, (end - start).div_ceil(stripes).next_multiple_of(TILE)).enumerate();
            let visits =
                stripes.flat_map(|(stripe, ids)| visits(0..queries, ids, &chunk.ids, stripe * queries));
            self.visit(visits.collect(), &visitors, &chunk, &|done| {
                progress((start as f32 + done * (end - start) as f32) / search.references.points.len() as f32)
            })?;
        }
        Ok((0..search.references.spans.len()).collect())
    }

    fn probed(&mut self, probes: &Probes<'_>, progress: Progress<'_>) -> Result<Vec<usize>> {
        let (search, run) = (self.search, self.run);
        // For each round: its visitors, and its visits to each chunk.
        let plan = |round| {
            let visitors = probes.visitors(run.ids.clone(), round..round + 1);
            let to_chunk = |chunk: &Range<usize>| -> Vec<Visit> {
                let first = probes.cell_starts.partition_point(|&start| start <= chunk.start) - 1;
                let cells =
                    (first..probes.cell_count()).take_while(|&cell| probes.cell_starts[cell] < chunk.end);
                let to_cell = |cell: usize| {
                    visits(
                        visitors.starts[cell]..visitors.starts[cell + 1],
                        probes.references_in(cell),
                        chunk,
                        0,
                    )
                };
                cells.flat_map(to_cell).collect()
            };
            let visits: Vec<_> = search.references.spans.iter().map(to_chunk).collect();
            (visitors.ids, visits)
        };
        let rounds: Vec<_> = (0..probes.per_query).into_par_iter().map(plan).collect();
        let mut rounds: Vec<_> =
            rounds.into_iter().map(|(ids, visits)| (search.gpu.upload(&ids), visits)).collect();

        let mut chunks: Vec<usize> = (0..search.references.spans.len()).collect();
        chunks.retain(|&index| rounds.iter().any(|round| !round.1[index].is_empty()));
        // Each row's own cell goes first, so that the others meet tight thresholds.
        chunks.sort_by_key(|&index| run.own_index != Some(index));
        let (total, mut done) = (rounds.iter().flat_map(|round| &round.1).map(Vec::len).sum::<usize>(), 0);
        for &index in &chunks {
            let chunk = search.chunk(run, index);
            for (visitors, visits) in &mut rounds {
                let (visits, fraction) = (std::mem::take(&mut visits[index]), done as f32 / total as f32);
                done += visits.len();
                self.visit(visits, visitors, &chunk, &|_| progress(fraction))?;
            }
        }
        Ok(chunks)
    }

    fn visit(
        &mut self,
        mut visits: Vec<Visit>,
        visitors: &Buffer,
        chunk: &Chunk,
        progress: Progress<'_>,
    ) -> Result<()> {
        let (search, run, gpu) = (self.search, self.run, self.search.gpu);
        let queries = self.halves.as_ref().unwrap_or(run.chunk);
        // The longest go first, so that none is left running alone at the end.
        visits.sort_by_key(|visit| std::cmp::Reverse((visit.references as usize).div_ceil(TILE)));
        // A dispatch does at least one tile a workgroup, so wide data gets fewer workgroups.
        let most = (gpu.limits.busy_groups * 256 / search.quads.max(16))
            .clamp(1, gpu.limits.piece_bytes() / size_of::<Visit>());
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
                    &queries.norms,
                    &chunk.norms,
                    &self.lists,
                    &queries.values,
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
    chunk: &Range<usize>,
    first_list: usize,
) -> impl Iterator<Item = Visit> + use<> {
    let (references, base) = (references.start.max(chunk.start)..references.end.min(chunk.end), chunk.start);
    let end = if references.is_empty() { visitors.start } else { visitors.end };
    (visitors.start..end).step_by(TILE).map(move |first| Visit {
        first_visitor: first as u32,
        visitors: TILE.min(end - first) as u32,
        first_reference: (references.start - base) as u32,
        references: references.len() as u32,
        first_list: first_list as u32,
    })
}
