//! The lasso or box that is being drawn.

use egui::{Event, Modifiers, PointerButton, Pos2, Shape, Stroke, Ui, pos2};
use egui_plot::PlotTransform;

use crate::analysis::SetOperation;

/// The lasso takes a new corner after the pointer has moved this many screen points.
const LASSO_STEP: f32 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Pan,
    Lasso,
    Box,
}

#[derive(Clone, Copy, Default)]
pub struct Tools {
    pub tool: Tool,
    /// When no key is held.
    pub how: SetOperation,
}

pub fn combine_by(keys: Modifiers) -> Option<SetOperation> {
    match (keys.alt, keys.shift || keys.command) {
        (true, true) => Some(SetOperation::Intersect),
        (true, false) => Some(SetOperation::Subtract),
        (false, true) => Some(SetOperation::Add),
        (false, false) => None,
    }
}

/// The pointer's path, on the screen: it stays under the hand while the view follows a running map.
#[derive(Default)]
pub struct Outline(Option<(Vec<Pos2>, SetOperation)>);

impl Outline {
    pub fn is_begun(&self) -> bool {
        self.0.is_some()
    }

    /// Returns it in map coordinates, once it is finished.
    pub fn ui(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        transform: &PlotTransform,
        tools: Tools,
    ) -> Option<(Vec<[f32; 2]>, SetOperation)> {
        if response.drag_started_by(PointerButton::Primary) {
            self.0 = Some(ui.input(|input| {
                // A drag is recognised only after the pointer has left its origin.
                let since = input
                    .pointer
                    .latest_pos()
                    .map(|place| place - input.pointer.delta())
                    .filter(|_| !input.pointer.any_pressed());
                (
                    input.pointer.press_origin().into_iter().chain(since).collect(),
                    combine_by(input.modifiers).unwrap_or(tools.how),
                )
            }));
        }
        let (path, how) = self.0.as_mut()?;
        for place in ui.input(dragged_through) {
            if path.last().is_none_or(|last| last.distance(place) >= LASSO_STEP) {
                path.push(place);
            }
        }
        let outline = match path[..] {
            [first, .., last] if tools.tool == Tool::Box => {
                vec![first, pos2(last.x, first.y), last, pos2(first.x, last.y), first]
            }
            _ => path.clone(),
        };

        let (painter, colour, how) =
            (ui.painter_at(*transform.frame()), ui.visuals().strong_text_color(), *how);
        if let [first, .., last] = outline[..] {
            painter.extend(Shape::dashed_line(
                &[last, first],
                Stroke::new(1.0, colour.gamma_multiply(0.6)),
                4.0,
                4.0,
            ));
        }
        painter.line(outline.clone(), Stroke::new(1.5, colour));
        self.0.take_if(|_| !response.dragged_by(PointerButton::Primary))?;
        Some((
            outline
                .into_iter()
                .map(|corner| transform.value_from_position(corner).to_pos2().into())
                .collect(),
            how,
        ))
    }
}

/// Every place that the held pointer has passed since the last frame, so that a slow frame does not cut corners.
fn dragged_through(input: &egui::InputState) -> Vec<Pos2> {
    let mut places = Vec::new();
    let last_press =
        input.events.iter().rposition(|event| matches!(event, Event::PointerButton { pressed: true, .. }));
    for event in &input.events[last_press.unwrap_or(0)..] {
        match event {
            Event::PointerMoved(place) => places.push(*place),
            Event::PointerButton { pressed: false, .. } => break,
            _ => {}
        }
    }
    places
}
