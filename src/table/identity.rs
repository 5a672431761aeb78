//! Finds a table's rows again after its file was sorted, filtered, extended or edited.
//!
//! A row is known by its id, and by a hash of its other cells. An id is believed only if the hashes do not contradict
//! it, since programs number rows afresh after sorting them. Rows that are equal in every cell keep their order.

use std::collections::{HashMap, HashSet, VecDeque};

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::column::Data;
use super::{Column, ColumnKind, Role, Table};
use crate::util::error::{Error, Result};
use crate::util::text::{counted, grouped};

/// Autosaves store this, so the hashes must stay the same from release to release.
#[derive(Debug)]
pub struct RowIdentity {
    /// The columns that `contents` is made from. None, if the features are not in memory and the rest says too little.
    pub content_columns: Vec<String>,
    /// A hash for each row.
    pub contents: Vec<u64>,
    /// Each column that names every row differently, with a hash for each row.
    pub ids: Vec<(String, Vec<u64>)>,
}

/// Where the rows of a table are in a later version of it.
#[derive(Debug, PartialEq)]
pub struct RowMoves {
    /// The new index of each old row, or `None` if the row is gone.
    pub new_rows: Vec<Option<u32>>,
    pub new_row_count: usize,
    /// Whether the table holds the very same rows, in whatever order.
    pub is_same_data: bool,
}

impl RowMoves {
    pub fn none(rows: usize) -> Self {
        Self { new_rows: (0..rows as u32).map(Some).collect(), new_row_count: rows, is_same_data: true }
    }

    pub fn has_moved(&self) -> bool {
        self.new_rows.len() != self.new_row_count
            || (0..).zip(&self.new_rows).any(|(old, &new)| Some(old) != new)
    }

    /// From one value for each old row, one for each new row. A row that was added gets `missing`.
    pub fn apply<T: Clone>(&self, values: impl IntoIterator<Item = T>, missing: T) -> Vec<T> {
        let mut moved = vec![missing; self.new_row_count];
        for (value, new_row) in values.into_iter().zip(&self.new_rows) {
            if let Some(new_row) = new_row {
                moved[*new_row as usize] = value;
            }
        }
        moved
    }
}

impl RowIdentity {
    pub fn of(table: &Table) -> Result<Self> {
        let (mut ids, mut others, mut has_features_on_disk) = (Vec::new(), Vec::new(), false);
        for (column, &role) in table.columns.iter().zip(&table.roles) {
            if matches!(column.data, Data::OnDisk(_)) {
                has_features_on_disk |= role == Role::Feature;
            } else if let Some(hashes) = (role == Role::Id).then(|| id_hashes(column, table.rows)).flatten() {
                ids.push((column.name.clone(), hashes));
            } else {
                others.push(column);
            }
        }
        if has_features_on_disk {
            others.clear();
        }
        let content_columns = others.iter().map(|column| column.name.clone()).collect();
        Ok(Self { content_columns, contents: content_hashes(&others, table.rows)?, ids })
    }

    /// Fails if most rows cannot be found, since `table` then holds other data.
    pub fn find_in(&self, table: &Table) -> Result<RowMoves> {
        let by_name: HashMap<&String, &Column> = table.columns.iter().map(|own| (&own.name, own)).collect();
        let columns: Option<Vec<&Column>> =
            self.content_columns.iter().map(|name| by_name.get(name).copied()).collect();
        let columns = columns.filter(|columns| !columns.is_empty());
        let contents = columns.map(|columns| content_hashes(&columns, table.rows)).transpose()?;
        let mut new_rows = None;
        for (name, old_ids) in &self.ids {
            if let Some(column) = by_name.get(name)
                && let Some(new_ids) = id_hashes(column, table.rows)
            {
                let by_id = pair_equal(old_ids, &new_ids, vec![None; old_ids.len()]);
                if self.agrees_with_ids(&by_id, contents.as_deref(), is_row_number(column, table.rows)) {
                    new_rows = Some(by_id);
                    break;
                }
            }
        }
        let new_rows = new_rows.or_else(|| Some(self.pair_by_contents(contents.as_deref()?)));
        let new_rows = new_rows.unwrap_or_else(|| vec![None; self.contents.len()]);

        let found = new_rows.iter().flatten().count();
        if 2 * found <= self.contents.len().min(table.rows) {
            let cause = match self.content_columns.iter().find(|name| !by_name.contains_key(name)) {
                Some(name) => format!("it has no column \"{name}\" any more, and no id to know its rows by"),
                None => format!(
                    "only {} of the {} that the work was on can be recognised in it",
                    grouped(found),
                    counted(self.contents.len(), "row")
                ),
            };
            return Err(Error::Data(format!("{} has changed: {cause}", table.name)));
        }
        let is_same_data = table.rows == self.contents.len()
            && contents
                .is_some_and(|contents| self.unchanged(&new_rows, &contents).iter().all(Option::is_some));
        Ok(RowMoves { new_rows, new_row_count: table.rows, is_same_data })
    }

    /// The pairs of an old and a new row whose contents are equal. Other pairs become `None`.
    fn unchanged(&self, pairs: &[Option<u32>], new_contents: &[u64]) -> Vec<Option<u32>> {
        let if_equal =
            |(new, old): (&Option<u32>, &u64)| new.filter(|&new| new_contents.get(new as usize) == Some(old));
        pairs.iter().zip(&self.contents).map(if_equal).collect()
    }

    fn pair_by_contents(&self, new_contents: &[u64]) -> Vec<Option<u32>> {
        pair_equal(&self.contents, new_contents, vec![None; self.contents.len()])
    }

    /// Whether pairing the rows by an id is borne out by their contents.
    fn agrees_with_ids(
        &self,
        by_id: &[Option<u32>],
        new_contents: Option<&[u64]>,
        is_row_number: bool,
    ) -> bool {
        let paired: HashSet<u32> = by_id.iter().flatten().copied().collect();
        let Some(new_contents) = new_contents else { return !paired.is_empty() && !is_row_number };
        let unchanged = self.unchanged(by_id, new_contents);
        let unchanged_count = unchanged.iter().flatten().count();
        // A row whose cells turn up under another id, while one of the two ids is in both tables.
        let by_contents = pair_equal(&self.contents, new_contents, unchanged);
        let is_renumbered = by_id.iter().zip(by_contents).any(|(&own, other)| {
            other.is_some_and(|other| Some(other) != own && (own.is_some() || paired.contains(&other)))
        });
        !paired.is_empty() && !is_renumbered && (!is_row_number || 2 * unchanged_count > paired.len())
    }
}

/// Completes `pairs`, which has the new row of some old rows, with rows whose keys are equal, in their order.
fn pair_equal(old_keys: &[u64], new_keys: &[u64], mut pairs: Vec<Option<u32>>) -> Vec<Option<u32>> {
    let mut is_taken = vec![false; new_keys.len()];
    pairs.iter().flatten().for_each(|&row| is_taken[row as usize] = true);
    let mut free_rows: HashMap<u64, VecDeque<u32>> = HashMap::new();
    for (row, &key) in (0..).zip(new_keys).filter(|(row, _)| !is_taken[*row as usize]) {
        free_rows.entry(key).or_default().push_back(row);
    }
    for (pair, key) in pairs.iter_mut().zip(old_keys).filter(|(pair, _)| pair.is_none()) {
        *pair = free_rows.get_mut(key).and_then(VecDeque::pop_front);
    }
    pairs
}

/// `None` unless every row has a value of its own.
fn id_hashes(column: &Column, rows: usize) -> Option<Vec<u64>> {
    let hashes: Vec<u64> =
        (0..rows).into_par_iter().map(|row| xxh3_64(column.cell(row).as_bytes())).collect();
    (hashes.iter().collect::<HashSet<_>>().len() == rows).then_some(hashes)
}

/// Whether the column holds whole numbers that rise, as it would if they had been given by position.
fn is_row_number(column: &Column, rows: usize) -> bool {
    let numbers: Option<Vec<i64>> = (0..rows).map(|row| column.cell(row).parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.is_sorted())
}

/// The order of the columns plays no part.
fn content_hashes(columns: &[&Column], rows: usize) -> Result<Vec<u64>> {
    let add = |sums: Vec<u64>, more: Vec<u64>| {
        Ok(sums.into_iter().zip(more).map(|(sum, hash)| sum.wrapping_add(hash)).collect())
    };
    columns.par_iter().map(|column| cell_hashes(column, rows)).try_reduce(|| vec![0; rows], add)
}

fn cell_hashes(column: &Column, rows: usize) -> Result<Vec<u64>> {
    let seed = xxh3_64(column.name.as_bytes());
    let of_text = |text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
    Ok(match (&column.data, column.kind) {
        (Data::Vectors { block, .. }, _) => {
            (0..rows).into_par_iter().map(|row| block.row(row).fold(seed, number_hash)).collect()
        }
        (_, ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Date) => {
            column.numbers(None)?.into_iter().map(|number| number_hash(seed, number)).collect()
        }
        (_, ColumnKind::Category | ColumnKind::Text) => {
            let categories = column.categories()?;
            (0..rows).map(|row| of_text(categories.name_of(row).unwrap_or_default())).collect()
        }
        (_, ColumnKind::Vector | ColumnKind::Other) => {
            (0..rows).map(|row| of_text(&column.cell(row))).collect()
        }
    })
}

/// A fraction counts to seven digits, since a spreadsheet drops the last ones when it saves a file.
fn number_hash(seed: u64, number: f64) -> u64 {
    let number = match number {
        _ if number.is_nan() => f64::NAN,
        // Adding 0 makes -0 the same as 0.
        _ if number.fract() == 0.0 => number + 0.0,
        _ => f64::from(number as f32),
    };
    xxh3_64_with_seed(&number.to_le_bytes(), seed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::open_text;

    /// Each table is a header and its rows, with spaces between them. A row that is gone is -1.
    fn moves(old: &str, new: &str) -> Result<Vec<i64>> {
        let [old, new] = [old, new].map(|lines| open_text(&(lines.replace(' ', "\n") + "\n")));
        let moves = RowIdentity::of(&old)?.find_in(&new)?;
        Ok(moves.new_rows.iter().map(|row| row.map_or(-1, i64::from)).collect())
    }

    #[test]
    fn rows_with_ids_are_found_though_sorted_edited_removed_and_added() {
        let old = "id,x ann,1 bob,2 cy,3 di,4";
        assert_eq!(moves(old, "id,x di,4 bob,20 eve,3 ann,1").unwrap(), [3, 1, -1, 0]);
        assert_eq!(moves(old, "id,other di,0 cy,5 bob,0 ann,5").unwrap(), [3, 2, 1, 0]);
    }

    #[test]
    fn rows_without_ids_are_found_by_their_cells_and_equal_rows_keep_their_order() {
        let old = "x,kind 1.10,a 2.5,b 1.10,a 0.30000000000000004,b 7,a";
        let resaved = "more,kind,x 0,b,0.3 1,a,1.1 0,b,2.5 1,a,1.1 0,a,8";
        assert_eq!(moves(old, resaved).unwrap(), [1, 2, 3, 0, -1]);
    }

    #[test]
    fn an_index_that_was_numbered_afresh_is_not_believed() {
        let old = "index,x 0,50 1,10 2,40 3,20 4,30";
        assert_eq!(moves(old, "index,x 0,10 1,20 2,30 3,40 4,50").unwrap(), [4, 0, 3, 1, 2]);
        assert_eq!(moves(old, "index,x 0,50 1,10 2,40 3,30").unwrap(), [0, 1, 2, -1, 3]);
        assert_eq!(moves(old, "index,x 3,40 0,10 4,50 1,20 2,30").unwrap(), [2, 1, 0, 3, 4]);
        assert_eq!(moves(old, "index,x 0,50 1,11 2,40 3,20 4,30 5,60").unwrap(), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn other_data_is_refused_with_the_cause() {
        let old = "index,x 0,50 1,10 2,40 3,20 4,30";
        for (new, cause) in [
            ("index,x 0,1 1,2 2,3 3,4 4,30", "only 1 of the 5 rows"),
            ("index,y 0,50 1,10 2,40 3,20 4,30", "no column \"x\""),
        ] {
            let refusal = moves(old, new).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
