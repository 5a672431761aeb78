//! Every column with its kind, gaps, histogram and role. Only the visible lines are laid out, so
//! thousands of columns cost nothing.

use std::collections::BTreeSet;

use egui::{Align, DragValue, Layout, Rect, RichText, Sense, TextEdit, Ui, pos2, vec2};

use crate::app::command::{AppCommand, Command, CommandUi};
use crate::app::style;
use crate::features::{ColumnConfig, RecipeConfig, Scale};
use crate::table::{Column, ColumnKind, Role, Table};
use crate::util::choice::Choice;
use crate::util::text::{counted, format_count};

const LINE_HEIGHT: f32 = 24.0;
const VISIBLE_LINES: f32 = 11.0;
/// The widths of kind, missing, histogram and role. The name takes the rest.
const WIDTHS: [f32; 4] = [62.0, 50.0, 56.0, 86.0];

#[derive(Default)]
pub struct ColumnList {
    search: String,
    /// The columns that match `search`, once it has been applied.
    matches: Option<Vec<usize>>,
    picked: BTreeSet<usize>,
    /// Where a Shift-click's range begins.
    anchor: Option<usize>,
}

impl ColumnList {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        table: &Table,
        choices: &mut RecipeConfig,
        commands: &mut Vec<Command>,
    ) {
        let search = self.search.to_lowercase();
        let is_match = |&column: &usize| table.columns[column].name.to_lowercase().contains(&search);
        let matches =
            self.matches.take().unwrap_or_else(|| (0..table.columns.len()).filter(is_match).collect());
        let search_changed = ui.horizontal(|ui| {
            let field = ui.add(
                TextEdit::singleline(&mut self.search)
                    .hint_text("Search columns")
                    .desired_width(170.0)
                    .margin(vec2(8.0, 4.0)),
            );
            if ui
                .button(format!("Select {}", format_count(matches.len())))
                .on_hover_text("Select all the columns listed")
                .clicked()
            {
                self.picked = matches.iter().copied().collect();
            }
            ui.weak(format!(
                "{} of {} used",
                format_count(choices.features().count()),
                counted(table.columns.len(), "column")
            ));
            field.accessible_name("Search columns").changed()
        });

        cells_ui(ui, |ui, cell| {
            drop(
                ui.label(RichText::new(["column", "kind", "missing", "values", "role"][cell]).small().weak()),
            )
        });
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let height = VISIBLE_LINES.min(matches.len() as f32) * (LINE_HEIGHT + 2.0);
            let list = egui::ScrollArea::vertical()
                .id_salt("columns")
                .max_height(height)
                .min_scrolled_height(height)
                .auto_shrink([false, true]);
            list.show_rows(ui, LINE_HEIGHT, matches.len(), |ui, lines| {
                for &column in &matches[lines] {
                    ui.push_id(column, |ui| {
                        self.line_ui(
                            ui,
                            column,
                            &matches,
                            &table.columns[column],
                            &mut choices.columns[column],
                        )
                    });
                }
            });
        });
        self.matches = (!search_changed.inner).then_some(matches);
        style::floating(ui).inner_margin(8).show(ui, |ui| {
            ui.set_width(ui.available_width());
            self.picked_ui(ui, table, choices, commands);
        });
    }

    fn line_ui(
        &mut self,
        ui: &mut Ui,
        index: usize,
        matches: &[usize],
        column: &Column,
        choice: &mut ColumnConfig,
    ) {
        cells_ui(ui, |ui, cell| match cell {
            0 => {
                let mut is_feature = choice.role == Role::Feature;
                let tick = ui.add_enabled(
                    column.kind != ColumnKind::Other,
                    egui::Checkbox::without_text(&mut is_feature),
                );
                if tick.accessible_name(format!("Use {}", column.name)).changed() {
                    choice.role = if is_feature { Role::Feature } else { Role::Ignored };
                }
                let name = egui::Button::selectable(
                    self.picked.contains(&index),
                    (&column.name, egui::Atom::grow()),
                )
                .truncate()
                .min_size(vec2(ui.available_width(), 0.0));
                if ui.add(name).clicked() {
                    self.pick(index, matches, ui.input(|input| input.modifiers));
                }
            }
            1 if choice.kind == ColumnKind::Vector => drop(ui.small(format!("{}-vector", column.width()))),
            1 => drop(ui.small(choice.kind.name())),
            2 if column.missing_count() > 0 => drop(ui.label(
                RichText::new(format_count(column.missing_count())).small().color(ui.visuals().warn_fg_color),
            )),
            3 => histogram_ui(ui, &column.summary.histogram, choice.role == Role::Feature),
            4 => style::choice_among_ui(
                ui,
                &format!("Role of {}", column.name),
                &mut choice.role,
                Role::ALL,
                WIDTHS[3] - 8.0,
            ),
            _ => {}
        });
    }

    fn pick(&mut self, column: usize, matches: &[usize], modifiers: egui::Modifiers) {
        if let (true, Some(anchor)) = (modifiers.shift, self.anchor) {
            return self.picked.extend(
                matches.iter().filter(|other| (anchor.min(column)..=anchor.max(column)).contains(other)),
            );
        }
        let was_picked = self.picked.remove(&column);
        let was_alone = self.picked.is_empty();
        if !modifiers.command {
            self.picked.clear();
        }
        if !was_picked || !(modifiers.command || was_alone) {
            self.picked.insert(column);
        }
        self.anchor = Some(column);
    }

    /// Shows the first picked column's choices, and gives a change to all of them.
    fn picked_ui(
        &mut self,
        ui: &mut Ui,
        table: &Table,
        choices: &mut RecipeConfig,
        commands: &mut Vec<Command>,
    ) {
        let Some(&first) = self.picked.first() else {
            return style::hint_ui(
                ui,
                "Click names to set their kind, scaling and weight, or to drop them. Ctrl or Shift picks several.",
            );
        };
        let (old, mut new) = (choices.columns[first], choices.columns[first]);
        let title = if self.picked.len() == 1 {
            table.columns[first].name.clone()
        } else {
            counted(self.picked.len(), "column")
        };
        egui::Sides::new().shrink_left().truncate().show(
            ui,
            |ui| ui.label(RichText::new(title).strong()),
            |ui| {
                let names = self.picked.iter().map(|&column| table.columns[column].name.clone());
                AppCommand::AskToDrop(names.collect()).button_ui(ui, commands);
            },
        );
        let mut role = None;
        egui::Grid::new("picked").spacing([8.0, 2.0]).min_row_height(14.0).show(ui, |ui| {
            ["role", "kind", "scaling", "weight"]
                .into_iter()
                .for_each(|name| drop(ui.label(RichText::new(name).small().weak())));
            ui.end_row();
            let is_shared = self.picked.iter().all(|&column| choices.columns[column].role == old.role);
            let menu = egui::ComboBox::from_id_salt("role")
                .selected_text(if is_shared { old.role.name() } else { "mixed" })
                .width(90.0);
            let options = |ui: &mut Ui| {
                Role::ALL
                    .iter()
                    .for_each(|&option| drop(ui.selectable_value(&mut role, Some(option), option.name())))
            };
            menu.show_ui(ui, options).response.accessible_name("Role of the picked columns");
            style::choice_among_ui(
                ui,
                "Kind of the picked columns",
                &mut new.kind,
                &table.columns[first].possible_kinds(),
                90.0,
            );
            if matches!(old.kind, ColumnKind::Category | ColumnKind::Text) {
                ui.label("one-hot");
            } else {
                style::choice_among_ui(ui, "Scaling of the picked columns", &mut new.scale, Scale::ALL, 90.0);
            }
            let weight =
                DragValue::new(&mut new.weight).range(0.0..=1e6).speed(0.01).update_while_editing(false);
            ui.add(weight).accessible_name("Weight of the picked columns");
        });
        for &column in self.picked.iter().filter(|_| new != old || role.is_some()) {
            let choice = &mut choices.columns[column];
            choice.role = role.unwrap_or(choice.role);
            if new.kind != old.kind && table.columns[column].possible_kinds().contains(&new.kind) {
                choice.kind = new.kind;
            }
            choice.scale = if new.scale == old.scale { choice.scale } else { new.scale };
            choice.weight = if new.weight == old.weight { choice.weight } else { new.weight };
        }
    }
}

/// One line of five cells, each of a fixed width so that the lines align.
fn cells_ui(ui: &mut Ui, mut cell_ui: impl FnMut(&mut Ui, usize)) {
    let line = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover()).0;
    let name_width = line.width() - WIDTHS.iter().sum::<f32>() - 8.0;
    let mut left = line.left();
    for (cell, width) in std::iter::once(name_width).chain(WIDTHS).enumerate() {
        let place = Rect::from_min_size(pos2(left, line.top()), vec2(width - 4.0, LINE_HEIGHT));
        let mut ui = ui.new_child(
            egui::UiBuilder::new().id_salt(cell).max_rect(place).layout(Layout::left_to_right(Align::Center)),
        );
        ui.spacing_mut().item_spacing.x = 0.0;
        cell_ui(&mut ui, cell);
        left += width;
    }
}

fn histogram_ui(ui: &mut Ui, bars: &[u32], is_feature: bool) {
    let area = ui.max_rect().shrink2(vec2(2.0, 4.0));
    let colour = if is_feature { style::ACCENT } else { ui.visuals().weak_text_color().gamma_multiply(0.6) };
    let (tallest, width) =
        (bars.iter().copied().max().unwrap_or(1) as f32, area.width() / bars.len().max(6) as f32);
    for (index, &count) in bars.iter().enumerate().filter(|bar| *bar.1 > 0) {
        let (left, height) =
            (area.left() + index as f32 * width, (area.height() * count as f32 / tallest).max(1.0));
        ui.painter().rect_filled(
            Rect::from_min_max(pos2(left, area.bottom() - height), pos2(left + width - 0.6, area.bottom())),
            0.0,
            colour,
        );
    }
}
