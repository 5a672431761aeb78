//! Reads the file of an open table again in another way, such as with another separator or with metadata.

use std::collections::HashMap;
use std::sync::Arc;

use super::Opened;
use crate::features::{ColumnSettings, RecipeConfig, RecipeSettings};
use crate::project::{Project, RunConfig, Settings};
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read::TableSource;
use crate::table::{Column, RowIdentity, RowMoves, Table};
use crate::umap::external::ExternalInputs;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// The table as it was read before, and what the new reading takes over from it.
pub struct PreviousReading {
    pub table: Arc<Table>,
    pub config: Arc<RunConfig>,
    /// Whether the columns keep the roles, scalings and weights of `config`, in place of those in the settings.
    pub keeps_columns: bool,
    /// Whether the new reading is of the same rows. Another sheet of a workbook is not.
    pub has_same_rows: bool,
}

/// Also tells where the previous table's rows are in the new one, if it has the same rows and they can be found.
pub fn reread(
    source: &TableSource,
    settings: &Settings,
    previous: &PreviousReading,
    monitor: &dyn Monitor,
) -> Result<(Opened, Option<Result<RowMoves>>)> {
    let table = Project::open(source, &settings.reading, monitor)?.table;
    table.keep_embeddings_of(&previous.table);
    let moves = previous.has_same_rows.then(|| find_rows(&previous.table, &table));
    let mut settings = settings.clone();
    if previous.keeps_columns {
        settings.recipe = carried_recipe(&previous.table, &previous.config.recipe, &table);
    }
    // The target may be a label column, which is not in the file, and given neighbours and starts follow their rows.
    let mut inherited = ExternalInputs::default();
    if let Some(Ok(moves)) = &moves
        && settings.external == previous.config.external.to_settings()
    {
        inherited = previous.config.external.with_rows_moved(moves);
        settings.external = ExternalInputSettings::default();
    }
    Ok((Opened::of_table(table, &settings, inherited, monitor)?, moves))
}

fn find_rows(old: &Table, new: &Table) -> Result<RowMoves> {
    if old.stamp == new.stamp && old.rows == new.rows {
        return Ok(RowMoves::unmoved(old.rows));
    }
    RowIdentity::of(old)?.find_in(new)
}

/// The recipe of `old`, for the columns of `new` that have the same names.
///
/// If a column has changed its kind, as text does when the decimal mark is put right, the roles that were guessed for
/// `old` rested on a wrong reading. Only the user's own choices are kept then, and the other roles are guessed again.
fn carried_recipe(old: &Table, recipe: &RecipeConfig, new: &Table) -> RecipeSettings {
    let new_columns: HashMap<&String, &Column> =
        new.columns.iter().map(|column| (&column.name, column)).collect();
    let has_same_kinds = old
        .columns
        .iter()
        .all(|column| new_columns.get(&column.name).is_none_or(|new| new.kind == column.kind));
    let mut settings = recipe.to_settings(old);
    let carried = |(column, &guessed_role): (ColumnSettings, _)| {
        let possible_kinds = new_columns.get(&column.name)?.possible_kinds();
        Some(ColumnSettings {
            kind: column.kind.filter(|kind| possible_kinds.contains(kind)),
            role: column.role.filter(|&role| has_same_kinds || role != guessed_role),
            ..column
        })
    };
    settings.columns = settings.columns.into_iter().zip(&old.roles).filter_map(carried).collect();
    if let Some(only) = &mut settings.only {
        only.retain(|name| new_columns.contains_key(name));
    }
    settings.only.take_if(|only| only.is_empty());
    settings
}
