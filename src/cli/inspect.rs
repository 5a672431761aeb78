//! `umapscope inspect`.

use serde_json::json;

use super::args::Inspect;
use super::terminal::Terminal;
use crate::error::Result;
use crate::progress::Monitor;
use crate::table::read::Source;
use crate::table::recipe::{Choices, ColumnChoice};
use crate::table::{Column, Kind, Table};
use crate::text::{counted, grouped, short};

pub fn run(flags: &Inspect) -> Result<()> {
    let (settings, terminal) = (flags.table.settings()?, Terminal::new());
    let table = Source::File(flags.file.clone()).open(&settings.reading, &terminal)?;
    table.notes.iter().for_each(|note| terminal.warn(note.clone()));
    drop(terminal);
    let choices = settings.recipe.resolve(&table)?;
    super::print(&if flags.json { as_json(&table, &choices) } else { as_text(&table, &choices) })
}

fn as_json(table: &Table, choices: &Choices) -> String {
    let column = |(column, choice): (&Column, &ColumnChoice)| json!({ "name": column.name, "kind": choice.kind, "role": choice.role, "missing": column.missing(), "width": column.width() });
    let columns: Vec<_> = table.columns.iter().zip(&choices.columns).map(column).collect();
    format!(
        "{:#}",
        json!({ "rows": table.rows, "columns": columns, "reading": table.reading, "warnings": table.notes })
    )
}

fn as_text(table: &Table, choices: &Choices) -> String {
    let width = table.columns.iter().map(|column| column.name.chars().count()).fold(6, usize::max).min(40);
    let line = |name: &str, kind: &str, role: &str, missing: &str, values: &str| {
        format!("{name:<width$}  {kind:<8}  {role:<7}  {missing:>7}  {values}").trim_end().to_owned()
    };
    let mut lines = vec![
        format!("{}, {}", counted(table.rows, "row"), counted(table.columns.len(), "column")),
        String::new(),
    ];
    lines.push(line("column", "kind", "role", "missing", "values"));
    for (column, choice) in table.columns.iter().zip(&choices.columns) {
        let extent = column.summary.extent;
        let value = |number| column.format_date(number).unwrap_or_else(|| short(number));
        let values = match column.kind {
            Kind::Number | Kind::Date if extent.min <= extent.max => {
                format!("{} to {}", value(extent.min), value(extent.max))
            }
            Kind::Category | Kind::Text => format!("{} different", grouped(column.summary.distinct)),
            Kind::Vector => counted(column.width(), "number"),
            _ => String::new(),
        };
        lines.push(line(
            &column.name,
            &choice.kind.to_string(),
            &choice.role.to_string(),
            &grouped(column.missing()),
            &values,
        ));
    }
    lines.join("\n")
}
