//! Which vertices work side by side.
//!
//! Each vertex has a seat, and `TEAM` consecutive seats are a team. A team draws one random vertex
//! for each push, and its members take that vertex and the following ones. Each member still meets
//! independent, uniform negatives, but a team reads one run of memory and not sixteen places.
//!
//! Seats go by degree, so that a team's members finish together. They do so only within a window,
//! so that a team's neighbours stay close in memory.

use rayon::prelude::*;

use crate::umap::graph::Graph;

pub const TEAM: usize = 16;
pub const WINDOW: usize = 256;

/// The vertex in each seat.
pub fn assign(graph: &Graph) -> Vec<u32> {
    let mut seats = vec![0; graph.vertices()];
    seats.par_chunks_mut(WINDOW).enumerate().with_min_len(16).for_each(|(window, seats)| {
        let first = window * WINDOW;
        for (offset, seat) in seats.iter_mut().enumerate() {
            let degree = graph.edges_of(first + offset).len().min(usize::from(u16::MAX));
            *seat = (degree * WINDOW + offset) as u32;
        }
        seats.sort_unstable();
        seats.iter_mut().for_each(|seat| *seat = first as u32 + *seat % WINDOW as u32);
    });
    seats
}
