//! The Cholesky factorisation on one thread. With more, faer's bits depend on their number.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{MatMut, Par};

/// Replaces a lower triangle, stored by columns, with its factor. Tells whether it has one.
pub(super) fn cholesky(lower: &mut [f64], size: usize) -> bool {
    cholesky_in_place(MatMut::from_column_major_slice_mut(lower, size, size))
}

/// The same for a `matrix` that may be part of a larger one.
pub(super) fn cholesky_in_place(matrix: MatMut<f64>) -> bool {
    let (size, (no_ridge, params)) = (matrix.nrows(), Default::default());
    let scratch = llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, params);
    let mut scratch = MemBuffer::new(scratch);
    llt::factor::cholesky_in_place(matrix, no_ridge, Par::Seq, MemStack::new(&mut scratch), params)
        .is_ok()
}
