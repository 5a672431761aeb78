//! An explanation as CSV. Its columns are a promise: add to them, but never rename or remove one.

use std::path::Path;

use super::Explanation;
use crate::table::Table;
use crate::table::write::write_list;
use crate::util::error::Result;
use crate::util::progress::Monitor;

struct Line {
    column: String,
    measure: &'static str,
    value: Option<String>,
    effect: f64,
    sides: [f64; 2],
}

impl Explanation {
    /// Writes a line for each numeric field and each listed level or word, and returns how many.
    pub fn write(&self, table: &Table, path: &Path, raw_text: bool, monitor: &dyn Monitor) -> Result<usize> {
        let numbers = self.numbers.iter().map(|finding| Line {
            column: table.field_name(finding.field),
            measure: "auc",
            value: None,
            effect: finding.auc,
            sides: finding.medians,
        });
        let levels = self.categories.iter().flat_map(|finding| {
            finding.levels.iter().map(|level| Line {
                column: table.columns[finding.column].name.clone(),
                measure: if finding.is_words { "word lift" } else { "lift" },
                value: Some(level.name.clone()),
                effect: level.lift(),
                sides: level.shares,
            })
        });
        let lines: Vec<Line> = numbers.chain(levels).collect();
        let floats = |of: fn(&Line) -> f64| lines.iter().map(of).collect::<Vec<_>>();
        let words = |of: fn(&Line) -> Option<&str>| lines.iter().map(of).collect::<Vec<_>>();
        let texts = [
            ("column", words(|line| Some(&line.column))),
            ("measure", words(|line| Some(line.measure))),
            ("value", words(|line| line.value.as_deref())),
        ];
        let numbers = [
            ("effect", floats(|line| line.effect)),
            ("selected", floats(|line| line.sides[0])),
            ("others", floats(|line| line.sides[1])),
        ];
        write_list(path, &table.sources, &texts, &numbers, raw_text, monitor)?;
        Ok(lines.len())
    }
}
