//! The options in the dialog that writes a web page: its title, its background, and the columns that it holds.

use egui::{ScrollArea, Ui};

use crate::app::pictures::RowPictures;
use crate::app::style;
use crate::figure::PageOptions;
use crate::session::Session;
use crate::table::{ColumnKind, Field};
use crate::util::text::truncate_line;
use crate::workflow::web_page::PageContents;

/// A table may have thousands of columns, which the search then narrows.
const MAX_LISTED_COLUMNS: usize = 200;

#[derive(Default)]
pub struct WebPageOptions {
    pub contents: PageContents,
    search: String,
}

impl WebPageOptions {
    pub fn new(session: &Session) -> Self {
        Self {
            contents: PageContents::on_show(&session.document, session.tables.scored()),
            search: String::new(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, page: &mut PageOptions) {
        let table = session.tables.scored();
        let on_show = PageContents::on_show(&session.document, table).fields;
        style::hint_ui(ui, "One file that opens in any browser, offline, with zoom, search and a lasso.");
        ui.horizontal(|ui| {
            ui.add(style::text_field(&mut page.title, "Title", 220.0)).accessible_name("Title");
            ui.checkbox(&mut page.is_dark, "Dark");
            if RowPictures::of(ui.ctx(), session.tables.source()).is_some() {
                ui.checkbox(&mut self.contents.has_thumbnails, "Thumbnails");
            }
        });

        let search = self.search.to_lowercase();
        let is_listed = |&index: &usize| {
            let column = &table.columns[index];
            let id = table.id_at(index);
            let is_computed = !id.is_score() || session.tables.scores().get(id).is_some();
            is_computed
                && column.kind != ColumnKind::Vector
                && !column.is_in_bare_matrix()
                && column.name.to_lowercase().contains(&search)
        };
        let others = (0..table.columns.len()).filter(is_listed).map(|index| table.field_at(index));
        let others = others.filter(|field| !on_show.contains(field)).take(MAX_LISTED_COLUMNS);
        let listed: Vec<Field> = on_show.iter().copied().chain(others).collect();
        ui.horizontal(|ui| {
            ui.add(style::text_field(&mut self.search, "Search columns", 220.0))
                .accessible_name("Search the page's columns");
            if ui.button("All listed").clicked() {
                self.contents.add(listed.iter().copied());
            }
            if ui.button("Only those on show").clicked() {
                self.contents.fields.clone_from(&on_show);
            }
        });
        ScrollArea::vertical().id_salt("columns").max_height(150.0).auto_shrink([false, true]).show(
            ui,
            |ui| {
                ui.horizontal_wrapped(|ui| {
                    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                    for &field in &listed {
                        let mut is_chosen = self.contents.fields.contains(&field);
                        if ui.checkbox(&mut is_chosen, truncate_line(&table.field_name(field), 40)).changed()
                        {
                            self.contents.fields.retain(|&other| other != field);
                            self.contents.add(is_chosen.then_some(field));
                        }
                    }
                });
            },
        );
        self.contents.fields.retain(|&field| table.has_field(field));
        ui.add_space(4.0);
        ScrollArea::vertical()
            .id_salt("sentence")
            .max_height(90.0)
            .show(ui, |ui| ui.strong(self.contents.sentence(&session.document, table)));
    }
}
