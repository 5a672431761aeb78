//! The "Is this group real?" section of the Trust tab: how much of the selected rows' edge weight in the neighbour
//! graph stays within the selection, and where the rest leads. The text on screen calls the edges links.

use egui::{RichText, Ui};

use crate::analysis::SetOperation;
use crate::analysis::reliability::Cohesion;
use crate::app::command::{Command, DocumentCommand};
use crate::app::style;
use crate::figure::Colouring;
use crate::session::Session;
use crate::util::random;
use crate::util::text::{counted, percent};

/// How many legend entries are named as destinations of the edges that leave the selection.
const MAX_DESTINATIONS: usize = 3;
/// The destinations are summed in every frame, so only a sample of this many outside neighbours is used.
const SAMPLE_ROWS: usize = 20_000;

fn headline(cohesion: &Cohesion) -> String {
    // Rounded down, so that 100% means that no edge leaves the selection.
    let percentage = (1000.0 * cohesion.internal_fraction).floor() / 10.0;
    format!("{percentage}% of its links stay inside")
}

/// One line on the selection's cohesion, for the explanation of the selection.
pub fn summary_ui(ui: &mut Ui, session: &Session) {
    match session.derived.checks.cohesion() {
        Some(cohesion) => style::hint_ui(ui, format!("In the data, {}. See Trust.", headline(cohesion))),
        None => style::hint_ui(ui, "Trust tells whether it is a group in the data."),
    }
}

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    style::section_ui(ui, "Is this group real?");
    if session.derived.checks.is_cohesion_working() {
        ui.spinner();
        return;
    }
    let Some(cohesion) = session.derived.checks.cohesion() else {
        style::hint_ui(ui, "Select some of the map's rows to see.");
        return;
    };
    ui.label(RichText::new(headline(cohesion)).strong());
    let help = format!(
        "A group of its own keeps nearly all, a slice of a larger one less, and rows picked at random {}.",
        percent(cohesion.fraction_by_chance)
    );
    style::hint_ui(ui, help);

    let neighbors = &cohesion.outside_neighbors;
    if neighbors.is_empty() {
        return;
    }
    if let Some(colouring) = session.derived.colours.colouring()
        && colouring.legend.bar.is_none()
    {
        let destinations = describe_destinations(cohesion, colouring);
        style::hint_ui(ui, format!("By {}, the rest lead to {destinations}.", colouring.legend.title));
    }
    if ui.button(format!("Select the {} they lead to", counted(neighbors.len(), "row"))).clicked() {
        let rows = neighbors.iter().map(|&(row, _)| row).collect();
        commands.push(DocumentCommand::SelectRows(rows, SetOperation::Replace).into());
    }
}

/// Names the legend entries that receive most of the edge weight that leaves the selection, each with its percentage.
fn describe_destinations(cohesion: &Cohesion, colouring: &Colouring) -> String {
    let mut weights: Vec<(&str, f64)> =
        colouring.legend.entries.iter().map(|entry| (entry.name.as_str(), 0.0)).collect();
    let mut total_weight = 0.0;
    for index in random::sample(cohesion.outside_neighbors.len(), SAMPLE_ROWS) {
        let (row, weight) = cohesion.outside_neighbors[index as usize];
        if let Some((_, entry_weight)) = weights.get_mut(colouring.entry_of_row[row as usize] as usize) {
            *entry_weight += weight;
        }
        total_weight += weight;
    }
    weights.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let descriptions: Vec<String> = weights
        .into_iter()
        .take(MAX_DESTINATIONS)
        .filter(|&(_, weight)| weight > 0.0)
        .map(|(name, weight)| format!("{name} ({})", percent(weight / total_weight)))
        .collect();
    descriptions.join(", ")
}
