//! Sorts a list of table rows by one field.

use rayon::prelude::*;

use crate::table::{Categories, Field, Table};
use crate::util::error::Result;

/// The field to sort rows by, and the direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SortOrder {
    pub field: Field,
    pub is_descending: bool,
}

impl SortOrder {
    /// Sorts `rows`. Ties keep their order, and missing values come last in either direction.
    pub fn apply(self, table: &Table, rows: &mut [u32]) -> Result<()> {
        let column = table.column(self.field.column);
        let keys = if column.holds_text() {
            let key = |code| if code == Categories::MISSING { f64::NAN } else { f64::from(code) };
            column.categories()?.codes.into_iter().map(key).collect()
        } else {
            table.numbers(self.field)?
        };
        let sign = if self.is_descending { -1.0 } else { 1.0 };
        let mut keyed: Vec<(f64, u32)> = rows.iter().map(|&row| (sign * keys[row as usize], row)).collect();
        keyed.par_sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan())));
        for (slot, (_, row)) in rows.iter_mut().zip(keyed) {
            *slot = row;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::progress::Warnings;

    #[test]
    fn missing_values_sort_last_and_copied_rows_keep_their_full_text() {
        let text = "name,size\nb10,0.123456789012\n\"say \"\"hi\"\"\tthen\",\nb2,-1\n,0.123456789012\n";
        let table = crate::testing::open_text(text);
        let sorted = |column, is_falling| {
            let mut rows = [0, 1, 2, 3];
            SortOrder { field: table.field_at(column), is_descending: is_falling }
                .apply(&table, &mut rows)
                .unwrap();
            rows
        };
        assert_eq!(sorted(0, false), [2, 0, 1, 3]);
        assert_eq!(sorted(1, false), [2, 0, 3, 1]);
        assert_eq!(sorted(1, true), [0, 3, 2, 1]);
        assert_eq!(
            crate::table::write::clipboard_text(&table, &[0, 1], &[1, 0], &[], false, &Warnings::default())
                .unwrap(),
            "name\tsize\n\"say \"\"hi\"\"\tthen\"\t\nb10\t0.123456789012\n"
        );
    }
}
