//! Twin of `shaders/layout/epoch.wgsl`, with SIMD across the vertices of a window.
//!
//! One vertex's forces form a chain, each waiting for the last. So a window moves together: first
//! each vertex's first pull, then each one's first push, and so on. With the busiest teams first,
//! those still at work are a prefix, and every step is a few plain loops over it. They are kept
//! short, since a processor overlaps the rounds of a short loop and not those of a long one.
//! Nothing is fused, so the bits do not depend on the instruction set.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::density::{Moments, Radius};
use super::firings::{Firings, Walk};
use super::forces::{CLIP, Forces, TOUCHING};
use super::seats::{TEAM, WINDOW};
use super::thin::firing_rate;
use super::{Layout, Optimiser};
use crate::linalg::{Matrix, prefetch};
use crate::umap::power::{log2, two_to};
use crate::util::error::Result;
use crate::util::random;

const TEAMS: usize = WINDOW / TEAM;

/// A value for each vertex of a window.
type Lanes<T> = [T; WINDOW];

pub struct OnCpu<'a> {
    layout: &'a Layout<'a>,
    seats: Vec<u32>,
    dimensions: usize,
    /// The positions, and then the first ones again, so that a team's run of negatives can wrap round.
    current: Vec<f32>,
    spare: Vec<f32>,
}

impl<'a> OnCpu<'a> {
    pub fn new(layout: &'a Layout<'a>, seats: Vec<u32>, start: &Matrix) -> Self {
        let (values, dimensions) = (start.values(), start.columns());
        let current: Vec<f32> =
            values.iter().chain(values.iter().cycle().take(TEAM * dimensions)).copied().collect();
        Self { layout, seats, dimensions, spare: current.clone(), current }
    }
}

impl Optimiser for OnCpu<'_> {
    fn advance(&mut self, epochs: Range<usize>) -> Result<()> {
        let (layout, dimensions, simd) = (self.layout, self.dimensions, pulp::Arch::new());
        for epoch in epochs {
            let measured = layout.density_in(epoch).map(|density| {
                let radii = density.radii(layout, &self.current, dimensions);
                (density.moments(&radii), radii)
            });
            let (next, wrapped) = self.spare.split_at_mut(self.seats.len() * dimensions);
            let (windows, previous) = (next.par_chunks_mut(WINDOW * dimensions), &self.current[..]);
            windows.zip(self.seats.par_chunks(WINDOW)).enumerate().for_each_init(
                || Window::new(dimensions),
                |window, (index, (next, seats))| {
                    simd.dispatch(Move {
                        window,
                        layout,
                        epoch,
                        first: index * WINDOW,
                        seats,
                        previous,
                        next,
                        density: measured.as_ref(),
                    });
                },
            );
            layout.follow(next, dimensions);
            wrapped.iter_mut().zip(next.iter().cycle()).for_each(|(copy, &value)| *copy = value);
            std::mem::swap(&mut self.current, &mut self.spare);
        }
        Ok(())
    }

    fn positions(&self) -> Result<Matrix> {
        Ok(Matrix::from_values(self.dimensions, self.current[..self.seats.len() * self.dimensions].to_vec()))
    }
}

/// Scratch space. A team's members are in consecutive lanes.
#[repr(C, align(64))]
struct Window {
    vertices: Lanes<u32>,
    is_thin: Lanes<bool>,
    walk_lengths: Lanes<u32>,
    /// Each walk over `Firings::targets`: its next place, and the range that it wraps within.
    places: Lanes<u32>,
    starts: Lanes<u32>,
    ends: Lanes<u32>,
    /// The learning rate of this firing. 0 for a vertex that has finished, or sits this firing out.
    rates: Lanes<f32>,
    squares: Lanes<f32>,
    coefficients: Lanes<f32>,
    /// For each team: its key, and the first of its next negatives.
    keys: [u32; TEAMS],
    negatives: [u32; TEAMS],
    axes: Vec<Axis>,
    teams: Vec<Team>,
    firings: Firings,
}

#[derive(Clone)]
#[repr(C, align(64))]
struct Axis {
    own: Lanes<f32>,
    /// Where the vertex that each one is about to meet was.
    other: Lanes<f32>,
}

struct Team {
    /// Its place among the window's seats.
    index: usize,
    key: u32,
    longest_walk: u32,
}

/// One window's part of an epoch.
struct Move<'a> {
    window: &'a mut Window,
    layout: &'a Layout<'a>,
    epoch: usize,
    first: usize,
    seats: &'a [u32],
    previous: &'a [f32],
    next: &'a mut [f32],
    density: Option<&'a (Moments, Vec<Radius>)>,
}

impl pulp::WithSimd for Move<'_> {
    type Output = ();

    /// Everything below is inlined, and so compiled once for each instruction set.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        self.line_up();
        let Self { window, layout, epoch, first, seats, previous, next, density } = self;
        if density.is_some() {
            window.firings.weigh(layout.graph);
        }
        let (forces, rate, dimensions) = (layout.forces, layout.rate(epoch), window.axes.len());
        window.draw_negatives(window.teams.len(), 0, previous);
        for firing in 0..window.teams[0].longest_walk {
            let teams = window.teams.iter().take_while(|team| team.longest_walk > firing).count();
            window.fetch_neighbors(teams * TEAM, firing, rate, previous);
            if !layout.followers.is_empty() {
                window.ignore_copies(teams * TEAM, previous);
            }
            match density {
                Some((moments, radii)) => window.pull_with_density(teams * TEAM, forces, moments, radii),
                None => window.apply::<true>(teams * TEAM, forces),
            }
            for drawn in firing * forces.negatives..(firing + 1) * forces.negatives {
                window.fetch_negatives(teams, first, previous);
                window.draw_negatives(teams, drawn + 1, previous);
                window.apply::<false>(teams * TEAM, forces);
            }
        }
        for (place, team) in window.teams.iter().enumerate() {
            for (lane, &vertex) in (place * TEAM..(place + 1) * TEAM).zip(&seats[team.index * TEAM..]) {
                let out = &mut next[(vertex as usize - first) * dimensions..][..dimensions];
                out.iter_mut().zip(&window.axes).for_each(|(out, axis)| *out = axis.own[lane]);
            }
        }
    }
}

impl Move<'_> {
    #[inline(always)]
    fn line_up(&mut self) {
        let (window, layout, dimensions) =
            (&mut *self.window, self.layout, self.next.len() / self.seats.len());
        window.firings.find(
            layout,
            self.epoch,
            self.first..self.first + self.seats.len(),
            self.previous,
            dimensions,
        );
        window.teams.clear();
        let (mut walks, epoch_key) = ([Walk::default(); WINDOW], layout.epoch_key(self.epoch));
        for (index, (members, walks)) in self.seats.chunks(TEAM).zip(walks.chunks_mut(TEAM)).enumerate() {
            let (key, mut longest_walk) = (random::draw(epoch_key, (self.first / TEAM + index) as u32), 0);
            for (&vertex, walk) in members.iter().zip(walks) {
                *walk = window.firings.walk(layout.graph, vertex as usize, key);
                longest_walk = longest_walk.max(walk.length);
            }
            window.teams.push(Team { index, key, longest_walk });
        }
        window.teams.reverse();
        window.teams.sort_unstable_by_key(|team| std::cmp::Reverse(team.longest_walk));
        for (place, team) in window.teams.iter().enumerate() {
            window.keys[place] = team.key;
            for (lane, seat) in (place * TEAM..(place + 1) * TEAM).zip(team.index * TEAM..) {
                // An empty seat has a walk of no length.
                let (vertex, walk) = (self.seats.get(seat).copied().unwrap_or(0), walks[seat]);
                (window.vertices[lane], window.walk_lengths[lane]) = (vertex, walk.length);
                window.is_thin[lane] = layout.is_thin[vertex as usize];
                (window.places[lane], window.starts[lane], window.ends[lane]) =
                    (walk.first, walk.start, walk.end);
                let point = &self.previous[vertex as usize * dimensions..];
                window.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.own[lane] = value);
            }
        }
    }
}

impl Window {
    fn new(dimensions: usize) -> Self {
        let (integers, floats) = ([0; WINDOW], [0.0; WINDOW]);
        Self {
            vertices: integers,
            is_thin: [false; WINDOW],
            walk_lengths: integers,
            places: integers,
            starts: integers,
            ends: integers,
            rates: floats,
            squares: floats,
            coefficients: floats,
            keys: [0; TEAMS],
            negatives: [0; TEAMS],
            axes: vec![Axis { own: floats, other: floats }; dimensions],
            teams: Vec::new(),
            firings: Firings::default(),
        }
    }

    #[inline(always)]
    fn fetch_neighbors(&mut self, lanes: usize, firing: u32, rate: f32, previous: &[f32]) {
        let (lanes, targets) = (lanes.min(WINDOW), &self.firings.targets[..]);
        for lane in 0..lanes {
            let place = self.places[lane] + u32::from(firing > 0);
            self.places[lane] = if place >= self.ends[lane] { self.starts[lane] } else { place };
            self.rates[lane] = if firing < self.walk_lengths[lane] { rate } else { 0.0 };
        }
        let (places, dimensions) = (&self.places[..lanes], self.axes.len());
        if let [x, y] = &mut self.axes[..] {
            // Gather instructions were measured, and are slower.
            for ((x, y), &place) in x.other.iter_mut().zip(&mut y.other).zip(places) {
                [*x, *y] = previous.as_chunks().0[targets[place as usize] as usize];
            }
            return;
        }
        for (lane, &place) in places.iter().enumerate() {
            let point = &previous[targets[place as usize] as usize * dimensions..];
            self.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.other[lane] = value);
        }
    }

    /// An edge to a copy does not fire. A copy stands where the vertex has just been, so its pull would overshoot,
    /// and its pushes have nothing to balance them: either drives both out of the map. Two axes tell a copy.
    #[inline(always)]
    fn ignore_copies(&mut self, lanes: usize, previous: &[f32]) {
        let dimensions = self.axes.len();
        for lane in 0..lanes.min(WINDOW) {
            let home = &previous[self.vertices[lane] as usize * dimensions..];
            if [0, dimensions - 1].iter().all(|&axis| self.axes[axis].other[lane] == home[axis]) {
                self.rates[lane] = 0.0;
            }
        }
    }

    /// One step ahead, so that they arrive in the cache while the last ones push.
    #[inline(always)]
    fn draw_negatives(&mut self, teams: usize, drawn: u32, previous: &[f32]) {
        let dimensions = self.axes.len();
        let vertices = (previous.len() / dimensions - TEAM) as u32;
        for (first, &key) in self.negatives.iter_mut().zip(&self.keys) {
            *first = random::below(random::draw(key, drawn), vertices);
        }
        for &first in self.negatives.iter().take(teams) {
            (0..=2).for_each(|line| prefetch(previous, first as usize * dimensions + 16 * line));
        }
    }

    #[inline(always)]
    fn fetch_negatives(&mut self, teams: usize, first_vertex: usize, previous: &[f32]) {
        let dimensions = self.axes.len();
        let vertices = previous.len() / dimensions - TEAM;
        let firsts = &self.negatives[..teams];
        if let [x, y] = &mut self.axes[..] {
            let outs = x.other.as_chunks_mut::<TEAM>().0.iter_mut().zip(y.other.as_chunks_mut::<TEAM>().0);
            for ((xs, ys), &first) in outs.zip(firsts) {
                let points = &previous[2 * first as usize..][..2 * TEAM];
                (*xs, *ys) = (from_fn(|lane| points[2 * lane]), from_fn(|lane| points[2 * lane + 1]));
            }
        } else {
            for lane in 0..teams * TEAM {
                let point = &previous[(firsts[lane / TEAM] as usize + lane % TEAM) * dimensions..];
                self.axes.iter_mut().zip(point).for_each(|(axis, &value)| axis.other[lane] = value);
            }
        }
        // A vertex that drew itself is not pushed: it meets itself where it is now.
        for (place, first) in firsts.iter().map(|&first| first as usize).enumerate() {
            if (first + TEAM).wrapping_sub(first_vertex) < WINDOW + TEAM || first + TEAM > vertices {
                for (lane, other) in (place * TEAM..(place + 1) * TEAM).zip(first..) {
                    if self.vertices[lane] as usize == if other < vertices { other } else { other % vertices }
                    {
                        self.axes.iter_mut().for_each(|axis| axis.other[lane] = axis.own[lane]);
                    }
                }
            }
        }
    }

    fn pull_with_density(&mut self, lanes: usize, forces: Forces, moments: &Moments, radii: &[Radius]) {
        for lane in 0..lanes.min(WINDOW) {
            if self.rates[lane] == 0.0 {
                continue;
            }
            let (place, offset) =
                (self.places[lane] as usize, |axis: &Axis| axis.own[lane] - axis.other[lane]);
            let square = self.axes.iter().map(offset).fold(TOUCHING, |sum, offset| sum + offset * offset);
            let ends = [self.vertices[lane], self.firings.targets[place]].map(|end| radii[end as usize]);
            let coefficients = [
                forces.attraction(square, forces.scaled(square)),
                moments.force(ends, self.firings.weights[place], square, forces),
            ];
            self.rates[lane] = firing_rate(self.rates[lane], coefficients[0], self.is_thin[lane]);
            for axis in &mut self.axes {
                let [pull, spread] =
                    coefficients.map(|coefficient| (coefficient * offset(axis)).clamp(-CLIP, CLIP));
                axis.own[lane] += 2.0 * self.rates[lane] * (pull + spread);
            }
        }
    }

    #[inline(always)]
    fn apply<const PULLS: bool>(&mut self, lanes: usize, forces: Forces) {
        let lanes = lanes.min(WINDOW) / TEAM * TEAM;
        let (squares, coefficients) = (&mut self.squares[..lanes], &mut self.coefficients[..lanes]);
        for (index, axis) in self.axes.iter().enumerate() {
            for ((square, own), other) in squares.iter_mut().zip(&axis.own).zip(&axis.other) {
                *square = if index == 0 { TOUCHING } else { *square } + (own - other) * (own - other);
            }
        }
        for (coefficient, &square) in coefficients.iter_mut().zip(&*squares) {
            *coefficient = forces.b * log2(square);
        }
        for coefficient in &mut *coefficients {
            *coefficient = forces.a * two_to(*coefficient);
        }
        for (coefficient, &square) in coefficients.iter_mut().zip(&*squares) {
            *coefficient = if PULLS {
                forces.attraction(square, *coefficient)
            } else {
                forces.repulsion(square, *coefficient)
            };
        }
        if PULLS {
            for ((rate, &attraction), &is_thin) in
                self.rates.iter_mut().zip(&*coefficients).zip(&self.is_thin)
            {
                *rate = firing_rate(*rate, attraction, is_thin);
            }
        }
        for Axis { own, other } in &mut self.axes {
            for (((own, other), coefficient), rate) in
                own.iter_mut().zip(other).zip(&*coefficients).zip(&self.rates)
            {
                *own += if PULLS { 2.0 * rate } else { *rate }
                    * (coefficient * (*own - *other)).clamp(-CLIP, CLIP);
            }
        }
    }
}
