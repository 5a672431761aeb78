//! What the user decides about features. Everything left at `auto` is decided when the recipe is fitted.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::linalg::RowMap;
use crate::table::{Column, ColumnKind, Role, Table};
use crate::util::error::{Error, Result};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scale {
    /// For one column: as the whole table's setting. For the table: standardise mixed units, and
    /// keep the proportions within vectors and pixel-like blocks.
    #[default]
    Auto,
    None,
    /// Mean 0, standard deviation 1.
    Standard,
    /// Median 0, interquartile range 1.
    Robust,
    MinMax,
    /// sign(x) ln(1 + |x|), then standardised.
    Log,
}

/// What to do about missing and infinite values in features.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MissingPolicy {
    /// The column's median; for a category, a level of its own.
    #[default]
    Impute,
    Drop,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnConfig {
    /// One of the column's `possible_kinds`.
    pub kind: ColumnKind,
    pub role: Role,
    pub scale: Scale,
    /// Multiplies the column after scaling.
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RecipeConfig {
    pub scale: Scale,
    pub missing: MissingPolicy,
    /// Reduce the features to this many principal components.
    pub pca: Option<usize>,
    /// One for each of the table's columns.
    pub columns: Vec<ColumnConfig>,
    pub scope: RowScope,
}

/// The part of a table that is embedded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowScope {
    pub rows: RowMap,
    /// The rows that scaling and medians are fitted on. They include `rows`.
    pub scaled_on: RowMap,
}

/// `Choices` as flags and settings files give them: by name, and only in part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecipeSettings {
    pub scale: Scale,
    pub missing: MissingPolicy,
    pub pca: Option<usize>,
    /// If given, exactly these columns are features.
    pub only: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    pub columns: Vec<ColumnSettings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnSettings {
    pub name: String,
    pub kind: Option<ColumnKind>,
    pub role: Option<Role>,
    pub scale: Option<Scale>,
    pub weight: Option<f64>,
}

impl RecipeConfig {
    pub fn guessed(table: &Table) -> Self {
        let columns = table
            .columns
            .iter()
            .zip(&table.roles)
            .map(|(column, &role)| ColumnConfig { kind: column.kind, role, scale: Scale::Auto, weight: 1.0 })
            .collect();
        Self {
            scale: Scale::Auto,
            missing: MissingPolicy::Impute,
            pca: None,
            columns,
            scope: RowScope::default(),
        }
    }

    /// Label columns come after the table's own, and have no choice of their own.
    pub fn of(&self, column: usize) -> ColumnConfig {
        let label =
            ColumnConfig { kind: ColumnKind::Category, role: Role::Label, scale: Scale::Auto, weight: 1.0 };
        self.columns.get(column).copied().unwrap_or(label)
    }

    pub fn takes_for_categories(&self, table: &Table, column: usize) -> bool {
        let (own, choice) = (&table.columns[column], self.columns.get(column));
        choice.map_or(own.is_label(), |choice| own.holds_categories(choice.kind, choice.role))
    }

    pub fn features(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.columns.len()).filter(|&index| self.columns[index].role == Role::Feature)
    }

    /// Whether both give the same matrix: they may differ in columns that neither uses.
    pub fn same_features(&self, other: &Self) -> bool {
        let alike = |(own, theirs): (&ColumnConfig, &ColumnConfig)| {
            own == theirs || (own.role != Role::Feature && theirs.role != Role::Feature)
        };
        (self.scale, self.missing, self.pca, &self.scope)
            == (other.scale, other.missing, other.pca, &other.scope)
            && self.columns.iter().zip(&other.columns).all(alike)
    }

    /// Spells out every role, so that replaying does not depend on guesses.
    pub fn named(&self, table: &Table) -> RecipeSettings {
        let column = |(choice, column): (&ColumnConfig, &Column)| ColumnSettings {
            name: column.name.clone(),
            kind: Some(choice.kind).filter(|&kind| kind != column.kind),
            role: Some(choice.role),
            scale: Some(choice.scale).filter(|&scale| scale != Scale::Auto),
            weight: Some(choice.weight).filter(|&weight| weight != 1.0),
        };
        let columns = self.columns.iter().zip(&table.columns).map(column).collect();
        RecipeSettings {
            scale: self.scale,
            missing: self.missing,
            pca: self.pca,
            only: None,
            exclude: Vec::new(),
            columns,
        }
    }
}

impl RecipeSettings {
    pub fn validate(&self) -> Result<()> {
        if self.pca == Some(0) {
            return Err(Error::Setting("pca must be at least 1".into()));
        }
        match self
            .columns
            .iter()
            .find(|column| column.weight.is_some_and(|weight| !(0.0..=1e6).contains(&weight)))
        {
            Some(column) => Err(Error::Setting(format!(
                "the weight of \"{}\" must be between 0 and 1000000",
                column.name
            ))),
            None => Ok(()),
        }
    }

    /// The same, less what they say of `dropped` columns. One that `only` asks for stays, and so is an error.
    pub fn without(&self, dropped: &[String]) -> Self {
        let mut choices = self.clone();
        choices.columns.retain(|column| !dropped.contains(&column.name));
        choices.exclude.retain(|name| !dropped.contains(name));
        choices
    }

    /// These choices over the table's guesses.
    pub fn resolve(&self, table: &Table) -> Result<RecipeConfig> {
        let mut choices = RecipeConfig {
            scale: self.scale,
            missing: self.missing,
            pca: self.pca,
            ..RecipeConfig::guessed(table)
        };
        let places: std::collections::HashMap<&str, usize> =
            table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        let find = |name: &str| places.get(name).map_or_else(|| table.find(name), |&place| Ok(place));
        for named in &self.columns {
            // A column that plays no part may be absent from the next file.
            if named.role.is_some_and(|role| role != Role::Feature)
                && !places.contains_key(named.name.as_str())
            {
                continue;
            }
            let place = find(&named.name)?;
            let (column, choice) = (&table.columns[place], &mut choices.columns[place]);
            let kind = named.kind.unwrap_or(column.kind);
            if !column.possible_kinds().contains(&kind) {
                return Err(Error::Data(format!(
                    "\"{}\" is of kind {}, and cannot be taken as {kind}",
                    column.name, column.kind
                )));
            }
            *choice = ColumnConfig {
                kind,
                role: named.role.unwrap_or(choice.role),
                scale: named.scale.unwrap_or_default(),
                weight: named.weight.unwrap_or(1.0),
            };
        }
        if let Some(only) = &self.only {
            choices
                .columns
                .iter_mut()
                .filter(|choice| choice.role == Role::Feature)
                .for_each(|choice| choice.role = Role::Ignored);
            for name in only {
                choices.columns[find(name)?].role = Role::Feature;
            }
        }
        for name in &self.exclude {
            let choice = &mut choices.columns[find(name)?];
            if choice.role == Role::Feature {
                choice.role = Role::Ignored;
            }
        }
        Ok(choices)
    }
}
