//! A small table of results, such as a summary of groups, that can be written to a file or copied.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use polars::prelude::{Float64Chunked, IntoSeries, NamedFrom, Series};

use super::frames::{self, TableLayout};
use super::{ExportFormat, FormulaEscaper};
use crate::table::open::unique_name;
use crate::util::error::Result;
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::Monitor;

/// The cells of one column of results. NaN is a missing number.
pub enum ResultCells {
    Text(Vec<Option<String>>),
    Counts(Vec<Option<u64>>),
    Numbers(Vec<f64>),
    /// Numbers from 0 to 1, which a workbook shows as percentages.
    Shares(Vec<f64>),
}

/// Named columns of equal length.
#[derive(Default)]
pub struct ResultTable {
    columns: Vec<(String, ResultCells)>,
}

impl ResultTable {
    /// Appends a column. If its name is taken, it gets a suffix such as `_2` when it is written.
    pub fn push(&mut self, name: impl Into<String>, cells: ResultCells) {
        self.columns.push((name.into(), cells));
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, cells)| match cells {
            ResultCells::Text(cells) => cells.len(),
            ResultCells::Counts(cells) => cells.len(),
            ResultCells::Numbers(cells) | ResultCells::Shares(cells) => cells.len(),
        })
    }

    /// Writes the table in the format that the extension of `path` selects. Refuses to replace one of `sources`.
    pub fn write(
        &self,
        path: &Path,
        sources: &SourceFiles,
        raw_text: bool,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let format = ExportFormat::of_table(path)?;
        atomic::replace(path, sources, |out| self.write_to(out, format, raw_text, monitor))
    }

    /// The table as tab-separated text, for a spreadsheet.
    #[cfg(feature = "gui")]
    pub fn clipboard_text(&self, raw_text: bool, monitor: &dyn Monitor) -> Result<String> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes, ExportFormat::Tsv, raw_text, monitor)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn write_to(
        &self,
        out: impl Write + Send,
        format: ExportFormat,
        raw_text: bool,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let escaper = FormulaEscaper::new(!raw_text && format.is_plain_text());
        let mut taken_names = HashSet::new();
        let mut all_series = Vec::new();
        let mut share_columns = Vec::new();
        for (index, (name, cells)) in self.columns.iter().enumerate() {
            let name = unique_name(&escaper.text(name), &taken_names);
            let series = match cells {
                ResultCells::Text(cells) => Series::new("".into(), cells),
                ResultCells::Counts(cells) => Series::new("".into(), cells),
                ResultCells::Numbers(cells) | ResultCells::Shares(cells) => {
                    let present = cells.iter().map(|&number| (!number.is_nan()).then_some(number));
                    present.collect::<Float64Chunked>().into_series()
                }
            };
            all_series.push(series.with_name(name.as_str().into()));
            share_columns.extend(matches!(cells, ResultCells::Shares(_)).then_some(index));
            taken_names.insert(name);
        }
        let batch = frames::batch(all_series, self.rows(), format, &escaper)?;
        let schema = batch.schema().clone();
        let layout = TableLayout { format, schema: &schema, share_columns: &share_columns };
        frames::write(&layout, std::iter::once(Ok(batch)), out)?;
        escaper.report(monitor);
        Ok(())
    }
}
