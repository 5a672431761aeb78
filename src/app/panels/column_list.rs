//! The Data tab's list of columns, each with its kind, count of missing values, histogram and role, and below it the
//! editor for the picked columns. Only the visible lines are laid out, so thousands of columns cost nothing.

use std::collections::BTreeSet;

use egui::{
    Align, Atom, Button, Checkbox, ComboBox, DragValue, Grid, Layout, Modifiers, Rect, RichText, ScrollArea,
    Sense, Sides, Ui, UiBuilder, pos2, vec2,
};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::style;
use crate::features::{ColumnConfig, RecipeConfig, Scale};
use crate::table::{Column, ColumnKind, Role, Table};
use crate::util::choice::Choice;
use crate::util::text::{counted, format_count};

const LINE_HEIGHT: f32 = 24.0;
const LINE_SPACING: f32 = 2.0;
const VISIBLE_LINES: f32 = 11.0;
const ROLE_WIDTH: f32 = 108.0;

/// The cells of each line of the list.
#[derive(Clone, Copy)]
enum ListCell {
    Name,
    Kind,
    Missing,
    Histogram,
    Role,
}

impl ListCell {
    /// The cells to the right of the name, with their widths. The name takes the rest of the line.
    const FIXED_WIDTHS: [(Self, f32); 4] =
        [(Self::Kind, 62.0), (Self::Missing, 50.0), (Self::Histogram, 56.0), (Self::Role, ROLE_WIDTH)];

    fn heading(self) -> &'static str {
        match self {
            Self::Name => "column",
            Self::Kind => "kind",
            Self::Missing => "missing",
            Self::Histogram => "values",
            Self::Role => "role",
        }
    }
}

/// What the list of columns remembers between frames. Columns are given by their index in the table.
#[derive(Default)]
pub struct ColumnList {
    search: String,
    /// The columns whose names contain `search`. `None` when they must be found again.
    matches: Option<Vec<usize>>,
    /// The columns whose names were clicked, which the editor below the list changes together.
    picked: BTreeSet<usize>,
    /// The column at which a Shift-click's range begins.
    anchor: Option<usize>,
}

impl ColumnList {
    /// Shows the list, and writes the user's edits to `recipe`.
    pub fn ui(&mut self, ui: &mut Ui, table: &Table, recipe: &mut RecipeConfig, commands: &mut Vec<Command>) {
        let search = self.search.to_lowercase();
        let is_match = |&index: &usize| table.columns[index].name.to_lowercase().contains(&search);
        let matches =
            self.matches.take().unwrap_or_else(|| (0..table.columns.len()).filter(is_match).collect());
        let search_changed = ui.horizontal(|ui| {
            let search_field = ui.add(style::text_field(&mut self.search, "Search columns", 170.0));
            let pick_all = ui.button(format!("Select {}", format_count(matches.len())));
            if pick_all.on_hover_text("Select all the columns listed").clicked() {
                self.picked = matches.iter().copied().collect();
            }
            let used = format_count(recipe.features().count());
            ui.weak(format!("{used} of {} used", counted(table.columns.len(), "column")));
            search_field.accessible_name("Search columns").changed()
        });

        cells_ui(ui, |ui, cell| heading_ui(ui, cell.heading()));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = LINE_SPACING;
            let height = VISIBLE_LINES.min(matches.len() as f32) * (LINE_HEIGHT + LINE_SPACING);
            let list = ScrollArea::vertical()
                .id_salt("columns")
                .max_height(height)
                .min_scrolled_height(height)
                .auto_shrink([false, true]);
            list.show_rows(ui, LINE_HEIGHT, matches.len(), |ui, lines| {
                for &index in &matches[lines] {
                    ui.push_id(index, |ui| {
                        self.line_ui(ui, index, &matches, &table.columns[index], &mut recipe.columns[index])
                    });
                }
            });
        });
        self.matches = (!search_changed.inner).then_some(matches);
        style::card_frame(ui).inner_margin(8).show(ui, |ui| {
            ui.set_width(ui.available_width());
            self.picked_columns_ui(ui, table, recipe, commands);
        });
    }

    fn line_ui(
        &mut self,
        ui: &mut Ui,
        index: usize,
        matches: &[usize],
        column: &Column,
        config: &mut ColumnConfig,
    ) {
        cells_ui(ui, |ui, cell| match cell {
            ListCell::Name => {
                let mut is_feature = config.role == Role::Feature;
                let checkbox =
                    ui.add_enabled(config.kind != ColumnKind::Other, Checkbox::without_text(&mut is_feature));
                if checkbox.accessible_name(format!("Use {}", column.name)).changed() {
                    config.role = if is_feature { Role::Feature } else { Role::Ignored };
                }
                let name = Button::selectable(self.picked.contains(&index), (&column.name, Atom::grow()))
                    .truncate()
                    .min_size(vec2(ui.available_width(), 0.0));
                if ui.add(name).clicked() {
                    self.pick(index, matches, ui.input(|input| input.modifiers));
                }
            }
            ListCell::Kind => {
                if config.kind == ColumnKind::Vector {
                    ui.small(format!("{}-vector", column.width()));
                } else {
                    ui.small(config.kind.name());
                }
            }
            ListCell::Missing => {
                if column.missing_count() > 0 {
                    let count = RichText::new(format_count(column.missing_count()));
                    ui.label(count.small().color(ui.visuals().warn_fg_color));
                }
            }
            ListCell::Histogram => histogram_ui(ui, &column.summary.histogram, config.role == Role::Feature),
            ListCell::Role => {
                let name = format!("Role of {}", column.name);
                let menu = ComboBox::from_id_salt(&name)
                    .selected_text(role_name(config.role))
                    .width(ROLE_WIDTH - 8.0);
                let menu = menu.show_ui(ui, |ui| {
                    for &role in Role::ALL {
                        ui.selectable_value(&mut config.role, role, role_name(role));
                    }
                });
                menu.response.accessible_name(name);
            }
        });
    }

    /// Handles a click on a column's name. Shift adds the listed columns up to the anchor, and Ctrl toggles the column.
    /// A plain click picks the column alone, or unpicks it if it was the only one.
    fn pick(&mut self, index: usize, matches: &[usize], modifiers: Modifiers) {
        if modifiers.shift
            && let Some(anchor) = self.anchor
        {
            let range = anchor.min(index)..=anchor.max(index);
            self.picked.extend(matches.iter().filter(|other| range.contains(other)));
            return;
        }
        let was_picked = self.picked.remove(&index);
        let unpicks = was_picked && (modifiers.command || self.picked.is_empty());
        if !modifiers.command {
            self.picked.clear();
        }
        if !unpicks {
            self.picked.insert(index);
        }
        self.anchor = Some(index);
    }

    /// Shows the settings of the first picked column, and applies a change to all picked columns.
    fn picked_columns_ui(
        &self,
        ui: &mut Ui,
        table: &Table,
        recipe: &mut RecipeConfig,
        commands: &mut Vec<Command>,
    ) {
        let Some(&first) = self.picked.first() else {
            style::hint_ui(
                ui,
                "Click names to set their kind, scaling and weight, or to drop them. Ctrl or Shift picks several.",
            );
            return;
        };
        let title = if self.picked.len() == 1 {
            table.columns[first].name.clone()
        } else {
            counted(self.picked.len(), "column")
        };
        Sides::new().shrink_left().truncate().show(
            ui,
            |ui| ui.label(RichText::new(title).strong()),
            |ui| {
                let names = self.picked.iter().map(|&index| table.columns[index].name.clone());
                AppCommand::AskToDrop(names.collect()).button_ui(ui, commands);
            },
        );

        let old = recipe.columns[first];
        let mut new = old;
        // The role is kept apart from `new`, so that choosing the first column's role still gives it to the others.
        let mut chosen_role = None;
        Grid::new("picked").spacing([8.0, 2.0]).min_row_height(14.0).show(ui, |ui| {
            for heading in ["role", "kind", "scaling", "weight"] {
                heading_ui(ui, heading);
            }
            ui.end_row();

            let have_same_role = self.picked.iter().all(|&index| recipe.columns[index].role == old.role);
            let role_menu = ComboBox::from_id_salt("role")
                .selected_text(if have_same_role { role_name(old.role) } else { "mixed" })
                .width(90.0)
                .show_ui(ui, |ui| {
                    for &role in Role::ALL {
                        ui.selectable_value(&mut chosen_role, Some(role), role_name(role));
                    }
                });
            role_menu.response.accessible_name("Role of the picked columns");
            let kinds = table.columns[first].possible_kinds();
            style::choice_among_ui(ui, "Kind of the picked columns", &mut new.kind, &kinds, 90.0);
            if old.kind == ColumnKind::Category {
                ui.label("one-hot");
            } else if old.kind.modality().is_some() {
                ui.label("embedded");
            } else {
                style::choice_among_ui(ui, "Scaling of the picked columns", &mut new.scale, Scale::ALL, 90.0);
            }
            let weight =
                DragValue::new(&mut new.weight).range(0.0..=1e6).speed(0.01).update_while_editing(false);
            ui.add(weight).accessible_name("Weight of the picked columns");
        });
        if new == old && chosen_role.is_none() {
            return;
        }
        for &index in &self.picked {
            let config = &mut recipe.columns[index];
            if let Some(role) = chosen_role {
                config.role = role;
            }
            if new.kind != old.kind && table.columns[index].possible_kinds().contains(&new.kind) {
                config.kind = new.kind;
            }
            if new.scale != old.scale {
                config.scale = new.scale;
            }
            if new.weight != old.weight {
                config.weight = new.weight;
            }
        }
    }
}

fn heading_ui(ui: &mut Ui, heading: &str) {
    ui.label(RichText::new(heading).small().weak());
}

/// Lays out one line of the list, and calls `cell_ui` for each cell. The widths are fixed, so that the lines align.
fn cells_ui(ui: &mut Ui, mut cell_ui: impl FnMut(&mut Ui, ListCell)) {
    let (line, _) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
    let fixed_width: f32 = ListCell::FIXED_WIDTHS.iter().map(|(_, width)| width).sum();
    let name_width = line.width() - fixed_width - 8.0;
    let mut left = line.left();
    for (cell, width) in std::iter::once((ListCell::Name, name_width)).chain(ListCell::FIXED_WIDTHS) {
        let area = Rect::from_min_size(pos2(left, line.top()), vec2(width - 4.0, LINE_HEIGHT));
        let layout = Layout::left_to_right(Align::Center);
        let mut ui = ui.new_child(UiBuilder::new().id_salt(cell as usize).max_rect(area).layout(layout));
        ui.spacing_mut().item_spacing.x = 0.0;
        cell_ui(&mut ui, cell);
        left += width;
    }
}

fn histogram_ui(ui: &mut Ui, counts: &[u32], is_feature: bool) {
    let area = ui.max_rect().shrink2(vec2(2.0, 4.0));
    let colour = if is_feature { style::ACCENT } else { ui.visuals().weak_text_color().gamma_multiply(0.6) };
    let max_count = counts.iter().copied().max().unwrap_or(1) as f32;
    let bar_width = area.width() / counts.len().max(6) as f32;
    for (bin, &count) in counts.iter().enumerate() {
        if count == 0 {
            continue;
        }
        let left = area.left() + bin as f32 * bar_width;
        let height = (area.height() * count as f32 / max_count).max(1.0);
        let bar = Rect::from_min_max(
            pos2(left, area.bottom() - height),
            pos2(left + bar_width - 0.6, area.bottom()),
        );
        ui.painter().rect_filled(bar, 0.0, colour);
    }
}

/// A role's name in the window. There, "label" means only a name that rows are given, so the role is an annotation.
fn role_name(role: Role) -> &'static str {
    if role == Role::Label { "annotation" } else { role.name() }
}
