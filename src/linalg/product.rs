//! A safe, single-threaded matrix product. Callers split the work, at places that do not depend on
//! the number of cores.

/// A borrowed matrix, or its transpose.
#[derive(Clone, Copy)]
pub struct MatrixView<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<'a> MatrixView<'a> {
    /// The whole rows of `columns` values that `values` holds.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns as isize, 1] }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}

/// Writes `left * right` into `out`, row after row.
pub fn multiply(left: MatrixView<'_>, right: MatrixView<'_>, out: &mut [f32]) {
    let ([rows, inner], [right_rows, columns]) = (left.shape, right.shape);
    assert!(inner == right_rows && out.len() == rows * columns, "the shapes must agree");
    // SAFETY: a `View`'s shape and strides stay inside its slice by construction, `out` was just
    // checked to hold rows x columns values, and as a unique borrow it overlaps neither input.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            out.as_mut_ptr(),
            1,
            columns as isize,
            false,
            left.values.as_ptr(),
            left.strides[1],
            left.strides[0],
            right.values.as_ptr(),
            right.strides[1],
            right.strides[0],
            0.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
