//! The "What sets them apart" section: the columns in which the selected rows differ most from the other rows, each
//! with a small chart. A click on a finding colours the map by its column.

use egui::{Align, Color32, ProgressBar, Rect, RichText, Ui, Vec2, pos2, vec2};

use super::cohesion;
use crate::analysis::explain::{CategoryFinding, CategoryShares, Explanation, NumberFinding};
use crate::app::command::{AppCommand, Command, CommandUi, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::table::Field;
use crate::util::text::{counted, format_count, format_rounded, percent};

const CHART_SIZE: Vec2 = vec2(96.0, 17.0);
/// How many numeric findings, and how many categorical ones, are listed at first.
const SHORT_LIST_LENGTH: usize = 4;
/// How many findings of each kind are listed after "Show more". The export has all of them.
const LONG_LIST_LENGTH: usize = 100;

/// Shows the section if any rows are selected, or were kept for comparison.
pub fn ui(ui: &mut Ui, session: &Session, shows_more: &mut bool, commands: &mut Vec<Command>) {
    let explanation = &session.derived.explanation;
    let compared = &session.view.compared_selection;
    let has_selection = session.selection().count() > 0;
    if !has_selection && compared.is_none() {
        return;
    }
    style::section_ui(ui, "What sets them apart");
    ui.horizontal_wrapped(|ui| {
        if compared.is_some() {
            ViewCommand::CompareWithRest.button_ui(ui, commands);
        } else {
            ViewCommand::KeepSelectionToCompare.button_ui(ui, commands);
        }
        if explanation.current().is_some() {
            AppCommand::OpenDialog(DialogKind::ExportFindings).button_ui(ui, commands);
        }
    });
    if let Some(fraction) = explanation.progress() {
        ui.add(ProgressBar::new(fraction).desired_height(6.0));
        ui.request_repaint_after_secs(0.1);
    }
    if let Some(explanation) = explanation.current() {
        findings_ui(ui, session, explanation, shows_more, commands);
    } else if let Some(error) = explanation.error() {
        style::error_ui(ui, error);
    } else if !has_selection && let Some(compared) = compared {
        let count = format_count(compared.count());
        style::hint_ui(ui, format!("Now select the rows to compare with the {count} kept."));
    }
}

fn findings_ui(
    ui: &mut Ui,
    session: &Session,
    explanation: &Explanation,
    shows_more: &mut bool,
    commands: &mut Vec<Command>,
) {
    let Explanation { counts, numbers, categories, rule } = explanation;
    let [selected_count, other_count] = *counts;
    if other_count == 0 {
        style::hint_ui(ui, "No rows are left to compare them with.");
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let selected = RichText::new(format!("{} selected", format_count(selected_count)));
        ui.label(selected.small().color(style::ACCENT).strong());
        let noun = if session.view.compared_selection.is_some() { "kept row" } else { "other row" };
        style::hint_ui(ui, format!("against {}", counted(other_count, noun)));
    });
    cohesion::summary_ui(ui, session);
    if let Some(rule) = rule {
        ui.label(RichText::new(rule.conditions.join("\nand ")).strong());
        let recall = percent(rule.recall);
        let precision = percent(rule.precision);
        style::hint_ui(
            ui,
            format!("Finds {recall} of them (recall); {precision} of what it finds is selected (precision)."),
        );
    }
    let list_length = if *shows_more { LONG_LIST_LENGTH } else { SHORT_LIST_LENGTH };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for finding in numbers.iter().take(list_length) {
            number_finding_ui(ui, session, finding, commands);
        }
        ui.add_space(6.0);
        for finding in categories.iter().take(list_length) {
            category_finding_ui(ui, session, finding, commands);
        }
    });
    if numbers.len().max(categories.len()) > SHORT_LIST_LENGTH
        && ui.link(if *shows_more { "Show fewer" } else { "Show more" }).clicked()
    {
        *shows_more = !*shows_more;
    }
}

/// Shows a numeric finding, with the histogram of the selected rows over that of the other rows.
fn number_finding_ui(ui: &mut Ui, session: &Session, finding: &NumberFinding, commands: &mut Vec<Command>) {
    let column = session.table().column(finding.field.column);
    // A long column's medians are estimated from bins, so only three digits are shown.
    let [selected, other] =
        finding.medians.map(|median| column.format_date(median).unwrap_or_else(|| format_rounded(median)));
    let direction = match finding.auc {
        0.55.. => "higher",
        ..=0.45 => "lower",
        _ => "alike",
    };
    let detail = format!("{direction}, AUC {:.2}; median {selected} against {other}", finding.auc);
    let help = format!(
        "Medians: {selected} against {other}.\nA selected row has the higher value in {} of pairs.",
        percent(finding.auc)
    );
    let chart = finding_line_ui(ui, session, finding.field, &detail, &help, commands);
    for (histogram, colour) in finding.histograms.iter().zip(chart_colours(ui)).rev() {
        let bar_width = chart.width() / histogram.len() as f32;
        let max_share = histogram.iter().copied().fold(0.0, f32::max);
        for (bin, share) in histogram.iter().enumerate() {
            let left = chart.left() + bin as f32 * bar_width;
            let top = chart.bottom() - chart.height() * share / max_share;
            let bar = Rect::from_min_max(pos2(left, top), pos2(left + bar_width, chart.bottom()));
            ui.painter().rect_filled(bar, 0.0, colour);
        }
    }
}

/// Shows a categorical finding. Two bars give the share of its first category in the selected and in the other rows.
fn category_finding_ui(
    ui: &mut Ui,
    session: &Session,
    finding: &CategoryFinding,
    commands: &mut Vec<Command>,
) {
    let first_category = &finding.levels[0];
    let detail = if finding.is_words {
        let words: Vec<&str> = finding.levels.iter().map(|word| word.name.as_str()).collect();
        words.join(", ")
    } else {
        describe_category(first_category)
    };
    let mut help_lines: Vec<String> = finding.levels.iter().map(describe_category).collect();
    if finding.is_sampled {
        help_lines.push("Counted in a sample.".into());
    }
    let field = session.table().field_at(finding.column);
    let chart = finding_line_ui(ui, session, field, &detail, &help_lines.join("\n"), commands);
    let bar_tops = [1.0, 9.0];
    for ((share, colour), top) in first_category.shares.into_iter().zip(chart_colours(ui)).zip(bar_tops) {
        let bar =
            |share: f32| Rect::from_min_size(chart.min + vec2(0.0, top), vec2(share * chart.width(), 7.0));
        ui.painter().rect_filled(bar(1.0), 2.0, ui.visuals().extreme_bg_color);
        ui.painter().rect_filled(bar(share as f32), 2.0, colour);
    }
}

fn describe_category(category: &CategoryShares) -> String {
    let [selected, other] = category.shares.map(percent);
    let lift = category.lift();
    let lift = if lift.is_finite() { format!("lift {lift:.1}") } else { "only here".into() };
    format!("{}: {selected} against {other}, {lift}", category.name)
}

/// Shows a finding's clickable line, with the field's name above `detail`. Returns the area left for its chart.
fn finding_line_ui(
    ui: &mut Ui,
    session: &Session,
    field: Field,
    detail: &str,
    help: &str,
    commands: &mut Vec<Command>,
) -> Rect {
    let name = session.table().field_name(field);
    let colours_the_map = session.document.view.coloured_by == Some(field);
    let (area, response) = style::list_row_ui(ui, 38.0, &format!("Colour by {name}"), colours_the_map);
    let inner = area.shrink2(vec2(4.0, 3.0));
    let name_area = Rect::from_min_size(inner.min, vec2(inner.width() - (CHART_SIZE.x + 6.0), 16.0));
    style::paint_text(ui, name_area, Align::Min, RichText::new(&name));
    let detail_area = Rect::from_min_size(inner.min + vec2(0.0, 17.0), vec2(inner.width(), 16.0));
    style::paint_text(ui, detail_area, Align::Min, RichText::new(detail).small().weak());
    if response.on_hover_text(format!("{name}\n{help}\nClick to colour the map by it.")).clicked() {
        commands.push(ViewCommand::ColourBy(Some(field)).into());
    }
    Rect::from_min_size(inner.right_top() - vec2(CHART_SIZE.x, 0.0), CHART_SIZE)
}

/// The colour of the selected rows in a chart, and that of the other rows.
fn chart_colours(ui: &Ui) -> [Color32; 2] {
    [style::ACCENT.gamma_multiply(0.8), ui.visuals().weak_text_color().gamma_multiply(0.6)]
}
