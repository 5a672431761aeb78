//! A filter's chart: all rows in grey, and the selected ones over them.

use std::collections::BTreeSet;

use egui::accesskit::Role;
use egui::{Align, DragValue, Rect, RichText, Sense, Stroke, Ui, WidgetInfo, lerp, vec2};

use crate::analysis::Condition;
use crate::analysis::distribution::Bins;
use crate::app::style;
use crate::table::{Column, ColumnKind};
use crate::util::text::format_count;

const HEIGHT: f32 = 52.0;
const LINE_HEIGHT: f32 = 20.0;
const VISIBLE_LINES: f32 = 8.5;

/// For each bar, and last for the rows that lack a value.
pub struct Counts<'a> {
    pub all: &'a [u32],
    pub selected: Option<&'a [u32]>,
}

impl Counts<'_> {
    /// The counts of a bar that are not zero, with their colours.
    fn layers(&self, ui: &Ui, bar: usize) -> impl Iterator<Item = (f32, egui::Color32)> {
        let layers = [
            (self.all[bar], ui.visuals().weak_text_color().gamma_multiply(0.4)),
            (self.selected.map_or(0, |counts| counts[bar]), style::ACCENT),
        ];
        layers.into_iter().filter(|layer| layer.0 > 0).map(|(count, colour)| (count as f32, colour))
    }
}

pub fn numbers_ui(
    ui: &mut Ui,
    name: &str,
    column: &Column,
    bars: &Bins,
    counts: &Counts<'_>,
    condition: &mut Condition,
) {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, format!("Histogram of {name}")));
    let share_at = |place: egui::Pos2| f64::from((place.x - area.left()) / area.width());
    if let (true, Some(from), Some(to)) =
        (response.dragged(), ui.input(|input| input.pointer.press_origin()), response.interact_pointer_pos())
    {
        *condition =
            Condition::Between(bars.range_between_fractions([from.min(to), from.max(to)].map(share_at)));
    } else if response.clicked() {
        *condition = Condition::Any;
    }
    response
        .on_hover_cursor(egui::CursorIcon::ResizeColumn)
        .on_hover_text("Drag over a range. A click lets go of it.");

    let (painter, x_at) = (ui.painter(), |share: f64| lerp(area.x_range(), share as f32));
    painter.rect_filled(area, 4.0, ui.visuals().extreme_bg_color);
    // A gene's zeros would flatten all its other bars.
    let mut heights = counts.all[..bars.count].to_vec();
    heights.sort_unstable_by(|a, b| b.cmp(a));
    let tallest = heights[0]
        .min(heights.get(1).filter(|&&next| next > 0).map_or(u32::MAX, |next| next.saturating_mul(4)))
        as f32;
    for bar in 0..bars.count {
        let [left, right] = [bar, bar + 1].map(|edge| x_at(edge as f64 / bars.count as f64));
        for (count, colour) in counts.layers(ui, bar) {
            let height = ((HEIGHT - 4.0) * count / tallest).clamp(1.5, HEIGHT);
            painter.rect_filled(
                Rect::from_x_y_ranges(left..=right - 0.7, area.bottom() - height..=area.bottom()),
                0.0,
                colour,
            );
        }
    }
    if let Condition::Between(range) = condition {
        let [left, right] = bars.fractions_of_range(*range).map(x_at);
        let (brush, edge) = (
            Rect::from_x_y_ranges(left..=right, area.y_range()),
            Stroke::new(1.0, ui.visuals().strong_text_color()),
        );
        painter.rect(brush, 0.0, style::ACCENT.gamma_multiply(0.12), edge, egui::StrokeKind::Inside);
    }
    ends_ui(ui, name, column, bars, counts.all[bars.count], condition);
}

fn ends_ui(ui: &mut Ui, name: &str, column: &Column, bars: &Bins, missing: u32, condition: &mut Condition) {
    let shown = if let Condition::Between(range) = condition { *range } else { bars.range };
    let mut range = shown;
    ui.horizontal_wrapped(|ui| {
        for (end, word) in range.iter_mut().zip(["from", "to"]) {
            ui.weak(word);
            if column.kind == ColumnKind::Date {
                ui.small(column.format_number(*end));
                continue;
            }
            let field = DragValue::new(end)
                .speed((bars.range[1] - bars.range[0]) / 300.0)
                .update_while_editing(false);
            let field = field.custom_formatter(|number, _| column.format_number(number));
            ui.add(field).accessible_name(format!("{name} {word}"));
        }
        let mut wants_missing = matches!(condition, Condition::Among(_));
        if missing > 0
            && ui
                .toggle_value(&mut wants_missing, format!("{} missing", format_count(missing as usize)))
                .changed()
        {
            *condition = if wants_missing { Condition::Among([None].into()) } else { Condition::Any };
        }
    });
    if range != shown && range.iter().all(|end| end.is_finite()) {
        *condition = Condition::Between(range);
    }
}

pub fn categories_ui(
    ui: &mut Ui,
    name: &str,
    values: &[String],
    counts: &Counts<'_>,
    condition: &mut Condition,
) {
    let mut chosen = if let Condition::Among(chosen) = condition { chosen.clone() } else { BTreeSet::new() };
    let lines = values.len() + usize::from(counts.all[values.len()] > 0);
    let (tallest, height) =
        (counts.all.iter().copied().max().unwrap_or(1) as f32, LINE_HEIGHT * VISIBLE_LINES.min(lines as f32));
    ui.spacing_mut().item_spacing.y = 0.0;
    let list = egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    list.show_rows(ui, LINE_HEIGHT, lines, |ui, lines| {
        for line in lines {
            let (value, size) = (values.get(line).cloned(), vec2(ui.available_width(), LINE_HEIGHT));
            let (text, is_chosen) = (value.as_deref().unwrap_or("missing"), chosen.contains(&value));
            let (area, response) = ui.allocate_exact_size(size, Sense::click());
            response.widget_info(|| {
                WidgetInfo::selected(Role::CheckBox, true, is_chosen, format!("{name} is {text}"))
            });
            if is_chosen || response.hovered() || response.has_focus() {
                let fill = if is_chosen {
                    ui.visuals().selection.bg_fill.gamma_multiply(0.55)
                } else {
                    ui.visuals().widgets.inactive.weak_bg_fill
                };
                ui.painter().rect_filled(area, 4.0, fill);
            }
            let (words, track) = area.shrink2(vec2(4.0, 0.0)).split_left_right_at_fraction(0.55);
            style::paint_line(ui, words, Align::Min, RichText::new(text));
            for (count, colour) in counts.layers(ui, line) {
                let width = ((track.width() - 48.0) * count / tallest).max(1.5);
                ui.painter().rect_filled(
                    track.shrink2(vec2(0.0, 5.0)).with_max_x(track.left() + width),
                    1.0,
                    colour,
                );
            }
            style::paint_line(
                ui,
                track,
                Align::Max,
                RichText::new(format_count(counts.all[line] as usize)).small().weak(),
            );
            if response.on_hover_text(text).clicked() {
                if !chosen.remove(&value) {
                    chosen.insert(value);
                }
                *condition =
                    if chosen.is_empty() { Condition::Any } else { Condition::Among(chosen.clone()) };
            }
        }
    });
}
