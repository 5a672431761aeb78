//! A set of table rows. It does not depend on any map, so it outlasts every rerun.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    Replace,
    Add,
    Subtract,
}

#[derive(Clone, Debug)]
pub struct Selection {
    is_selected: Vec<bool>,
    count: usize,
}

impl Selection {
    pub fn none_of(rows: usize) -> Self {
        Self { is_selected: vec![false; rows], count: 0 }
    }

    /// `rows` pairs a row with whether it was picked. Skipping the others instead would cost a
    /// mispredicted branch for each.
    pub fn combine(&mut self, how: Combine, rows: impl IntoIterator<Item = (usize, bool)>) {
        if how == Combine::Replace {
            self.is_selected.fill(false);
        }
        let adds = how != Combine::Subtract;
        rows.into_iter().for_each(|(row, picked)| {
            self.is_selected[row] = (picked & adds) | (!picked & self.is_selected[row]);
        });
        self.count = self.is_selected.iter().filter(|&&selected| selected).count();
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn contains(&self, row: usize) -> bool {
        self.is_selected[row]
    }

    pub fn rows(&self) -> Vec<u32> {
        (0..).zip(&self.is_selected).filter(|row| *row.1).map(|row| row.0).collect()
    }
}
