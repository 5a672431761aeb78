//! Finds the point nearest to a position on a map, without a scan of all points.

use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::linalg::Matrix;

/// An R-tree of the points of a 2-D map.
pub struct PointIndex(RTree<GeomWithData<[f32; 2], u32>>);

impl PointIndex {
    /// `positions` has two columns.
    pub fn new(positions: &Matrix) -> Self {
        let points = positions.values().as_chunks().0.iter().zip(0..);
        Self(RTree::bulk_load(points.map(|(&point, row)| GeomWithData::new(point, row)).collect()))
    }

    /// The matrix row and the position of the point nearest to `query`. `None` if the map is empty.
    pub fn nearest(&self, query: [f32; 2]) -> Option<(usize, [f32; 2])> {
        self.0.nearest_neighbor(query).map(|point| (point.data as usize, *point.geom()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_full_scan_among_duplicates_and_an_outlier() {
        let mut positions = Matrix::noise(3000, 2, 1);
        positions.values_mut()[..2000].fill(0.25);
        positions.values_mut()[2001] = 1e30;
        let index = PointIndex::new(&positions);
        for &[x, y] in Matrix::noise(200, 2, 2).values().as_chunks().0 {
            let squared_distance =
                |row: usize| (positions.row(row)[0] - x).powi(2) + (positions.row(row)[1] - y).powi(2);
            assert_eq!(
                squared_distance(index.nearest([x, y]).unwrap().0),
                (0..3000).map(squared_distance).fold(f32::MAX, f32::min)
            );
        }
    }
}
