//! Makes one table of several files of cells, as of the samples of one experiment. Genes are matched by id or by name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use polars::prelude::{Categories, DataType, NamedFrom, Series};

use super::column::ColumnData;
use super::genes::{self, GeneMatrix, GeneValues};
use super::joined_matrix::{JoinedMatrix, MatrixPart};
use super::on_disk::OnDiskMatrix;
use super::read::{CountsMode, Declared, FileContents, ReadOptions};
use super::transpose::SAMPLE_COLUMN;
use super::{Column, FileStamp};
use crate::util::error::{Error, Result};
use crate::util::text::{counted, format_count, listed};

/// What becomes of a file's own column called `sample`.
const OWN_SAMPLE_COLUMN: &str = "sample_in_file";

/// `files` holds what was read from each of `paths`.
pub(super) fn concatenated(
    paths: &[PathBuf],
    files: Vec<FileContents>,
    mode: CountsMode,
) -> Result<FileContents> {
    let samples = sample_names(paths)?;
    let mut matrices = Vec::new();
    let mut kinds = Vec::new();
    for (path, file) in paths.iter().zip(&files) {
        let found = genes::find_matrices(&file.columns, &file.declared, mode)?;
        let Some(best) = found.iter().min_by_key(|matrix| matrix.values != GeneValues::Counts) else {
            return Err(Error::read(
                path,
                "it has no genes, and only files of cells by genes open as one table",
            ));
        };
        matrices.push(GeneMatrix::of(&file.columns, best.columns.clone().collect()));
        kinds.push(best.values);
    }
    if let Some(other) = kinds.iter().position(|kind| *kind != kinds[0]) {
        return Err(Error::Data(format!(
            "{} and {} cannot be one table, because their genes were not normalised in the same way",
            samples[0], samples[other]
        )));
    }

    let mut notes = vec![format!(
        "{} were opened as one table, and the column {SAMPLE_COLUMN} tells them apart: {}.",
        counted(files.len(), "file"),
        listed(&samples)
    )];
    for (sample, file) in samples.iter().zip(&files) {
        notes.extend(file.notes.iter().map(|note| format!("{sample}: {note}")));
    }
    let of_rows: Vec<&str> = samples
        .iter()
        .zip(&files)
        .flat_map(|(sample, file)| std::iter::repeat_n(sample.as_str(), file.rows))
        .collect();
    let other_features = shared_other_features(&files, &mut notes);
    let mut declared: HashMap<_, _> =
        other_features.iter().map(|column| (column.name.clone(), Declared::NotGenes)).collect();
    if kinds[0] == GeneValues::Counts {
        declared.insert("X".into(), Declared::Counts);
    }
    let mut columns = stacked_columns(&files, &matrices, &other_features, &of_rows, &mut notes)?;
    let sample_column = Series::new(SAMPLE_COLUMN.into(), &of_rows);
    let categories = sample_column.cast(&DataType::from_categories(Categories::global()))?;
    columns.insert(columns.len().min(1), Column::with_parsed_values(sample_column, categories)?);
    columns.push(shared_genes(&matrices, &samples, &mut notes)?);
    columns.extend(other_features);
    Ok(FileContents {
        rows: of_rows.len(),
        columns,
        declared,
        options_used: ReadOptions { encoding: files[0].options_used.encoding, ..ReadOptions::default() },
        notes,
        stamp: FileStamp::of_all(files.iter().map(|file| file.stamp)),
        ..FileContents::default()
    })
}

/// A name for each file: the part of its path in which it differs from the others. So `a/outs/matrix.h5` and
/// `b/outs/matrix.h5` are `a` and `b`.
fn sample_names(paths: &[PathBuf]) -> Result<Vec<String>> {
    let parts_of = |path: &Path| -> Result<Vec<String>> {
        let path = path.canonicalize().map_err(|error| Error::read(path, error))?;
        Ok(path.iter().map(|part| part.to_string_lossy().into_owned()).collect())
    };
    let real_paths = paths.iter().map(|path| parts_of(path)).collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    if let Some(repeated) = real_paths.iter().position(|parts| !seen.insert(parts)) {
        return Err(Error::read(&paths[repeated], "it is named twice"));
    }
    let stem = |name: &str| {
        let stem = Path::new(name.trim_end_matches(".gz")).with_extension("").to_string_lossy().into_owned();
        let trimmed = ["filtered_feature_bc_matrix", "matrix"]
            .iter()
            .fold(stem.as_str(), |stem, end| stem.trim_end_matches(end));
        Some(trimmed.trim_end_matches(['_', '-', '.']))
            .filter(|name| !name.is_empty())
            .unwrap_or(&stem)
            .to_owned()
    };
    let are_distinct = |names: &Vec<String>| names.iter().collect::<HashSet<_>>().len() == names.len();
    let depth = real_paths.iter().map(Vec::len).min().unwrap_or(0);
    let at_level = |level: usize| {
        let name = |parts: &Vec<String>| {
            let part = &parts[parts.len() - 1 - level];
            if level == 0 { stem(part) } else { part.clone() }
        };
        real_paths.iter().map(name).collect()
    };
    let numbered = || {
        (1..)
            .zip(&real_paths)
            .map(|(number, parts)| format!("{} {number}", stem(&parts[parts.len() - 1])))
            .collect()
    };
    Ok((0..depth).map(at_level).find(are_distinct).unwrap_or_else(numbered))
}

/// The column `X`, with the genes that all `matrices` have. Filling in zeros for the others would set the files apart.
fn shared_genes(matrices: &[GeneMatrix], samples: &[String], notes: &mut Vec<String>) -> Result<Column> {
    let matches = match_features(matrices);
    for ((matrix, found), sample) in matrices.iter().zip(&matches).zip(samples) {
        let shared = found.iter().flatten().count();
        if 2 * shared < matrix.width().min(matrices[0].width()) {
            return Err(Error::Data(format!(
                "{} and {sample} have {} in common, which is too few; they may be of different species, or have different kinds of gene id",
                samples[0],
                counted(shared, "gene")
            )));
        }
    }
    let genes = joined("X", matrices, &matches)
        .ok_or_else(|| Error::Data("no gene is in all of the files".into()))?;
    let widest = matrices.iter().map(GeneMatrix::width).max().unwrap_or(0);
    if genes.width() < widest {
        let (kept, widest) = (counted(genes.width(), "gene"), format_count(widest));
        notes.push(format!("Only the {kept} that are in every file were kept. One file has {widest}."));
    }
    Ok(genes)
}

/// A column for each other type of feature that all files have, such as antibodies.
fn shared_other_features(files: &[FileContents], notes: &mut Vec<String>) -> Vec<Column> {
    let shared = |column: &Column| {
        let name = &column.name;
        let matrix_in = |file: &FileContents| {
            file.declared.get(name).filter(|&&declared| declared == Declared::NotGenes)?;
            let index = file.columns.iter().position(|other| other.name == *name)?;
            Some(GeneMatrix::of(&file.columns, vec![index]))
        };
        let matrices = files.iter().map(matrix_in).collect::<Option<Vec<_>>>()?;
        let features = joined(name, &matrices, &match_features(&matrices))?;
        if matrices.iter().any(|matrix| matrix.width() > features.width()) {
            notes.push(format!(
                "{name} keeps only what every file has: {}.",
                listed(features.component_names.iter())
            ));
        }
        Some(features)
    };
    files[0].columns.iter().filter_map(shared).collect()
}

/// Finds the first matrix's features in every matrix. Entry `[matrix][feature]` is the feature's column in that matrix.
fn match_features(matrices: &[GeneMatrix]) -> Vec<Vec<Option<usize>>> {
    let first = &matrices[0];
    let indices_in = |matrix: &GeneMatrix| {
        if (matrix.width(), &matrix.names, &matrix.ids) == (first.width(), &first.names, &first.ids) {
            (0..first.width()).map(Some).collect()
        } else {
            matrix.find_all(&first.names, &first.ids)
        }
    };
    matrices.iter().map(indices_in).collect()
}

/// The matrices one below the other, with the features that all of them have. `None` if there is no such feature.
fn joined(name: &str, matrices: &[GeneMatrix], matches: &[Vec<Option<usize>>]) -> Option<Column> {
    let first = &matrices[0];
    let is_everywhere = |&feature: &usize| matches.iter().all(|found| found[feature].is_some());
    let kept = Vec::from_iter((0..first.width()).filter(is_everywhere));
    let part = |(matrix, found): (&GeneMatrix, &Vec<Option<usize>>)| MatrixPart {
        matrix: matrix.stored.clone(),
        columns: kept.iter().filter_map(|&feature| found[feature]).collect(),
    };
    let of_kept = |names: &[String]| kept.iter().filter_map(|&feature| names.get(feature).cloned()).collect();
    (!kept.is_empty()).then(|| Column {
        component_names: of_kept(&first.names),
        component_ids: of_kept(&first.ids),
        ..Column::on_disk(
            name,
            OnDiskMatrix::new(JoinedMatrix(matrices.iter().zip(matches).map(part).collect())),
        )
    })
}

/// The files' ordinary columns, one below the other and matched by name. A file that lacks one has missing values.
fn stacked_columns(
    files: &[FileContents],
    matrices: &[GeneMatrix],
    other_features: &[Column],
    sample_of_row: &[&str],
    notes: &mut Vec<String>,
) -> Result<Vec<Column>> {
    // Each format has its own name for the cells' ids, which come first.
    let has_ids =
        |file: &FileContents| file.columns[0].holds_text() && file.columns[0].summary.distinct == file.rows;
    let all_have_ids = files.iter().all(has_ids);
    let mut left_out = Vec::new();
    let mut stacks: Vec<(&str, Vec<Option<&Series>>)> = Vec::new();
    for (file_index, (file, matrix)) in files.iter().zip(matrices).enumerate() {
        for (index, column) in
            file.columns.iter().enumerate().filter(|(index, _)| matrix.columns.binary_search(index).is_err())
        {
            let ColumnData::Series { parsed, .. } = &column.data else {
                left_out.push(&column.name);
                continue;
            };
            let name = match column.name.as_str() {
                _ if index == 0 && all_have_ids => "barcode",
                SAMPLE_COLUMN => OWN_SAMPLE_COLUMN,
                name => name,
            };
            let stack = stacks.iter().position(|(other, _)| *other == name).unwrap_or_else(|| {
                stacks.push((name, vec![None; files.len()]));
                stacks.len() - 1
            });
            stacks[stack].1[file_index] = Some(parsed);
        }
    }
    left_out.retain(|&name| other_features.iter().all(|kept| kept.name != *name));
    if !left_out.is_empty() {
        left_out.sort();
        left_out.dedup();
        notes.push(format!("Each file's other matrices were left out: {}.", listed(left_out)));
    }

    let stack = |(name, parts): &(&str, Vec<Option<&Series>>)| {
        let types = || parts.iter().flatten().map(|series| series.dtype());
        let dtype = match types().next() {
            Some(first) if types().all(|dtype| dtype == first) => first.clone(),
            _ if types().all(DataType::is_numeric) => DataType::Float64,
            _ => DataType::String,
        };
        let mut stacked = Series::new_empty((*name).into(), &dtype);
        for (part, file) in parts.iter().zip(files) {
            let missing = || Ok(Series::full_null("".into(), file.rows, &dtype));
            stacked.append(&part.map_or_else(missing, |series| series.cast(&dtype))?)?;
        }
        Column::new(stacked.rechunk())
    };
    let mut columns = stacks.iter().map(stack).collect::<Result<Vec<_>>>()?;
    if let Some(ids) =
        columns.first_mut().filter(|ids| all_have_ids && ids.summary.distinct < sample_of_row.len())
    {
        let unique =
            sample_of_row.iter().enumerate().map(|(row, sample)| Some(format!("{sample}_{}", ids.cell(row))));
        *ids = Column::from_text(&ids.name, unique)?;
        notes.push(
            "Some barcodes are in several files, so each now begins with the name of its sample.".into(),
        );
    }
    Ok(columns)
}
