//! A colour for each table row, from one of its fields.

use super::palette::{self, Rgb};
use crate::error::Result;
use crate::table::{Categories, Field, Kind, Role, Table};
use crate::text::{counted, short};

const MAX_CATEGORIES: usize = 100;

pub struct Colouring {
    pub colours: Vec<Rgb>,
    pub legend: Legend,
}

pub struct Legend {
    /// The values at the two ends of the colour bar, if there is one.
    pub bar: Option<[String; 2]>,
    pub entries: Vec<LegendEntry>,
}

pub struct LegendEntry {
    pub name: String,
    pub colour: Rgb,
    pub count: usize,
}

impl Colouring {
    /// `kind` and `role` are what the user takes the field's column for.
    pub fn new(table: &Table, field: Field, kind: Kind, role: Role) -> Result<Self> {
        let column = &table.columns[field.column];
        if column.holds_categories(kind, role) {
            return Ok(Self::of_categories(&column.categories()?));
        }
        let numbers = table.numbers(field)?;
        let finite = || numbers.iter().copied().filter(|number| number.is_finite());
        let ends = finite().reduce(f64::min).zip(finite().reduce(f64::max));
        let colour = |&number: &f64| match ends {
            Some((low, high)) if number.is_finite() => {
                palette::continuous(if high > low { (number - low) / (high - low) } else { 0.5 })
            }
            _ => palette::MISSING,
        };
        let bar = ends
            .map(|(low, high)| [low, high].map(|end| column.format_date(end).unwrap_or_else(|| short(end))));
        let entries = missing_entry(numbers.len() - finite().count()).into_iter().collect();
        Ok(Self { colours: numbers.iter().map(colour).collect(), legend: Legend { bar, entries } })
    }

    fn of_categories(categories: &Categories) -> Self {
        let mut shown: Vec<usize> = (0..categories.names.len()).collect();
        shown.sort_by_key(|&code| std::cmp::Reverse(categories.counts[code]));
        let rare = shown.split_off(shown.len().min(MAX_CATEGORIES));
        shown.sort_unstable();

        let mut colours = vec![palette::OTHER; categories.names.len()];
        let mut entries = Vec::new();
        for (index, &code) in shown.iter().enumerate() {
            colours[code] = palette::category(index);
            entries.push(LegendEntry {
                name: categories.names[code].clone(),
                colour: colours[code],
                count: categories.counts[code] as usize,
            });
        }
        if !rare.is_empty() {
            let count = rare.iter().map(|&code| categories.counts[code] as usize).sum();
            entries.push(LegendEntry {
                name: counted(rare.len(), "other value"),
                colour: palette::OTHER,
                count,
            });
        }
        entries.extend(missing_entry(
            categories.codes.iter().filter(|&&code| code == Categories::MISSING).count(),
        ));
        let colours = categories
            .codes
            .iter()
            .map(|&code| colours.get(code as usize).copied().unwrap_or(palette::MISSING))
            .collect();
        Self { colours, legend: Legend { bar: None, entries } }
    }
}

fn missing_entry(count: usize) -> Option<LegendEntry> {
    (count > 0).then(|| LegendEntry { name: "missing".into(), colour: palette::MISSING, count })
}
