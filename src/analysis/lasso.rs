//! Tests which points lie inside a hand-drawn outline.
//!
//! A grid is laid over the outline. A cell that no edge comes near is wholly inside or outside, so most
//! points cost one lookup. The other points are tested against only the edges that reach their grid row.

/// The number of the grid's rows, and of its columns.
const GRID_SIZE: usize = 256;
/// The cells between the outline's bounding box and each side of the grid. Points beyond the grid are
/// clamped to these cells, which are outside.
const MARGIN_CELLS: usize = 3;

/// An edge of the outline: its start and its end.
type Segment = [[f32; 2]; 2];

/// A closed outline. A point is inside if its winding number is not zero. Under the even-odd rule, a loop
/// that overshoots its start would cut a hole in its own selection.
pub struct Lasso {
    /// The grid's least x and y.
    origin: [f32; 2],
    cells_per_unit: [f32; 2],
    /// The edges that reach into each row of the grid.
    edges_by_row: Vec<Vec<Segment>>,
    /// Whether each cell is inside, by row and then column. `None` near an edge, where each point must be tested.
    cells: Vec<[Option<bool>; GRID_SIZE]>,
}

impl Lasso {
    /// The last point of `outline` is joined to the first.
    pub fn new(outline: &[[f32; 2]]) -> Self {
        let coordinates = |axis: usize| outline.iter().map(move |point| point[axis]);
        let min = [0, 1].map(|axis| coordinates(axis).fold(f32::INFINITY, f32::min));
        let max = [0, 1].map(|axis| coordinates(axis).fold(f32::NEG_INFINITY, f32::max));
        let cell_size = [0, 1].map(|axis| (max[axis] - min[axis]) / (GRID_SIZE - 2 * MARGIN_CELLS) as f32);
        let origin = [0, 1].map(|axis| min[axis] - MARGIN_CELLS as f32 * cell_size[axis]);
        let mut lasso = Self {
            origin,
            cells_per_unit: cell_size.map(f32::recip),
            edges_by_row: vec![Vec::new(); GRID_SIZE],
            cells: vec![[Some(false); GRID_SIZE]; GRID_SIZE],
        };
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            let [columns, rows] = [0, 1].map(|axis| {
                lasso.cell_index(axis, from[axis].min(to[axis]))
                    ..=lasso.cell_index(axis, from[axis].max(to[axis]))
            });
            for row in rows {
                lasso.edges_by_row[row].push([from, to]);
                lasso.cells[row][columns.clone()].fill(None);
            }
        }
        let cell_centre = |axis: usize, index: usize| origin[axis] + (index as f32 + 0.5) * cell_size[axis];
        for (row, (edges, cells)) in lasso.edges_by_row.iter().zip(&mut lasso.cells).enumerate() {
            for (column, cell) in cells.iter_mut().enumerate() {
                if let Some(is_inside) = cell {
                    *is_inside = encloses(edges, [cell_centre(0, column), cell_centre(1, row)]);
                }
            }
        }
        lasso
    }

    #[inline]
    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        let row = self.cell_index(1, y);
        self.cells[row][self.cell_index(0, x)].unwrap_or_else(|| encloses(&self.edges_by_row[row], [x, y]))
    }

    /// The grid column (axis 0) or row (axis 1) of a coordinate, clamped to the grid.
    #[inline]
    fn cell_index(&self, axis: usize, coordinate: f32) -> usize {
        const _: () = assert!(GRID_SIZE == 256, "the cast clamps to a byte");
        usize::from(((coordinate - self.origin[axis]) * self.cells_per_unit[axis]) as u8)
    }
}

/// Whether the point's winding number is not zero, counted along a ray to the right.
fn encloses(edges: &[Segment], [x, y]: [f32; 2]) -> bool {
    let signed_crossing = |&[from, to]: &Segment| {
        let crosses = (from[1] <= y) != (to[1] <= y)
            && x < from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
        i32::from(crosses) * if to[1] > from[1] { 1 } else { -1 }
    };
    edges.iter().map(signed_crossing).sum::<i32>() != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concave_outline_leaves_out_its_notch() {
        let lasso =
            Lasso::new(&[[0., 0.], [3., 0.], [3., 3.], [2., 3.], [2., 1.], [1., 1.], [1., 3.], [0., 3.]]);
        for point in [[0.5, 2.], [2.5, 2.], [1.5, 0.5], [0.5, 1.]] {
            assert!(lasso.contains(point), "{point:?}");
        }
        for point in [[1.5, 2.], [-1., 1.], [4., 1.], [1., 4.], [1., -1.]] {
            assert!(!lasso.contains(point), "{point:?}");
        }
    }

    #[test]
    fn an_outline_that_crosses_itself_or_loops_twice_still_selects() {
        let eight = Lasso::new(&[[0., 0.], [2., 2.], [2., 0.], [0., 2.]]);
        assert!(eight.contains([0.2, 1.]));
        assert!(eight.contains([1.8, 1.]));
        assert!(!eight.contains([1., 0.2]));
        assert!(Lasso::new(&[[0., 0.], [2., 0.], [2., 2.], [0., 2.]].repeat(2)).contains([1., 1.]));
    }

    #[test]
    fn the_grid_agrees_with_testing_every_edge() {
        let noise = |rows, key| crate::linalg::Matrix::noise(rows, 2, key).values().as_chunks().0.to_vec();
        let star = |(index, [radius, _]): (usize, [f32; 2])| {
            let (sine, cosine) = (index as f32 * 0.04).sin_cos();
            [(0.6 + 0.1 * radius) * cosine, (0.6 + 0.1 * radius) * sine]
        };
        let outline: Vec<_> = noise(200, 1).into_iter().enumerate().map(star).collect();
        let lasso = Lasso::new(&outline);
        let edges: Vec<Segment> =
            (0..200).map(|index| [outline[index], outline[(index + 1) % 200]]).collect();
        for point in noise(20_000, 2) {
            assert_eq!(lasso.contains(point), encloses(&edges, point), "{point:?}");
        }
    }

    #[test]
    fn an_outline_with_no_area_contains_nothing() {
        for outline in [&[][..], &[[1., 1.]], &[[0., 1.], [2., 1.]]] {
            assert!(!Lasso::new(outline).contains([1., 1.]));
        }
    }
}
