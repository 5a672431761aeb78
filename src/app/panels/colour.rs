//! What the colours stand for, and how the points look.

use egui::{DragValue, Slider, Ui};

use super::legend::{self, LegendPanel};
use super::{field_picker, trust};
use crate::analysis::reliability::PointScore;
use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::style;
use crate::figure::{Legend, PointStyle};
use crate::project::MAX_LABELS;
use crate::session::{LabelEdit, Session};

const RESOLUTIONS: std::ops::RangeInclusive<f64> = 0.02..=10.0;

#[derive(Default)]
pub struct ColourPanel {
    search: String,
    column_name: String,
    legend: LegendPanel,
}

impl ColourPanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let view = &session.document.view;
        let (mut field, mut look) = (view.coloured_by, view.point_style);
        style::section_ui(ui, "Colour");
        field_picker::ui(
            ui,
            "Colour by",
            "None",
            session.tables.scored(),
            &mut field,
            &mut self.search,
            ui.available_width(),
        );
        if field != view.coloured_by {
            commands.push(ViewCommand::ColourBy(field).into());
        }
        let place = view.coloured_by.and_then(|field| session.document.label_index(field));
        let colouring =
            session.derived.colours.colouring().filter(|colouring| Some(colouring.field) == view.coloured_by);
        ui.horizontal(|ui| {
            style::form_menu_ui(ui, egui::Button::new("Look"), |ui| {
                look_ui(ui, session, &mut look, commands)
            });
            let has_values = colouring.is_some_and(|colouring| colouring.legend.bar.is_none());
            if style::form_menu_ui(ui, egui::Button::new("Labels"), |ui| {
                self.labels_ui(ui, session, place, has_values, commands)
            })
            .clicked()
            {
                self.column_name =
                    place.map(|place| session.document.labels[place].name.clone()).unwrap_or_default();
            }
            if (session.derived.colours.is_working() && colouring.is_none())
                || (session.view.lens_row.is_some() && session.derived.distances.is_pending())
            {
                ui.spinner();
            }
        });
        clusters_ui(ui, session, place, commands);
        if let Some(Legend { title, bar: Some(bar), .. }) = session.derived.lens.legend() {
            ui.small(title);
            return legend::bar_ui(ui, &bar);
        }
        let measure = view.coloured_by.and_then(PointScore::of_field);
        let colouring =
            colouring.filter(|_| measure.is_none_or(|measure| trust::measuring_ui(ui, session, measure)));
        if look.shows_density {
            let legend = Legend::of_density(ui.visuals().dark_mode);
            legend.bar.iter().for_each(|bar| legend::bar_ui(ui, bar));
            ui.checkbox(&mut look.shows_density, "Density of rows");
        }
        if let Some(colouring) = colouring {
            if let (Some(bar), false) = (&colouring.legend.bar, look.shows_density) {
                legend::bar_ui(ui, bar);
                scale_ui(ui, &mut look);
            }
            self.legend.ui(ui, &colouring.legend, place, commands);
        }
        if look != view.point_style {
            commands.push(ViewCommand::SetPointStyle(look).into());
        }
    }

    fn labels_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        place: Option<usize>,
        has_values: bool,
        commands: &mut Vec<Command>,
    ) {
        let queued = commands.len();
        ui.set_width(210.0);
        DocumentCommand::Cluster { resolution: 1.0, replaces: None }.button_ui(ui, commands);
        let is_few = |field: crate::table::Field| {
            session.tables.scored().column(field.column).summary.distinct <= MAX_LABELS
        };
        DocumentCommand::CopyToLabels.enabled_button_ui(
            ui,
            has_values && session.document.view.coloured_by.is_some_and(is_few),
            commands,
        );
        if place.is_some() {
            ui.separator();
            let field =
                ui.add(style::text_field(&mut self.column_name, "", 200.0)).accessible_name("Column name");
            if ui.button("Rename the column").clicked() || style::was_entered(&field) {
                commands.push(
                    DocumentCommand::EditLabels(place, LabelEdit::RenameColumn(self.column_name.clone()))
                        .into(),
                );
            }
            DocumentCommand::EditLabels(place, LabelEdit::RemoveColumn)
                .attach(ui.button("Remove the column"), commands);
        }
        if commands.len() > queued {
            ui.close();
        }
    }
}

fn clusters_ui(ui: &mut Ui, session: &Session, place: Option<usize>, commands: &mut Vec<Command>) {
    let (found, wanted) = (
        place.and_then(|place| session.document.labels[place].resolution),
        session.cluster_search.resolution(),
    );
    if let Some(found) = found {
        let mut resolution = wanted.unwrap_or(found);
        let label = ui.small("Resolution: higher gives more clusters");
        ui.spacing_mut().slider_width = ui.available_width() - 60.0;
        let slider = Slider::new(&mut resolution, RESOLUTIONS)
            .logarithmic(true)
            .max_decimals(2)
            .update_while_editing(false);
        ui.add(slider).labelled_by(label.id);
        if resolution != wanted.unwrap_or(found) {
            commands.push(DocumentCommand::Cluster { resolution, replaces: place }.into());
        }
    }
    if wanted.is_some() {
        ui.horizontal(|ui| {
            if session.derived.graph.current().is_some() {
                ui.spinner();
                ui.small("Finding clusters");
            } else {
                trust::waiting_ui(ui, session);
            }
            DocumentCommand::CancelClusters.attach(ui.small_button("Cancel"), commands);
        });
    }
}

fn scale_ui(ui: &mut Ui, look: &mut PointStyle) {
    ui.horizontal(|ui| {
        ui.checkbox(&mut look.colour_scale.log, "Log");
        let help = "Around zero, or around the median if all values are on one side of it.";
        ui.checkbox(&mut look.colour_scale.diverging, "Diverging").on_hover_text(help);
    });
    ui.horizontal(|ui| {
        ui.label("Clip");
        let clip = DragValue::new(&mut look.colour_scale.clip_percent)
            .range(0.0..=25.0)
            .speed(0.05)
            .max_decimals(1)
            .suffix("%");
        ui.add(clip.update_while_editing(false)).accessible_name("Clip");
        ui.weak("at each end");
    });
}

fn look_ui(ui: &mut Ui, session: &Session, look: &mut PointStyle, commands: &mut Vec<Command>) {
    ui.set_width(240.0);
    ui.spacing_mut().item_spacing.y = 6.0;
    ui.add(
        Slider::new(&mut look.point_size, PointStyle::POINT_SIZES)
            .logarithmic(true)
            .max_decimals(2)
            .text("Point size"),
    );
    let shown = look.opacities(session.frame().map_or(0, |picture| picture.len()))[0];
    let mut opacity = shown;
    if ui.add(Slider::new(&mut opacity, 0.02..=1.0).max_decimals(2).text("Opacity")).changed()
        && opacity != shown
    {
        look.opacity = Some(opacity);
    }
    if ui
        .add_enabled(
            look.point_size != 1.0 || look.opacity.is_some(),
            egui::Button::new("Suit the number of points"),
        )
        .clicked()
    {
        (look.point_size, look.opacity) = (1.0, None);
    }
    ui.separator();
    ui.checkbox(&mut look.shows_density, "Show density")
        .on_hover_text("How crowded each place is, where points would only pile up.");
    let view = &session.document.view;
    let coloured = view
        .coloured_by
        .filter(|field| session.recipe().takes_for_categories(session.tables.scored(), field.column));
    for field in view.named_by.filter(|&named| Some(named) != coloured).into_iter().chain(coloured) {
        let mut is_on = view.named_by == Some(field);
        if ui
            .checkbox(&mut is_on, format!("Write {} on the map", session.tables.scored().field_name(field)))
            .changed()
        {
            commands.push(ViewCommand::NameBy(is_on.then_some(field)).into());
        }
    }
}
