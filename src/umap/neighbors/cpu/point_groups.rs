//! Computes a tile of squared distances from the differences, with one SIMD lane for each reference.
//!
//! Data of few columns takes this route, and so do rows that dot products cannot rank. So does sparse data, such as
//! a one-hot category of many values: a column in which both points equal the centre adds 0, and is skipped.

use crate::umap::neighbors::distance_kernel::SIMD_LANES;
use crate::umap::neighbors::space::PointSet;

/// Skipping columns beats dot products if a group of points differs from the centre in under one column in this many.
const SPARSE_COLUMN_RATIO: usize = 8;

/// Whether a sample of `points` equals the centre in so many columns that skipping those is the quickest search.
pub fn is_sparse(points: PointSet<'_>) -> bool {
    let columns = points.space.columns;
    let mut sample = vec![0.0; SIMD_LANES * columns];
    for (index, point) in sample.chunks_mut(columns).enumerate() {
        points.write(index * points.len() / SIMD_LANES, point);
    }
    let mut sets = ColumnSets::default();
    sets.load(&sample, &points.space.centre, SIMD_LANES);
    let differing: u32 = sets.get(0).iter().map(|word| word.count_ones()).sum();
    (SIMD_LANES + differing as usize) * SPARSE_COLUMN_RATIO < columns
}

/// For each group of points, a bit set of the columns in which any of them differs from the centre. The columns
/// after the last whole multiple of `SIMD_LANES` are left out, since they are never skipped.
#[derive(Default)]
pub struct ColumnSets {
    words: Vec<u64>,
    words_per_set: usize,
}

impl ColumnSets {
    /// Replaces the sets with one for each `group_size` of `points`, which are rows as long as `centre`.
    #[inline(always)]
    pub fn load(&mut self, points: &[f32], centre: &[f32], group_size: usize) {
        let columns = centre.len();
        self.words_per_set = columns.div_ceil(64);
        self.words.clear();
        self.words.resize((points.len() / columns).div_ceil(group_size) * self.words_per_set, 0);
        for (index, point) in points.chunks(columns).enumerate() {
            let set = &mut self.words[index / group_size * self.words_per_set..];
            let parts = point.as_chunks::<SIMD_LANES>().0.iter().zip(centre.as_chunks::<SIMD_LANES>().0);
            for (first, (values, centre)) in (0..).step_by(SIMD_LANES).zip(parts) {
                let bits = (0..SIMD_LANES)
                    .fold(0, |bits, lane| bits | u16::from(values[lane] != centre[lane]) << lane);
                set[first / 64] |= u64::from(bits) << (first % 64);
            }
        }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.words_per_set..][..self.words_per_set]
    }
}

/// Points in groups of one for each SIMD lane. Each group is stored by column.
#[derive(Default)]
pub struct PointGroups {
    values: Vec<f32>,
    columns: usize,
    count: usize,
    /// If the points are sparse, the columns in which each group differs from the centre.
    group_columns: ColumnSets,
}

const fn lanes<S: pulp::Simd>() -> usize {
    size_of::<S::f32s>() / size_of::<f32>()
}

impl PointGroups {
    /// Replaces the points with `points`, which are rows of `columns` values. `sparse_centre` is given if they are sparse.
    #[inline(always)]
    pub fn load<S: pulp::Simd>(&mut self, points: &[f32], columns: usize, sparse_centre: Option<&[f32]>) {
        let lanes = lanes::<S>();
        if let Some(centre) = sparse_centre {
            self.group_columns.load(points, centre, lanes);
        }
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

    /// Writes a row of `distances` for each of `queries`. `query_columns` is given if the points are sparse.
    #[inline(always)]
    pub fn write_distances<S: pulp::Simd>(
        &self,
        simd: S,
        queries: &[f32],
        query_columns: Option<&ColumnSets>,
        distances: &mut [f32],
    ) {
        let groups = S::as_simd_f32s(&self.values).0.chunks_exact(self.columns);
        // A group stays in the cache while all the queries pass it.
        for (group_index, group) in groups.enumerate() {
            let first = group_index * lanes::<S>();
            let rows = queries.chunks_exact(self.columns).zip(distances.chunks_exact_mut(self.count));
            for (query_index, (query, row)) in rows.enumerate() {
                // Each arm completes its own sums, so that the dense ones can stay in registers.
                let group_distances = match query_columns {
                    Some(sets) => {
                        let sets = [sets.get(query_index), self.group_columns.get(group_index)];
                        squared_distances_in_lanes(
                            simd,
                            query,
                            group,
                            sparse_partial_sums(simd, query, group, sets),
                        )
                    }
                    None => squared_distances_in_lanes(simd, query, group, partial_sums(simd, query, group)),
                };
                match S::as_mut_simd_f32s(&mut row[first..]) {
                    ([whole_group, ..], _) => *whole_group = group_distances,
                    ([], rest) => simd.partial_store_f32s(rest, group_distances),
                }
            }
        }
    }
}

/// The partial sums of the squared distances between `a` and as many points as a SIMD vector has lanes, whose
/// `columns` are one vector each. The columns after the last whole multiple of `SIMD_LANES` are not in them.
#[inline(always)]
fn partial_sums<S: pulp::Simd>(simd: S, a: &[f32], columns: &[S::f32s]) -> [S::f32s; SIMD_LANES] {
    let mut sums = [simd.splat_f32s(0.0); SIMD_LANES];
    for (a, columns) in a.as_chunks::<SIMD_LANES>().0.iter().zip(columns.as_chunks::<SIMD_LANES>().0) {
        for index in 0..SIMD_LANES {
            sums[index] = add_squared_difference(simd, sums[index], a[index], columns[index]);
        }
    }
    sums
}

/// The same bits as `partial_sums`, from only the columns that are in either of two sets.
#[inline(always)]
fn sparse_partial_sums<S: pulp::Simd>(
    simd: S,
    a: &[f32],
    columns: &[S::f32s],
    sets: [&[u64]; 2],
) -> [S::f32s; SIMD_LANES] {
    let mut sums = [simd.splat_f32s(0.0); SIMD_LANES];
    for (word_index, (left, right)) in sets[0].iter().zip(sets[1]).enumerate() {
        let mut bits = left | right;
        while bits != 0 {
            let column = 64 * word_index + bits.trailing_zeros() as usize;
            let sum = &mut sums[column % SIMD_LANES];
            *sum = add_squared_difference(simd, *sum, a[column], columns[column]);
            bits &= bits - 1;
        }
    }
    sums
}

/// Completes the squared distances from their partial `sums`. They have the same bits as
/// `DistanceKernel::direct_distance`, whose order of sums this follows, but take a fraction of the time.
#[inline(always)]
fn squared_distances_in_lanes<S: pulp::Simd>(
    simd: S,
    a: &[f32],
    columns: &[S::f32s],
    mut sums: [S::f32s; SIMD_LANES],
) -> S::f32s {
    let (a_groups, a_rest) = a.as_chunks::<SIMD_LANES>();
    let (_, rest_columns) = columns.as_chunks::<SIMD_LANES>();
    if !a_groups.is_empty() {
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
