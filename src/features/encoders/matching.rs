//! Finds the columns of a fitted recipe in another table, and encodes them.
//!
//! Columns are matched by name. A bare matrix has no names (its columns are called "0", "1" and so on), so if only
//! one of the two tables is a bare matrix, they are matched by position.

use std::collections::HashMap;

use super::{ColumnEncoder, Encoder, EncoderInput, numbers};
use crate::features::feature_column::FeatureColumn;
use crate::features::{MissingPolicy, Recipe};
use crate::table::write::escape_formulas;
use crate::table::{ColumnKind, Role, Table, roles};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::{counted, format_count, listed};

/// Returns the outputs of all of the recipe's encoders for `table`, in the order of the encoders.
pub(in crate::features) fn transform(
    recipe: &Recipe,
    table: &Table,
    policy: MissingPolicy,
    monitor: &dyn Monitor,
    notes: &mut Vec<String>,
) -> Result<Vec<FeatureColumn>> {
    if let (Some(width), Some(fitted_width)) = (table.bare_matrix_width(), recipe.bare_width)
        && width != fitted_width
    {
        return Err(width_mismatch(table, width, fitted_width));
    }

    let indices: HashMap<&str, usize> =
        table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
    let mut matched = Vec::new();
    let mut absent = Vec::new();
    for ColumnEncoder { column: name, encoder } in &recipe.encoders {
        // The table may be an export, which escapes names that look like spreadsheet formulas.
        match indices.get(name.as_str()).or_else(|| indices.get(&*escape_formulas(name))) {
            Some(&index) => matched.push((encoder, index)),
            None => absent.push(name),
        }
    }
    if !absent.is_empty() {
        if can_match_by_position(recipe, table) {
            notes.push("Columns were matched by position, since one side is a bare matrix.".into());
            return match_by_position(recipe, table, policy, monitor);
        }
        return Err(Error::Data(format!(
            "{} lacks {} that the map was made from: {}",
            table.name,
            counted(absent.len(), "column"),
            listed(absent.iter().map(|name| format!("\"{name}\"")))
        )));
    }
    if let (Some(width), None) = (table.bare_matrix_width(), recipe.bare_width)
        && width > matched.len()
    {
        notes.push(format!(
            "The map uses {} of the matrix's {}.",
            format_count(matched.len()),
            counted(width, "column")
        ));
    }

    let mut outputs = Vec::new();
    for (encoder, index) in matched {
        outputs.extend(encoder.transform(EncoderInput { table, index, policy, monitor }, notes)?);
    }
    Ok(outputs)
}

fn can_match_by_position(recipe: &Recipe, table: &Table) -> bool {
    let mut encoders = recipe.encoders.iter();
    match (recipe.bare_width, table.bare_matrix_width()) {
        // The recipe must use nothing but its matrix's columns, whose names are their positions.
        (Some(_), None) => encoders.all(|fitted| fitted.column.parse::<usize>().is_ok()),
        // A matrix has no categories, texts or pictures.
        (None, Some(_)) => {
            encoders.all(|fitted| !matches!(fitted.encoder, Encoder::OneHot(_) | Encoder::Embedding(_)))
        }
        _ => false,
    }
}

fn match_by_position(
    recipe: &Recipe,
    table: &Table,
    policy: MissingPolicy,
    monitor: &dyn Monitor,
) -> Result<Vec<FeatureColumn>> {
    let is_table_bare = table.bare_matrix_width().is_some();
    let mut available = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let is_used =
            if is_table_bare { column.is_in_bare_matrix() } else { is_numeric_feature(table, index) };
        if is_used {
            available.extend(numbers::read_components(EncoderInput { table, index, policy, monitor })?);
        }
    }
    let output_count = recipe.encoders.iter().map(|fitted| fitted.encoder.output_count()).sum();
    let fitted_width = recipe.bare_width.unwrap_or(output_count);
    if available.len() != fitted_width {
        return Err(width_mismatch(table, available.len(), fitted_width));
    }
    if recipe.bare_width.is_none() {
        return Ok(available);
    }

    // The recipe may use only some columns of the matrix that it was fitted on.
    let mut outputs = Vec::new();
    for fitted in &recipe.encoders {
        let position = fitted.column.parse::<usize>().ok();
        let Some(output) = position.and_then(|position| available.get(position)) else {
            return Err(width_mismatch(table, fitted_width, output_count));
        };
        let codes =
            if let Encoder::Numbers { missing_codes } = &fitted.encoder { &missing_codes[..] } else { &[] };
        outputs.extend(std::iter::repeat_n(
            output.clone().without_codes(codes, table.rows)?,
            fitted.encoder.output_count(),
        ));
    }
    Ok(outputs)
}

/// Whether a named column takes part in matching by position.
fn is_numeric_feature(table: &Table, index: usize) -> bool {
    let column = &table.columns[index];
    let is_feature = match table.roles[index] {
        Role::Feature => true,
        // A pixel that happens to be constant in these rows is still one of the pixels.
        Role::Ignored => column.is_constant() && !roles::is_named_as_id_or_label(column),
        Role::Id | Role::Label => false,
    };
    is_feature && matches!(column.kind, ColumnKind::Number | ColumnKind::Vector)
}

fn width_mismatch(table: &Table, width: usize, fitted_width: usize) -> Error {
    Error::Data(format!(
        "{} has {} of numbers, and the map was made from {}",
        table.name,
        counted(width, "column"),
        format_count(fitted_width)
    ))
}
