//! The window's layout. The panels read the session and queue commands.

mod added_rows;
mod breadcrumb;
mod cohesion;
mod colour;
mod column_list;
mod data;
mod explanation;
mod field_picker;
mod filter_chart;
mod find;
mod legend;
mod map_kind;
mod nearest;
mod param_widgets;
mod parameters;
mod playback;
mod read_options;
mod row_table;
mod runs;
mod selection;
mod sweep;
mod title_bar;
mod trust;
mod welcome;

use egui::{Panel, RichText, Ui, UiBuilder};

pub use self::read_options::failure_ui;
pub use self::welcome::{drop_hint_ui, path_ui, recent_ui, samples_ui};
use super::command::{Command, ViewCommand};
use super::map::{MapView, Pointed, Tools, overlay};
use super::style;
use crate::project::{MapNotes, Preferences};
use crate::session::{Pane, Session};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Parameters,
    Find,
    Runs,
    Trust,
    Data,
}

/// What the panels remember between frames.
#[derive(Default)]
pub struct Panels {
    pub map: MapView,
    pub beside: MapView,
    pub tools: Tools,
    pub shows_rows: bool,
    pointed: Pointed,
    tab: Tab,
    data: data::DataPanel,
    find: find::FindPanel,
    rows: row_table::RowTable,
    colour: colour::ColourPanel,
    selection: selection::SelectionPanel,
    shows_more_findings: bool,
    pub lens_stays_on: bool,
    typed_path: String,
    target_search: String,
}

impl Panels {
    pub fn for_session(session: &Session) -> Self {
        let tab = if session.document.query.has_search_or_condition() { Tab::Find } else { Tab::default() };
        Self { map: MapView::as_saved(session), tab, ..Self::default() }
    }

    /// Forgets all that points to a column by its index, and stays on the same tab.
    pub fn forget_columns(&mut self, session: &Session) {
        *self = Self { tab: self.tab, ..Self::for_session(session) };
    }

    pub fn fit(&mut self) {
        self.map.fit();
        self.beside.fit();
    }

    pub fn start_finding(&mut self) {
        (self.tab, self.find.takes_focus) = (Tab::Find, true);
    }

    pub fn start_naming(&mut self) {
        self.selection.takes_focus = true;
    }

    #[cfg(test)]
    pub fn is_listing(&self) -> bool {
        self.rows.rows.is_running()
    }

    pub fn show_runs(&mut self) {
        self.tab = Tab::Runs;
    }

    /// The rows that Copy takes: the selection, or all if the table is open on them.
    pub fn listing(&self, session: &Session) -> Option<row_table::Listing> {
        (self.shows_rows || session.selection().count() > 0).then(|| self.rows.listing(session))
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: Option<&Session>,
        preferences: &Preferences,
        commands: &mut Vec<Command>,
    ) {
        let canvas =
            egui::CentralPanel::no_frame().frame(egui::Frame::new().fill(ui.visuals().extreme_bg_color));
        let Some(session) = session else {
            canvas
                .frame(style::panel(ui))
                .show(ui, |ui| welcome::ui(ui, &mut self.typed_path, preferences, commands));
            return;
        };
        Panel::top("title")
            .frame(style::panel(ui))
            .show(ui, |ui| title_bar::ui(ui, session, preferences, commands));
        // The list of columns keeps a width of its own.
        let (name, widths) =
            if self.tab == Tab::Data { ("data", 510.0..=760.0) } else { ("parameters", 300.0..=420.0) };
        let left = Panel::left(name).frame(style::panel(ui)).default_size(*widths.start()).size_range(widths);
        left.show(ui, |ui| self.tabs_ui(ui, session, commands));
        // A narrow window has no room for the legend beside the list of columns.
        if ui.available_width() > 560.0 {
            let right =
                Panel::right("legend").frame(style::panel(ui)).default_size(240.0).size_range(230.0..=400.0);
            right.show(ui, |ui| {
                let foot = Panel::bottom("selection").frame(egui::Frame::NONE).resizable(false);
                foot.show(ui, |ui| self.selection.ui(ui, session, commands));
                self.colour.ui(ui, session, commands);
            });
        }
        if session.document.subsets.len() > 1 {
            let frame = style::panel(ui).inner_margin(egui::Margin::symmetric(14, 4));
            Panel::top("breadcrumb").frame(frame).show(ui, |ui| breadcrumb::ui(ui, session, commands));
        }
        if session.view.shows_sweep {
            canvas.frame(style::panel(ui)).show(ui, |ui| sweep::ui(ui, session, commands));
        } else {
            self.foot_ui(ui, session, commands);
            canvas.show(ui, |ui| self.maps_ui(ui, session, commands));
        }
        if self.pointed.row != self.pointed.next {
            ui.request_repaint();
        }
        self.pointed.row = self.pointed.next.take();
        let is_held = ui.input(|input| input.key_down(egui::Key::X) && !input.modifiers.command)
            && !ui.ctx().text_edit_focused();
        // Between two points, the lens stays on the last.
        let lens = self.pointed.row.or(session.view.lens_row).filter(|_| is_held || self.lens_stays_on);
        if lens != session.view.lens_row {
            commands.push(ViewCommand::SetLensRow(lens).into());
        }
        if (self.tab == Tab::Trust) != session.view.shows_checks {
            commands.push(ViewCommand::ShowChecks(self.tab == Tab::Trust).into());
        }
    }

    fn tabs_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (1.0, 7.0);
            for (tab, name) in [
                (Tab::Parameters, "Parameters"),
                (Tab::Find, "Find"),
                (Tab::Runs, "Runs"),
                (Tab::Trust, "Trust"),
                (Tab::Data, "Data"),
            ] {
                ui.selectable_value(&mut self.tab, tab, name);
            }
        });
        ui.separator();
        egui::ScrollArea::vertical().id_salt(self.tab as u8).auto_shrink(false).show(ui, |ui| {
            match self.tab {
                Tab::Parameters => {
                    parameters::ui(ui, session, &mut self.target_search, commands);
                    added_rows::ui(ui, session, commands);
                }
                Tab::Find => self.find.ui(ui, session, commands),
                Tab::Runs => runs::ui(ui, session, commands),
                Tab::Trust => trust::ui(ui, session, &mut self.lens_stays_on, commands),
                Tab::Data => self.data.ui(ui, session, commands),
            }
            if self.tab != Tab::Data {
                nearest::ui(ui, session, &mut self.pointed, commands);
            }
            if !matches!(self.tab, Tab::Data | Tab::Trust) {
                explanation::ui(ui, session, &mut self.shows_more_findings, commands);
            }
            if matches!(self.tab, Tab::Parameters | Tab::Data) {
                notes_ui(ui, session);
            }
        });
    }

    /// The table takes the timeline's place, since a laptop has no height to spare.
    fn foot_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        if self.shows_rows {
            let height = ui.available_height();
            let panel =
                Panel::bottom("rows").frame(style::panel(ui)).resizable(true).default_size(0.36 * height);
            panel
                .size_range(110.0..=(0.75 * height).max(110.0))
                .show(ui, |ui| self.rows.ui(ui, session, &mut self.pointed, commands));
        } else {
            Panel::bottom("transport")
                .frame(style::panel(ui))
                .show(ui, |ui| playback::ui(ui, session, commands));
        }
    }

    fn maps_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let (whole, pin) = (
            ui.available_rect_before_wrap(),
            session.document.view.compared_pin.map(|place| &session.document.pins[place]),
        );
        let (main, beside) = whole.split_left_right_at_fraction(if pin.is_some() { 0.5 } else { 1.0 });
        let mut pane_ui = |view: &mut MapView, pane, area| {
            let mut ui = ui.new_child(UiBuilder::new().id_salt(pane).max_rect(area));
            view.ui(&mut ui, pane, session, self.tools, &mut self.pointed, commands);
        };
        pane_ui(&mut self.map, Pane::Main, main);
        if let Some(pin) = pin {
            pane_ui(&mut self.beside, Pane::Beside, beside);
            ui.painter().vline(beside.left(), beside.y_range(), ui.visuals().window_stroke);
            runs::captions_ui(ui, [main, beside], pin, session, commands);
        }
        let is_fitted = self.map.is_fitted() && self.beside.is_fitted();
        overlay::tools_ui(ui, whole, session, &mut self.tools, is_fitted, self.shows_rows, commands);
        overlay::status_ui(ui, main, session, commands);
    }
}

/// Every guess and changed value, from reading the file to the run.
fn notes_ui(ui: &mut Ui, session: &Session) {
    let MapNotes { remarks, warnings } = &*session.run().notes;
    let notes: Vec<&String> = session.table().notes.iter().chain(remarks).collect();
    if notes.is_empty() && warnings.is_empty() {
        return;
    }
    style::section_ui(ui, "Notes");
    for warning in warnings {
        ui.label(RichText::new(warning).small().color(ui.visuals().warn_fg_color));
    }
    notes.into_iter().for_each(|note| style::hint_ui(ui, note));
}
