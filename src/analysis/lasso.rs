//! Which points lie inside a hand-drawn outline.

/// Horizontal bands that the outline's edges are sorted into, so that a point meets only a few.
const BANDS: usize = 256;

/// Inside means a non-zero winding number. Under the even-odd rule, a loop that overshoots its
/// start would cut a hole in its own selection.
pub struct Lasso {
    bottom: f32,
    bands_per_unit: f32,
    bands: Vec<Vec<[[f32; 2]; 2]>>,
}

impl Lasso {
    /// The outline closes itself.
    pub fn new(outline: &[[f32; 2]]) -> Self {
        let heights = || outline.iter().map(|point| point[1]);
        let (bottom, top) =
            (heights().fold(f32::INFINITY, f32::min), heights().fold(f32::NEG_INFINITY, f32::max));
        let mut lasso =
            Self { bottom, bands_per_unit: BANDS as f32 / (top - bottom), bands: vec![Vec::new(); BANDS] };
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            let bands = lasso.band(from[1].min(to[1]))..=lasso.band(from[1].max(to[1]));
            lasso.bands[bands].iter_mut().for_each(|band| band.push([from, to]));
        }
        lasso
    }

    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        let turn = |&[from, to]: &[[f32; 2]; 2]| {
            let crosses = (from[1] <= y) != (to[1] <= y)
                && x < from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
            i32::from(crosses) * if to[1] > from[1] { 1 } else { -1 }
        };
        self.bands[self.band(y)].iter().map(turn).sum::<i32>() != 0
    }

    fn band(&self, y: f32) -> usize {
        (((y - self.bottom) * self.bands_per_unit) as usize).min(BANDS - 1)
    }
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
    fn a_flat_outline_holds_nothing() {
        for outline in [&[][..], &[[1., 1.]], &[[0., 1.], [2., 1.]]] {
            assert!(!Lasso::new(outline).contains([1., 1.]));
        }
    }
}
