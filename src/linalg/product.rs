//! A safe, single-threaded matrix product. Callers split the work between threads, at boundaries that do not
//! depend on the number of cores, so that results are the same on any number.

use std::ops::Range;

/// A borrowed matrix, or its transpose.
#[derive(Clone, Copy)]
pub struct MatrixView<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<'a> MatrixView<'a> {
    /// Views `values` as rows of `columns` values each. An incomplete last row is left out.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns as isize, 1] }
    }

    /// Views only these columns.
    #[cfg_attr(not(feature = "models"), expect(dead_code, reason = "only the pretrained models use it"))]
    pub fn columns(mut self, range: Range<usize>) -> Self {
        assert!(!range.is_empty(), "the view must have a column");
        assert!(range.end <= self.shape[1], "the columns must be inside the matrix");
        self.values = &self.values[range.start * self.strides[1] as usize..];
        self.shape[1] = range.len();
        self
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}

/// Writes `left * right` into `out`, row after row.
pub fn multiply(left: MatrixView<'_>, right: MatrixView<'_>, out: &mut [f32]) {
    let [rows, inner] = left.shape;
    let [right_rows, columns] = right.shape;
    assert_eq!(inner, right_rows, "the shapes must agree");
    assert_eq!(out.len(), rows * columns, "the output must have the size of the product");
    // SAFETY: a `MatrixView`'s shape and strides stay inside its slice by construction, `out` was just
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_of_some_columns_multiplies_only_those() {
        let view = MatrixView::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3);
        let mut product = [0.0; 2];
        multiply(view.columns(1..3), MatrixView::new(&[4.0, 5.0], 1), &mut product);
        assert_eq!(product, [23.0, 50.0]);
    }
}
