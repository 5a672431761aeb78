//! A weighted sample of the rows of some groups, and a field's values in that sample.

use crate::table::{Categories, Field, Numbers, Table};
use crate::util::buckets::into_buckets;
use crate::util::random;

/// Stands for a table row that is in no group.
pub const NO_GROUP: u32 = u32::MAX;

/// A fixed sample of each group's rows. A small group is taken whole, so a sampled row has a weight.
pub struct GroupSample {
    /// The sampled table rows.
    pub rows: Vec<u32>,
    /// The group of each sampled row.
    pub groups: Vec<u32>,
    /// For each group, how many of its rows each sampled row stands for.
    pub weights: Vec<f64>,
    /// For each table row, its index in `rows`, or `u32::MAX`.
    index_of_row: Vec<u32>,
}

impl GroupSample {
    /// `group_of_row` has a number below `group_count`, or `NO_GROUP`, for each table row.
    pub fn new(group_of_row: &[u32], group_count: usize, max_rows_per_group: usize) -> Self {
        let grouped = group_of_row.iter().copied().zip(0u32..).filter(|&(group, _)| group != NO_GROUP);
        let (starts, members) = into_buckets(group_count, grouped);
        let mut sample = Self {
            rows: Vec::new(),
            groups: Vec::new(),
            weights: Vec::new(),
            index_of_row: vec![u32::MAX; group_of_row.len()],
        };
        for group in 0..group_count {
            let members = &members[starts[group]..starts[group + 1]];
            let picks = random::sample(members.len(), max_rows_per_group);
            sample.weights.push(members.len() as f64 / picks.len().max(1) as f64);
            for pick in picks {
                let row = members[pick as usize];
                sample.index_of_row[row as usize] = sample.rows.len() as u32;
                sample.rows.push(row);
                sample.groups.push(group as u32);
            }
        }
        sample
    }

    /// The weight of the sampled row with this index.
    pub fn weight(&self, index: usize) -> f64 {
        self.weights[self.groups[index] as usize]
    }
}

/// The values that a field has in a `GroupSample`.
pub struct SampledField {
    pub field: Field,
    pub name: String,
    /// The number or category code of each sampled row, NaN where it is missing.
    pub values: Vec<f64>,
    /// The finite values in ascending order, each with the index of its sampled row.
    pub sorted: Vec<(f64, u32)>,
    /// The name of each code, if the field is categorical.
    pub levels: Option<Vec<String>>,
}

impl SampledField {
    pub fn of_numbers(table: &Table, field: Field, numbers: Numbers<'_>, sample: &GroupSample) -> Self {
        let values = match numbers {
            Numbers::All(numbers) => sample.rows.iter().map(|&row| numbers[row as usize]).collect(),
            Numbers::Nonzero(entries) => {
                let mut values = vec![0.0; sample.rows.len()];
                for &(row, number) in entries {
                    if let Some(value) = values.get_mut(sample.index_of_row[row as usize] as usize) {
                        *value = number;
                    }
                }
                values
            }
        };
        Self::new(table, field, values, None)
    }

    pub fn of_categories(table: &Table, field: Field, categories: &Categories, sample: &GroupSample) -> Self {
        let values = sample.rows.iter().map(|&row| categories.code_as_number(row as usize)).collect();
        Self::new(table, field, values, Some(categories.names.clone()))
    }

    fn new(table: &Table, field: Field, values: Vec<f64>, levels: Option<Vec<String>>) -> Self {
        let mut sorted: Vec<(f64, u32)> =
            values.iter().copied().zip(0..).filter(|(value, _)| value.is_finite()).collect();
        sorted.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Self { field, name: table.field_name(field), values, sorted, levels }
    }

    /// The runs of equal values in `sorted`.
    pub fn ties(&self) -> impl Iterator<Item = &[(f64, u32)]> {
        self.sorted.chunk_by(|(a, _), (b, _)| a == b)
    }
}
