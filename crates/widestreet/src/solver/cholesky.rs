//! The Cholesky factorisation, on one thread so that its bits don't depend on their number.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{MatMut, Par};

/// Replaces a lower triangle, stored by columns, with its factor. Tells whether it has one.
pub(super) fn cholesky(lower: &mut [f64], size: usize) -> bool {
    let (no_ridge, params) = Default::default();
    let scratch = llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, params);
    let (matrix, mut scratch) =
        (MatMut::from_column_major_slice_mut(lower, size, size), MemBuffer::new(scratch));
    llt::factor::cholesky_in_place(matrix, no_ridge, Par::Seq, MemStack::new(&mut scratch), params)
        .is_ok()
}
