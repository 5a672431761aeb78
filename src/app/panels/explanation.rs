//! What sets the selection apart. A click on a finding colours the map by it.

use egui::{Color32, Rect, RichText, Ui, pos2, vec2};

use crate::analysis::explain::{CategoryFinding, CategoryShares, Explanation, NumberFinding};
use crate::app::command::{AppCommand, Command, CommandUi, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::table::Field;
use crate::util::text::{counted, format_count, format_rounded, percent};

const CHART: egui::Vec2 = vec2(96.0, 17.0);
/// How many of each list are shown at first, and at most. The export has all.
const SHOWN: [usize; 2] = [4, 100];

pub fn ui(ui: &mut Ui, session: &Session, shows_more: &mut bool, commands: &mut Vec<Command>) {
    let explanation = &session.derived.explanation;
    let compared = &session.view.compared_selection;
    let selected = session.selection().count();
    if selected == 0 && compared.is_none() {
        return;
    }
    style::section_ui(ui, "What sets them apart");
    ui.horizontal_wrapped(|ui| {
        if compared.is_some() { ViewCommand::CompareWithRest } else { ViewCommand::KeepSelectionToCompare }
            .button_ui(ui, commands);
        if explanation.current().is_some() {
            AppCommand::OpenDialog(DialogKind::ExportFindings).button_ui(ui, commands);
        }
    });
    if let Some(fraction) = explanation.progress() {
        ui.add(egui::ProgressBar::new(fraction).desired_height(6.0));
        ui.request_repaint_after_secs(0.1);
    }
    match (explanation.current().map(Ok).or(explanation.error().map(Err)), compared) {
        (Some(Ok(explanation)), _) => findings_ui(ui, session, explanation, shows_more, commands),
        (Some(Err(error)), _) => style::error_ui(ui, error),
        (None, Some(other)) if selected == 0 => {
            style::hint_ui(
                ui,
                format!("Now select the rows to compare with the {} kept.", format_count(other.count())),
            );
        }
        (None, _) => {}
    }
}

fn findings_ui(
    ui: &mut Ui,
    session: &Session,
    explanation: &Explanation,
    shows_more: &mut bool,
    commands: &mut Vec<Command>,
) {
    let Explanation { counts: [inside, other], numbers, categories, rule } = explanation;
    if *other == 0 {
        return style::hint_ui(ui, "No rows are left to compare them with.");
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let others = if session.view.compared_selection.is_some() { "kept" } else { "other" };
        ui.label(
            RichText::new(format!("{} selected", format_count(*inside)))
                .small()
                .color(style::ACCENT)
                .strong(),
        );
        style::hint_ui(ui, format!("against {}", counted(*other, &format!("{others} row"))));
    });
    super::cohesion::brief_ui(ui, session);
    if let Some(rule) = rule {
        ui.label(RichText::new(rule.conditions.join("\nand ")).strong());
        let [recall, precision] = [rule.recall, rule.precision].map(percent);
        style::hint_ui(
            ui,
            format!("Finds {recall} of them (recall); {precision} of what it finds is selected (precision)."),
        );
    }
    let shown = SHOWN[usize::from(*shows_more)];
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        numbers.iter().take(shown).for_each(|finding| number_ui(ui, session, finding, commands));
        ui.add_space(6.0);
        categories.iter().take(shown).for_each(|finding| category_ui(ui, session, finding, commands));
    });
    if numbers.len().max(categories.len()) > SHOWN[0]
        && ui.link(if *shows_more { "Show fewer" } else { "Show more" }).clicked()
    {
        *shows_more = !*shows_more;
    }
}

fn number_ui(ui: &mut Ui, session: &Session, finding: &NumberFinding, commands: &mut Vec<Command>) {
    let column = session.table().column(finding.field.column);
    // Three digits, which hold for a long column too.
    let [inside, other] =
        finding.medians.map(|median| column.format_date(median).unwrap_or_else(|| format_rounded(median)));
    let way = match finding.auc {
        0.55.. => "higher",
        ..=0.45 => "lower",
        _ => "alike",
    };
    let detail = format!("{way}, AUC {:.2}; median {inside} against {other}", finding.auc);
    let help = format!(
        "Medians: {inside} against {other}.\nA selected row has the higher value in {} of pairs.",
        percent(finding.auc)
    );
    let chart = row_ui(ui, session, finding.field, &detail, &help, commands);
    for (bins, colour) in finding.histograms.iter().zip(side_colours(ui)).rev() {
        let (width, tallest) = (chart.width() / bins.len() as f32, bins.iter().copied().fold(0.0, f32::max));
        for (bin, share) in bins.iter().enumerate() {
            let corner =
                pos2(chart.left() + bin as f32 * width, chart.bottom() - chart.height() * share / tallest);
            ui.painter().rect_filled(
                Rect::from_min_max(corner, pos2(corner.x + width, chart.bottom())),
                0.0,
                colour,
            );
        }
    }
}

fn category_ui(ui: &mut Ui, session: &Session, finding: &CategoryFinding, commands: &mut Vec<Command>) {
    let describe = |level: &CategoryShares| {
        let ([inside, other], lift) = (level.shares.map(percent), level.lift());
        let lift = if lift.is_finite() { format!("lift {lift:.1}") } else { "only here".into() };
        format!("{}: {inside} against {other}, {lift}", level.name)
    };
    let detail = if finding.is_words {
        finding.levels.iter().map(|level| level.name.as_str()).collect::<Vec<_>>().join(", ")
    } else {
        describe(&finding.levels[0])
    };
    let help =
        finding.levels.iter().map(describe).chain(finding.is_sampled.then(|| "Counted in a sample.".into()));
    let chart = row_ui(
        ui,
        session,
        session.table().field_at(finding.column),
        &detail,
        &help.collect::<Vec<_>>().join("\n"),
        commands,
    );
    for ((share, colour), top) in finding.levels[0].shares.into_iter().zip(side_colours(ui)).zip([1.0, 9.0]) {
        let bar =
            |share: f32| Rect::from_min_size(chart.min + vec2(0.0, top), vec2(share * chart.width(), 7.0));
        ui.painter().rect_filled(bar(1.0), 2.0, ui.visuals().extreme_bg_color);
        ui.painter().rect_filled(bar(share as f32), 2.0, colour);
    }
}

/// Returns the place for its chart.
fn row_ui(
    ui: &mut Ui,
    session: &Session,
    field: Field,
    detail: &str,
    help: &str,
    commands: &mut Vec<Command>,
) -> Rect {
    let name = session.table().field_name(field);
    let (area, response) = style::list_line_ui(
        ui,
        38.0,
        &format!("Colour by {name}"),
        session.document.view.coloured_by == Some(field),
    );
    let inner = area.shrink2(vec2(4.0, 3.0));
    let lines =
        [(RichText::new(&name), 0.0, CHART.x + 6.0), (RichText::new(detail).small().weak(), 17.0, 0.0)];
    for (text, top, taken) in lines {
        style::paint_line(
            ui,
            Rect::from_min_size(inner.min + vec2(0.0, top), vec2(inner.width() - taken, 16.0)),
            egui::Align::Min,
            text,
        );
    }
    if response.on_hover_text(format!("{name}\n{help}\nClick to colour the map by it.")).clicked() {
        commands.push(ViewCommand::ColourBy(Some(field)).into());
    }
    Rect::from_min_size(inner.right_top() - vec2(CHART.x, 0.0), CHART)
}

fn side_colours(ui: &Ui) -> [Color32; 2] {
    [style::ACCENT.gamma_multiply(0.8), ui.visuals().weak_text_color().gamma_multiply(0.6)]
}
