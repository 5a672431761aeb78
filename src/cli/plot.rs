//! `--plot` and the flags that go with it, for `embed` and `export`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::analysis::reliability::PointScore;
use crate::figure::PageOptions;
use crate::project::{Document, Map};
use crate::table::Table;
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::workflow::figure::{FigureLayers, default_title};

#[derive(Args)]
pub struct PlotFlags {
    /// Draw the map, as .png or .svg
    #[arg(id = "plot", long = "plot", value_name = "P.png")]
    pub path: Option<PathBuf>,
    /// The column or gene that colours the map [default: as the project was saved, or an evident label]
    #[arg(long, value_name = "COLUMN")]
    pub color: Option<String>,
    /// The plot's title [default: the table's name]
    #[arg(long, requires = "plot")]
    title: Option<String>,
    /// The plot's size in pixels [default: 2400x1800]
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "plot")]
    plot_size: Option<[u32; 2]>,
}

impl PlotFlags {
    /// Applies `--color`, which names a field of `table` or one of the `scores` that will be computed.
    pub fn choose_colours(
        &self,
        document: &mut Document,
        table: &Table,
        scores: &[PointScore],
    ) -> Result<()> {
        let Some(name) = &self.color else { return Ok(()) };
        let field = match scores.iter().find(|score| score.name() == name) {
            Some(&score) => score.field(),
            None => table.find_field(name)?,
        };
        document.view.coloured_by = Some(field);
        Ok(())
    }
}

/// `table` has the label columns, and the scores that were computed.
pub fn write(
    path: &Path,
    flags: &PlotFlags,
    document: &Document,
    table: &Table,
    map: &Map,
    monitor: &dyn Monitor,
) -> Result<()> {
    let components = map.positions.columns();
    if components > 3 {
        monitor.warn(format!("The plot shows only some of the map's {components} components."));
    }
    let page = PageOptions {
        title: flags.title.clone().unwrap_or_else(|| default_title(document, table)),
        pixels: flags.plot_size.unwrap_or(PageOptions::DEFAULT_PIXELS),
        is_dark: false,
    };
    FigureLayers::compute(document, table, map)?.into_figure(page, document, map).write(
        path,
        &table.sources,
        monitor,
    )
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.parse().ok().filter(|side| PageOptions::SIDE_RANGE.contains(side));
    let sides = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    let (least, most) = PageOptions::SIDE_RANGE.into_inner();
    sides.ok_or_else(|| format!("write it as 1200x900, with sides from {least} to {most}"))
}
