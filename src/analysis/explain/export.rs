//! Writes an explanation as a table. Users rely on its columns: add to them, but never rename or remove one.

use std::path::Path;

use super::Explanation;
use crate::table::Table;
use crate::table::write::{ResultCells, ResultTable};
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
        let numbers = |get: fn(&FindingLine) -> f64| ResultCells::Numbers(lines.iter().map(get).collect());
        let texts =
            |get: fn(&FindingLine) -> Option<String>| ResultCells::Text(lines.iter().map(get).collect());
        let mut results = ResultTable::default();
        results.push("column", texts(|line| Some(line.column.clone())));
        results.push("measure", texts(|line| Some(line.measure.into())));
        results.push("value", texts(|line| line.value.clone()));
        results.push("effect", numbers(|line| line.effect));
        results.push("selected", numbers(|line| line.sides[0]));
        results.push("others", numbers(|line| line.sides[1]));
        results.write(path, &table.sources, raw_text, monitor)?;
        Ok(lines.len())
    }
}
