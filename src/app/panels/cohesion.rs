//! Whether the selection holds together in the data.

use egui::{RichText, Ui};

use crate::analysis::SetOperation;
use crate::analysis::reliability::Cohesion;
use crate::app::command::{Command, DocumentCommand};
use crate::app::style;
use crate::session::Session;
use crate::util::text::{counted, percent};

const SHOWN_DESTINATIONS: usize = 3;
/// The rows that the links lead to are summed up in every frame, so a sample stands for many.
const SAMPLE_ROWS: usize = 20_000;

fn headline(group: &Cohesion) -> String {
    let tenths = (1000.0 * group.internal_fraction).floor() / 10.0;
    format!("{tenths}% of its links stay inside")
}

/// Beside the explanation.
pub fn brief_ui(ui: &mut Ui, session: &Session) {
    match session.derived.checks.cohesion() {
        Some(group) => style::hint_ui(ui, format!("In the data, {}. See Trust.", headline(group))),
        _ => style::hint_ui(ui, "Trust tells whether it is a group in the data."),
    }
}

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    style::section_ui(ui, "Is this group real?");
    if session.derived.checks.is_cohesion_working() {
        return drop(ui.spinner());
    }
    let Some(group) = session.derived.checks.cohesion() else {
        return style::hint_ui(ui, "Select some of the map's rows to see.");
    };
    ui.label(RichText::new(headline(group)).strong());
    let reading = format!(
        "A group of its own keeps nearly all, a slice of a larger one less, and rows picked at random {}.",
        percent(group.fraction_by_chance)
    );
    style::hint_ui(ui, reading);
    if group.outside_neighbors.is_empty() {
        return;
    }
    if let Some(colouring) =
        session.derived.colours.colouring().filter(|colouring| colouring.legend.bar.is_none())
    {
        let (entries, mut total) = (&colouring.legend.entries, 0.0);
        let mut shares: Vec<(f64, &str)> = entries.iter().map(|entry| (0.0, entry.name.as_str())).collect();
        for &(row, share) in crate::util::random::sample(group.outside_neighbors.len(), SAMPLE_ROWS)
            .iter()
            .map(|&place| &group.outside_neighbors[place as usize])
        {
            shares
                .get_mut(colouring.entry_of_row[row as usize] as usize)
                .into_iter()
                .for_each(|own| own.0 += share);
            total += share;
        }
        shares.sort_by(|a, b| b.0.total_cmp(&a.0));
        let named = shares
            .iter()
            .take(SHOWN_DESTINATIONS)
            .filter(|own| own.0 > 0.0)
            .map(|(share, name)| format!("{name} ({})", percent(share / total)));
        style::hint_ui(
            ui,
            format!(
                "By {}, the rest lead to {}.",
                colouring.legend.title,
                named.collect::<Vec<_>>().join(", ")
            ),
        );
    }
    if ui
        .button(format!("Select the {} they lead to", counted(group.outside_neighbors.len(), "row")))
        .clicked()
    {
        commands.push(
            DocumentCommand::SelectRows(
                group.outside_neighbors.iter().map(|lead| lead.0).collect(),
                SetOperation::Replace,
            )
            .into(),
        );
    }
}
