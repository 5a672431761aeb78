//! Finds the columns in which `NA` is no missing value, but the code of North America or of Namibia.
//!
//! The readers take every `NA` for missing, since only the whole table shows how its file spells a missing value.

use polars::prelude::{ChunkCompareEq, DataType, Series};

use crate::table::Column;
use crate::table::column::ColumnData;
use crate::table::original::original_cells;
use crate::util::error::Result;
use crate::util::progress::Warnings;

pub const NA: &str = "NA";
/// Beside one of these, `NA` is North America.
const WORLD_REGIONS: [&str; 4] = ["EU", "EMEA", "APAC", "LATAM"];
/// There are fewer codes of two letters than this.
const MAX_CODES: usize = 26 * 26;
/// How many columns with missing values are looked at, to see how the file spells those.
const MAX_COLUMNS_COMPARED: usize = 20;
/// The cells of this many columns are recovered in one pass over a file's text. More would need more memory.
const COLUMNS_PER_PASS: usize = 5;

/// Makes `NA` a value in each column of codes like it, unless another column writes it for a missing value.
pub(super) fn apply_guessed(columns: &mut [Column], notes: &mut Vec<String>) -> Result<()> {
    let mut candidates = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        if holds_codes_like_na(column)? && cells_with_missing_na(std::slice::from_ref(column))?.is_some() {
            candidates.push(index);
        }
    }
    if candidates.is_empty() {
        return Ok(());
    }
    let others = (0..columns.len()).filter(|index| !candidates.contains(index));
    let with_gaps = others.map(|index| &columns[index]).filter(|column| column.missing_count() > 0);
    let compared = Vec::from_iter(with_gaps.take(MAX_COLUMNS_COMPARED).cloned());
    let means_missing = cells_with_missing_na(&compared)?.is_some();
    for index in candidates {
        let name = columns[index].name.clone();
        if means_missing {
            notes.push(format!(
                "{name}: NA was taken for missing, as in other columns. If it is a code, --missing-values \"none:{name}\" keeps it."
            ));
        } else {
            keep(&mut columns[index])?;
            notes.push(format!(
                "{name}: NA was taken for a code like the others. If it means missing, add --missing-values NA."
            ));
        }
    }
    Ok(())
}

/// Makes `NA` a value of a column of text, or of a column that holds nothing else.
pub(super) fn keep(column: &mut Column) -> Result<()> {
    let ColumnData::Series { parsed, .. } = &column.data else { return Ok(()) };
    if !column.holds_text() && column.missing_count() < column.rows() {
        return Ok(());
    }
    let Some(cells) = cells_with_missing_na(std::slice::from_ref(column))? else { return Ok(()) };
    let values = cells.zip_with(&cells.str()?.equal_missing(NA), &parsed.cast(&DataType::String)?)?;
    *column = Column::with_parsed_values(cells, values)?.renamed(&column.name);
    Ok(())
}

/// Whether `NA` is among the values of a column.
pub fn is_value_of(column: &Column) -> bool {
    let ColumnData::Series { parsed, .. } = &column.data else { return false };
    let has_na = |text: Series| text.str().is_ok_and(|text| text.equal(NA).any());
    column.holds_text() && parsed.cast(&DataType::String).is_ok_and(has_na)
}

/// Whether a column holds regions of the world, or nearly nothing but pairs of capital letters.
fn holds_codes_like_na(column: &Column) -> Result<bool> {
    if !column.holds_text() || column.missing_count() == 0 || column.summary.distinct > MAX_CODES {
        return Ok(false);
    }
    let names = column.categories()?.names;
    let is_pair = |name: &&String| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
    Ok(names.iter().any(|name| WORLD_REGIONS.contains(&name.as_str()))
        || (names.len() > 2 && 10 * names.iter().filter(is_pair).count() >= 9 * names.len()))
}

/// The cells, as the file spelt them, of the first of `columns` in which an `NA` was read as missing.
fn cells_with_missing_na(columns: &[Column]) -> Result<Option<Series>> {
    for columns in columns.chunks(COLUMNS_PER_PASS) {
        let originals = original_cells(columns, |_| true, |_| false, &Warnings::default())?;
        for (column, original) in columns.iter().zip(originals) {
            let ColumnData::Series { stored, parsed } = &column.data else { continue };
            let cells = original.unwrap_or_else(|| stored.clone());
            if cells.str().is_ok_and(|text| (text.equal_missing(NA) & parsed.is_null()).any()) {
                return Ok(Some(cells));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use crate::table::read::ReadOptions;
    use crate::table::{ColumnKind, Table};
    use crate::testing::{csv_of, measurement, open_bytes};

    /// A table whose first column repeats `values`, and whose second has the cell `gap` among its numbers.
    fn open(values: &[&str], gap: &str, missing_values: &[&str]) -> Table {
        let place = |row: usize| values[row % values.len()].to_owned();
        let size = |row: usize| if row == 7 { gap.into() } else { measurement(1)(row) };
        let missing_values = missing_values.iter().map(|&value| value.into()).collect();
        let text = csv_of(60, &[("place", &place), ("size", &size)]);
        open_bytes(text.as_bytes(), &ReadOptions { missing_values, ..ReadOptions::default() }).unwrap()
    }

    fn has_note(table: &Table, words: &str) -> bool {
        table.notes.iter().any(|note| note.contains(words))
    }

    #[test]
    fn north_america_and_namibia_are_values() {
        for codes in [&["NA", "EU", "APAC"][..], &["NA", "EMEA", "LATAM"], &["NA", "ZA", "NO", "US"]] {
            let table = open(codes, "", &[]);
            assert_eq!(table.columns[0].kind, ColumnKind::Category, "{codes:?}");
            assert_eq!(table.columns[0].missing_count(), 0, "{codes:?}");
            assert!(has_note(&table, "place: NA was taken for a code"), "{codes:?}");
        }
        let with_blanks = open(&["NA", "", "EU", "APAC"], "", &[]);
        assert_eq!(with_blanks.columns[0].categories().unwrap().names, ["APAC", "EU", "NA"]);
        assert_eq!(with_blanks.columns[0].missing_count(), 15);
    }

    #[test]
    fn among_other_words_na_is_missing() {
        for words in [["NA", "YES", "NO"], ["NA", "M", "F"], ["NA", "OK", "NG"], ["NA", "red", "blue"]] {
            let table = open(&words, "", &[]);
            assert_eq!(table.columns[0].missing_count(), 20, "{words:?}");
            assert!(!has_note(&table, "NA was taken"), "{words:?}");
        }
    }

    #[test]
    fn a_file_that_writes_na_among_numbers_means_missing_and_gets_a_note() {
        let table = open(&["NA", "ZA", "NO", "US"], "NA", &[]);
        assert_eq!(table.columns[0].missing_count(), 15);
        assert!(has_note(&table, "--missing-values \"none:place\" keeps it"));
    }

    #[test]
    fn the_user_can_decide_either_way() {
        assert_eq!(open(&["NA", "EU", "APAC"], "", &["NA"]).columns[0].missing_count(), 20);
        let table = open(&["NA", "Europe", "Asia"], "NA", &["none:place", "none:size"]);
        assert_eq!(table.columns[0].missing_count(), 0);
        assert_eq!((table.columns[1].kind, table.columns[1].missing_count()), (ColumnKind::Number, 1));
    }
}
