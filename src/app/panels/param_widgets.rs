//! A widget for any of UMAP's parameters, made from its `ParamSpec`.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{ComboBox, DragValue, Sides, Ui};

use crate::app::style;
use crate::umap::Params;
use crate::umap::params::{MAX_HIDDEN_LAYERS, ParamGroup, ParamSpec, ParamValue};

/// Shows every parameter of a group. `rows` is the number of rows in the map.
pub fn group_ui(ui: &mut Ui, group: ParamGroup, params: &mut Params, rows: usize) {
    for spec in Params::SPECS.iter().filter(|spec| spec.group == group) {
        param_ui(ui, spec, params, rows);
    }
}

/// Shows the parameter called `name`. `rows` is the number of rows in the map.
pub fn named_param_ui(ui: &mut Ui, name: &str, params: &mut Params, rows: usize) {
    if let Some(spec) = Params::SPECS.iter().find(|spec| spec.name == name) {
        param_ui(ui, spec, params, rows);
    }
}

/// Shows one parameter, with the widget that suits its type. `rows` is the number of rows in the map, on which the
/// automatic number of epochs depends.
pub fn param_ui(ui: &mut Ui, spec: &ParamSpec, params: &mut Params, rows: usize) {
    let range = (spec.range)(params);
    let automatic_epochs = params.epochs_for(rows);
    let speed = drag_speed(spec);
    let number_ui = |ui: &mut Ui, drag_value: DragValue<'_>| {
        setting_ui(ui, spec.name, spec.help, |ui, name| {
            ui.add(drag_value.speed(speed)).accessible_name(name);
        });
    };
    match (spec.value)(params) {
        ParamValue::Integer(value) => number_ui(ui, number_field(value, range)),
        ParamValue::Real(value) => number_ui(ui, number_field(value, range)),
        // A `DragValue` works in f64, which does not hold every u64.
        ParamValue::Seed(value) => number_ui(ui, number_field(value, 0.0..=u32::MAX.into())),
        ParamValue::OptionalInteger(value) => {
            // The number of epochs stays automatic until the user edits it.
            let shown = value.unwrap_or(automatic_epochs);
            let mut edited = shown;
            number_ui(ui, number_field(&mut edited, range));
            if edited != shown {
                *value = Some(edited);
            }
        }
        ParamValue::IntegerList(sizes) => layer_sizes_ui(ui, spec, sizes, range),
        ParamValue::Switch(value) => {
            setting_ui(ui, spec.name, spec.help, |ui, name| {
                ui.checkbox(value, "").accessible_name(name);
            });
        }
        ParamValue::Named(value) => setting_ui(ui, spec.name, spec.help, |ui, name| {
            let mut chosen = value.current();
            let combo_box = ComboBox::from_id_salt(name).selected_text(chosen).width(96.0).height(400.0);
            let menu = combo_box.show_ui(ui, |ui| {
                for option in value.possible() {
                    ui.selectable_value(&mut chosen, option, option);
                }
            });
            menu.response.accessible_name(name);
            value.select(chosen);
        }),
    }
}

/// How much a drag of one screen point changes the value: about a hundredth of the default.
fn drag_speed(spec: &ParamSpec) -> f64 {
    match (spec.value)(&mut Params::default()) {
        ParamValue::Real(&mut default) if default > 0.0 => default / 100.0,
        ParamValue::Real(_) => 0.002,
        ParamValue::Integer(&mut default) => (default as f64 / 100.0).max(0.04),
        ParamValue::OptionalInteger(_) => 2.0,
        _ => 0.1,
    }
}

/// A `DragValue` that limits edits to `range`, but leaves alone a value that is already outside it.
fn number_field<T: Numeric>(value: &mut T, range: RangeInclusive<f64>) -> DragValue<'_> {
    DragValue::new(value).range(range).clamp_existing_to_range(false).update_while_editing(false)
}

/// Edits the number of hidden layers of parametric UMAP's network, and the size of each.
fn layer_sizes_ui(ui: &mut Ui, spec: &ParamSpec, sizes: &mut Vec<usize>, range: RangeInclusive<f64>) {
    let mut layer_count = sizes.len();
    setting_ui(ui, "hidden layers", spec.help, |ui, name| {
        ui.add(number_field(&mut layer_count, 1.0..=MAX_HIDDEN_LAYERS as f64).speed(0.02))
            .accessible_name(name);
    });
    sizes.resize(layer_count, sizes.last().copied().unwrap_or(1));
    ui.horizontal_wrapped(|ui| {
        for (layer, size) in (1..).zip(sizes) {
            ui.add(number_field(size, range.clone())).accessible_name(format!("Size of layer {layer}"));
        }
    });
}

/// Shows a setting's name with its control on the right, and `help` below. `control_ui` is given the name, for use
/// as the control's accessibility label.
pub fn setting_ui(ui: &mut Ui, name: &str, help: &str, control_ui: impl FnOnce(&mut Ui, &str)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        Sides::new().show(ui, |ui| ui.label(name), |ui| control_ui(ui, name));
        style::hint_ui(ui, help);
    });
}
