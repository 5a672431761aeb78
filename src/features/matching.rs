//! Finds a fitted recipe's features in another table: by name, or for a bare matrix by position.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::feature_column::{FeatureColumn, Source};
use super::{Feature, MissingPolicy, Recipe};
use crate::table::summary::Extent;
use crate::table::write::escaped;
use crate::table::{Categories, Column, ColumnKind, Role, Table, roles};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::{counted, grouped, listed};

pub struct Matcher<'a> {
    pub table: &'a Table,
    pub missing: MissingPolicy,
    pub monitor: &'a dyn Monitor,
    pub notes: Vec<String>,
}

impl Matcher<'_> {
    /// One for each feature.
    pub fn lanes(&mut self, recipe: &Recipe) -> Result<Vec<FeatureColumn>> {
        let table = self.table;
        let places: HashMap<&str, usize> =
            table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        // The table may be an export.
        let place_of = |name: &str| places.get(name).or_else(|| places.get(&*escaped(name))).copied();
        let groups: Vec<&[Feature]> = recipe.features.chunk_by(|a, b| a.column == b.column).collect();
        let lacking: Vec<&str> = groups
            .iter()
            .map(|group| group[0].column.as_str())
            .filter(|name| place_of(name).is_none())
            .collect();
        let bare_width = table.bare_width();
        if let Some((own, fitted)) = bare_width.zip(recipe.bare_width).filter(|(own, fitted)| own != fitted) {
            return Err(self.other_width(own, fitted));
        }
        let is_bare_name = |group: &&[Feature]| group[0].column.parse::<usize>().is_ok();
        let is_positional = match recipe.bare_width {
            Some(_) => !lacking.is_empty() && bare_width.is_none() && groups.iter().all(is_bare_name),
            None => {
                bare_width.is_some()
                    && !lacking.is_empty()
                    && recipe.features.iter().all(|feature| feature.level.is_none())
            }
        };
        if is_positional {
            return self.by_position(recipe, bare_width.is_some());
        }
        if !lacking.is_empty() {
            let names = listed(lacking.iter().map(|name| format!("\"{name}\"")));
            return Err(Error::Data(format!(
                "{} lacks {} that the map was made from: {names}",
                table.name,
                counted(lacking.len(), "column")
            )));
        }
        if let (Some(own), None) = (bare_width.filter(|&own| own > groups.len()), recipe.bare_width) {
            self.notes.push(format!(
                "The map uses {} of the matrix's {}.",
                grouped(groups.len()),
                counted(own, "column")
            ));
        }
        let mut lanes = Vec::new();
        for (group, column) in groups.iter().filter_map(|group| Some((group, place_of(&group[0].column)?))) {
            lanes.extend(if group[0].level.is_some() {
                self.levels(column, group)?
            } else {
                self.numbers(column, group, recipe)?
            });
        }
        Ok(lanes)
    }

    fn other_width(&self, own: usize, fitted: usize) -> Error {
        Error::Data(format!(
            "{} has {} of numbers, and the map was made from {}",
            self.table.name,
            counted(own, "column"),
            grouped(fitted)
        ))
    }

    fn all_numbers(&self, index: usize) -> Result<Vec<FeatureColumn>> {
        let column = &self.table.columns[index];
        let is_text = matches!(column.kind, ColumnKind::Category | ColumnKind::Text);
        let lanes = FeatureColumn::all_of(
            index,
            column,
            if is_text { ColumnKind::Number } else { column.kind },
            self.missing,
            self.monitor,
        )?;
        if is_text && lanes[0].extent.missing == self.table.rows && column.missing() < self.table.rows {
            return Err(Error::Data(format!(
                "\"{}\" holds text in {}, and the map took it as numbers",
                column.name, self.table.name
            )));
        }
        Ok(lanes)
    }

    fn by_position(&mut self, recipe: &Recipe, is_bare: bool) -> Result<Vec<FeatureColumn>> {
        let (table, mut all) = (self.table, Vec::new());
        for (index, column) in table.columns.iter().enumerate() {
            // A column of pixels that happens to be constant in these rows is still one of them.
            let is_feature = table.roles[index] == Role::Feature
                || (table.roles[index] == Role::Ignored
                    && column.is_constant()
                    && !roles::describes_rows(column));
            let holds_numbers = matches!(column.kind, ColumnKind::Number | ColumnKind::Vector);
            let is_taken = if is_bare { column.is_bare() } else { is_feature && holds_numbers };
            if is_taken {
                all.extend(self.all_numbers(index)?);
            }
        }
        let width = recipe.bare_width.unwrap_or(recipe.features.len());
        if all.len() != width {
            return Err(self.other_width(all.len(), width));
        }
        self.notes.push("Columns were matched by position, since one side is a bare matrix.".into());
        if recipe.bare_width.is_none() {
            return Ok(all);
        }
        let lane = |feature: &Feature| all.get(feature.column.parse::<usize>().ok()?).cloned();
        recipe
            .features
            .iter()
            .map(lane)
            .collect::<Option<_>>()
            .ok_or_else(|| self.other_width(width, recipe.features.len()))
    }

    fn numbers(&self, index: usize, features: &[Feature], recipe: &Recipe) -> Result<Vec<FeatureColumn>> {
        let (column, all, table) = (&self.table.columns[index], self.all_numbers(index)?, &self.table.name);
        let (name, first) = (&column.name, &features[0]);
        if first.component.is_some() != (column.kind == ColumnKind::Vector) {
            let [own, fitted] = if first.component.is_some() {
                ["single values", "vectors"]
            } else {
                ["vectors", "single values"]
            };
            return Err(Error::Data(format!(
                "\"{name}\" holds {own} in {table}, and the map was made from {fitted}"
            )));
        }
        if first.component.is_none() {
            return match (first.ticks_per_day, column.ticks_per_day()) {
                (Some(fitted), Some(own)) if own != fitted => Ok(vec![FeatureColumn::of_numbers(
                    index,
                    &column.numbers(None)?.iter().map(|ticks| ticks * fitted / own).collect::<Vec<_>>(),
                )]),
                (Some(_), None) if column.missing() < self.table.rows => Err(Error::Data(format!(
                    "\"{name}\" does not hold dates in {table}; write them as 2024-12-31"
                ))),
                _ => Ok(vec![all[0].clone(); features.len()]),
            };
        }
        if first.component_name.is_some() && column.has_component_names() {
            return self.named_components(column, features, &all);
        }
        let width = recipe.vector_widths.get(name).copied().unwrap_or(features.len());
        let lanes =
            features.iter().map(|feature| all.get(feature.component?).cloned()).collect::<Option<_>>();
        lanes.filter(|_| all.len() == width).ok_or_else(|| {
            Error::Data(format!(
                "\"{name}\" has vectors of {} in {table}, and the map was made from {}",
                counted(all.len(), "number"),
                grouped(width)
            ))
        })
    }

    /// Genes come in any order.
    fn named_components(
        &self,
        column: &Column,
        features: &[Feature],
        all: &[FeatureColumn],
    ) -> Result<Vec<FeatureColumn>> {
        let names = &column.component_names;
        let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
        let place_of = |feature: &Feature| {
            let name = feature.component_name.as_ref()?;
            // The old place first, since a name may come twice.
            feature.component.filter(|&place| names.get(place) == Some(name)).or(places.get(name).copied())
        };
        features.iter().map(|feature| all.get(place_of(feature)?).cloned()).collect::<Option<_>>().ok_or_else(
            || {
                let lacking = features
                    .iter()
                    .filter(|feature| place_of(feature).is_none())
                    .flat_map(|feature| &feature.component_name);
                Error::Data(format!("\"{}\" in {} lacks {}", column.name, self.table.name, listed(lacking)))
            },
        )
    }

    /// A value that the map has not seen is 0 in every level.
    fn levels(&mut self, index: usize, features: &[Feature]) -> Result<Vec<FeatureColumn>> {
        let column = &self.table.columns[index];
        let (found, unseen) = (column.categories()?, features.len() as u32);
        let levels: Vec<&str> =
            features.iter().map(|feature| feature.level.as_deref().unwrap_or_default()).collect();
        let exact: HashMap<&str, u32> = levels.iter().copied().zip(0..).collect();
        let exported: HashMap<Cow<'_, str>, u32> =
            levels.iter().map(|level| escaped(level)).zip(0..).collect();
        // What a cell is read as depends on the rest of its column: 2 may come as 2.0, and True as true.
        let meaning = |name: &str| match name.parse::<f64>() {
            Ok(number) => Some(number.to_string()),
            Err(_) => {
                ["true", "false"].into_iter().find(|word| name.eq_ignore_ascii_case(word)).map(str::to_owned)
            }
        };
        let alike: HashMap<String, u32> =
            levels.iter().zip(0..).filter_map(|(name, code)| Some((meaning(name)?, code))).collect();
        let code_of = |name: &String| {
            exact
                .get(name.as_str())
                .or_else(|| exported.get(name.as_str()))
                .or_else(|| alike.get(&meaning(name)?))
                .copied()
                .unwrap_or(unseen)
        };
        let new_codes: Vec<u32> = found.names.iter().map(code_of).collect();
        let of_gap =
            if self.missing == MissingPolicy::Impute { code_of(&String::new()) } else { Categories::MISSING };
        let codes: Vec<u32> =
            found.codes.iter().map(|&code| new_codes.get(code as usize).copied().unwrap_or(of_gap)).collect();
        let strangers: Vec<usize> = (0..codes.len()).filter(|&row| codes[row] == unseen).collect();
        if !strangers.is_empty() {
            let values: BTreeSet<_> = strangers
                .iter()
                .map(|&row| found.name_of(row).map_or("a missing one".into(), |name| format!("\"{name}\"")))
                .collect();
            self.notes.push(format!(
                "{} has a value that the map has not seen in {}: {}. It counts as unlike every known one.",
                column.name,
                counted(strangers.len(), "row"),
                listed(values)
            ));
        }
        let extent = Extent {
            min: 0.0,
            max: 1.0,
            missing: if self.missing == MissingPolicy::Impute { 0 } else { column.missing() },
        };
        let categories = Arc::new(Categories { names: Vec::new(), counts: Vec::new(), codes });
        let source = |code| Source::Level { categories: categories.clone(), code, missing: self.missing };
        Ok((0..unseen).map(|code| FeatureColumn { column: index, source: source(code), extent }).collect())
    }
}
