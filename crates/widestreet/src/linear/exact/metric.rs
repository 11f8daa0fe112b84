//! The penalty ½ wᵀKw on the coefficients of landmarks, whose kernel matrix is K = LLᵀ.
//!
//! That is the usual penalty on Lᵀw, the weights of the *whitened* features L⁻¹x. Whitening every
//! row would cost as much as the whole fit, so only the gradient is, to measure it.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, MatRef, Par};

use crate::data::dot;
use crate::{Error, Result};

/// Added to the diagonal, relative to it, since close landmarks make K singular.
const RIDGE: f64 = 1e-8;

pub(crate) struct Metric {
    size: usize,
    matrix: Vec<f64>,
    factor: Vec<f64>,
}

impl Metric {
    /// Takes the whole kernel matrix of `size` landmarks.
    pub fn new(mut matrix: Vec<f64>, size: usize) -> Result<Self> {
        for value in matrix.iter_mut().step_by(size + 1) {
            *value += if value.is_normal() { RIDGE * *value } else { 1.0 };
        }
        let mut factor = matrix.clone();
        if cholesky(&mut factor, size) {
            Ok(Self { size, matrix, factor })
        } else {
            Err(Error::Overflow)
        }
    }

    pub fn column(&self, index: usize) -> &[f64] {
        &self.matrix[index * self.size..][..self.size]
    }

    /// Sets the start of `image` to K times the start of `vector`.
    pub(super) fn apply(&self, vector: &[f64], image: &mut [f64]) {
        for (image, column) in image.iter_mut().zip(self.matrix.chunks_exact(self.size)) {
            *image = dot(column, vector);
        }
    }

    /// ‖L⁻¹g‖², for the start g of `gradient`.
    pub(super) fn whitened_square(&self, gradient: &[f64]) -> f64 {
        let (size, mut whitened) = (self.size, gradient[..self.size].to_vec());
        let factor = MatRef::from_column_major_slice(&self.factor, size, size);
        let column = MatMut::from_column_major_slice_mut(&mut whitened, size, 1);
        solve_lower_triangular_in_place(factor, column, Par::Seq);
        dot(&whitened, &whitened)
    }
}

/// Replaces a lower triangle with its Cholesky factor, and tells whether it has one.
pub(super) fn cholesky(lower: &mut [f64], size: usize) -> bool {
    let (exact, params) = Default::default();
    let scratch = llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, params);
    let (matrix, mut scratch) =
        (MatMut::from_column_major_slice_mut(lower, size, size), MemBuffer::new(scratch));
    llt::factor::cholesky_in_place(matrix, exact, Par::Seq, MemStack::new(&mut scratch), params)
        .is_ok()
}
