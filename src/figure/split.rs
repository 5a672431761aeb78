//! Small multiples of one map: a panel for each value of a column, or for each of several colourings.

use std::sync::Arc;

use super::{Colouring, Legend, PointColour, palette, point_colours};
use crate::analysis::Selection;
use crate::analysis::groups::Grouping;
use crate::linalg::RowMap;
use crate::table::Field;
use crate::util::text::{counted, format_part};

/// The most panels of a split view. Of a column with more values, the commonest are shown.
pub const MAX_PANELS: usize = 16;

/// How the map is split into panels.
#[derive(Clone, Debug, PartialEq)]
pub enum Split {
    /// Each panel shows the rows with one value of this field, over all other rows in grey.
    ByValues(Field),
    /// Each panel is coloured by one of these fields.
    ByColours(Vec<Field>),
}

impl Split {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::ByValues(field) => std::slice::from_ref(field),
            Self::ByColours(fields) => fields,
        }
    }
}

/// The values that a `Split` reads from the table.
pub enum SplitValues {
    Groups(Grouping),
    Colourings(Vec<Colouring>),
}

/// One view of the map: the only one, or one of a split.
#[derive(Clone)]
pub struct Panel {
    /// Empty for the only panel.
    pub title: String,
    /// How many rows the panel has, if it has only some.
    pub subtitle: String,
    /// One colour for each point of the map.
    pub point_colours: Arc<Vec<PointColour>>,
    /// The legend, if the panel has colours of its own.
    pub legend: Option<Legend>,
}

impl Panel {
    /// The panel of a map that is not split.
    pub fn whole(point_colours: Arc<Vec<PointColour>>) -> Self {
        Self { title: String::new(), subtitle: String::new(), point_colours, legend: None }
    }
}

impl SplitValues {
    /// The panels of a map of `rows`. Panels by value are coloured by `colouring`.
    pub fn panels(
        &self,
        rows: &RowMap,
        colouring: Option<&Colouring>,
        selection: Option<&Selection>,
    ) -> Vec<Panel> {
        match self {
            Self::Groups(grouping) => {
                let groups = shown_groups(grouping).into_iter();
                groups.map(|group| panel_of_group(grouping, group, rows, colouring, selection)).collect()
            }
            Self::Colourings(colourings) => {
                let panel = |colouring: &Colouring| Panel {
                    title: colouring.legend.title.clone(),
                    subtitle: String::new(),
                    point_colours: Arc::new(point_colours(
                        rows,
                        colouring.colours.len(),
                        Some(&colouring.colours),
                        selection,
                    )),
                    legend: Some(colouring.legend_of(selection)),
                };
                colourings.iter().take(MAX_PANELS).map(panel).collect()
            }
        }
    }

    /// A sentence for the user, if some values or colourings have no panel.
    pub fn omission_note(&self) -> Option<String> {
        match self {
            Self::Groups(grouping) if grouping.groups.len() > MAX_PANELS => Some(format!(
                "Of {}, the commonest {MAX_PANELS} are shown.",
                counted(grouping.groups.len(), "value")
            )),
            Self::Colourings(all) if all.len() > MAX_PANELS => {
                Some(format!("Of {}, the first {MAX_PANELS} are shown.", counted(all.len(), "colouring")))
            }
            _ => None,
        }
    }
}

/// The indices of the largest groups, in the column's order.
fn shown_groups(grouping: &Grouping) -> Vec<usize> {
    let mut groups = Vec::from_iter(0..grouping.groups.len());
    groups.sort_by_key(|&group| std::cmp::Reverse(grouping.groups[group].rows));
    groups.truncate(MAX_PANELS);
    groups.sort_unstable();
    groups
}

fn panel_of_group(
    grouping: &Grouping,
    group: usize,
    rows: &RowMap,
    colouring: Option<&Colouring>,
    selection: Option<&Selection>,
) -> Panel {
    let table_rows = grouping.of_row.len();
    let is_member = |row: usize| grouping.of_row[row] as usize == group;
    let mut colours =
        point_colours(rows, table_rows, colouring.map(|colouring| &colouring.colours[..]), selection);
    let [red, green, blue] = palette::MISSING;
    for (colour, _) in colours.iter_mut().zip(rows.iter(table_rows)).filter(|&(_, row)| !is_member(row)) {
        *colour = [red, green, blue, 0];
    }
    let size = grouping.groups[group].rows;
    let subtitle = match selection {
        Some(selection) => format_part(
            (0..table_rows).filter(|&row| is_member(row) && selection.contains(row)).count(),
            size,
        ),
        None => counted(size, "row"),
    };
    Panel {
        title: grouping.groups[group].name.clone(),
        subtitle,
        point_colours: Arc::new(colours),
        legend: None,
    }
}

/// The number of columns, and of rows, that gives `count` panels the largest square within `size`.
pub fn grid_for(count: usize, [width, height]: [f32; 2]) -> [usize; 2] {
    let side = |&[columns, rows]: &[usize; 2]| (width / columns as f32).min(height / rows as f32);
    let grids = (1..=count).map(|columns| [columns, count.div_ceil(columns)]);
    grids.rev().max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or([1, 1])
}
