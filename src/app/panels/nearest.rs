//! The "Nearest in the data" section: the clicked row, followed by its nearest neighbours under the map's metric.

use egui::{Align, Rect, RichText, Ui, Vec2, vec2};

use crate::analysis::SetOperation;
use crate::analysis::meaning::searched_column;
use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::{HoveredRow, hover};
use crate::app::pictures::RowPictures;
use crate::app::search_words::SearchWords;
use crate::app::style;
use crate::figure::palette;
use crate::session::Session;
use crate::table::pictures::PictureColumn;
use crate::table::{Column, Role};
use crate::util::text::{format_count, format_rounded};

/// A text that is longer than this would be cut in a table or a list.
const LONG_TEXT_BYTES: usize = 40;
const MAX_TEXTS: usize = 6;
/// How much of its text a neighbour shows: about four lines.
const MAX_EXCERPT_CHARS: usize = 160;
const LINE_HEIGHT: f32 = 19.0;
const PICTURE_SIDE: f32 = 44.0;

/// What the list shows of each row.
struct NeighborList<'a> {
    session: &'a Session,
    /// The column that names the rows. Without one, they go by their numbers.
    names: Option<&'a Column>,
    /// The column whose text is wrapped under each name.
    texts: Option<&'a Column>,
    pictures: Option<RowPictures>,
    words: SearchWords,
}

/// Shows the section if a row has been clicked.
pub fn ui(ui: &mut Ui, session: &Session, pointed: &mut HoveredRow, commands: &mut Vec<Command>) {
    let Some(focused_row) = session.view.focused_row else { return };
    texts_ui(ui, session, focused_row);
    style::section_ui(ui, "Nearest in the data");
    let neighbors = match session.derived.nearest.current() {
        Some(Ok(neighbors)) => neighbors,
        Some(Err(error)) => {
            style::hint_ui(ui, style::error_sentence(error));
            return;
        }
        None => {
            ui.spinner();
            return;
        }
    };
    ui.horizontal_wrapped(|ui| {
        if ui.button("Select them").clicked() {
            let rows = neighbors.iter().map(|&(row, _)| row).chain([focused_row as u32]);
            commands.push(DocumentCommand::SelectRows(rows.collect(), SetOperation::Replace).into());
        }
        ViewCommand::FocusRow(None).attach(ui.button("Hide"), commands);
        ui.small(format!("{} distance", session.params().metric));
    });
    let example_row = neighbors.first().map_or(focused_row, |&(row, _)| row as usize);
    let list = NeighborList::new(ui, session, example_row);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        list.line_ui(ui, focused_row, None, pointed, commands);
        for &(row, distance) in neighbors.iter() {
            list.line_ui(ui, row as usize, Some(distance), pointed, commands);
        }
    });
}

/// Shows the clicked row's long texts in full, where they can be read and copied.
fn texts_ui(ui: &mut Ui, session: &Session, row: usize) {
    let columns = session.table().columns.iter().filter(|column| column.holds_text());
    let texts =
        columns.map(|column| (column, column.cell(row))).filter(|(_, text)| text.len() > LONG_TEXT_BYTES);
    for (column, text) in texts.take(MAX_TEXTS) {
        let text = SearchWords::of(ui, session).marked(ui, &text, |text| text);
        style::section_ui(ui, &column.name);
        egui::ScrollArea::vertical().id_salt(&column.name).max_height(200.0).show(ui, |ui| {
            ui.add(egui::Label::new(text).wrap().selectable(true));
        });
    }
}

impl<'a> NeighborList<'a> {
    /// `example_row` shows whether a column of pictures holds their paths, which can name the rows.
    fn new(ui: &Ui, session: &'a Session, example_row: usize) -> Self {
        let columns = &session.table().columns;
        let role_at = |index: usize| session.recipe().column_at(index).role;
        let texts = searched_column(session.tables.source(), session.recipe());
        let ids = (0..columns.len()).find(|&index| role_at(index) == Role::Id && Some(index) != texts);
        let holds_paths = |&index: &usize| {
            let pictures =
                PictureColumn::of(session.table(), index).filter(|_| columns[index].holds_pictures());
            pictures.is_some_and(|pictures| pictures.path(example_row).is_some())
        };
        let names = ids.or_else(|| (0..columns.len()).find(holds_paths));
        Self {
            session,
            names: names.map(|index| &columns[index]),
            texts: texts.map(|index| &columns[index]),
            pictures: RowPictures::of(ui.ctx(), session.tables.source()),
            words: SearchWords::of(ui, session),
        }
    }

    /// The path of a picture is cut to its file name.
    fn name_of(&self, row: usize) -> String {
        let Some(column) = self.names else { return format!("Row {}", format_count(row + 1)) };
        let name = column.cell(row);
        match name.rsplit_once(['/', '\\']) {
            Some((_, file_name)) if column.holds_pictures() => file_name.into(),
            _ => name,
        }
    }

    /// Shows one row's picture, colour, name, legend entry, distance and text. `distance` is `None` for the clicked
    /// row itself.
    fn line_ui(
        &self,
        ui: &mut Ui,
        row: usize,
        distance: Option<f32>,
        pointed: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        let picture_room = if self.pictures.is_some() { PICTURE_SIDE + 4.0 } else { 0.0 };
        let text = self.texts.map(|column| {
            let excerpt = self.words.excerpt(&column.cell(row), MAX_EXCERPT_CHARS, MAX_EXCERPT_CHARS);
            let text = self.words.marked(ui, &excerpt, RichText::small);
            style::wrapped_text(ui, text, ui.available_width() - picture_room - 22.0)
        });
        let height = (LINE_HEIGHT + text.as_ref().map_or(0.0, |text| text.size().y + 5.0)).max(picture_room);
        let name = self.name_of(row);
        let (area, response) =
            style::list_row_ui(ui, height, &format!("Neighbour {name}"), pointed.row == Some(row));
        if response.hovered() {
            pointed.next_row = Some(row);
        }
        if let Some(pictures) = &self.pictures {
            pictures.paint(
                ui,
                row,
                Rect::from_min_size(area.min + Vec2::splat(2.0), Vec2::splat(PICTURE_SIDE)),
            );
        }
        let mut heading = area.with_min_x(area.left() + picture_room);
        if let Some(text) = text {
            heading.set_height(LINE_HEIGHT);
            ui.painter().galley(heading.left_bottom() + vec2(18.0, 0.0), text, ui.visuals().text_color());
        }
        self.paint_heading(ui, heading, row, &name, distance);
        if response.on_hover_ui(|ui| hover::row_ui(ui, self.session, row)).clicked() {
            commands.push(ViewCommand::FocusRow(Some(row)).into());
        }
    }

    fn paint_heading(&self, ui: &Ui, area: Rect, row: usize, name: &str, distance: Option<f32>) {
        let colouring = self.session.derived.colours.colouring();
        let colour = colouring.map_or(palette::DEFAULT, |colouring| colouring.colours[row]);
        ui.painter().circle_filled(area.left_center() + vec2(8.0, 0.0), 4.0, style::colour(colour));

        let distance_text = distance.map_or("clicked".into(), |distance| format_rounded(distance.into()));
        let distance_text = RichText::new(distance_text).small().weak();
        let distance_area = style::paint_text(ui, area.shrink2(vec2(4.0, 0.0)), Align::Max, distance_text);
        let text_area = area.with_min_x(area.left() + 18.0).with_max_x(distance_area.left() - 6.0);
        let name_area = style::paint_text(ui, text_area, Align::Min, RichText::new(name).small());
        if let Some(colouring) = colouring
            && let Some(entry) = colouring.legend.entries.get(colouring.entry_of_row[row] as usize)
        {
            let entry_area = text_area.with_min_x(name_area.right() + 8.0);
            style::paint_text(ui, entry_area, Align::Min, RichText::new(&entry.name).small().weak());
        }
    }
}
