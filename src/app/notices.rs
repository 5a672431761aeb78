//! Cards in the corner: work in progress, results and errors.

use std::time::{Duration, Instant};

use egui::{Align2, ProgressBar, RichText};

use super::command::{Command, CommandUi};
use super::style;
use crate::session::Message;
use crate::util::error::Error;

const SHOWN_FOR: Duration = Duration::from_secs(8);
const MOST_SHOWN: usize = 6;
const WIDTH: f32 = 340.0;

struct Notice {
    text: String,
    /// Errors stay until they are dismissed.
    expires: Option<Instant>,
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
}

#[derive(Default)]
pub struct Notices(Vec<Notice>);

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
        self.0.push(Notice { text, expires: Some(Instant::now() + SHOWN_FOR) });
    }

    pub fn show_error(&mut self, error: &Error) {
        self.alert(style::sentence(error));
    }

    /// Shows a card that stays until it is dismissed.
    pub fn alert(&mut self, text: String) {
        self.0.retain(|old| old.text != text);
        self.0.push(Notice { text, expires: None });
        // More cards would climb out of the window.
        self.0.drain(..self.0.len().saturating_sub(MOST_SHOWN));
    }

    pub fn ui(&mut self, egui: &egui::Context, work: Vec<WorkInProgress>, commands: &mut Vec<Command>) {
        self.0.retain(|notice| notice.expires.is_none_or(|expires| Instant::now() < expires));
        if work.is_empty() && self.0.is_empty() {
            return;
        }
        if !work.is_empty() {
            egui.request_repaint_after(Duration::from_millis(50));
        } else if let Some(expires) = self.0.iter().filter_map(|notice| notice.expires).min() {
            egui.request_repaint_after(expires.saturating_duration_since(Instant::now()));
        }
        egui::Area::new(egui::Id::unique("notices"))
            .anchor(Align2::RIGHT_BOTTOM, [-16.0, -16.0])
            .order(egui::Order::Foreground)
            .show(egui, |ui| {
                for WorkInProgress { title, fraction, cancel } in work {
                    style::floating(ui).show(ui, |ui| {
                        ui.set_width(WIDTH);
                        egui::Sides::new().shrink_left().truncate().show(
                            ui,
                            |ui| ui.label(title),
                            |ui| cancel.button_ui(ui, commands),
                        );
                        ui.add(ProgressBar::new(fraction).desired_height(6.0));
                    });
                }
                self.0.retain(|notice| {
                    let card = style::floating(ui).show(ui, |ui| {
                        ui.set_width(WIDTH);
                        let colour = if notice.expires.is_some() {
                            ui.visuals().text_color()
                        } else {
                            ui.visuals().error_fg_color
                        };
                        ui.label(RichText::new(&notice.text).color(colour));
                        notice.expires.is_none() && ui.button("Dismiss").clicked()
                    });
                    !card.inner
                });
            });
    }
}
