//! The pinned map that is shown beside the main one, rotated to match it.

use super::Inputs;
use crate::analysis::align_to;
use crate::engine::BackgroundValue;
use crate::linalg::Matrix;
use crate::session::DisplayFrame;
use crate::session::projector::Projector;
use crate::util::by_address::ByAddress;

#[derive(Clone, PartialEq)]
struct AlignmentKey {
    pinned: ByAddress<Matrix>,
    /// The positions that the pinned ones are rotated to match.
    reference: ByAddress<Matrix>,
}

#[derive(Default)]
pub struct ComparedMap {
    aligned: BackgroundValue<AlignmentKey, DisplayFrame>,
    projector: Projector,
    frame: Option<DisplayFrame>,
}

impl ComparedMap {
    pub(in crate::session) fn frame(&self) -> Option<&DisplayFrame> {
        self.frame.as_ref()
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>) {
        let view = &inputs.document.view;
        let Some(pin) = view.compared_pin.and_then(|index| inputs.document.pins.get(index)) else {
            *self = Self::default();
            return;
        };
        let pinned = ByAddress::from_arc(&pin.map.positions);
        // While the main map moves, a pin that is on screen keeps still.
        let is_on_screen = self.aligned.last().is_some_and(|(key, _)| key.pinned == pinned);
        if inputs.runner.is_settled() || !is_on_screen {
            let reference = inputs.runner.final_map().unwrap_or_else(|| pin.map.clone());
            let key =
                AlignmentKey { pinned: pinned.clone(), reference: ByAddress::from_arc(&reference.positions) };
            let rows = pin.map.rows.clone();
            self.aligned.request(key, inputs.wake(), move |key, _| {
                let positions = align_to((&key.pinned, &rows), (&reference.positions, &reference.rows));
                Ok(DisplayFrame::still(positions.into(), rows))
            });
        }
        let latest = self.aligned.last().filter(|(key, _)| key.pinned == pinned);
        self.frame =
            latest.map(|(_, frame)| self.projector.project(DisplayFrame::clone(frame), &view.camera));
    }
}
