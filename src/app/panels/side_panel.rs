//! A panel at the left or right edge that keeps the width which the user gave it.
//!
//! egui's own panel remembers any width that it ever had: that of too long a name in it, or of a narrow window.

use std::ops::RangeInclusive;

use egui::{Panel, Ui, UiBuilder};

use crate::app::style;

/// The width that the user has dragged a panel's edge to.
#[derive(Default)]
pub struct PanelWidth {
    chosen: Option<f32>,
    /// The panel's width in the frame before.
    last: f32,
}

impl PanelWidth {
    /// Shows `panel`. It has the `default` width until the user drags its edge.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        panel: Panel,
        default: f32,
        range: RangeInclusive<f32>,
        contents: impl FnOnce(&mut Ui),
    ) {
        let wanted = self.chosen.unwrap_or(default);
        let may_be_dragged =
            ui.input(|input| input.pointer.primary_down() || input.pointer.primary_released());
        let range = if may_be_dragged { range } else { wanted..=wanted };
        let panel = panel.frame(style::panel_frame(ui)).default_size(wanted).size_range(range);
        let width = panel.show(ui, |ui| contained_ui(ui, contents)).response.rect.width();
        if may_be_dragged && width != self.last && self.last > 0.0 {
            self.chosen = Some(width);
        }
        self.last = width;
    }
}

/// Gives `contents` all the room of `ui`, and no more: whatever does not fit is cut off.
pub fn contained_ui(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let area = ui.available_rect_before_wrap();
    contents(&mut ui.new_child(UiBuilder::new().max_rect(area)));
    ui.advance_cursor_after_rect(area);
}
