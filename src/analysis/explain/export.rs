//! Writes an explanation as CSV. Users rely on its columns: add to them, but never rename or remove one.

use std::path::Path;

use super::Explanation;
use crate::table::Table;
use crate::table::write::write_csv_columns;
use crate::util::error::Result;
use crate::util::progress::Monitor;

struct FindingLine {
    column: String,
    /// What `effect` is: "auc", "lift" or "word lift".
    measure: &'static str,
    /// The level or word. `None` for a numeric field.
    value: Option<String>,
    effect: f64,
    /// The median or share of the selected rows, and of the other rows.
    sides: [f64; 2],
}

impl Explanation {
    /// Writes a line for each numeric field and each listed level or word, and returns the number of lines.
    pub fn write(&self, table: &Table, path: &Path, raw_text: bool, monitor: &dyn Monitor) -> Result<usize> {
        let numbers = self.numbers.iter().map(|finding| FindingLine {
            column: table.field_name(finding.field),
            measure: "auc",
            value: None,
            effect: finding.auc,
            sides: finding.medians,
        });
        let levels = self.categories.iter().flat_map(|finding| {
            finding.levels.iter().map(|level| FindingLine {
                column: table.columns[finding.column].name.clone(),
                measure: if finding.is_words { "word lift" } else { "lift" },
                value: Some(level.name.clone()),
                effect: level.lift(),
                sides: level.shares,
            })
        });
        let lines: Vec<FindingLine> = numbers.chain(levels).collect();
        let number_column = |get: fn(&FindingLine) -> f64| lines.iter().map(get).collect::<Vec<_>>();
        let text_column = |get: fn(&FindingLine) -> Option<&str>| lines.iter().map(get).collect::<Vec<_>>();
        let texts = [
            ("column", text_column(|line| Some(&line.column))),
            ("measure", text_column(|line| Some(line.measure))),
            ("value", text_column(|line| line.value.as_deref())),
        ];
        let numbers = [
            ("effect", number_column(|line| line.effect)),
            ("selected", number_column(|line| line.sides[0])),
            ("others", number_column(|line| line.sides[1])),
        ];
        write_csv_columns(path, &table.sources, &texts, &numbers, raw_text, monitor)?;
        Ok(lines.len())
    }
}
