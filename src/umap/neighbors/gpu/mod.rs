//! The search on the GPU: a scan makes shortlists, then `rerank` and `settle` finish them.

mod chunks;
mod halves;
mod kernels;
mod pairs;
mod scan;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use self::chunks::{Chunk, Chunks};
pub use self::kernels::compile;
use self::scan::{Scan, Scanned};
use super::shortlist::{Answer, Ask, Candidate, Lists, Progress, Shortlister};
use super::space::Points;
use crate::gpu::{Batch, Buffer, Gpu, Limits, Pacer};
use crate::util::error::Result;
use crate::util::ranges::spans;

const TILE: usize = 128;
/// A tile takes this many groups of four columns at a step.
const STEP_QUADS: usize = 4;
const PAIRS_PER_UNIT: usize = 1 << 16;
/// Writing this many lists costs about as much as starting another write.
const CROWD_GAP: usize = 1024;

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

/// Queries of one chunk whose lists fit one piece.
struct Run<'a> {
    chunk: &'a Chunk,
    ids: Range<usize>,
    /// Which chunk of the references that is, if the queries are the references.
    own_index: Option<usize>,
}

/// Whole tiles.
fn run_length(limits: &Limits, query_bytes: usize) -> usize {
    (limits.piece_bytes() / (TILE * query_bytes)).max(1) * TILE
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    references: Chunks<'a>,
    quads: usize,
    centre: Buffer,
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, references: Points<'a>, progress: Progress<'_>) -> Result<Self> {
        let quads = chunks::quads(references.space);
        let centre = gpu.zeroed::<[f32; 4]>(quads);
        gpu.write(&centre, 0, &references.space.centre);
        Ok(Self { gpu, references: Chunks::kept(gpu, references, progress)?, quads, centre })
    }

    fn chunk(&self, run: &Run<'_>, index: usize) -> Chunk {
        if run.own_index == Some(index) { run.chunk.clone() } else { self.references.get(index) }
    }

    /// Each shortlist's best `k` by direct distance, and a flag for each query that is in doubt.
    fn settle(&self, run: &Run<'_>, ask: Ask<'_>, scanned: Scanned) -> Result<[Buffer; 2]> {
        let (gpu, [rerank, settle], width) = (self.gpu, kernels::settling(self.gpu)?, ask.width());
        let (lists, pairs) = (&scanned.lists, run.ids.len() * width);
        let (unit_pairs, mut pacer) = (PAIRS_PER_UNIT / width * width, Pacer::new(usize::MAX));
        let mut for_pairs = |dispatch: &dyn Fn(&mut Batch<'_>, u32, u32)| {
            pacer.all(pairs.div_ceil(unit_pairs), |units| {
                let mut batch = gpu.batch();
                dispatch(
                    &mut batch,
                    (units.start * unit_pairs) as u32,
                    pairs.min(units.end * unit_pairs) as u32,
                );
                batch.finish()
            })
        };
        let distances = gpu.zeroed::<u32>(pairs);
        for &index in &scanned.chunks {
            let references = self.chunk(run, index);
            for_pairs(&|batch, first_pair, end_pair| {
                let params = RerankParams {
                    quads: self.quads as u32,
                    width: width as u32,
                    first_query: (run.ids.start - run.chunk.ids.start) as u32,
                    first_pair,
                    end_pair,
                    first_reference_id: references.ids.start as u32,
                    reference_count: references.ids.len() as u32,
                };
                let buffers = [&run.chunk.values, &references.values, lists, &distances];
                batch.for_each(&rerank, &params, &buffers, (end_pair - first_pair) as usize);
            })?;
        }
        let (nearest, doubts) =
            (gpu.zeroed::<Candidate>(run.ids.len() * ask.k), gpu.zeroed::<u32>(run.ids.len()));
        for_pairs(&|batch, first_pair, end_pair| {
            let params = SettleParams { width: width as u32, k: ask.k as u32, first_pair, end_pair };
            batch.for_each(
                &settle,
                &params,
                &[lists, &distances, &nearest, &doubts],
                (end_pair - first_pair) as usize,
            );
        })?;
        Ok([nearest, doubts])
    }
}

impl Shortlister for OnGpu<'_> {
    fn references(&self) -> Points<'_> {
        self.references.points
    }

    fn answer(&self, queries: Points<'_>, ask: Ask<'_>, progress: Progress<'_>) -> Result<Answer> {
        let (gpu, is_own) = (self.gpu, queries.same_as(&self.references.points));
        let streamed = Chunks::streamed(gpu, queries)?;
        let chunks = if is_own { &self.references } else { &streamed };
        // Fragments cannot be gathered by probes, and packing does not pay for a few queries.
        let on_halves = gpu.limits.cooperative_matrices
            && ask.shortlist.is_some()
            && ask.probes.is_none()
            && 16 * queries.len() >= self.references.points.len();
        let query_bytes = (ask.width() * size_of::<Candidate>())
            .max(ask.probes.map_or(0, |probes| probes.per_query * size_of::<u32>()));
        let run_queries = run_length(&gpu.limits, query_bytes);

        let mut answer = Answer { nearest: Lists::blank(queries.len(), ask.k), doubtful: Vec::new() };
        for index in 0..chunks.spans.len() {
            let chunk = &chunks.get(index);
            for ids in spans(chunk.ids.clone(), run_queries) {
                let progress =
                    |done| progress((ids.start as f32 + done * ids.len() as f32) / queries.len() as f32);
                let run = Run { chunk, ids: ids.clone(), own_index: is_own.then_some(index) };
                let scanned = Scan::run(self, &run, on_halves, ask, &progress)?;
                let lists = if ask.shortlist.is_some() {
                    let [nearest, doubts] = self.settle(&run, ask, scanned)?;
                    let doubts = ids.clone().zip(gpu.read::<u32>(&doubts, ids.len())?);
                    answer.doubtful.extend(doubts.filter(|doubt| doubt.1 != 0).map(|doubt| doubt.0));
                    nearest
                } else {
                    scanned.lists
                };
                gpu.read_into(&lists, answer.nearest.of_run(&ids))?;
                // Only a search of the rows among themselves goes on to a graph.
                let kept = is_own.then(|| gpu.keep([lists])).flatten();
                answer.nearest.runs.push((ids, kept.map(|[lists]| lists)));
            }
        }
        Ok(answer)
    }

    fn refresh(&self, lists: &Lists, queries: &[usize]) {
        for (ids, buffer) in lists.runs.iter().filter_map(|(ids, kept)| Some((ids, kept.as_ref()?))) {
            let [first, end] = [ids.start, ids.end].map(|id| queries.partition_point(|&query| query < id));
            // A few far-apart lists are written one by one, and a crowd at once.
            for crowd in queries[first..end].chunk_by(|a, b| b - a < CROWD_GAP) {
                let changed = crowd[0] * lists.width..(crowd[crowd.len() - 1] + 1) * lists.width;
                self.gpu.write(buffer, changed.start - ids.start * lists.width, &lists.candidates[changed]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_million_lists_of_256_are_cut_into_runs_that_a_kernel_can_index() {
        const ROWS: usize = 10_000_000;
        const WIDTH: usize = 256 + 256 / 8;
        for gpu in crate::testing::small_and_huge_gpus() {
            let length = run_length(&gpu.limits, WIDTH * size_of::<Candidate>());
            let (entries, grid) = (length * WIDTH, crate::gpu::grid_for(length * WIDTH));
            assert!(
                entries * size_of::<Candidate>() <= gpu.limits.piece_bytes()
                    && entries < 1 << 31
                    && ROWS * WIDTH > 1 << 31
            );
            assert!(grid.iter().all(|&side| side <= 65_535) && 64 * grid[0] * grid[1] >= entries);
            assert!(!pairs::fit(&gpu, ROWS, WIDTH));
        }
    }
}
