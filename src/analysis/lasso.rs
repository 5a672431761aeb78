//! Which points lie inside a hand-drawn outline.

/// The outline's box is cut into this many bands, and each band into as many cells.
const CUTS: usize = 256;

type Edge = [[f32; 2]; 2];

/// Inside means a non-zero winding number. Under the even-odd rule, a loop that overshoots its
/// start would cut a hole in its own selection.
pub struct Lasso {
    corner: [f32; 2],
    cuts_per_unit: [f32; 2],
    /// The edges that reach into each band.
    bands: Vec<Vec<Edge>>,
    /// Whether each cell is inside; `None` near an edge, where each point must be looked at.
    cells: Vec<[Option<bool>; CUTS]>,
}

impl Lasso {
    /// The outline closes itself.
    pub fn new(outline: &[[f32; 2]]) -> Self {
        let [corner, far] = [(f32::INFINITY, f32::min as fn(f32, f32) -> f32), (f32::NEG_INFINITY, f32::max)]
            .map(|(start, pick)| {
                [0, 1].map(|axis| outline.iter().map(|point| point[axis]).fold(start, pick))
            });
        // A ring of cells lies outside the box, for all that is beyond it.
        let step = [0, 1].map(|axis| (far[axis] - corner[axis]) / (CUTS - 6) as f32);
        let mut lasso = Self {
            corner: [0, 1].map(|axis| corner[axis] - 3.0 * step[axis]),
            cuts_per_unit: step.map(f32::recip),
            bands: vec![Vec::new(); CUTS],
            cells: vec![[Some(false); CUTS]; CUTS],
        };
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            let [columns, bands] = [0, 1].map(|axis| {
                lasso.cut(axis, from[axis].min(to[axis]))..=lasso.cut(axis, from[axis].max(to[axis]))
            });
            for band in bands {
                lasso.bands[band].push([from, to]);
                lasso.cells[band][columns.clone()].fill(None);
            }
        }
        for (band, (edges, cells)) in lasso.bands.iter().zip(&mut lasso.cells).enumerate() {
            for (column, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| cell.is_some()) {
                let centre = [(0, column), (1, band)]
                    .map(|(axis, cut)| lasso.corner[axis] + (cut as f32 + 0.5) * step[axis]);
                *cell = Some(winds_round(edges, centre));
            }
        }
        lasso
    }

    #[inline]
    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        let band = self.cut(1, y);
        self.cells[band][self.cut(0, x)].unwrap_or_else(|| winds_round(&self.bands[band], [x, y]))
    }

    #[inline]
    fn cut(&self, axis: usize, value: f32) -> usize {
        const _: () = assert!(CUTS == 256, "the cast clamps to a byte");
        usize::from(((value - self.corner[axis]) * self.cuts_per_unit[axis]) as u8)
    }
}

fn winds_round(edges: &[Edge], [x, y]: [f32; 2]) -> bool {
    let turn = |&[from, to]: &Edge| {
        let crosses = (from[1] <= y) != (to[1] <= y)
            && x < from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
        i32::from(crosses) * if to[1] > from[1] { 1 } else { -1 }
    };
    edges.iter().map(turn).sum::<i32>() != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concave_outline_leaves_out_its_notch() {
        let lasso =
            Lasso::new(&[[0., 0.], [3., 0.], [3., 3.], [2., 3.], [2., 1.], [1., 1.], [1., 3.], [0., 3.]]);
        assert!([[0.5, 2.], [2.5, 2.], [1.5, 0.5], [0.5, 1.]].iter().all(|&point| lasso.contains(point)));
        assert!(
            ![[1.5, 2.], [-1., 1.], [4., 1.], [1., 4.], [1., -1.]].iter().any(|&point| lasso.contains(point))
        );
    }

    #[test]
    fn crossing_and_going_round_twice_still_select() {
        let eight = Lasso::new(&[[0., 0.], [2., 2.], [2., 0.], [0., 2.]]);
        assert!(eight.contains([0.2, 1.]) && eight.contains([1.8, 1.]) && !eight.contains([1., 0.2]));
        assert!(Lasso::new(&[[0., 0.], [2., 0.], [2., 2.], [0., 2.]].repeat(2)).contains([1., 1.]));
    }

    #[test]
    fn the_cells_agree_with_the_edges() {
        let noise = |rows, key| crate::linalg::Matrix::noise(rows, 2, key).values().as_chunks().0.to_vec();
        let star = |(index, [radius, _]): (usize, [f32; 2])| {
            let (sine, cosine) = (index as f32 * 0.04).sin_cos();
            [(0.6 + 0.1 * radius) * cosine, (0.6 + 0.1 * radius) * sine]
        };
        let outline: Vec<_> = noise(200, 1).into_iter().enumerate().map(star).collect();
        let (lasso, edges): (_, Vec<Edge>) = (
            Lasso::new(&outline),
            (0..200).map(|index| [outline[index], outline[(index + 1) % 200]]).collect(),
        );
        assert!(
            noise(20_000, 2).into_iter().all(|point| lasso.contains(point) == winds_round(&edges, point))
        );
    }

    #[test]
    fn a_flat_outline_holds_nothing() {
        for outline in [&[][..], &[[1., 1.]], &[[0., 1.], [2., 1.]]] {
            assert!(!Lasso::new(outline).contains([1., 1.]));
        }
    }
}
