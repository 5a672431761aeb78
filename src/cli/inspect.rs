//! `umapscope inspect`.

use serde_json::json;

use super::args::Inspect;
use super::terminal::Terminal;
use crate::features::{ColumnConfig, RecipeConfig};
use crate::project::{Document, Map, Project};
use crate::table::read::TableSource;
use crate::table::{Column, ColumnKind, Table};
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::text::{counted, grouped};

pub fn run(flags: &Inspect) -> Result<()> {
    let (settings, terminal) = (flags.table.settings(Some(&flags.file))?, Terminal::new());
    let Project { table, work } =
        Project::open(&TableSource::File(flags.file.clone()), &settings.reading, &terminal)?;
    table.notes.iter().for_each(|note| terminal.warn(note.clone()));
    drop(terminal);
    let choices = settings.recipe.without(&settings.reading.drop).resolve(&table)?;
    let labelled = work.as_ref().map(|work| work.labelled(&table));
    let (table, work) = (labelled.as_ref().unwrap_or(&table), work.as_ref());
    super::print(&if flags.json { as_json(table, &choices, work) } else { as_text(table, &choices, work) })
}

/// Each with its name, and whether it is pinned.
fn maps(work: &Document) -> impl Iterator<Item = (&str, &Map, bool)> {
    let of_levels =
        work.subsets.iter().filter_map(|level| Some((level.name.as_str(), level.map.as_ref()?, false)));
    of_levels.chain(work.pins.iter().map(|pin| (pin.name.as_str(), &pin.map, true)))
}

fn as_json(table: &Table, choices: &RecipeConfig, work: Option<&Document>) -> String {
    let column = |(index, column): (usize, &Column)| {
        let ColumnConfig { kind, role, .. } = choices.of(index);
        json!({ "name": column.name, "kind": kind, "role": role, "missing": column.missing(), "width": column.width() })
    };
    let columns: Vec<_> = table.columns.iter().enumerate().map(column).collect();
    let mut report =
        json!({ "rows": table.rows, "columns": columns, "reading": table.reading, "warnings": table.notes });
    if let Some(work) = work {
        let map = |(name, map, pinned): (&str, &Map, bool)| json!({ "name": name, "pinned": pinned, "rows": map.positions.rows(), "settings": map.config.params });
        let labels: Vec<_> = work.labels.iter().map(|labels| &labels.name).collect();
        report["project"] = json!({ "maps": maps(work).map(map).collect::<Vec<_>>(), "labels": labels });
    }
    format!("{report:#}")
}

fn as_text(table: &Table, choices: &RecipeConfig, work: Option<&Document>) -> String {
    let width = table.columns.iter().map(|column| column.name.chars().count()).fold(6, usize::max).min(40);
    let line = |name: &str, kind: &str, role: &str, missing: &str, values: &str| {
        format!("{name:<width$}  {kind:<8}  {role:<7}  {missing:>7}  {values}").trim_end().to_owned()
    };
    let mut lines = vec![
        format!("{}, {}", counted(table.rows, "row"), counted(table.columns.len(), "column")),
        String::new(),
    ];
    lines.push(line("column", "kind", "role", "missing", "values"));
    for (index, column) in table.columns.iter().enumerate() {
        let (choice, extent) = (choices.of(index), column.summary.extent);
        let value = |number| column.format_number(number);
        let values = match column.kind {
            ColumnKind::Number | ColumnKind::Date if extent.min <= extent.max => {
                format!("{} to {}", value(extent.min), value(extent.max))
            }
            ColumnKind::Category | ColumnKind::Text => {
                format!("{} different", grouped(column.summary.distinct))
            }
            ColumnKind::Vector => counted(column.width(), "number"),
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
    lines.push(String::new());
    for (name, map, is_pinned) in work.into_iter().flat_map(maps) {
        let (kind, rows) =
            (if is_pinned { "pinned map" } else { "map" }, counted(map.positions.rows(), "row"));
        lines.push(format!("{kind} \"{name}\": {rows}, {}", map.config.summary()));
    }
    lines.join("\n")
}
