//! Computes a tile of squared distances from the differences, with one SIMD lane for each reference.
//!
//! Data of few columns takes this route, and so do rows that dot products cannot rank.

use crate::umap::neighbors::distance_kernel::SIMD_LANES;

/// Points in groups of one for each SIMD lane. Each group is stored by column.
#[derive(Default)]
pub struct PointGroups {
    values: Vec<f32>,
    columns: usize,
    count: usize,
}

const fn lanes<S: pulp::Simd>() -> usize {
    size_of::<S::f32s>() / size_of::<f32>()
}

impl PointGroups {
    /// Replaces the points with `points`, which are rows of `columns` values.
    #[inline(always)]
    pub fn load<S: pulp::Simd>(&mut self, points: &[f32], columns: usize) {
        let lanes = lanes::<S>();
        self.columns = columns;
        self.count = points.len() / columns;
        self.values.resize(self.count.next_multiple_of(lanes) * columns, 0.0);
        for (index, point) in points.chunks(columns).enumerate() {
            let group = &mut self.values[index / lanes * lanes * columns..];
            group
                .chunks_exact_mut(lanes)
                .zip(point)
                .for_each(|(column, &value)| column[index % lanes] = value);
        }
    }

    /// Writes a row of `distances` for each of `queries`.
    #[inline(always)]
    pub fn write_distances<S: pulp::Simd>(&self, simd: S, queries: &[f32], distances: &mut [f32]) {
        let groups = S::as_simd_f32s(&self.values).0.chunks_exact(self.columns);
        // A group stays in the cache while all the queries pass it.
        for (first, group) in (0..).step_by(lanes::<S>()).zip(groups) {
            for (query, row) in queries.chunks_exact(self.columns).zip(distances.chunks_exact_mut(self.count))
            {
                let group_distances = squared_distances_in_lanes(simd, query, group);
                match S::as_mut_simd_f32s(&mut row[first..]) {
                    ([whole_group, ..], _) => *whole_group = group_distances,
                    ([], rest) => simd.partial_store_f32s(rest, group_distances),
                }
            }
        }
    }
}

/// The squared distances between `a` and as many points as a SIMD vector has lanes, whose `columns` are one
/// vector each. They have the same bits as `DistanceKernel::direct_distance`, whose order of sums this follows, but
/// take a fraction of the time.
#[inline(always)]
fn squared_distances_in_lanes<S: pulp::Simd>(simd: S, a: &[f32], columns: &[S::f32s]) -> S::f32s {
    let (a_groups, a_rest) = a.as_chunks::<SIMD_LANES>();
    let (column_groups, rest_columns) = columns.as_chunks::<SIMD_LANES>();
    let mut sums = [simd.splat_f32s(0.0); SIMD_LANES];
    if !a_groups.is_empty() {
        for (a, columns) in a_groups.iter().zip(column_groups) {
            for index in 0..SIMD_LANES {
                sums[index] = add_squared_difference(simd, sums[index], a[index], columns[index]);
            }
        }
        // This is `sum_of_lanes`, for each point.
        for width in [8, 4, 2, 1] {
            for index in 0..width {
                sums[index] = simd.add_f32s(sums[index], sums[index + width]);
            }
        }
    }
    let mut sum = sums[0];
    for (&a, &column) in a_rest.iter().zip(rest_columns) {
        sum = add_squared_difference(simd, sum, a, column);
    }
    sum
}

#[inline(always)]
fn add_squared_difference<S: pulp::Simd>(simd: S, sum: S::f32s, a: f32, column: S::f32s) -> S::f32s {
    let difference = simd.sub_f32s(simd.splat_f32s(a), column);
    simd.add_f32s(sum, simd.mul_f32s(difference, difference))
}
