//! The cells of the Rows tab: each row's tick box, colour and number, its picture, and then its values.

use egui::{Align, Button, Checkbox, Color32, Rect, RichText, Ui, UiBuilder, vec2};

use super::grid::{self, Cell, GridColumn, GridContents};
use super::row_listing::RowListing;
use crate::analysis::Selection;
use crate::app::pictures::RowPictures;
use crate::app::search_words::SearchWords;
use crate::app::style;
use crate::session::{RowList, Session};
use crate::table::{ColumnKind, Field};
use crate::util::random;
use crate::util::text::{format_count, format_rounded};

/// A column's width is estimated from this many of its cells.
const SAMPLED_CELLS: usize = 12;
const ROWS_AT_A_GLANCE: usize = 30;
/// The height of a line that has a picture.
const PICTURE_LINE_HEIGHT: f32 = 38.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowColumn {
    /// The row's tick box, colour and number.
    Number,
    Picture,
    /// The button that accepts the suggested label.
    Accept,
    /// The table's column with this index.
    Table(usize),
}

impl RowColumn {
    /// `rows` are the listed ones. Among outliers, the columns that are blamed for the first rows follow the scores.
    pub fn all_of(listing: &RowListing, rows: &[u32], has_pictures: bool) -> Vec<Self> {
        let mut indices = listing.columns();
        if let Some(scores) = listing.distances.as_ref().filter(|_| listing.list == RowList::Outliers) {
            let first_rows = rows.iter().take(ROWS_AT_A_GLANCE);
            let blamed: Vec<&Field> = first_rows.filter_map(|row| scores.blamed.get(row)).flatten().collect();
            let rank_of =
                |&index: &usize| blamed.iter().position(|field| field.column == listing.table.id_at(index));
            indices[listing.list.scores().len()..].sort_by_key(|index| rank_of(index).unwrap_or(usize::MAX));
        }
        // A row of text is judged by reading it, so its text goes before its scores.
        if let Some(position) = indices.iter().position(|&index| listing.table.columns[index].is_free_text())
        {
            indices[..=position].rotate_right(1);
        }
        let accept = (listing.list == RowList::WrongLabels).then_some(Self::Accept);
        let leading = [Some(Self::Number), has_pictures.then_some(Self::Picture), accept];
        leading.into_iter().flatten().chain(indices.into_iter().map(Self::Table)).collect()
    }

    pub fn field(self, listing: &RowListing) -> Option<Field> {
        if let Self::Table(index) = self { Some(listing.table.field_at(index)) } else { None }
    }

    pub fn layout(self, listing: &RowListing) -> GridColumn {
        let table = &listing.table;
        let fixed = |title: &str, width| GridColumn {
            title: title.into(),
            help: String::new(),
            align: Align::Max,
            width,
        };
        match self {
            Self::Number => fixed("row", 58.0 + 8.0 * format_count(table.rows).len() as f32),
            Self::Picture => fixed("picture", 64.0),
            Self::Accept => fixed("fix", 72.0),
            Self::Table(index) => {
                let column = &table.columns[index];
                let align = if column.kind == ColumnKind::Number { Align::Max } else { Align::Min };
                let rows = random::sample(table.rows, SAMPLED_CELLS).into_iter();
                GridColumn::fitting(
                    column.name.clone(),
                    align,
                    rows.map(|row| column.rounded_cell(row as usize)),
                )
            }
        }
    }
}

pub(super) struct RowCells<'a> {
    pub session: &'a Session,
    pub listing: &'a RowListing,
    pub columns: &'a [RowColumn],
    pub rows: &'a [u32],
    /// The selected rows of the listed table.
    pub selection: Option<&'a Selection>,
    pub pointed_row: Option<usize>,
    pub pictures: Option<&'a RowPictures>,
    pub words: SearchWords,
    /// The row whose tick box was clicked in this frame.
    pub toggled: Option<u32>,
    /// The row whose suggested label was accepted in this frame.
    pub accepted: Option<u32>,
}

impl RowCells<'_> {
    /// Whether the cell is what makes its row worth a look: an outlier's odd value, or a difference within a pair.
    fn stands_out(&self, line: usize, index: usize) -> bool {
        let table = &self.listing.table;
        match self.listing.list {
            RowList::Outliers => {
                let blamed =
                    self.listing.distances.as_ref().and_then(|scores| scores.blamed.get(&self.rows[line]));
                blamed.is_some_and(|fields| fields.contains(&table.field_at(index)))
            }
            RowList::NearDuplicates => {
                let [own, other] =
                    [line, line ^ 1].map(|line| table.columns[index].cell(self.rows[line] as usize));
                own != other && index < table.source_columns().len()
            }
            _ => false,
        }
    }

    fn tick_box_ui(&mut self, ui: &mut Ui, row: u32, area: Rect) {
        let mut is_selected = self.selection.is_some_and(|selection| selection.contains(row as usize));
        let tick_box = ui.add(Checkbox::without_text(&mut is_selected));
        if tick_box.accessible_name(format!("Pick row {}", row + 1)).clicked() {
            self.toggled = Some(row);
        }
        if let Some(colouring) =
            self.session.derived.colours.colouring().filter(|_| self.listing.lists_own_rows())
        {
            let colour = style::colour(colouring.colours[row as usize]);
            ui.painter().circle_filled(area.left_center() + vec2(27.0, 0.0), 4.0, colour);
        }
    }
}

impl GridContents for RowCells<'_> {
    fn line_count(&self) -> usize {
        self.rows.len()
    }

    fn line_height(&self) -> f32 {
        if self.pictures.is_some() { PICTURE_LINE_HEIGHT } else { grid::LINE_HEIGHT }
    }

    fn rich_tooltip_ui(&self, response: &egui::Response, line: usize, column: usize) {
        if let (RowColumn::Picture, Some(pictures)) = (self.columns[column], self.pictures) {
            response.clone().on_hover_ui_at_pointer(|ui| pictures.preview_ui(ui, self.rows[line] as usize));
        }
    }

    fn line_name(&self, line: usize) -> String {
        format!("Table row {}", self.rows[line] + 1)
    }

    fn line_fill(&self, ui: &Ui, line: usize) -> Color32 {
        let own_row = Some(self.rows[line] as usize).filter(|_| self.listing.lists_own_rows());
        if own_row.is_some() && own_row == self.session.view.focused_row {
            ui.visuals().selection.bg_fill.gamma_multiply(0.6)
        } else if own_row.is_some() && own_row == self.pointed_row {
            ui.visuals().widgets.inactive.weak_bg_fill
        } else {
            grid::stripe(ui, if self.listing.list == RowList::NearDuplicates { line / 2 } else { line })
        }
    }

    fn cell(&self, line: usize, column: usize) -> Cell {
        let row = self.rows[line] as usize;
        match self.columns[column] {
            RowColumn::Number => format_count(row + 1).into(),
            RowColumn::Picture | RowColumn::Accept => Cell::default(),
            RowColumn::Table(index) => {
                let column = &self.listing.table.columns[index];
                let is_score = self.listing.table.id_at(index).is_score() && !column.holds_text();
                let text = match column.cell(row).parse() {
                    Ok(score) if is_score && !column.is_integer() => format_rounded(score),
                    _ => column.rounded_cell(row),
                };
                let all_digits = (column.kind == ColumnKind::Number).then(|| column.cell(row));
                let fill = grid::shade(f64::from(u8::from(self.stands_out(line, index))));
                let words = self.words.within(column, self.listing.table.roles[index]);
                Cell { help: all_digits.filter(|all_digits| *all_digits != text), text, fill, words }
            }
        }
    }

    fn cell_ui(&mut self, ui: &mut Ui, line: usize, column: usize, area: Rect) -> Rect {
        let kind = self.columns[column];
        if matches!(kind, RowColumn::Table(_)) {
            return area;
        }
        let row = self.rows[line];
        if let (RowColumn::Picture, Some(pictures)) = (kind, self.pictures) {
            let side = PICTURE_LINE_HEIGHT - 2.0;
            pictures.paint(ui, row as usize, Rect::from_center_size(area.center(), vec2(side, side)));
            return area;
        }
        let layout = egui::Layout::left_to_right(Align::Center);
        let mut ui = ui.new_child(UiBuilder::new().id_salt((line, column)).max_rect(area).layout(layout));
        ui.spacing_mut().interact_size.y = 18.0;
        if kind == RowColumn::Number {
            self.tick_box_ui(&mut ui, row, area);
        } else {
            let button = ui.add(Button::new(RichText::new("Accept").small()).small());
            if button.accessible_name(format!("Accept for row {}", row + 1)).clicked() {
                self.accepted = Some(row);
            }
        }
        area.with_min_x(area.left() + 34.0)
    }
}
