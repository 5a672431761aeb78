//! The "What sets them apart" section: the columns in which the selected rows differ most from the other rows, each
//! with a small chart. A click on a finding colours the map by its column.

use egui::{Color32, ProgressBar, Rect, RichText, Ui, Vec2, pos2, vec2};

use super::cohesion;
use crate::analysis::explain::{CategoryFinding, CategoryShares, Explanation, Finding, NumberFinding};
use crate::app::command::{AppCommand, Command, CommandUi, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::table::Field;
use crate::util::text::{counted, format_count, percent, truncate_line};

const CHART_SIZE: Vec2 = vec2(80.0, 17.0);
/// How many findings are listed at first.
const SHORT_LIST_LENGTH: usize = 6;
/// How many findings are listed after "Show more". The export has all of them.
const LONG_LIST_LENGTH: usize = 100;
/// A selection counts as mixed if the commonest value of a column has less than this share of it.
const MIXED_BELOW_SHARE: f64 = 0.8;
/// The least share of a value that the make-up of a mixed selection names.
const MIN_NAMED_SHARE: f64 = 0.05;

/// Shows the section if any rows are selected, or were kept for comparison.
pub fn ui(ui: &mut Ui, session: &Session, shows_more: &mut bool, commands: &mut Vec<Command>) {
    let explanation = &session.derived.explanation;
    let compared = &session.view.compared_selection;
    let has_selection = session.selection().count() > 0 || !session.document.query.picked_added.is_empty();
    if !has_selection && compared.is_none() {
        return;
    }
    style::section_ui(ui, "What sets them apart");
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
    ui.horizontal_wrapped(|ui| {
        if compared.is_some() {
            ViewCommand::CompareWithRest.button_ui(ui, commands);
        } else if session.selection().count() > 0 {
            ViewCommand::KeepSelectionToCompare.button_ui(ui, commands);
        }
        if explanation.current().is_some() {
            AppCommand::OpenDialog(DialogKind::ExportFindings).button_ui(ui, commands);
        }
    });
}

fn findings_ui(
    ui: &mut Ui,
    session: &Session,
    explanation: &Explanation,
    shows_more: &mut bool,
    commands: &mut Vec<Command>,
) {
    let Explanation { counts, rule, .. } = explanation;
    let [selected_count, other_count] = *counts;
    if other_count == 0 {
        style::hint_ui(ui, "No rows are left to compare them with.");
        return;
    }
    let explains_own_rows = session.selection().count() > 0;
    let kind = if explains_own_rows { "selected" } else { "added" };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let selected = RichText::new(format!("{} {kind}", format_count(selected_count)));
        ui.label(selected.small().color(ui.visuals().hyperlink_color).strong());
        let noun = if session.view.compared_selection.is_some() { "kept row" } else { "other row" };
        style::hint_ui(ui, format!("against {}", counted(other_count, noun)));
    });
    if let Some(make_up) = make_up_of_colours(session, explanation) {
        style::hint_ui(ui, make_up);
    }
    let list_length = if *shows_more { LONG_LIST_LENGTH } else { SHORT_LIST_LENGTH };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for finding in explanation.ranked().take(list_length) {
            match finding {
                Finding::Number(finding) => number_finding_ui(ui, session, finding, commands),
                Finding::Category(finding) => category_finding_ui(ui, session, finding, commands),
            }
        }
    });
    match explanation.ranked().len() {
        0 => style::hint_ui(ui, "No named column sets them apart."),
        1..=SHORT_LIST_LENGTH => {}
        _ => *shows_more ^= ui.link(if *shows_more { "Show fewer" } else { "Show more" }).clicked(),
    }
    if let Some(rule) = rule {
        ui.label(RichText::new(rule.describe("\nand ")).strong());
        let recall = percent(rule.recall);
        let precision = percent(rule.precision);
        style::hint_ui(
            ui,
            format!("This rule finds {recall} of them, and {precision} of what it finds is selected."),
        );
    }
    if explains_own_rows {
        cohesion::summary_ui(ui, session);
    }
}

/// What a selection of mixed colours is made of, as in "By species: 60% Adelie, 40% Chinstrap."
fn make_up_of_colours(session: &Session, explanation: &Explanation) -> Option<String> {
    let legend = session.derived.colours.legend().filter(|legend| legend.has_categories())?;
    let share_of = |selected: usize| selected as f64 / explanation.counts[0] as f64;
    let mut parts: Vec<_> =
        legend.entries.iter().filter_map(|entry| Some((&*entry.name, share_of(entry.selected?)))).collect();
    parts.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let is_mixed =
        parts.first().is_some_and(|&(_, share)| (MIN_NAMED_SHARE..MIXED_BELOW_SHARE).contains(&share));
    is_mixed.then(|| format!("By {}: {}.", legend.title, describe_make_up(parts.into_iter())))
}

/// Names the first few `parts`, which must have the largest first.
fn describe_make_up<'a>(parts: impl Iterator<Item = (&'a str, f64)>) -> String {
    let named = parts.take(4).filter(|&(_, share)| share >= MIN_NAMED_SHARE);
    named.map(|(name, share)| format!("{} {name}", percent(share))).collect::<Vec<_>>().join(", ")
}

/// Shows a numeric finding, with the histogram of the selected rows over that of the other rows.
fn number_finding_ui(ui: &mut Ui, session: &Session, finding: &NumberFinding, commands: &mut Vec<Command>) {
    let column = session.table().column(finding.field.column);
    // A long column's medians are estimated from bins, so only three digits are shown.
    let [selected, other] = finding.medians.map(|median| column.format_rounded(median));
    let direction = match finding.auc {
        0.8.. => "much higher",
        0.65.. => "higher",
        0.55.. => "a little higher",
        ..=0.2 => "much lower",
        ..=0.35 => "lower",
        ..=0.45 => "a little lower",
        _ => "alike",
    };
    let detail = if selected == other {
        format!("{direction}; both medians are {selected}")
    } else {
        format!("{direction}: {selected} against {other}")
    };
    let help = format!(
        "Medians: {selected} against {other}.\nAUC {:.2}: a selected row has the higher value in {} of pairs.",
        finding.auc,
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
    } else if finding.notable_levels().len() > 1 {
        format!(
            "mixed: {}",
            describe_make_up(finding.make_up.iter().map(|level| (&*level.name, level.shares[0])))
        )
    } else {
        let [selected, other] = first_category.shares.map(percent);
        let how_often = match first_category.shares[0] {
            1.0 => "all",
            0.6.. => "mostly",
            _ => "more often",
        };
        format!("{how_often} {}: {selected} against {other}", first_category.name)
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
    let width = ui.available_width() - 8.0;
    let name_text = style::wrapped_text(ui, RichText::new(&name), width - (CHART_SIZE.x + 6.0));
    let detail_text =
        style::wrapped_text(ui, RichText::new(truncate_line(detail, 200)).small().weak(), width);
    let name_height = name_text.size().y + 2.0;
    let height = name_height + detail_text.size().y + 8.0;
    let (area, response) = style::list_row_ui(ui, height, &format!("Colour by {name}"), colours_the_map);
    let inner = area.shrink2(vec2(4.0, 3.0));
    ui.painter().galley(inner.min, name_text, ui.visuals().text_color());
    ui.painter().galley(inner.min + vec2(0.0, name_height), detail_text, ui.visuals().text_color());
    if response.on_hover_text(format!("{name}, {detail}\n{help}\nClick to colour the map by it.")).clicked() {
        commands.push(ViewCommand::ColourBy(Some(field)).into());
    }
    Rect::from_min_size(inner.right_top() - vec2(CHART_SIZE.x, 0.0), CHART_SIZE)
}

/// The colour of the selected rows in a chart, and that of the other rows.
fn chart_colours(ui: &Ui) -> [Color32; 2] {
    [style::ACCENT.gamma_multiply(0.8), ui.visuals().weak_text_color().gamma_multiply(0.6)]
}
