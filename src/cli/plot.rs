//! `--plot` and the flags that go with it, for `embed` and `export`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::args::one_of;
use crate::figure::{PageOptions, PagePreset, Split, web_page};
use crate::project::{Document, Map};
use crate::table::pictures::PictureSource;
use crate::table::{Field, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::workflow::ChosenColumn;
use crate::workflow::figure::{FigureLayers, default_title};
use crate::workflow::web_page::{PageContents, PageExport};

#[derive(Args)]
pub struct PlotFlags {
    /// Draw the map, as .png or .svg, or as a web page with .html
    #[arg(id = "plot", long = "plot", value_name = "P.png")]
    pub path: Option<PathBuf>,
    /// The column or gene that colours the map; repeat it for a panel each [default: as saved, or an evident label]
    #[arg(long, value_name = "COLUMN")]
    color: Vec<String>,
    /// Draw a panel for each value of this column
    #[arg(long, value_name = "COLUMN")]
    split: Option<String>,
    /// In the legend, give each entry's rate of this two-valued column, or its mean of this number
    #[arg(long, value_name = "COLUMN")]
    outcome: Option<String>,
    /// The plot's title [default: the table's name]
    #[arg(long, requires = "plot")]
    title: Option<String>,
    /// A size of page and of text
    #[arg(long, default_value = "screen", value_parser = one_of::<PagePreset>(), requires = "plot")]
    plot_preset: PagePreset,
    /// The plot's size in pixels [default: the preset's, 2400x1800 for screen]
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "plot")]
    plot_size: Option<[u32; 2]>,
    /// A factor on the size of the plot's text [default: the preset's, 1 for screen]
    #[arg(long, value_name = "X", value_parser = parse_text_size, requires = "plot")]
    plot_text_size: Option<f32>,
    /// Show even the few rows that lie far from all others
    #[arg(long, requires = "plot")]
    plot_all_rows: bool,
    /// The columns that a web page holds, besides those of --color, --split and --outcome [default: those on show]
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 0..=1, requires = "plot")]
    plot_columns: Option<Vec<String>>,
    /// Put a thumbnail of each row's picture in a web page
    #[arg(long, requires = "plot")]
    plot_thumbnails: bool,
}

impl PlotFlags {
    /// The first flag that was given of those which choose columns to show.
    pub fn first_view_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--color", !self.color.is_empty()),
            ("--split", self.split.is_some()),
            ("--outcome", self.outcome.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    fn named_columns(&self) -> impl Iterator<Item = &String> {
        self.color.iter().chain(&self.split).chain(&self.outcome).chain(self.plot_columns.iter().flatten())
    }

    /// Fails unless each column that is to be shown is in `table`, or among the names of those `to_come`.
    pub fn check_columns(&self, document: &Document, table: &Table, to_come: &[String]) -> Result<()> {
        if self.split.is_some() && self.color.len() > 1 {
            return Err(Error::Setting("--split takes only one --color".into()));
        }
        let is_page = self.path.as_deref().is_some_and(web_page::is_named_by);
        if !is_page && (self.plot_columns.is_some() || self.plot_thumbnails) {
            return Err(Error::Setting(
                "--plot-columns and --plot-thumbnails need a --plot that ends in .html".into(),
            ));
        }
        if self.plot_thumbnails && PictureSource::find(table).is_none() {
            return Err(Error::Setting("--plot-thumbnails needs a table that has pictures".into()));
        }
        self.named_columns()
            .filter(|name| !to_come.contains(name))
            .try_for_each(|name| ChosenColumn::find(document, table, name).map(drop))
    }

    /// Sets the document's view to the columns that the flags name: those that were just `added`, or else of `table`.
    pub fn choose_columns(
        &self,
        document: &mut Document,
        table: &Table,
        added: &[(String, Field)],
    ) -> Result<()> {
        let find = |name: &String| find_field(document, table, added, name);
        let colours: Vec<Field> = self.color.iter().map(find).collect::<Result<_>>()?;
        let split = self.split.as_ref().map(find).transpose()?;
        let outcome = self.outcome.as_ref().map(find).transpose()?;
        let view = &mut document.view;
        view.outcome = outcome.or(view.outcome);
        view.coloured_by = colours.first().copied().or(view.coloured_by);
        view.split = match (split, view.split.take()) {
            (Some(field), _) => Some(Split::ByValues(field)),
            _ if colours.len() > 1 => Some(Split::ByColours(colours)),
            (None, Some(Split::ByColours(_))) if !colours.is_empty() => None,
            (None, saved) => saved,
        };
        Ok(())
    }
}

fn find_field(document: &Document, table: &Table, added: &[(String, Field)], name: &str) -> Result<Field> {
    match added.iter().find(|(added_name, _)| added_name == name) {
        Some(&(_, field)) => Ok(field),
        None => ChosenColumn::find(document, table, name).map(|column| column.field),
    }
}

/// `table` has the label columns, and the scores that were computed. Of those, some were just `added`.
pub fn write(
    path: &Path,
    flags: &PlotFlags,
    document: &Document,
    table: &Table,
    added: &[(String, Field)],
    map: &Map,
    monitor: &dyn Monitor,
) -> Result<()> {
    let components = map.positions.columns();
    if components > 3 {
        monitor.warn(format!("The plot shows only some of the map's {components} components."));
    }
    let title = flags.title.clone().unwrap_or_else(|| default_title(document, table));
    let mut page = PageOptions::new(title, flags.plot_preset);
    if web_page::is_named_by(path) {
        let mut contents = if flags.plot_columns.is_some() {
            PageContents::default()
        } else {
            PageContents::on_show(document, table)
        };
        contents.add(
            flags
                .named_columns()
                .map(|name| find_field(document, table, added, name))
                .collect::<Result<Vec<_>>>()?,
        );
        contents.has_thumbnails = flags.plot_thumbnails;
        monitor.warn(contents.sentence(document, table));
        return PageExport { document, table, map, options: &page, contents: &contents }.write(path, monitor);
    }
    page.pixels = flags.plot_size.unwrap_or(page.pixels);
    page.text_size = flags.plot_text_size.unwrap_or(page.text_size);
    let mut figure = FigureLayers::compute(document, table, map, monitor)?.into_figure(page, document, map);
    figure.bounds = flags.plot_all_rows.then(|| figure.bounds_of_all_points());
    figure.write(path, &table.sources, monitor)
}

fn parse_text_size(text: &str) -> Result<f32, String> {
    let (least, most) = PageOptions::TEXT_SIZES.into_inner();
    let size = text.parse().ok().filter(|size| PageOptions::TEXT_SIZES.contains(size));
    size.ok_or_else(|| format!("use a number from {least} to {most}"))
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.parse().ok().filter(|side| PageOptions::SIDE_RANGE.contains(side));
    let sides = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    let (least, most) = PageOptions::SIDE_RANGE.into_inner();
    sides.ok_or_else(|| format!("write it as 1200x900, with sides from {least} to {most}"))
}
