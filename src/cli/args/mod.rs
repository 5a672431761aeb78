//! The commands and their flags. A flag that is given overrides the settings file or the project.

mod analysis;
mod embedding;
mod params;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use self::analysis::AnalysisFlags;
use self::embedding::EmbeddingFlags;
use self::params::ParamFlags;
use super::markers::MarkersFlags;
use super::plot::PlotFlags;
use super::summarize::SummarizeFlags;
use crate::features::{AngleUnit, MissingPolicy, Scale};
use crate::gpu::{self, Backend, DeviceOptions};
use crate::project::Settings;
use crate::table::read::{CountsMode, Decimal, Encoding, ReadOptions, Separator, TableSource};
use crate::table::write::ExportContents;
use crate::umap::external::TargetMetric;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::files::SourceFiles;
use crate::workflow::{self, InputFiles, SavedSettings};

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Subcommands>,
    /// A table or a project to open in the window, or several files of cells
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// In exports and the clipboard, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub raw_text: bool,
    /// For the Python package: answer requests on the standard input. The folder holds its temporary files
    #[arg(long, value_name = "FOLDER", hide = true)]
    pub remote_control: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunFlags,
    /// The words that start this program again with the same arguments.
    #[arg(skip)]
    pub command_line: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum Subcommands {
    /// Make a new map, with no window
    Embed(Box<EmbedFlags>),
    /// Write the map and labels that a project holds, with no new run
    Export(Box<ExportFlags>),
    /// Place new rows on a saved map
    Transform(Box<TransformFlags>),
    /// Write a table with a row for each group
    Summarize(Box<SummarizeFlags>),
    /// Write the marker genes of each group of cells, and a dot plot
    Markers(Box<MarkersFlags>),
    /// Show how a file is read
    Inspect(Box<InspectFlags>),
    /// List the adapters, and which one `--backend auto` takes
    Devices,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct EmbedFlags {
    /// The table, matrix or project, or several files of cells
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Where the map goes: .csv, .tsv, .xlsx, .parquet, .h5ad, or .npy for the coordinates alone
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["project", "plot", "save_network", "save_loadings", "arrays"])]
    pub output: Option<PathBuf>,
    /// Write the data, the settings and the map as one file, which the window opens
    #[arg(long, value_name = "P.umapscope")]
    pub project: Option<PathBuf>,
    /// Replace a project that holds labels, pins, added rows or drilled maps
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub plot: PlotFlags,
    /// Also export how far each row's place can be trusted: neighbors_kept and trustworthiness
    #[arg(long)]
    pub reliability: bool,
    #[command(flatten)]
    pub contents: ContentFlags,
    /// Write the settings as used, the warnings and the stage times
    #[arg(long, value_name = "R.json")]
    pub report: Option<PathBuf>,
    /// Write each row's neighbours, as umap-learn's precomputed_knn
    #[arg(long, value_name = "N.npz")]
    pub save_neighbors: Option<PathBuf>,
    /// Write the symmetric graph, for scipy.sparse.load_npz
    #[arg(long, value_name = "G.npz")]
    pub save_graph: Option<PathBuf>,
    /// Write a parametric map's weights and recipe, which are all that `transform` needs
    #[arg(long, value_name = "W.safetensors")]
    pub save_network: Option<PathBuf>,
    /// Write each feature's loading on each axis of a PCA map
    #[arg(long, value_name = "L.csv")]
    pub save_loadings: Option<PathBuf>,
    /// Write the settings and recipe, for --config
    #[arg(long, value_name = "C.toml")]
    pub save_config: Option<PathBuf>,
    /// For the Python package: write the map and the columns to the standard output
    #[arg(long, hide = true)]
    pub arrays: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

#[derive(Args)]
pub struct ExportFlags {
    /// The project
    pub project: PathBuf,
    /// Where the map goes: .csv, .tsv, .xlsx, .parquet, .h5ad, or .npy for the coordinates alone
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["plot", "arrays"])]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub plot: PlotFlags,
    #[command(flatten)]
    pub contents: ContentFlags,
    /// For the Python package: write the map and the columns to the standard output
    #[arg(long, hide = true)]
    pub arrays: bool,
}

#[derive(Args)]
pub struct InspectFlags {
    /// The table, matrix or project, or several files of cells
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub table: TableFlags,
}

#[derive(Args)]
pub struct TransformFlags {
    /// A project, or a network from --save-network
    pub project: PathBuf,
    /// The new rows
    pub file: PathBuf,
    /// Where they go with their places: .csv, .tsv, .xlsx, .parquet, .h5ad, or .npy for the coordinates alone
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    #[command(flatten)]
    pub contents: ContentFlags,
    /// Predict this category or label column of the project, with a confidence
    #[arg(long, value_name = "COLUMN")]
    pub predict: Vec<String>,
    /// Download the pretrained model that the map was made with, if it is not on this computer
    #[arg(long)]
    pub download: bool,
    /// Write the far rows, the warnings and the times
    #[arg(long, value_name = "R.json")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct ContentFlags {
    /// Also export embeddings, those of texts and pictures included, and bare matrices
    #[arg(long)]
    keep_vectors: bool,
    /// In .csv and .tsv, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    raw_text: bool,
}

#[derive(Args)]
pub struct DeviceFlags {
    /// `auto` never takes a software adapter; `gpu` takes any
    #[arg(long, default_value = "auto", value_parser = one_of::<Backend>())]
    backend: Backend,
    /// The GPU to compute on: its number in `umapscope devices`, or a part of its name [default: the best]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Keep to plain f32 arithmetic on the GPU; the map is the same
    #[arg(long)]
    no_cooperative_matrix: bool,
    /// Hold at most this much on the GPU, and stream the rest [default: three quarters of its memory]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(DeviceOptions::MIN_MEMORY_BYTES as i64 / 1_000_000..))]
    gpu_memory: Option<u32>,
}

#[derive(Args)]
pub struct ReadingFlags {
    /// A table whose columns are added, joined on a shared id column or else by position
    #[arg(long, value_name = "TABLE", help_heading = "Reading")]
    metadata: Option<PathBuf>,
    /// The column that pairs the rows of --metadata with FILE's [default: guessed]
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    metadata_key: Option<String>,
    /// comma, semicolon, tab, pipe or spaces, or the character [default: guessed]
    #[arg(long, value_parser = separator, help_heading = "Reading")]
    separator: Option<Separator>,
    /// The line with the column names, from 1, or a range such as 1-3; 0 if there is none [default: guessed]
    #[arg(long, value_name = "LINE", value_parser = header_rows, help_heading = "Reading")]
    header_row: Option<(usize, Option<usize>)>,
    /// The encoding of text with no byte order mark, such as windows-1252 or shift_jis [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = |label: &str| Encoding::try_from(label.to_owned()), help_heading = "Reading")]
    encoding: Option<Encoding>,
    /// More values that mean "missing"; `none` stops codes such as -999 from being guessed, and `none:COLUMN` in one column
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Reading"
    )]
    missing_values: Vec<String>,
    /// Keep spellings such as "North" and "north" as separate categories
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Reading")]
    exact_spelling: Option<bool>,
    /// The samples are in the file's columns, and are to become rows
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Reading")]
    transpose: Option<bool>,
    /// Whether the matrix holds raw counts of genes, which are normalised, logged and reduced by PCA [default: auto]
    #[arg(long, value_parser = one_of::<CountsMode>(), help_heading = "Reading")]
    counts: Option<CountsMode>,
    /// The decimal mark [default: guessed]
    #[arg(long, value_parser = one_of::<Decimal>(), help_heading = "Reading")]
    decimal: Option<Decimal>,
    /// A workbook's sheet, or an .npz file's array [default: the visible one with the most numbers]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    sheet: Option<String>,
    /// Remove these columns, so that they are in no output, the project included
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading")]
    drop: Vec<String>,
}

#[derive(Args)]
pub struct TableFlags {
    /// Start from these saved settings; other flags override them
    #[arg(long, value_name = "C.toml")]
    pub config: Option<PathBuf>,

    #[command(flatten)]
    reading: ReadingFlags,

    /// Use exactly these columns as features
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Recipe")]
    columns: Option<Vec<String>>,
    #[command(flatten)]
    embedding: EmbeddingFlags,
    /// Do not use these columns as features; outputs still hold them
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Recipe")]
    exclude: Vec<String>,
    /// How features are scaled [default: auto]
    #[arg(long, value_parser = one_of::<Scale>(), help_heading = "Recipe")]
    scale: Option<Scale>,
    /// What to do about missing and infinite values [default: impute]
    #[arg(long, value_parser = one_of::<MissingPolicy>(), help_heading = "Recipe")]
    missing: Option<MissingPolicy>,
    /// Reduce the features to N principal components first
    #[arg(long, value_name = "N", help_heading = "Recipe")]
    pca: Option<usize>,
    /// Remove the differences between the batches that this column names, with Harmony
    #[arg(long, value_name = "COLUMN", help_heading = "Recipe")]
    batch: Option<String>,
    /// The unit of latitude and longitude, for the haversine metric [default: from their names or values]
    #[arg(long, value_parser = one_of::<AngleUnit>(), help_heading = "Recipe")]
    angle_unit: Option<AngleUnit>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct RunFlags {
    #[command(flatten)]
    pub device: DeviceFlags,
    #[command(flatten)]
    pub table: TableFlags,
    /// Use these neighbours, as --save-neighbors writes them, in place of a search
    #[arg(long, value_name = "N.npz", help_heading = "Inputs")]
    neighbors: Option<PathBuf>,
    /// Start from these coordinates, in place of --init: an earlier export, or a matrix
    #[arg(long, value_name = "FILE", help_heading = "Inputs")]
    start: Option<PathBuf>,
    #[command(flatten)]
    pub params: ParamFlags,
    /// Shape the map by this column; a missing value is unlabelled
    #[arg(long, value_name = "COLUMN", help_heading = "Supervised")]
    target: Option<String>,
    /// l2 takes the target as numbers [default: categorical for text and for a few whole numbers]
    #[arg(long, value_parser = one_of::<TargetMetric>(), requires = "target", help_heading = "Supervised")]
    target_metric: Option<TargetMetric>,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

/// Copies each flag that was given to the field of the same name.
macro_rules! overlay {
    ($flags:expr => $target:expr; $($field:ident),+) => {
        $(if let Some(value) = $flags.$field.clone() { $target.$field = value.into(); })+
    };
}

impl ContentFlags {
    pub fn get(&self) -> ExportContents {
        ExportContents { keep_vectors: self.keep_vectors, raw_text: self.raw_text }
    }
}

impl DeviceFlags {
    pub fn options(&self) -> Result<DeviceOptions> {
        let options = DeviceOptions {
            backend: self.backend,
            adapter: self.adapter.clone(),
            cooperative_matrices: !self.no_cooperative_matrix,
            memory_bytes: self
                .gpu_memory
                .map_or(usize::MAX, |megabytes| (megabytes as usize).saturating_mul(1_000_000)),
        };
        if options.adapter.is_some() {
            if options.backend == Backend::Cpu {
                return Err(Error::Setting("--adapter names a GPU, and --backend cpu uses none".into()));
            }
            gpu::allowed_adapters(&gpu::adapters(), &options)?;
        }
        Ok(options)
    }
}

impl ReadingFlags {
    /// `options`, with each flag that was given in the place of its option.
    pub fn applied_to(&self, mut options: ReadOptions) -> ReadOptions {
        overlay!(self => options; metadata, metadata_key, separator, encoding, decimal, sheet, counts);
        overlay!(self => options; transpose, exact_spelling);
        if let Some((first, last)) = self.header_row {
            options.header_row = Some(first);
            options.last_header_row = last;
        }
        options.missing_values.extend_from_slice(&self.missing_values);
        options.drop.extend_from_slice(&self.drop);
        options
    }
}

impl TableFlags {
    /// The flags, laid over `--config`, or else over the settings of `source` if that is a project. Given neighbours and
    /// starts are left out, since they change nothing about the columns.
    pub fn settings_of_columns(&self, source: &TableSource) -> Result<Settings> {
        let mut settings = workflow::base_settings(self.config.as_deref(), source.only_path())?;
        self.apply_to(&mut settings);
        settings.external.neighbors = None;
        settings.external.start = None;
        Ok(settings)
    }

    /// The files that a command reads, which none of its outputs may replace.
    pub fn input_files(&self, source: &TableSource, settings: &Settings) -> InputFiles {
        let paths = source.input_paths();
        let data = paths.iter().chain(&settings.reading.metadata).chain(settings.external.paths());
        InputFiles { data: SourceFiles::of(data), settings: Vec::from_iter(self.config.clone()) }
    }

    fn apply_to(&self, settings: &mut Settings) {
        for name in &self.reading.drop {
            settings.forget_feature(name);
        }
        settings.reading = self.reading.applied_to(settings.reading.clone());
        overlay!(self => settings.recipe; scale, missing, pca, batch, angle_unit);
        if self.columns.is_some() {
            settings.recipe.only = self.columns.clone();
        }
        self.embedding.apply_to(&mut settings.recipe, self.columns.as_deref());
        settings.recipe.exclude.extend_from_slice(&self.exclude);
    }

    /// What `settings` do to those that a project was saved with.
    pub fn saved_settings(&self) -> SavedSettings {
        if self.config.is_some() { SavedSettings::Replace } else { SavedSettings::Override }
    }
}

impl RunFlags {
    /// The flags, laid over `--config`, or else over the settings of `file` if that is a project.
    pub fn settings(&self, file: Option<&Path>) -> Result<Settings> {
        let settings = self.unchecked_settings(file)?;
        settings.validate()?;
        Ok(settings)
    }

    pub fn unchecked_settings(&self, file: Option<&Path>) -> Result<Settings> {
        let mut settings = workflow::base_settings(self.table.config.as_deref(), file)?;
        if let Some(target) = &self.target {
            settings.target_overrides_recipe =
                self.table.columns.iter().flatten().all(|listed| listed != target);
            settings.external.target_metric = self.target_metric;
        }
        overlay!(self => settings.external; target, neighbors, start);
        self.table.apply_to(&mut settings);
        self.params.apply_to(&mut settings.umap);
        self.analysis.apply_to(&mut settings.analysis);
        Ok(settings)
    }

    /// Whether any flag was given that changes a project's map.
    #[cfg(feature = "gui")]
    pub fn changes_map(&self) -> bool {
        let TableFlags {
            config,
            reading: _,
            columns,
            embedding,
            exclude,
            scale,
            missing,
            pca,
            batch,
            angle_unit,
        } = &self.table;
        let changes_recipe = columns.is_some()
            || embedding.is_given()
            || !exclude.is_empty()
            || scale.is_some()
            || missing.is_some()
            || pca.is_some()
            || batch.is_some()
            || angle_unit.is_some();
        let changes_inputs = self.target.is_some() || self.neighbors.is_some() || self.start.is_some();
        config.is_some() || changes_recipe || changes_inputs || self.params.given().next().is_some()
    }
}

pub(super) fn one_of<T: Choice>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|choice| choice.name()))
        .try_map(|name| T::from_name(&name).ok_or("not a possible value"))
}

fn separator(text: &str) -> std::result::Result<Separator, &'static str> {
    let by_character = || {
        Separator::ALL
            .iter()
            .copied()
            .find(|separator| text.replace("\\t", "\t").as_bytes() == [separator.byte()])
    };
    Separator::from_name(text).or_else(by_character).ok_or("use comma, semicolon, tab, pipe or spaces")
}

/// Parses a line number, or a range of them, as the first line and the last.
fn header_rows(text: &str) -> std::result::Result<(usize, Option<usize>), &'static str> {
    match text.split('-').map(|line| line.trim().parse()).collect::<Vec<_>>()[..] {
        [Ok(only)] => Ok((only, None)),
        [Ok(first), Ok(last)] if (1..=last).contains(&first) => Ok((first, Some(last))),
        _ => Err("use a line such as 3, a range such as 1-2, or 0 for no header"),
    }
}
