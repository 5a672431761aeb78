//! The cards in the bottom right corner of the map, which show background tasks, results and errors.

use std::time::{Duration, Instant};

use egui::{Align2, ProgressBar, RichText, Ui};

use super::command::{Command, CommandUi};
use super::style;
use crate::session::Message;
use crate::util::error::Error;

/// How long a card that is not an alert stays.
const INFO_DURATION: Duration = Duration::from_secs(8);
/// An alert removes the oldest cards beyond this number, since more would not fit in the window.
const MAX_CARDS: usize = 6;
const CARD_WIDTH: f32 = 340.0;

struct Notice {
    text: String,
    /// `None` for an alert, which stays until it is dismissed.
    expires: Option<Instant>,
}

impl Notice {
    /// Shows the card, and returns whether the user has dismissed it.
    fn ui(&self, ui: &mut Ui) -> bool {
        let is_alert = self.expires.is_none();
        let card = style::card_frame(ui).show(ui, |ui| {
            ui.set_width(CARD_WIDTH);
            let colour = if is_alert { ui.visuals().error_fg_color } else { ui.visuals().text_color() };
            ui.label(RichText::new(&self.text).color(colour));
            is_alert && ui.button("Dismiss").clicked()
        });
        card.inner
    }
}

/// A background task, shown with a progress bar and a Cancel button.
pub struct WorkInProgress {
    title: String,
    fraction: f32,
    cancel: Command,
}

impl WorkInProgress {
    pub fn new(title: String, fraction: f32, cancel: impl Into<Command>) -> Self {
        Self { title, fraction, cancel: cancel.into() }
    }

    fn ui(self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let Self { title, fraction, cancel } = self;
        style::card_frame(ui).show(ui, |ui| {
            ui.set_width(CARD_WIDTH);
            let sides = egui::Sides::new().shrink_left().truncate();
            sides.show(ui, |ui| ui.label(title), |ui| cancel.button_ui(ui, commands));
            ui.add(ProgressBar::new(fraction).desired_height(6.0));
        });
    }
}

/// The messages on screen, the oldest first.
#[derive(Default)]
pub struct Notices {
    cards: Vec<Notice>,
}

impl Notices {
    pub fn show_message(&mut self, message: Message) {
        match message {
            Message::Info(text) => self.inform(text),
            Message::Alert(text) => self.alert(text),
            Message::Error(error) => self.show_error(&error),
        }
    }

    /// Shows a card that goes away by itself.
    pub fn inform(&mut self, text: String) {
        self.cards.push(Notice { text, expires: Some(Instant::now() + INFO_DURATION) });
    }

    pub fn show_error(&mut self, error: &Error) {
        self.alert(style::error_sentence(error));
    }

    /// Shows a card that stays until it is dismissed. It replaces any card with the same text.
    pub fn alert(&mut self, text: String) {
        self.cards.retain(|old| old.text != text);
        self.cards.push(Notice { text, expires: None });
        self.cards.drain(..self.cards.len().saturating_sub(MAX_CARDS));
    }

    /// Shows a card for each of `tasks`, and the messages below them, in the corner of `area`. They lie under an open
    /// dialog, so that they never cover its buttons.
    pub fn ui(
        &mut self,
        egui: &egui::Context,
        area: egui::Rect,
        has_dialog: bool,
        tasks: Vec<WorkInProgress>,
        commands: &mut Vec<Command>,
    ) {
        self.cards.retain(|notice| notice.expires.is_none_or(|expires| Instant::now() < expires));
        if tasks.is_empty() && self.cards.is_empty() {
            return;
        }
        if !tasks.is_empty() {
            egui.request_repaint_after(Duration::from_millis(50));
        } else if let Some(expires) = self.cards.iter().filter_map(|notice| notice.expires).min() {
            egui.request_repaint_after(expires.saturating_duration_since(Instant::now()));
        }
        egui::Area::new(egui::Id::unique("notices"))
            .anchor(Align2::RIGHT_BOTTOM, area.max - egui.content_rect().max - egui::Vec2::splat(10.0))
            .order(if has_dialog { egui::Order::Middle } else { egui::Order::Foreground })
            .show(egui, |ui| {
                for task in tasks {
                    task.ui(ui, commands);
                }
                self.cards.retain(|notice| {
                    let is_dismissed = notice.ui(ui);
                    !is_dismissed
                });
            });
    }
}
