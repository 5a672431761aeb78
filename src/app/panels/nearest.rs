//! The clicked row's nearest neighbours.

use egui::{Align, RichText, Ui, vec2};

use crate::analysis::SetOperation;
use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::{Pointed, hover};
use crate::app::style;
use crate::figure::palette;
use crate::session::Session;
use crate::table::Role;
use crate::util::text::{format_count, format_rounded};

pub fn ui(ui: &mut Ui, session: &Session, pointed: &mut Pointed, commands: &mut Vec<Command>) {
    let Some(own) = session.view.focused_row else { return };
    style::section_ui(ui, "Nearest in the data");
    let nearest = match session.derived.nearest.current() {
        None => return drop(ui.spinner()),
        Some(Err(error)) => return style::hint_ui(ui, style::sentence(error)),
        Some(Ok(nearest)) => nearest,
    };
    ui.horizontal(|ui| {
        if ui.button("Select them").clicked() {
            let rows = nearest.iter().map(|other| other.0).chain([own as u32]);
            commands.push(DocumentCommand::SelectRows(rows.collect(), SetOperation::Replace).into());
        }
        ViewCommand::FocusRow(None).attach(ui.button("Hide"), commands);
        ui.small(format!("{} distance", session.params().metric));
    });
    let colouring = session.derived.colours.colouring();
    let id = (0..session.table().columns.len())
        .find(|&column| session.recipe().column_at(column).role == Role::Id);
    let lines = std::iter::once((own, None))
        .chain(nearest.iter().map(|&(row, distance)| (row as usize, Some(distance))));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (row, distance) in lines {
            let name = id.map_or_else(
                || format!("Row {}", format_count(row + 1)),
                |id| session.table().columns[id].cell(row),
            );
            let (area, response) =
                style::list_line_ui(ui, 19.0, &format!("Neighbour {name}"), pointed.row == Some(row));
            if response.hovered() {
                pointed.next = Some(row);
            }
            let colour = colouring.map_or(palette::DEFAULT, |colouring| colouring.colours[row]);
            ui.painter().circle_filled(area.left_center() + vec2(8.0, 0.0), 4.0, style::colour(colour));
            let figure = distance.map_or("clicked".into(), |distance| format_rounded(distance.into()));
            let figure = style::paint_line(
                ui,
                area.shrink2(vec2(4.0, 0.0)),
                Align::Max,
                RichText::new(figure).small().weak(),
            );
            let rest = area.with_min_x(area.left() + 18.0).with_max_x(figure.left() - 6.0);
            let name = style::paint_line(ui, rest, Align::Min, RichText::new(name).small());
            if let Some(entry) = colouring
                .and_then(|colouring| colouring.legend.entries.get(colouring.entry_of_row[row] as usize))
            {
                style::paint_line(
                    ui,
                    rest.with_min_x(name.right() + 8.0),
                    Align::Min,
                    RichText::new(&entry.name).small().weak(),
                );
            }
            if response.on_hover_ui(|ui| hover::row_ui(ui, session, row)).clicked() {
                commands.push(ViewCommand::FocusRow(Some(row)).into());
            }
        }
    });
}
