//! The penalty ½ wᵀKw on the coefficients of landmarks, whose kernel matrix is K = LLᵀ.
//!
//! That is the usual penalty on Lᵀw, the weights of the *whitened* features L⁻¹x. Whitening every
//! row would cost as much as the whole fit, so only the gradient is, to measure it.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, MatRef, Par};

use super::tuning::{LANDMARK_RIDGE, MIN_LANDMARK_RIDGE};
use crate::data::dot;
use crate::error::{Error, Result};
use crate::solver::cholesky::cholesky;

pub(crate) struct PenaltyMatrix {
    size: usize,
    matrix: Vec<f64>,
    factor: Vec<f64>,
}

impl PenaltyMatrix {
    /// Takes the whole kernel matrix of `size` landmarks.
    pub fn new(mut matrix: Vec<f64>, size: usize) -> Result<Self> {
        for value in matrix.iter_mut().step_by(size + 1) {
            *value += if value.is_normal() { LANDMARK_RIDGE * *value } else { 1.0 };
        }
        let mut factor = matrix.clone();
        if cholesky(&mut factor, size) {
            Ok(Self { size, matrix, factor })
        } else {
            Err(Error::Overflow)
        }
    }

    /// How much further the objective could fall without the ridge, from the optimum `point` that
    /// it has with it. That is a lot if the kernel values are huge, and their differences matter.
    pub fn ridge_cost(mut self, point: &[f64]) -> f64 {
        let diagonal = Vec::from_iter(self.matrix.iter().copied().step_by(self.size + 1));
        let ridge_gradient = Vec::from_iter(
            diagonal.iter().zip(point).map(|(entry, weight)| LANDMARK_RIDGE * entry * weight),
        );
        let mut ridge = MIN_LANDMARK_RIDGE;
        while ridge < LANDMARK_RIDGE {
            self.factor.copy_from_slice(&self.matrix);
            let factor = (1.0 + ridge) / (1.0 + LANDMARK_RIDGE);
            self.factor.iter_mut().step_by(self.size + 1).for_each(|entry| *entry *= factor);
            if cholesky(&mut self.factor, self.size) {
                return (dot(&ridge_gradient, point) + self.whitened_square(&ridge_gradient)) / 2.0;
            }
            ridge *= 10.0;
        }
        f64::INFINITY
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
