//! Undo and redo, by keeping whole states.

use std::collections::VecDeque;

const MOST_STEPS: usize = 200;
/// A step may hold a map, of eight bytes a row.
const BUDGET_BYTES: usize = 512 << 20;

pub struct History<State> {
    /// Each with the name of the change that followed it.
    past: VecDeque<(&'static str, State)>,
    future: Vec<(&'static str, State)>,
    room: usize,
    /// Whether more of the last change belongs to its step, as the rest of a drag does.
    is_open: bool,
}

impl<State> History<State> {
    pub fn for_rows(rows: usize) -> Self {
        let room = (BUDGET_BYTES / (8 * rows.max(1))).clamp(10, MOST_STEPS);
        Self { past: VecDeque::new(), future: Vec::new(), room, is_open: false }
    }

    /// To be called before a change.
    pub fn record(&mut self, name: &'static str, before: State) {
        if self.past.len() == self.room {
            self.past.pop_front();
        }
        self.past.push_back((name, before));
        self.future.clear();
        self.is_open = false;
    }

    /// As `record`, for a change that comes in many small ones. They are one step, until `end_gesture`.
    pub fn record_gesture(&mut self, name: &'static str, before: State) {
        if !(self.is_open && self.next(false).is_some_and(|(last, _)| last == name)) {
            self.record(name, before);
        }
        self.is_open = true;
    }

    pub fn end_gesture(&mut self) {
        self.is_open = false;
    }

    /// The step that undoing, or redoing, would take.
    pub fn next(&self, forward: bool) -> Option<(&'static str, &State)> {
        if forward { self.future.last() } else { self.past.back() }.map(|(name, state)| (*name, state))
    }

    /// Trades today's state for that of the next step.
    pub fn step(&mut self, forward: bool, today: State) -> Option<State> {
        let (name, state) = if forward { self.future.pop() } else { self.past.pop_back() }?;
        if forward {
            self.past.push_back((name, today))
        } else {
            self.future.push((name, today))
        }
        self.is_open = false;
        Some(state)
    }
}
