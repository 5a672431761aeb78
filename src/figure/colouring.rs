//! A colour for each table row, from one of its fields.

use super::palette::{self, Ramp, Rgb};
use super::scale::{ColourScale, ColourScaleOptions};
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::{Categories, Field, Table};
use crate::util::error::Result;
use crate::util::text::counted;

pub struct Colouring {
    pub field: Field,
    pub colours: Vec<Rgb>,
    /// Each table row's place among the legend's entries, or `NO_ENTRY`.
    pub entry_of_row: Vec<u32>,
    pub legend: Legend,
}

const NO_ENTRY: u32 = u32::MAX;

/// It tells of the rows in scope only.
#[derive(Clone)]
pub struct Legend {
    pub title: String,
    pub bar: Option<ColourBar>,
    pub entries: Vec<LegendEntry>,
}

#[derive(Clone)]
pub struct ColourBar {
    pub ramp: Ramp,
    /// At its start, middle and end.
    pub ticks: [String; 3],
}

#[derive(Clone)]
pub struct LegendEntry {
    pub name: String,
    pub colour: Rgb,
    pub count: usize,
    /// Not so for the entries of missing and of rare values.
    pub is_value: bool,
}

impl Legend {
    pub fn of_density(on_dark: bool) -> Self {
        let bar = ColourBar {
            ramp: Ramp::Density { on_dark },
            ticks: ["few", "log scale", "many"].map(Into::into),
        };
        Self { title: "density of rows".into(), bar: Some(bar), entries: Vec::new() }
    }
}

/// Colours that a field brings along.
#[derive(Clone, Copy)]
pub enum ColourSource<'a> {
    Usual,
    /// One for each value of a label column.
    Values(&'a [Rgb]),
    /// It spans at least these values, so that a good map does not look as alarming as a bad one.
    Ramp(Ramp, [f64; 2]),
}

impl Colouring {
    pub fn new(
        table: &Table,
        choices: &RecipeConfig,
        field: Field,
        scale: ColourScaleOptions,
        paint: ColourSource<'_>,
    ) -> Result<Self> {
        let (column, rows, title) =
            (&table.columns[field.column], &choices.scope.rows, table.field_name(field));
        if choices.takes_for_categories(table, field.column) {
            let own_colours = if let ColourSource::Values(colours) = paint { Some(colours) } else { None };
            return Ok(Self::of_categories(field, title, &column.categories()?, rows, own_colours));
        }
        let (numbers, span) =
            (table.numbers(field)?, if let ColourSource::Ramp(_, span) = paint { Some(span) } else { None });
        let scale = ColourScale::fit(
            rows.iter(table.rows).map(|row| numbers[row]).chain(span.into_iter().flatten()).collect(),
            scale,
        );
        let ramp = if let ColourSource::Ramp(own, _) = paint {
            own
        } else {
            scale.as_ref().map_or(Ramp::Rising, |scale| scale.ramp)
        };
        let colour_at = ramp.table();
        let colour = |&number: &f64| match &scale {
            Some(scale) if number.is_finite() => colour_at(scale.share(number)),
            _ => palette::MISSING,
        };
        let bar = scale.as_ref().map(|scale| {
            let [low, middle, high] = scale.rounded_ticks().map(|tick| column.format_number(tick));
            let beyond =
                |end: usize, sign: &str| if scale.is_clipped[end] { sign.to_owned() } else { String::new() };
            ColourBar { ramp, ticks: [beyond(0, "≤ ") + &low, middle, beyond(1, "≥ ") + &high] }
        });
        let count = rows.iter(table.rows).filter(|&row| !numbers[row].is_finite()).count();
        let missing =
            LegendEntry { name: "missing".into(), colour: palette::MISSING, count, is_value: false };
        Ok(Self {
            field,
            colours: numbers.iter().map(colour).collect(),
            entry_of_row: numbers
                .iter()
                .map(|number| if number.is_finite() { NO_ENTRY } else { 0 })
                .collect(),
            legend: Legend { title, bar, entries: (count > 0).then_some(missing).into_iter().collect() },
        })
    }

    fn of_categories(
        field: Field,
        title: String,
        categories: &Categories,
        rows: &RowMap,
        own_colours: Option<&[Rgb]>,
    ) -> Self {
        // Missing values take the code after the last.
        let values = categories.names.len();
        let (code_of, mut counts) =
            (|row: usize| (categories.codes[row] as usize).min(values), vec![0; values + 1]);
        rows.iter(categories.codes.len()).for_each(|row| counts[code_of(row)] += 1);
        let mut shown: Vec<usize> = (0..values).filter(|&code| counts[code] > 0).collect();
        shown.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
        let rare = shown.split_off(shown.len().min(own_colours.map_or(palette::CATEGORIES, <[Rgb]>::len)));
        shown.sort_unstable();

        // By code while there are enough, so that a value keeps its colour after drilling in.
        let mut colours: Vec<Rgb> = match own_colours {
            Some(own) => own.into(),
            None if values <= palette::CATEGORIES => (0..values).map(palette::category).collect(),
            None => {
                let mut colours = vec![palette::OTHER; values];
                shown.iter().enumerate().for_each(|(index, &code)| colours[code] = palette::category(index));
                colours
            }
        };
        colours.push(palette::MISSING);

        let (mut entries, mut entry_of_code) = (Vec::new(), vec![NO_ENTRY; values + 1]);
        let mut add = |codes: &[usize], name: String, is_value: bool| {
            let count = codes.iter().map(|&code| counts[code]).sum();
            if count > 0 {
                codes.iter().for_each(|&code| entry_of_code[code] = entries.len() as u32);
                entries.push(LegendEntry { name, colour: colours[codes[0]], count, is_value });
            }
        };
        shown.iter().for_each(|&code| add(&[code], categories.names[code].clone(), true));
        add(&rare, counted(rare.len(), "other value"), false);
        add(&[values], if own_colours.is_some() { "unlabelled" } else { "missing" }.into(), false);

        let codes = || (0..categories.codes.len()).map(code_of);
        Self {
            field,
            colours: codes().map(|code| colours[code]).collect(),
            entry_of_row: codes().map(|code| entry_of_code[code]).collect(),
            legend: Legend { title, bar: None, entries },
        }
    }
}
