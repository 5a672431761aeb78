//! Rectangles on the screen or page, and a quick count of how much of one is covered by points.

/// The side of a cell of the grid, in screen points or page units.
const CELL_SIZE: f32 = 5.0;

/// A rectangle on the screen or page, where y points down.
#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub min: [f32; 2],
    pub max: [f32; 2],
}

impl Area {
    pub fn from_min_size(min: [f32; 2], size: [f32; 2]) -> Self {
        Self { min, max: [min[0] + size[0], min[1] + size[1]] }
    }

    pub fn around(centre: [f32; 2], size: [f32; 2]) -> Self {
        Self::from_min_size([0, 1].map(|axis| centre[axis] - size[axis] / 2.0), size)
    }

    pub fn size(self) -> [f32; 2] {
        [0, 1].map(|axis| self.max[axis] - self.min[axis])
    }

    pub fn expanded(self, margin: f32) -> Self {
        Self { min: self.min.map(|edge| edge - margin), max: self.max.map(|edge| edge + margin) }
    }

    pub fn contains(self, position: [f32; 2]) -> bool {
        (0..2).all(|axis| (self.min[axis]..=self.max[axis]).contains(&position[axis]))
    }

    pub fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }

    /// The position in this area that is nearest to `position`.
    pub fn nearest_to(self, position: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| position[axis].max(self.min[axis]).min(self.max[axis]))
    }
}

/// Which cells of a grid over the view hold a point, as a summed-area table.
pub struct Occupancy {
    view: Area,
    /// The number of the grid's corners across and down, which is one more than that of its cells.
    corners: [usize; 2],
    /// For each corner, how many cells above and left of it hold a point.
    sums: Vec<u32>,
}

impl Occupancy {
    pub fn new(view: Area, points: impl Iterator<Item = [f32; 2]>) -> Self {
        let corners = view.size().map(|length| (length / CELL_SIZE) as usize + 2);
        let [width, height] = corners;
        let mut occupancy = Self { view, corners, sums: vec![0; width * height] };
        for point in points.filter(|&point| view.contains(point)) {
            let [x, y] = occupancy.cell_of(point);
            occupancy.sums[(y + 1) * width + x + 1] = 1;
        }
        for y in 1..height {
            let mut in_row = 0;
            for x in 1..width {
                in_row += occupancy.sums[y * width + x];
                occupancy.sums[y * width + x] = in_row + occupancy.sums[(y - 1) * width + x];
            }
        }
        occupancy
    }

    fn cell_of(&self, position: [f32; 2]) -> [usize; 2] {
        [0, 1].map(|axis| {
            (((position[axis] - self.view.min[axis]) / CELL_SIZE) as usize).min(self.corners[axis] - 2)
        })
    }

    /// The share of all cells that hold a point.
    pub fn occupied_share(&self) -> f32 {
        self.cells_in(self.view) as f32 / self.sums.len() as f32
    }

    /// How many of the cells that `area` touches hold a point.
    pub fn cells_in(&self, area: Area) -> u32 {
        let [left, top] = self.cell_of(area.min);
        let [right, bottom] = self.cell_of(area.max).map(|cell| cell + 1);
        let sum_at = |x: usize, y: usize| self.sums[y * self.corners[0] + x];
        sum_at(right, bottom) + sum_at(left, top) - sum_at(left, bottom) - sum_at(right, top)
    }
}
