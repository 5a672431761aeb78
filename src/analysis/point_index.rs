//! Finds the point nearest to a place on a map, without looking at all of them.

use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::linalg::Matrix;

pub struct PointIndex(RTree<GeomWithData<[f32; 2], u32>>);

impl PointIndex {
    /// `positions` has two columns.
    pub fn new(positions: &Matrix) -> Self {
        let points = positions.values().as_chunks().0.iter().zip(0..);
        Self(RTree::bulk_load(points.map(|(&point, row)| GeomWithData::new(point, row)).collect()))
    }

    /// The nearest point's row and position.
    pub fn nearest(&self, place: [f32; 2]) -> Option<(usize, [f32; 2])> {
        self.0.nearest_neighbor(place).map(|point| (point.data as usize, *point.geom()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_among_copies_and_a_stray() {
        let mut positions = Matrix::noise(3000, 2, 1);
        positions.values_mut()[..2000].fill(0.25);
        positions.values_mut()[2001] = 1e30;
        let index = PointIndex::new(&positions);
        for &[x, y] in Matrix::noise(200, 2, 2).values().as_chunks().0 {
            let square =
                |row: usize| (positions.row(row)[0] - x).powi(2) + (positions.row(row)[1] - y).powi(2);
            assert_eq!(
                square(index.nearest([x, y]).unwrap().0),
                (0..3000).map(square).fold(f32::MAX, f32::min)
            );
        }
    }
}
