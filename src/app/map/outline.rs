//! The selection tools, and the outline of the lasso or box while the user drags it.

use egui::{Event, InputState, Modifiers, PointerButton, Pos2, Shape, Stroke, Ui, pos2};
use egui_plot::PlotTransform;

use crate::analysis::SetOperation;

/// The lasso takes a new corner after the pointer has moved this many screen points.
const LASSO_STEP: f32 = 2.0;

/// What a drag on the map does when no modifier key is held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    /// Pans a flat map, and orbits a 3-D one.
    #[default]
    Pan,
    Lasso,
    Box,
}

/// What is chosen in the map's toolbar.
#[derive(Clone, Copy, Default)]
pub struct ToolbarState {
    pub tool: Tool,
    /// Whether points stay points, however far the map is zoomed in.
    pub hides_pictures: bool,
    /// How an outline is combined with the selection when no modifier key is held.
    pub operation: SetOperation,
}

/// How the held modifier keys ask for rows to be combined with the selection. `None` if none is held.
pub fn set_operation_for(modifiers: Modifiers) -> Option<SetOperation> {
    match (modifiers.alt, modifiers.shift || modifiers.command) {
        (true, true) => Some(SetOperation::Intersect),
        (true, false) => Some(SetOperation::Subtract),
        (false, true) => Some(SetOperation::Add),
        (false, false) => None,
    }
}

/// How a click in this frame combines its rows with the selection: as the held keys say, or else by replacing it.
pub fn click_operation(ui: &Ui) -> SetOperation {
    set_operation_for(ui.input(|input| input.modifiers)).unwrap_or_default()
}

/// The lasso or box that is being drawn, if any.
#[derive(Default)]
pub struct Outline {
    drag: Option<OutlineDrag>,
}

struct OutlineDrag {
    /// The pointer's path. It is in screen coordinates, so that it stays put while the view follows a moving map.
    path: Vec<Pos2>,
    operation: SetOperation,
}

impl Outline {
    pub fn is_being_drawn(&self) -> bool {
        self.drag.is_some()
    }

    /// Follows the pointer and paints the outline. When the button is released, returns the polygon in map
    /// coordinates, and how to combine its rows with the selection.
    pub fn ui(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        transform: &PlotTransform,
        tools: ToolbarState,
    ) -> Option<(Vec<[f32; 2]>, SetOperation)> {
        if response.drag_started_by(PointerButton::Primary) {
            self.drag = Some(ui.input(|input| OutlineDrag::start(input, tools)));
        }
        let drag = self.drag.as_mut()?;
        for position in ui.input(pointer_path_this_frame) {
            if drag.path.last().is_none_or(|last| last.distance(position) >= LASSO_STEP) {
                drag.path.push(position);
            }
        }
        let polygon = drag.polygon(tools.tool);
        paint_polygon(ui, transform, &polygon);

        let finished = self.drag.take_if(|_| !response.dragged_by(PointerButton::Primary))?;
        let to_map = |corner| transform.value_from_position(corner).to_pos2().into();
        Some((polygon.into_iter().map(to_map).collect(), finished.operation))
    }
}

impl OutlineDrag {
    fn start(input: &InputState, tools: ToolbarState) -> Self {
        // egui recognises a drag only after the pointer has moved. So the path starts where the button was pressed,
        // and goes on to where the pointer was in the previous frame, if the button was down by then.
        let pointer = &input.pointer;
        let mut path = Vec::from_iter(pointer.press_origin());
        if !pointer.any_pressed() {
            path.extend(pointer.latest_pos().map(|position| position - pointer.delta()));
        }
        Self { path, operation: set_operation_for(input.modifiers).unwrap_or(tools.operation) }
    }

    fn polygon(&self, tool: Tool) -> Vec<Pos2> {
        match self.path[..] {
            [first, .., last] if tool == Tool::Box => {
                vec![first, pos2(last.x, first.y), last, pos2(first.x, last.y), first]
            }
            _ => self.path.clone(),
        }
    }
}

/// Paints the polygon, with the edge that closes it dashed.
fn paint_polygon(ui: &Ui, transform: &PlotTransform, polygon: &[Pos2]) {
    let painter = ui.painter_at(*transform.frame());
    let colour = ui.visuals().strong_text_color();
    if let [first, .., last] = *polygon {
        painter.extend(Shape::dashed_line(
            &[last, first],
            Stroke::new(1.0, colour.gamma_multiply(0.6)),
            4.0,
            4.0,
        ));
    }
    painter.line(polygon.to_vec(), Stroke::new(1.5, colour));
}

/// Every position that the pointer has been dragged through since the previous frame. With only the latest position,
/// a slow frame would cut the lasso's corners.
fn pointer_path_this_frame(input: &InputState) -> Vec<Pos2> {
    let mut path = Vec::new();
    let last_press =
        input.events.iter().rposition(|event| matches!(event, Event::PointerButton { pressed: true, .. }));
    for event in &input.events[last_press.unwrap_or(0)..] {
        match event {
            Event::PointerMoved(position) => path.push(*position),
            Event::PointerButton { pressed: false, .. } => break,
            _ => {}
        }
    }
    path
}
