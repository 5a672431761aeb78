//! Chooses where to write each category's name on a map.
//!
//! A name goes in the nearest empty space to the densest part of its category, and a line leads from it to the
//! points. The category's mean may lie between two clusters, and a name on top of a small cluster would hide it.
//! Where the names in view are too many to read, coarser names stand for several categories each.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::Arc;

use super::Colouring;
use super::occupancy::{Area, Occupancy};
use super::palette::Rgb;
use crate::linalg::{RowMap, squared_distance};
use crate::util::random;
use crate::util::text::wrap_lines;

/// The points sampled from each category, and how many of those in view decide where its name goes. These are few
/// enough that the window can place the names in every frame.
const SAMPLE_POINTS: usize = 200;
const ANCHOR_POINTS: usize = 30;
/// The points that show which parts of the view are empty.
const OCCUPANCY_POINTS: usize = 20_000;
const MAX_NAMES: usize = 100;
/// The area of the view, in screen points or page units, that each name needs before finer names are shown.
const AREA_PER_NAME: f32 = 48_000.0;
const MIN_NAMES_IN_VIEW: usize = 8;
const MAX_LINE_CHARS: usize = 24;
const MAX_LINES: usize = 3;
/// A name is tried in this many directions from its category, at each of `RINGS` distances that are `RING_STEP` apart.
const DIRECTIONS: usize = 16;
const RINGS: usize = 24;
const RING_STEP: f32 = 14.0;
/// A name may lie on points only if they fill this share of the view, as they do deep inside one cluster.
const CROWDED_SHARE: f32 = 0.5;
/// The space that is kept around a name.
const CLEARANCE: f32 = 3.0;

/// Places the names of a colouring's categories. It holds no positions, so it stays valid while the map moves.
pub struct NamePlacer {
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub colouring: Arc<Colouring>,
    /// The categories' own names, and then ever coarser ones. Each level has its largest group first.
    levels: Vec<Vec<MapName>>,
    /// A sample of all points of the map.
    points: Vec<u32>,
}

/// The name of one category, or of several.
pub struct MapName {
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub text: String,
    /// The text, broken into short lines.
    pub lines: Vec<String>,
    /// The colour of its largest category.
    pub colour: Rgb,
    /// The indices of its legend entries.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub entries: Vec<usize>,
    /// A sample of its points, in random order.
    points: Vec<u32>,
}

pub struct PlacedName<'a> {
    pub name: &'a MapName,
    pub area: Area,
    /// The line from the name's edge to one of its points.
    pub leader: [[f32; 2]; 2],
    /// Whether the view is so crowded that the name lies on points.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub covers_points: bool,
}

impl NamePlacer {
    /// `rows` are the table rows that the map holds.
    pub fn new(colouring: Arc<Colouring>, rows: &RowMap) -> Self {
        let entries = &colouring.legend.entries;
        let mut points_of_entry = vec![Vec::new(); entries.len()];
        for (point, row) in (0..).zip(rows.iter(colouring.entry_of_row.len())) {
            if let Some(points) = points_of_entry.get_mut(colouring.entry_of_row[row] as usize) {
                points.push(point);
            }
        }
        let mut named: Vec<usize> = (0..entries.len())
            .filter(|&entry| entries[entry].is_value && !points_of_entry[entry].is_empty())
            .collect();
        named.sort_by_key(|&entry| std::cmp::Reverse(points_of_entry[entry].len()));

        let names_at = |level: usize| {
            let mut members = BTreeMap::<&String, Vec<usize>>::new();
            for &entry in &named {
                let text = entries[entry].coarse_names.iter().take(level).next_back();
                members.entry(text.unwrap_or(&entries[entry].name)).or_default().push(entry);
            }
            let name = |(text, members): (&String, Vec<usize>)| {
                let points: Vec<u32> =
                    members.iter().flat_map(|&entry| &points_of_entry[entry]).copied().collect();
                let picks = random::sample(points.len(), SAMPLE_POINTS);
                let shuffled = random::shuffled(picks.len())
                    .into_iter()
                    .map(|index| points[picks[index as usize] as usize]);
                let name = MapName {
                    text: text.clone(),
                    lines: wrap_lines(text, MAX_LINE_CHARS, MAX_LINES),
                    colour: entries[members[0]].colour,
                    entries: members,
                    points: shuffled.collect(),
                };
                (points.len(), name)
            };
            let mut names: Vec<_> = members.into_iter().map(name).collect();
            names.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
            names.into_iter().map(|(_, name)| name).collect()
        };
        let coarser_levels = entries.iter().map(|entry| entry.coarse_names.len()).max().unwrap_or(0);
        let levels = (0..=coarser_levels).map(names_at).collect();
        let points = random::sample(rows.count(colouring.entry_of_row.len()), OCCUPANCY_POINTS);
        Self { colouring, levels, points }
    }

    /// Places the names that belong in `view`, clear of each other and of the `taken` areas. A name that has no room
    /// is left out.
    ///
    /// `position_of` gives a point's position on the screen or page, and `size_of` a name's size in the same units.
    pub fn place_names(
        &self,
        view: Area,
        mut taken: Vec<Area>,
        position_of: impl Fn(usize) -> [f32; 2],
        mut size_of: impl FnMut(&MapName) -> [f32; 2],
    ) -> Vec<PlacedName<'_>> {
        let max_names = ((view.size()[0] * view.size()[1] / AREA_PER_NAME) as usize).max(MIN_NAMES_IN_VIEW);
        let mut in_view = Vec::new();
        for names in self.levels.iter().rev() {
            let finer: Vec<_> =
                names.iter().filter_map(|name| name.in_view(view, &position_of)).take(MAX_NAMES).collect();
            if finer.len() > max_names && !in_view.is_empty() {
                break;
            }
            in_view = finer;
        }

        let sampled = self.points.iter().map(|&point| position_of(point as usize));
        let occupancy =
            Occupancy::new(view, sampled.chain(in_view.iter().flat_map(|(_, points)| points.clone())));
        let mut placed = Vec::new();
        for (name, points) in in_view {
            let core = densest_part(points);
            let Some((area, covered)) = emptiest_area_near(core[0], size_of(name), view, &taken, &occupancy)
            else {
                continue;
            };
            if covered > 0 && occupancy.occupied_share() < CROWDED_SHARE {
                continue;
            }
            let gap = |point: &[f32; 2]| squared_distance(&area.nearest_to(*point), point);
            let end = core.iter().copied().min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(core[0]);
            placed.push(PlacedName {
                name,
                area,
                leader: [area.nearest_to(end), end],
                covers_points: covered > 0,
            });
            taken.push(area);
        }
        placed
    }
}

impl MapName {
    /// This name with the positions of some of its points that are in `view`. `None` if hardly any are.
    fn in_view(
        &self,
        view: Area,
        position_of: &impl Fn(usize) -> [f32; 2],
    ) -> Option<(&Self, Vec<[f32; 2]>)> {
        let positions = self.points.iter().map(|&point| position_of(point as usize));
        let visible: Vec<_> =
            positions.filter(|&position| view.contains(position)).take(ANCHOR_POINTS).collect();
        (visible.len() > self.points.len() / 50).then_some((self, visible))
    }
}

/// The half of `points` that is nearest to their medoid, which comes first.
fn densest_part(mut points: Vec<[f32; 2]>) -> Vec<[f32; 2]> {
    // Sum the square roots of the distances, so that far points count for little.
    let cost = |point: &[f32; 2]| {
        points.iter().map(|other| squared_distance(point, other).sqrt().sqrt()).sum::<f32>()
    };
    let costed = points.iter().map(|point| (*point, cost(point)));
    let (medoid, _) = costed.min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or_default();
    points.sort_by(|a, b| squared_distance(a, &medoid).total_cmp(&squared_distance(b, &medoid)));
    points.truncate(points.len().div_ceil(2));
    points
}

/// The nearest area of this size to `anchor` that covers no points, or else the one that covers the fewest, with how
/// many occupied cells it covers. It lies within `view`, and clear of the `taken` areas.
fn emptiest_area_near(
    anchor: [f32; 2],
    size: [f32; 2],
    view: Area,
    taken: &[Area],
    occupancy: &Occupancy,
) -> Option<(Area, u32)> {
    let mut best: Option<(Area, u32)> = None;
    for ring in 1..=RINGS {
        for direction in 0..DIRECTIONS {
            // The first direction is straight up.
            let (sine, cosine) = (TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            let reach = size.map(|length| ring as f32 * RING_STEP + length / 2.0);
            let area = Area::around([anchor[0] + sine * reach[0], anchor[1] - cosine * reach[1]], size);
            let padded = area.expanded(CLEARANCE);
            if !(view.contains(area.min) && view.contains(area.max))
                || taken.iter().any(|other| other.overlaps(padded))
            {
                continue;
            }
            let covered = occupancy.cells_in(padded);
            if covered == 0 {
                return Some((area, 0));
            }
            // A farther place must be much emptier to be worth its longer line.
            if best.is_none_or(|(_, fewest)| 2 * covered < fewest) {
                best = Some((area, covered));
            }
        }
    }
    best
}
