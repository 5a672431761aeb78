//! Finds a table's rows again after its file was sorted, filtered, extended or edited.
//!
//! A row is recognised by its id, and by a hash of its other cells. An id is trusted only if the hashes do not
//! contradict it, since programs renumber rows after sorting them. Rows that are equal in every cell are matched in
//! their order.

use std::collections::{HashMap, HashSet, VecDeque};

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::column::ColumnData;
use super::pictures::PictureColumn;
use super::{Column, ColumnKind, Role, Table};
use crate::util::error::{Error, Result};
use crate::util::text::{counted, format_count};

/// Hashes by which a table's rows can be recognised in a later version of its file.
///
/// Autosaves store them, so the hashes must stay the same from release to release.
#[derive(Debug)]
pub struct RowIdentity {
    /// The names of the columns that `content_hashes` covers. Empty if a feature column is on disk, because the
    /// other columns alone would not tell the rows apart.
    pub content_columns: Vec<String>,
    /// For each row, a hash of its cells in `content_columns`.
    pub content_hashes: Vec<u64>,
    /// The name of each id column whose values are all different, with a hash of its value in each row.
    pub ids: Vec<(String, Vec<u64>)>,
}

/// Where the rows of a table are in a later version of it.
#[derive(Debug, PartialEq)]
pub struct RowMoves {
    /// The new index of each old row, or `None` if the row is gone.
    pub new_rows: Vec<Option<u32>>,
    pub new_row_count: usize,
    /// Whether both versions hold exactly the same rows, in any order.
    pub is_same_data: bool,
}

impl RowMoves {
    /// The moves of a table in which every row stayed where it was.
    pub fn unmoved(rows: usize) -> Self {
        Self { new_rows: (0..rows as u32).map(Some).collect(), new_row_count: rows, is_same_data: true }
    }

    /// Whether any row was moved, added or removed.
    pub fn has_moved(&self) -> bool {
        self.new_rows.len() != self.new_row_count
            || (0..).zip(&self.new_rows).any(|(old, &new)| Some(old) != new)
    }

    /// Rearranges one value for each old row into one for each new row. A row that was added gets `missing`.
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
        let mut ids = Vec::new();
        let mut hashed_columns = Vec::new();
        let mut has_features_on_disk = false;
        for (column, &role) in table.columns.iter().zip(&table.roles) {
            if matches!(column.data, ColumnData::OnDisk(_)) {
                has_features_on_disk |= role == Role::Feature;
            } else if role == Role::Id
                && let Some(hashes) = id_hashes(column, table.rows)
            {
                ids.push((column.name.clone(), hashes));
            } else {
                hashed_columns.push(column);
            }
        }
        if has_features_on_disk {
            hashed_columns.clear();
        }
        let content_columns = hashed_columns.iter().map(|column| column.name.clone()).collect();
        Ok(Self { content_columns, content_hashes: content_hashes(&hashed_columns, table.rows)?, ids })
    }

    /// Finds the hashed rows in `table`, by the first id column that can be trusted, or else by their contents.
    /// Fails unless most rows of the smaller version are found, since `table` then holds other data.
    pub fn find_in(&self, table: &Table) -> Result<RowMoves> {
        let by_name: HashMap<&String, &Column> =
            table.columns.iter().map(|column| (&column.name, column)).collect();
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
        let new_rows = new_rows.unwrap_or_else(|| vec![None; self.content_hashes.len()]);

        let found = new_rows.iter().flatten().count();
        if 2 * found <= self.content_hashes.len().min(table.rows) {
            let cause = match self.content_columns.iter().find(|name| !by_name.contains_key(name)) {
                Some(name) => format!("it has no column \"{name}\" any more, and no id to know its rows by"),
                None => format!(
                    "only {} of the {} that the work was on can be recognised in it",
                    format_count(found),
                    counted(self.content_hashes.len(), "row")
                ),
            };
            return Err(Error::Data(format!("{} has changed: {cause}", table.name)));
        }
        let is_same_data = table.rows == self.content_hashes.len()
            && contents
                .is_some_and(|contents| self.unchanged(&new_rows, &contents).iter().all(Option::is_some));
        Ok(RowMoves { new_rows, new_row_count: table.rows, is_same_data })
    }

    /// `pairs`, which has the new row of each old row, with `None` wherever the contents of the two differ.
    fn unchanged(&self, pairs: &[Option<u32>], new_contents: &[u64]) -> Vec<Option<u32>> {
        let if_equal =
            |(new, old): (&Option<u32>, &u64)| new.filter(|&new| new_contents.get(new as usize) == Some(old));
        pairs.iter().zip(&self.content_hashes).map(if_equal).collect()
    }

    fn pair_by_contents(&self, new_contents: &[u64]) -> Vec<Option<u32>> {
        pair_equal(&self.content_hashes, new_contents, vec![None; self.content_hashes.len()])
    }

    /// Whether the pairing `by_id` can be trusted, given the rows' contents. An id that may be a mere row number is
    /// trusted only if most of the rows that it pairs are unchanged.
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
        // The rows were renumbered if a row's cells turn up under another id, while one of the two ids is in both
        // versions.
        let by_contents = pair_equal(&self.content_hashes, new_contents, unchanged);
        let is_renumbered = by_id.iter().zip(by_contents).any(|(&id_match, content_match)| {
            content_match
                .is_some_and(|row| Some(row) != id_match && (id_match.is_some() || paired.contains(&row)))
        });
        !paired.is_empty() && !is_renumbered && (!is_row_number || 2 * unchanged_count > paired.len())
    }
}

/// Completes `pairs`, which has the new row of some old rows. Each unpaired old row gets the first unpaired new row
/// with the same key.
fn pair_equal(old_keys: &[u64], new_keys: &[u64], mut pairs: Vec<Option<u32>>) -> Vec<Option<u32>> {
    let mut is_taken = vec![false; new_keys.len()];
    for &row in pairs.iter().flatten() {
        is_taken[row as usize] = true;
    }
    let mut free_rows: HashMap<u64, VecDeque<u32>> = HashMap::new();
    for (row, &key) in (0..).zip(new_keys).filter(|(row, _)| !is_taken[*row as usize]) {
        free_rows.entry(key).or_default().push_back(row);
    }
    for (pair, key) in pairs.iter_mut().zip(old_keys).filter(|(pair, _)| pair.is_none()) {
        *pair = free_rows.get_mut(key).and_then(VecDeque::pop_front);
    }
    pairs
}

/// A hash of each row's cell, or `None` if two rows have the same.
fn id_hashes(column: &Column, rows: usize) -> Option<Vec<u64>> {
    let hashes: Vec<u64> =
        (0..rows).into_par_iter().map(|row| xxh3_64(column.cell(row).as_bytes())).collect();
    (hashes.iter().collect::<HashSet<_>>().len() == rows).then_some(hashes)
}

/// Whether the column holds integers in ascending order, as it would if the rows had been numbered by position.
fn is_row_number(column: &Column, rows: usize) -> bool {
    let numbers: Option<Vec<i64>> = (0..rows).map(|row| column.cell(row).parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.is_sorted())
}

/// A hash of each row. It is the sum of the hashes of its cells, so the order of the columns does not matter.
fn content_hashes(columns: &[&Column], rows: usize) -> Result<Vec<u64>> {
    let add = |sums: Vec<u64>, more: Vec<u64>| {
        Ok(sums.into_iter().zip(more).map(|(sum, hash)| sum.wrapping_add(hash)).collect())
    };
    columns.par_iter().map(|column| cell_hashes(column, rows)).try_reduce(|| vec![0; rows], add)
}

/// A hash of each cell, seeded with the column's name.
fn cell_hashes(column: &Column, rows: usize) -> Result<Vec<u64>> {
    let seed = xxh3_64(column.name.as_bytes());
    let text_hash = |text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
    Ok(match (&column.data, column.kind) {
        (ColumnData::Vectors { block, .. }, _) => {
            (0..rows).into_par_iter().map(|row| block.row(row).fold(seed, number_hash)).collect()
        }
        _ if column.holds_text() => {
            let categories = column.categories()?;
            (0..rows).map(|row| text_hash(categories.name_of(row).unwrap_or_default())).collect()
        }
        // The text of a picture's cell gives only its format and size.
        _ if column.holds_pictures()
            && let Some(pictures) = PictureColumn::of_column(column) =>
        {
            (0..rows)
                .map(|row| xxh3_64_with_seed(&pictures.key(row).unwrap_or(0).to_le_bytes(), seed))
                .collect()
        }
        (_, ColumnKind::Vector | ColumnKind::Other) => {
            (0..rows).map(|row| text_hash(&column.cell(row))).collect()
        }
        _ => column.numbers(None)?.into_iter().map(|number| number_hash(seed, number)).collect(),
    })
}

/// A number with a fraction is rounded to f32 first, since a spreadsheet drops the last digits when it saves a file.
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

    /// The new index of each row of `old`, or -1 if it is gone. Each table is CSV with spaces for line ends.
    fn moves(old: &str, new: &str) -> Result<Vec<i64>> {
        let [old, new] = [old, new].map(|lines| open_text(&(lines.replace(' ', "\n") + "\n")));
        let moves = RowIdentity::of(&old)?.find_in(&new)?;
        Ok(moves.new_rows.iter().map(|row| row.map_or(-1, i64::from)).collect())
    }

    #[test]
    fn rows_with_ids_are_found_after_sorting_editing_removing_and_adding() {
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
    fn a_renumbered_index_is_not_trusted() {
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
