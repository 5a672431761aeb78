//! Opens a file as a `Table`.
//!
//! `read` gives the file's columns. They are then transposed if need be, put below those of other files, joined with
//! any metadata, and given unique names. Last, `genes` and `interpret` guess what their values mean, and `roles` what
//! each is for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read::{self, FileContents, ReadOptions, Sample, matrix_market};
use super::{
    AnnDataSource, Column, Role, Table, concatenate, dropping, genes, interpret, metadata, pictures, roles,
    transpose,
};
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, real_folder_of};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

/// Where a table comes from: a file or a folder, several of them, or a data set that is built into the program.
#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    File(PathBuf),
    /// At least two files or folders of cells, which become one table.
    Files(Vec<PathBuf>),
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    Sample(Sample),
}

impl TableSource {
    /// The source that is made of one or more `paths`.
    pub fn of_paths(paths: &[PathBuf]) -> Self {
        match paths {
            [only] => Self::File(only.clone()),
            _ => Self::Files(paths.into()),
        }
    }

    /// The path, if the source is one file or folder.
    pub fn only_path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::File(path) => std::slice::from_ref(path),
            Self::Files(paths) => paths,
            Self::Sample(_) => &[],
        }
    }

    /// The files that are read, apart from pictures and metadata. A folder stands for the Matrix Market files in it.
    fn files(&self) -> Vec<PathBuf> {
        let files_of = |path: &PathBuf| {
            Some(matrix_market::matrices_in(path)).filter(|all| !all.is_empty()).unwrap_or(vec![path.clone()])
        };
        self.paths().iter().flat_map(files_of).collect()
    }

    /// Every path that no output may replace, as far as that is known before reading.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let mut files = self.files();
        let matrices = files.iter().filter(|path| matrix_market::is_matrix(path));
        let lists = Vec::from_iter(matrices.flat_map(|path| matrix_market::lists_beside(path)).flatten());
        files.extend(lists);
        files.retain(|file| !self.paths().contains(file));
        [self.paths(), &files].concat()
    }

    /// The file's name without its folder, or the sample's title.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::Files(paths) => listed(paths.iter().map(|path| Self::File(path.clone()).name())),
            Self::Sample(sample) => sample.title.to_owned(),
        }
    }

    /// Reads the table, guessing whatever `options` leaves unset.
    pub fn open(&self, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Table> {
        monitor.progress(Stage::Load, 0.0)?;
        if options.metadata_key.is_some() && options.metadata.is_none() {
            return Err(Error::Setting("--metadata-key needs --metadata".into()));
        }
        if let Self::File(path) = self
            && path.is_dir()
            && let named = pictures::folder::named_path(path)?
            && named.as_os_str() != path.as_os_str()
        {
            return Self::File(named).open(options, monitor);
        }
        let files = self.files();
        let file = files.first();
        let is_folder = matches!(&files[..], [only] if only.is_dir());
        let counts_mode = options.counts.unwrap_or_default();
        let read_file = |path: &PathBuf| oriented(read::read_file(path, options, monitor)?, options);
        let mut contents = match (self, &files[..]) {
            (Self::Sample(sample), _) => {
                oriented(read::read_delimited(sample.text.into(), options, monitor)?, options)?
            }
            (_, [folder]) if is_folder => oriented(pictures::folder::read(folder, monitor)?, options)?,
            (_, [path]) => read_file(path)?,
            (_, paths) => concatenate::concatenated(
                paths,
                paths.iter().map(read_file).collect::<Result<_>>()?,
                counts_mode,
            )?,
        };
        let sources = SourceFiles::of(self.input_paths().iter().chain(&options.metadata));
        let mut metadata_start = contents.columns.len();
        if let Some(path) = &options.metadata {
            metadata::join(&mut contents, path, options, monitor)?;
            make_names_unique(&mut contents.columns, &mut contents.notes);
        }
        let FileContents {
            rows,
            mut columns,
            empty_rows,
            mut declared,
            options_used,
            sheets,
            mut notes,
            stamp,
            is_anndata,
            left_out,
        } = contents;

        // A mistyped name is an error, because it would silently keep the column that was to be dropped.
        let is_added_later = |name: &str| genes::names::QUALITY_COLUMNS.contains(&name);
        for name in options.drop.iter().filter(|name| !is_added_later(name) && !left_out.contains(name)) {
            super::find_column(&columns, name, &self.name())?;
        }
        metadata_start -=
            columns[..metadata_start].iter().filter(|column| options.drop.contains(&column.name)).count();
        dropping::remove_columns(&mut columns, &mut notes, &options.drop)?;
        let mut measures =
            genes::mark(&mut columns, metadata_start, &mut declared, counts_mode, &mut notes, monitor)?;
        interpret::apply(&mut columns, rows, options, &mut notes)?;
        measures.retain(|measure| !options.drop.contains(&measure.name));
        columns.append(&mut measures);

        let (own_columns, metadata_columns) = columns.split_at_mut(metadata_start);
        start_paths_beside(file, own_columns)?;
        start_paths_beside(options.metadata.as_ref(), metadata_columns)?;

        let mut role_notes = Vec::new();
        let mut roles = roles::guess(&columns, metadata_start, rows, &declared, &mut role_notes);
        if is_folder {
            pictures::folder::label_by_subfolder(&columns, &mut roles);
        }
        // Rows that are placed on another table's map take that table's roles, so these guesses are no news.
        if !options.takes_values_literally {
            notes.append(&mut role_notes);
        }
        // Metadata describes the rows, so none of its columns starts as a feature.
        for role in roles[metadata_start..].iter_mut().filter(|role| **role == Role::Feature) {
            *role = Role::Label;
        }
        Ok(Table {
            extra_ids: Vec::new(),
            name: self.name(),
            sources: sources.with_lists(pictures::file_lists(&columns)),
            stamp,
            rows,
            empty_rows,
            columns,
            roles,
            read_options: ReadOptions {
                missing_values: options.missing_values.clone(),
                exact_spelling: options.exact_spelling,
                counts: options.counts,
                ..options_used
            },
            anndata_source: file.filter(|_| is_anndata && !options.transpose).map(|path| AnnDataSource {
                path: path.clone(),
                column_count: metadata_start,
                has_dropped_columns: !options.drop.is_empty(),
            }),
            sheets,
            notes,
        })
    }
}

/// The contents with their samples in rows, and with unique column names.
fn oriented(mut contents: FileContents, options: &ReadOptions) -> Result<FileContents> {
    if let Some(transposed) = genes::transposed_if_counts(&contents, options)? {
        return Ok(transposed);
    }
    // A reader that has transposed its file says so.
    if options.transpose && !contents.options_used.transpose {
        contents = transpose::transposed(contents)?;
    }
    make_names_unique(&mut contents.columns, &mut contents.notes);
    Ok(contents)
}

/// Records that relative paths in `columns` start from the folder that holds `file`.
fn start_paths_beside(file: Option<&PathBuf>, columns: &mut [Column]) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let folder: Arc<Path> = real_folder_of(file)?.into();
    for column in columns {
        column.folder = Some(folder.clone());
    }
    Ok(())
}

/// Renames each column whose name is empty or repeats an earlier one, and lists the new names in a note.
pub(super) fn make_names_unique(columns: &mut [Column], notes: &mut Vec<String>) {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    // For each name met so far, the suffix to try next.
    let mut next_suffixes = HashMap::new();
    let mut renamed = Vec::new();
    for (index, column) in columns.iter_mut().enumerate() {
        column.name = match (column.name.as_str(), index, next_suffixes.get_mut(&column.name)) {
            ("", 0, _) => unique_name("index", &taken),
            ("", ..) => unique_name(&format!("column_{}", index + 1), &taken),
            (name, _, Some(suffix)) => with_free_suffix(name, suffix, &taken),
            (name, _, None) => {
                next_suffixes.insert(name.to_owned(), 2);
                continue;
            }
        };
        taken.insert(column.name.clone());
        renamed.push(column.name.clone());
    }
    if !renamed.is_empty() {
        notes.push(format!("Columns with no name, or a repeated one, were named {}.", listed(renamed)));
    }
}

/// The first of `wanted`, `wanted_2`, `wanted_3`, ... that is not in `taken`.
pub(super) fn unique_name(wanted: &str, taken: &HashSet<String>) -> String {
    if taken.contains(wanted) { with_free_suffix(wanted, &mut 2, taken) } else { wanted.to_owned() }
}

/// Raises `suffix` until `name` with it is not in `taken`, and returns that name.
fn with_free_suffix(name: &str, suffix: &mut usize, taken: &HashSet<String>) -> String {
    while taken.contains(&format!("{name}_{suffix}")) {
        *suffix += 1;
    }
    format!("{name}_{suffix}")
}
