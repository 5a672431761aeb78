//! Which rows and columns the Rows tab lists, and in what order.

use crate::analysis::Selection;
use crate::analysis::row_scores::{DistanceScores, LabelCheck};
use crate::analysis::sort_order::SortOrder;
use crate::linalg::RowMap;
use crate::session::{RowList, Session};
use crate::table::{ColumnId, ColumnKind, Field, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;

/// It is cheap to make and to compare, so it serves as the key of the background task that collects the rows.
#[derive(Clone, PartialEq)]
pub struct RowListing {
    pub list: RowList,
    /// The map's table with its scores, or an added table with its predictions.
    pub table: ByAddress<Table>,
    /// `None` lists all of `subset_rows`.
    pub(super) selection: Option<ByAddress<Selection>>,
    subset_rows: RowMap,
    pub(super) sort_order: Option<SortOrder>,
    pub(super) distances: Option<ByAddress<DistanceScores>>,
    pub(super) label_check: Option<ByAddress<LabelCheck>>,
}

impl RowListing {
    /// Without a `sort_order`, the list has its own: the rows most worth a look come first.
    pub(super) fn new(
        session: &Session,
        list: RowList,
        selection: Option<ByAddress<Selection>>,
        sort_order: Option<SortOrder>,
    ) -> Self {
        let (table, subset_rows) = match list {
            RowList::Added(index) => {
                (session.derived.predictions.table_of(&session.document.added_tables[index]), RowMap::All)
            }
            _ => (session.tables.scored(), session.rows().clone()),
        };
        let is_descending = list == RowList::Outliers;
        let ranking = list.scores().first().map(|&field| SortOrder { field, is_descending });
        let scores = session.tables.scores();
        Self {
            list,
            table: ByAddress::from_arc(table),
            selection,
            subset_rows,
            sort_order: sort_order.filter(|order| table.has_field(order.field)).or(ranking),
            distances: scores.distances.clone(),
            label_check: scores.label_check.clone(),
        }
    }

    /// Whether the listed rows are the map's own, and not those of an added table.
    pub fn lists_own_rows(&self) -> bool {
        !matches!(self.list, RowList::Added(_))
    }

    /// Collects and sorts the listed table rows. The two rows of a pair of near-duplicates follow each other.
    pub fn rows(&self) -> Result<Vec<u32>> {
        let mut rows = match &self.selection {
            Some(selection) => selection.rows(),
            None => self.subset_rows.to_vec(self.table.rows),
        };
        if self.list == RowList::WrongLabels {
            rows.retain(|&row| self.label_check.as_ref().is_some_and(|check| check.doubts(row as usize)));
        }
        if let Some(sort_order) = self.sort_order {
            sort_order.apply(&self.table, &mut rows)?;
        }
        Ok(if self.list == RowList::NearDuplicates { self.pairs_among(&rows) } else { rows })
    }

    /// The near-duplicates that have a row among `sorted`, in the order of that row.
    fn pairs_among(&self, sorted: &[u32]) -> Vec<u32> {
        let mut rank_of_row = vec![None; self.table.rows];
        for (rank, &row) in sorted.iter().enumerate() {
            rank_of_row[row as usize] = Some(rank);
        }
        let rank_of = |rows: [u32; 2]| rows.into_iter().filter_map(|row| rank_of_row[row as usize]).max();
        let pairs = self.distances.iter().flat_map(|scores| &scores.pairs);
        let mut ranked: Vec<_> = pairs.filter_map(|pair| Some((rank_of(pair.rows)?, pair.rows))).collect();
        ranked.sort_unstable();
        ranked.into_iter().flat_map(|(_, rows)| rows).collect()
    }

    /// The indices of the listed columns: the list's own scores or predictions, the label columns, and then the
    /// file's columns without its vectors.
    pub fn columns(&self) -> Vec<usize> {
        let table = &self.table;
        let mut leading: Vec<Field> = self.list.scores();
        if self.list == RowList::WrongLabels {
            leading.splice(1..1, self.label_check.as_ref().map(|check| check.field));
        }
        let leading: Vec<usize> =
            leading.into_iter().filter_map(|field| table.index_of(field.column)).collect();
        let is_listed = |index: &usize| {
            let is_hidden_score = table.id_at(*index).is_score() && self.lists_own_rows();
            table.columns[*index].kind != ColumnKind::Vector && !is_hidden_score && !leading.contains(index)
        };
        let mut others: Vec<usize> = (0..table.columns.len()).filter(is_listed).collect();
        others.sort_by_key(|&index| matches!(table.id_at(index), ColumnId::Source(_)));
        [leading, others].concat()
    }
}
