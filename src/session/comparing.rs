//! Pinned maps, and the one that is shown beside the run.

use super::Session;
use super::display_frame::DisplayFrame;
use super::projector::Projector;
use super::undoing::ChangeKind;
use crate::analysis::aligned;
use crate::engine::BackgroundValue;
use crate::linalg::Matrix;
use crate::project::{Map, Pin};
use crate::util::same::Same;
use crate::util::text::counted;

#[derive(Clone, Debug)]
pub enum PinEdit {
    Rename(String),
    /// Makes it the map, with its settings.
    Adopt,
    Remove,
}

#[derive(Default)]
pub struct Beside {
    /// From the pin's positions, and those that it is turned to.
    turned: BackgroundValue<[Same<Matrix>; 2], DisplayFrame>,
    flattener: Projector,
    picture: Option<DisplayFrame>,
}

impl Beside {
    pub fn picture(&self) -> Option<&DisplayFrame> {
        self.picture.as_ref()
    }
}

impl Session {
    pub fn pin(&mut self) {
        let Some(map) = self.run.chosen_map().or_else(|| self.level().map.clone()) else { return };
        self.record("pinning", ChangeKind::Names);
        let is_free = |name: &String| self.document.pins.iter().all(|pin| pin.name != *name);
        let name = (1..).map(|number| format!("Run {number}")).find(is_free).unwrap_or_default();
        self.document.pins.push(Pin { name, map });
    }

    pub fn edit_pin(&mut self, place: usize, edit: PinEdit) {
        let Some(pin) = self.document.pins.get(place) else { return };
        match edit {
            PinEdit::Rename(name) => {
                self.record_gesture("renaming a run", ChangeKind::Names);
                self.document.pins[place].name = name;
            }
            PinEdit::Adopt => self.adopt(pin.map.clone()),
            PinEdit::Remove => {
                self.record("removing a run", ChangeKind::Names);
                self.document.remove_pin(place);
            }
        }
    }

    /// In the level that has its rows, which is made again if it was forgotten.
    pub(super) fn adopt(&mut self, map: Map) {
        self.record("adopting a run", ChangeKind::Maps);
        let rows = &map.config.recipe.scope.rows;
        if self.rows() != rows {
            match self.document.subsets.iter().position(|level| level.config.recipe.scope.rows == *rows) {
                Some(level) => self.leave_for(level),
                None => self.add_level(counted(rows.count(self.table.rows), "row"), 0, map.config.clone()),
            }
        }
        let level = self.level();
        (level.config, level.map, level.is_due) = (map.config.clone(), Some(map), false);
        self.show_level();
    }

    pub(super) fn follow_beside(&mut self) {
        self.turn_beside();
        let Beside { turned, flattener, picture } = &mut self.beside;
        let pin = self
            .document
            .view
            .beside
            .and_then(|place| self.document.pins.get(place))
            .map(|pin| Same::of(&pin.map.positions));
        *picture = turned
            .last()
            .filter(|(key, _)| Some(&key[0]) == pin.as_ref())
            .map(|(_, turned)| flattener.flatten(DisplayFrame::clone(turned), &self.document.view.sight));
    }

    fn turn_beside(&mut self) {
        let Some(pin) = self.document.view.beside.and_then(|place| self.document.pins.get(place)) else {
            return self.beside = Beside::default();
        };
        let (own, rows) = (Same::of(&pin.map.positions), pin.map.rows.clone());
        // While the map moves, the pin keeps still.
        let last = self.beside.turned.last().filter(|(key, _)| key[0] == own && !self.is_settled());
        if last.is_some() {
            return;
        }
        let reference = self.run.map().filter(|_| self.is_settled()).unwrap_or_else(|| pin.map.clone());
        self.beside.turned.want([own, Same::of(&reference.positions)], &self.wake, move |[own, _], _| {
            Ok(DisplayFrame::still(
                aligned((own, &rows), (&reference.positions, &reference.rows)).into(),
                rows,
            ))
        });
    }
}
