//! The chart that edits a filter's condition: a histogram for numbers, or a list of bars for categories. All rows
//! are drawn in grey, and the selected rows over them.

use std::collections::BTreeSet;

use egui::accesskit::Role;
use egui::{
    Align, Color32, CursorIcon, DragValue, Pos2, Rect, RichText, ScrollArea, Sense, Stroke, StrokeKind, Ui,
    WidgetInfo, lerp, vec2,
};

use crate::analysis::Condition;
use crate::analysis::distribution::Bins;
use crate::app::style;
use crate::table::{Column, ColumnKind};
use crate::util::text::{format_count, format_part};

const HISTOGRAM_HEIGHT: f32 = 52.0;
const LINE_HEIGHT: f32 = 25.0;
const VISIBLE_LINES: f32 = 8.5;

/// The number of rows in each bar. One more count at the end is for the rows whose value is missing.
pub struct BarCounts<'a> {
    pub all: &'a [u32],
    /// `None` until the selected rows have been counted.
    pub selected: Option<&'a [u32]>,
}

impl BarCounts<'_> {
    /// The number of rows in some `bars`, or the selection's part of them.
    fn describe(&self, bars: std::ops::Range<usize>) -> String {
        let sum = |counts: &[u32]| counts[bars.clone()].iter().sum::<u32>() as usize;
        self.selected
            .map_or_else(|| format_count(sum(self.all)), |selected| format_part(sum(selected), sum(self.all)))
    }

    /// A bar's count of all rows and then of the selected rows, each with its colour. A count of zero is left out.
    fn layers(&self, ui: &Ui, bar: usize) -> impl Iterator<Item = (f32, Color32)> {
        let layers = [
            (self.all[bar], ui.visuals().weak_text_color().gamma_multiply(0.4)),
            (self.selected.map_or(0, |counts| counts[bar]), style::ACCENT),
        ];
        layers.into_iter().filter(|&(count, _)| count > 0).map(|(count, colour)| (count as f32, colour))
    }
}

/// Shows the histogram of the numeric field called `name`. A drag sets `condition` to a range, and a click resets it.
pub fn histogram_ui(
    ui: &mut Ui,
    name: &str,
    column: &Column,
    bins: &Bins,
    counts: &BarCounts<'_>,
    condition: &mut Condition,
) {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), HISTOGRAM_HEIGHT), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, format!("Histogram of {name}")));
    let fraction_at = |position: Pos2| f64::from((position.x - area.left()) / area.width());
    if response.dragged()
        && let Some(from) = ui.input(|input| input.pointer.press_origin())
        && let Some(to) = response.interact_pointer_pos()
    {
        let fractions = [from.min(to), from.max(to)].map(fraction_at);
        *condition = Condition::Between(bins.range_between_fractions(fractions));
    } else if response.clicked() {
        *condition = Condition::Any;
    }
    let hovered_bin =
        response.hover_pos().map_or(0, |pointer| (fraction_at(pointer) * bins.count as f64) as usize);
    let hovered_bin = hovered_bin.min(bins.count - 1);
    let help = format!(
        "This bar: {}.\nDrag to select a range. Click to clear it.",
        counts.describe(hovered_bin..hovered_bin + 1)
    );
    response.on_hover_cursor(CursorIcon::ResizeColumn).on_hover_text(help);

    let painter = ui.painter();
    let x_at = |fraction: f64| lerp(area.x_range(), fraction as f32);
    painter.rect_filled(area, 4.0, ui.visuals().extreme_bg_color);
    let full_count = full_height_count(&counts.all[..bins.count]) as f32;
    for bin in 0..bins.count {
        let [left, right] = [bin, bin + 1].map(|edge| x_at(edge as f64 / bins.count as f64));
        for (count, colour) in counts.layers(ui, bin) {
            let height = ((HISTOGRAM_HEIGHT - 4.0) * count / full_count).clamp(1.5, HISTOGRAM_HEIGHT);
            let bar = Rect::from_x_y_ranges(left..=right - 0.7, area.bottom() - height..=area.bottom());
            painter.rect_filled(bar, 0.0, colour);
        }
    }
    if let Condition::Between(range) = condition {
        let [left, right] = bins.fractions_of_range(*range).map(x_at);
        let brush = Rect::from_x_y_ranges(left..=right, area.y_range());
        let outline = Stroke::new(1.0, ui.visuals().strong_text_color());
        painter.rect(brush, 0.0, style::ACCENT.gamma_multiply(0.12), outline, StrokeKind::Inside);
    }
    range_ui(ui, name, column, bins, counts.all[bins.count], condition);
    if counts.selected.is_some() {
        style::hint_ui(ui, format!("Selected: {}", counts.describe(0..counts.all.len())));
    }
}

/// The count whose bar fills the histogram's height: the largest, but at most four times the second largest.
/// Otherwise a gene's zeros would flatten all its other bars.
fn full_height_count(counts: &[u32]) -> u32 {
    let mut descending = counts.to_vec();
    descending.sort_unstable_by(|a, b| b.cmp(a));
    match descending.get(1) {
        Some(&second) if second > 0 => descending[0].min(second.saturating_mul(4)),
        _ => descending[0],
    }
}

/// The line below a histogram: the two ends of the range, and a button that selects the missing values instead.
fn range_ui(
    ui: &mut Ui,
    name: &str,
    column: &Column,
    bins: &Bins,
    missing_count: u32,
    condition: &mut Condition,
) {
    let shown_range = if let Condition::Between(range) = condition { *range } else { bins.range };
    let mut range = shown_range;
    ui.horizontal_wrapped(|ui| {
        for (end, label) in range.iter_mut().zip(["from", "to"]) {
            ui.weak(label);
            if column.kind == ColumnKind::Date {
                ui.small(column.format_number(*end));
                continue;
            }
            let drag_value = DragValue::new(end)
                .speed((bins.range[1] - bins.range[0]) / 300.0)
                .update_while_editing(false)
                .custom_formatter(|number, _| column.format_number(number));
            ui.add(drag_value).accessible_name(format!("{name} {label}"));
        }
        if missing_count > 0 {
            let mut selects_missing = matches!(condition, Condition::Among(_));
            let text = format!("{} missing", format_count(missing_count as usize));
            if ui.toggle_value(&mut selects_missing, text).changed() {
                *condition = if selects_missing { Condition::Among([None].into()) } else { Condition::Any };
            }
        }
    });
    if range != shown_range && range.iter().all(|end| end.is_finite()) {
        *condition = Condition::Between(range);
    }
}

/// Lists the categories of the field called `name`, each with a bar, and a last line for any missing values. A click
/// adds a category to `condition`, or removes it.
pub fn categories_ui(
    ui: &mut Ui,
    name: &str,
    categories: &[String],
    counts: &BarCounts<'_>,
    condition: &mut Condition,
) {
    let mut chosen = if let Condition::Among(chosen) = condition { chosen.clone() } else { BTreeSet::new() };
    let has_missing = counts.all[categories.len()] > 0;
    let line_count = categories.len() + usize::from(has_missing);
    let max_count = counts.all.iter().copied().max().unwrap_or(1) as f32;
    let height = LINE_HEIGHT * VISIBLE_LINES.min(line_count as f32);
    ui.spacing_mut().item_spacing.y = 0.0;
    let list = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    list.show_rows(ui, LINE_HEIGHT, line_count, |ui, lines| {
        for line in lines {
            let category = categories.get(line).cloned();
            let text = category.as_deref().unwrap_or("missing");
            let is_chosen = chosen.contains(&category);
            let (area, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::click());
            response.widget_info(|| {
                WidgetInfo::selected(Role::CheckBox, true, is_chosen, format!("{name} is {text}"))
            });
            if is_chosen {
                ui.painter().rect_filled(area, 4.0, ui.visuals().selection.bg_fill.gamma_multiply(0.55));
            } else if response.hovered() || response.has_focus() {
                ui.painter().rect_filled(area, 4.0, ui.visuals().widgets.inactive.weak_bg_fill);
            }

            let (text_area, bar_area) =
                area.shrink2(vec2(4.0, 1.0)).split_top_bottom_at_y(area.bottom() - 6.0);
            for (count, colour) in counts.layers(ui, line) {
                let width = (bar_area.width() * count / max_count).max(1.5);
                ui.painter().rect_filled(bar_area.with_max_x(bar_area.left() + width), 1.0, colour);
            }
            let count_text = RichText::new(counts.describe(line..line + 1)).small().weak();
            let count_area = style::paint_text(ui, text_area, Align::Max, count_text);
            style::paint_text(
                ui,
                text_area.with_max_x(count_area.left() - 6.0),
                Align::Min,
                RichText::new(text),
            );

            if response.on_hover_text(text).clicked() {
                if !chosen.remove(&category) {
                    chosen.insert(category);
                }
                *condition =
                    if chosen.is_empty() { Condition::Any } else { Condition::Among(chosen.clone()) };
            }
        }
    });
}
