//! Undo and redo, by keeping a snapshot of the whole state for each step.

use std::collections::VecDeque;

const MAX_STEPS: usize = 200;
/// The memory that all steps may take, assuming that each holds a map of eight bytes a row.
const BUDGET_BYTES: usize = 512 << 20;

/// The undo and redo stacks. The current state is not held here.
pub struct History<State> {
    /// Earlier states, oldest first, each with the name of the change that followed it.
    past: VecDeque<(&'static str, State)>,
    /// States that were undone, each with the name of the change that led to it.
    future: Vec<(&'static str, State)>,
    max_steps: usize,
    /// Whether the last step is a gesture that is still under way, such as the drag of a slider.
    is_in_gesture: bool,
}

impl<State> History<State> {
    /// An empty history for a table of `rows` rows. The larger the table, the fewer steps are kept.
    pub fn for_rows(rows: usize) -> Self {
        let max_steps = (BUDGET_BYTES / (8 * rows.max(1))).clamp(10, MAX_STEPS);
        Self { past: VecDeque::new(), future: Vec::new(), max_steps, is_in_gesture: false }
    }

    /// Records the state `before` the change called `name`, and clears the redo stack.
    pub fn record(&mut self, name: &'static str, before: State) {
        if self.past.len() == self.max_steps {
            self.past.pop_front();
        }
        self.past.push_back((name, before));
        self.future.clear();
        self.is_in_gesture = false;
    }

    /// Records one of the many small changes of a gesture. Consecutive changes with the same `name` make one step,
    /// until `end_gesture` is called.
    pub fn record_gesture(&mut self, name: &'static str, before: State) {
        let continues_gesture = self.is_in_gesture && self.past.back().is_some_and(|(last, _)| *last == name);
        if !continues_gesture {
            self.record(name, before);
        }
        self.is_in_gesture = true;
    }

    pub fn end_gesture(&mut self) {
        self.is_in_gesture = false;
    }

    /// The name and the resulting state of the next redo if `forward`, or else of the next undo.
    pub fn peek(&self, forward: bool) -> Option<(&'static str, &State)> {
        let (name, state) = if forward { self.future.last()? } else { self.past.back()? };
        Some((*name, state))
    }

    /// Redoes one step if `forward`, or else undoes one. Keeps `current` and returns the state that replaces it.
    pub fn step(&mut self, forward: bool, current: State) -> Option<State> {
        let (name, state) = if forward { self.future.pop()? } else { self.past.pop_back()? };
        if forward {
            self.past.push_back((name, current));
        } else {
            self.future.push((name, current));
        }
        self.is_in_gesture = false;
        Some(state)
    }
}
