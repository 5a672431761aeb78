//! Puts a web page together from a map and the columns that the user chose. Other columns appear in the page only
//! where the names of clusters quote them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::groups::{ColumnSummary, CrossTable, Grouping};
use crate::features::RecipeConfig;
use crate::figure::web_page::{PageColours, PageColumn, PageGroups, WebPage, thumbnail_uri};
use crate::figure::{PageOptions, Projection, Split};
use crate::linalg::Matrix;
use crate::project::{Document, LabelColumn, Map, MapOrigin};
use crate::table::interpret::two_values::canonical_spelling;
use crate::table::pictures::PictureSource;
use crate::table::write::escape_formulas;
use crate::table::{ColumnId, ColumnKind, DistinctCells, Field, Role, Table};
use crate::umap::Method;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::{counted, format_count, percent};

/// A page with more thumbnails would be too large for a browser.
const MAX_THUMBNAILS: usize = 100_000;
/// A column with more values gets no table of groups.
const MAX_GROUPS: usize = 500;

/// What the user chose to put in a page, besides the positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageContents {
    pub fields: Vec<Field>,
    pub has_thumbnails: bool,
}

impl PageContents {
    /// The columns that the map shows, by its colours, its names, its panels or its legend.
    pub fn on_show(document: &Document, table: &Table) -> Self {
        let view = &document.view;
        let of_panels = view.split.iter().flat_map(Split::fields).copied();
        let mut contents = Self::default();
        let shown = [view.coloured_by, view.named_by, view.outcome].into_iter().flatten().chain(of_panels);
        contents.add(shown.filter(|&field| table.has_field(field)));
        contents
    }

    pub fn add(&mut self, fields: impl IntoIterator<Item = Field>) {
        for field in fields {
            if !self.fields.contains(&field) {
                self.fields.push(field);
            }
        }
    }

    /// Says all that the page will hold.
    pub fn sentence(&self, document: &Document, table: &Table) -> String {
        let names = Vec::from_iter(self.fields.iter().map(|&field| table.field_name(field)));
        let picture = if self.has_thumbnails { ", its picture" } else { "" };
        let columns = if names.is_empty() {
            "no column".into()
        } else {
            format!("these columns: {}", names.join(", "))
        };
        let is_chosen =
            |labels: &&Arc<LabelColumn>| self.fields.contains(&Field::whole(ColumnId::Label(labels.number)));
        let origins = document.labels.iter().filter(is_chosen).flat_map(|labels| &labels.origins);
        let quoted: BTreeSet<&String> =
            origins.flat_map(|origin| origin.named_after.iter().flatten()).collect();
        let quoted = Vec::from_iter(quoted.into_iter().filter(|name| !names.contains(name)).cloned());
        let quotation = if quoted.is_empty() {
            String::new()
        } else {
            format!(" The names of the clusters also tell of {}.", quoted.join(", "))
        };
        format!("The page holds each row's number, its place on the map{picture}, and {columns}.{quotation}")
    }
}

pub struct PageExport<'a> {
    pub document: &'a Document,
    /// The table with its label columns, and the scores that have been computed.
    pub table: &'a Table,
    pub map: &'a Map,
    /// Only the title and the background count.
    pub options: &'a PageOptions,
    pub contents: &'a PageContents,
}

impl PageExport<'_> {
    pub fn write(&self, path: &Path, monitor: &dyn Monitor) -> Result<()> {
        // Legends and groups cover the recipe's scope, and must not tell of a row that has no place on the map.
        let mut document = self.document.clone();
        Arc::make_mut(&mut document.subsets[document.shown_subset].config).recipe.scope.rows =
            self.map.rows.clone();
        let page = PageExport { document: &document, ..*self }.page(self.notes(), monitor)?;
        monitor.progress(Stage::Export, 1.0)?;
        page.write(path, &self.table.sources)
    }

    fn page(&self, notes: Vec<String>, monitor: &dyn Monitor) -> Result<WebPage> {
        let Self { document, table, map, contents, .. } = *self;
        let view = &document.view;
        if view.split.is_some() {
            monitor.warn(
                "The page shows one map, and not the panels. Their columns can be chosen as its colours."
                    .into(),
            );
        }
        if !document.added_tables.is_empty() {
            monitor.warn("The page leaves out the added rows.".into());
        }
        let index_of =
            |field: Option<Field>| contents.fields.iter().position(|&chosen| Some(chosen) == field);
        let grouped_by = [view.grouped_by, view.named_by, view.coloured_by].into_iter().filter_map(index_of);
        let has_categories = |&index: &usize| {
            self.can_colour(contents.fields[index])
                && self.recipe().takes_for_categories(table, contents.fields[index].column)
        };
        let grouped_by = grouped_by.chain(0..contents.fields.len()).find(has_categories);

        let mut columns = Vec::new();
        let mut groups = None;
        for (index, &field) in contents.fields.iter().enumerate() {
            monitor.progress(Stage::Export, index as f32 / contents.fields.len() as f32)?;
            let cells =
                DistinctCells::new(table.column(field.column), field.component, map.rows.iter(table.rows))?;
            if grouped_by == Some(index) && cells.texts.len() <= MAX_GROUPS {
                groups = Some(self.groups(index, &cells)?);
            }
            let colours = self.can_colour(field).then(|| self.colours(field, &cells)).transpose()?;
            columns.push(PageColumn::new(table.field_name(field), cells, colours));
        }
        let is_coloured = |&index: &usize| columns[index].colours.is_some();
        let first_colours = (0..columns.len()).find(is_coloured).filter(|_| view.coloured_by.is_some());
        let positions =
            Matrix::clone(&Projection::new(&view.camera, &map.positions).project_map(&map.positions));
        let is_on_map = |row: Option<u32>| row.is_some_and(|row| map.rows.matrix_row(row as usize).is_some());
        Ok(WebPage {
            title: self.options.title.clone(),
            notes,
            is_dark: self.options.is_dark,
            coordinate_names: self.coordinate_names(),
            axes: map.axes(&view.camera),
            bounds: positions.extent_without_strays(),
            coloured_by: index_of(view.coloured_by).filter(is_coloured).or(first_colours),
            named_by: index_of(view.named_by).filter(is_coloured),
            columns,
            groups,
            thumbnails: contents.has_thumbnails.then(|| self.thumbnails(monitor)).transpose()?,
            positions,
            rows: (0..)
                .zip(table.file_rows())
                .filter(|&(_, row)| is_on_map(row))
                .map(|(index, _)| index)
                .collect(),
        })
    }

    fn recipe(&self) -> &RecipeConfig {
        &self.document.config().recipe
    }

    /// Ids and free text are there to be read and searched, unless they colour the map already.
    fn can_colour(&self, field: Field) -> bool {
        let config = self.recipe().column(field.column);
        let is_unique = config.role == Role::Id
            || matches!(config.kind, ColumnKind::Text | ColumnKind::Image | ColumnKind::Other);
        let is_whole_vector =
            self.table.column(field.column).kind == ColumnKind::Vector && field.component.is_none();
        !is_whole_vector && (!is_unique || self.document.view.coloured_by == Some(field))
    }

    fn colours(&self, field: Field, cells: &DistinctCells) -> Result<PageColours> {
        let mut colouring = self.document.colouring(self.table, field)?;
        if let Some(outcome) =
            self.document.view.outcome.filter(|outcome| self.contents.fields.contains(outcome))
        {
            colouring.add_outcome(self.table, self.recipe(), outcome)?;
        }
        Ok(PageColours::new(&colouring, cells))
    }

    /// The groups of the chosen column with this index, described by the other chosen columns. They have no rules, since
    /// those may name any column.
    fn groups(&self, column: usize, cells: &DistinctCells) -> Result<PageGroups> {
        let table = self.table;
        let fields = &self.contents.fields;
        let grouping = Grouping::new(table, self.recipe(), fields[column])?;
        let mut header = vec![table.field_name(fields[column]), "rows".into(), "share".into()];
        let all_rows = grouping.rows() as f64;
        let mut lines: Vec<Vec<String>> = (grouping.groups.iter())
            .map(|group| {
                vec![group.name.clone(), format_count(group.rows), percent(group.rows as f64 / all_rows)]
            })
            .collect();
        for index in fields.iter().filter_map(|field| table.index_of(field.column)) {
            let Some(summary) = ColumnSummary::new(table, self.recipe(), &grouping, index)? else { continue };
            let described = &table.columns[index];
            if let Some(values) = &described.two_values {
                let rates = CrossTable::new(table, self.recipe(), &grouping, summary.field)?;
                let names = &rates.across.groups;
                for value in rates
                    .value_columns()
                    .filter(|&value| canonical_spelling(&names[value].name) == values.one)
                {
                    header.push(format!("{} = {}", described.name, names[value].name));
                    for (group, line) in lines.iter_mut().enumerate() {
                        let rate = rates.rate(group..group + 1, value);
                        line.push(if rate.is_finite() { percent(rate) } else { String::new() });
                    }
                }
            } else if let Some(numbers) = summary.numbers {
                header.push(format!("mean {}", described.name));
                for (line, mean) in lines.iter_mut().zip(numbers.means) {
                    line.push(if mean.is_finite() { described.format_rounded(mean) } else { String::new() });
                }
            } else if let Some(categories) = summary.categories {
                header.push(format!("commonest {}", described.name));
                for ((line, value), share) in
                    lines.iter_mut().zip(categories.commonest).zip(categories.shares)
                {
                    line.push(value.map(|value| format!("{value} ({})", percent(share))).unwrap_or_default());
                }
            }
        }
        let line_of_text = cells.first_rows.iter().map(|&row| grouping.of_row[row]).collect();
        Ok(PageGroups { column, line_of_text, header, lines })
    }

    fn thumbnails(&self, monitor: &dyn Monitor) -> Result<Vec<String>> {
        let source = PictureSource::find(self.table)
            .ok_or_else(|| Error::Data("the table has no pictures for thumbnails".into()))?;
        let rows = self.map.rows.to_vec(self.table.rows);
        if rows.len() > MAX_THUMBNAILS {
            let (most, count) = (format_count(MAX_THUMBNAILS), counted(rows.len(), "row"));
            return Err(Error::Data(format!(
                "a page holds up to {most} thumbnails, and the map has {count}"
            )));
        }
        let mut uris = Vec::new();
        for chunk in rows.chunks(256) {
            monitor.progress(Stage::Export, uris.len() as f32 / rows.len() as f32)?;
            uris.par_extend(
                chunk
                    .par_iter()
                    .map(|&row| source.decode(row as usize).ok().and_then(thumbnail_uri).unwrap_or_default()),
            );
        }
        let lacking = uris.iter().filter(|uri| uri.is_empty()).count();
        if lacking > 0 {
            monitor.warn(format!(
                "The page has no thumbnail for {}, whose picture could not be read.",
                counted(lacking, "row")
            ));
        }
        Ok(uris)
    }

    fn coordinate_names(&self) -> [String; 2] {
        let (map, camera) = (self.map, &self.document.view.camera);
        match (map.axes(camera).filter(|axes| !axes.has_one_unit), camera.flat_axes(map.positions.columns()))
        {
            (Some(axes), _) => axes.titles.map(|title| escape_formulas(&title).into()),
            (None, Some(axes)) => axes.map(|axis| format!("{}_{}", map.method(), axis + 1)),
            (None, None) => ["x", "y"].map(String::from),
        }
    }

    /// A reader of the page was not there when the map was made.
    fn notes(&self) -> Vec<String> {
        let map = self.map;
        let caution = "Rows that lie close together tend to be alike. The sizes of groups, and the gaps between them, mean little.";
        let mut notes = vec![match (&map.origin, map.method()) {
            (MapOrigin::File(names), _) => format!("The positions are the table's own {names}."),
            (_, Method::Umap) => format!("Made by UMAP. {caution}"),
            (_, Method::Tsne) => format!("Made by t-SNE. {caution}"),
            (_, Method::Pca) => {
                "Made by PCA. Rows that lie close together may still differ along other components.".into()
            }
        }];
        if map.origin == MapOrigin::Unfinished {
            notes.push("The map was unfinished.".into());
        }
        if map.positions.columns() > 2 {
            notes.push(format!("This is a flat view of a map of {} dimensions.", map.positions.columns()));
        }
        notes.extend(map.target().map(|target| target.note()));
        notes.extend(
            map.batch_correction()
                .map(|correction| format!("The map is corrected for \"{}\".", correction.column)),
        );
        let unplaced = self.recipe().scope.rows.count(self.table.rows).saturating_sub(map.positions.rows());
        if unplaced > 0 {
            notes.push(format!("The map leaves out {}, for lack of values.", counted(unplaced, "row")));
        }
        notes
    }
}
