//! Rows that lie far from zero, such as times since 1970.
//!
//! Their products have few digits left for what tells them apart. A hyperplane with a free
//! intercept, or a ball, moves with its rows, so it is fitted around one of them and moved back.

use ndarray::{Array2, ArrayView1};

use super::tuning::{FAR_FROM_ZERO, MAX_SPARE_WEIGHTS, ORIGIN_CANDIDATES};
use crate::data::{Features, Matrix, Sample, SparseMatrix, dot};
use crate::error::Result;
use crate::model::{Machine, MachineParts};
use crate::runtime::check_memory;

/// A typical row.
pub(super) struct LocalOrigin(pub Vec<f64>);

impl LocalOrigin {
    /// There is none if zero will do, or if `n_functions` weight vectors would take too much room.
    pub fn find(Sample { features: x, rows, .. }: &Sample, n_functions: usize) -> Option<Self> {
        let room = MAX_SPARE_WEIGHTS.max(rows.len() * x.row_size());
        if x.n_columns().saturating_mul(n_functions) > room {
            return None;
        }
        let seen = rows.iter().copied().step_by(rows.len().div_ceil(ORIGIN_CANDIDATES));
        let mut scratch = Vec::new();
        let sizes = seen.clone().map(|row| {
            let values = x.stored_values(row, &mut scratch);
            (dot(values, values), row)
        });
        let (size, typical) = median(sizes)?;
        let origin = Self(x.dense_row(typical, &mut scratch).to_vec());
        let distances = seen.map(|row| (origin.squared_distance(x, row, &mut scratch), row));
        let (spread, _) = median(distances.filter(|&(distance, _)| distance > 0.0))?;
        (size.is_finite() && size > FAR_FROM_ZERO * FAR_FROM_ZERO * spread).then_some(origin)
    }

    fn squared_distance(&self, x: &Features, row: usize, scratch: &mut Vec<f64>) -> f64 {
        x.dense_row(row, scratch).iter().zip(&self.0).map(|(x, at)| (x - at).powi(2)).sum()
    }

    /// All rows of `x`, as seen from here.
    pub fn subtract_from(&self, x: &Features) -> Result<Matrix> {
        let mut scratch = Vec::new();
        if !x.is_sparse() {
            check_memory(size_of::<f64>() * x.n_rows() * x.n_columns())?;
            let mut moved = Array2::zeros(x.shape());
            for (row, mut moved) in moved.outer_iter_mut().enumerate() {
                moved.assign(&ArrayView1::from(x.dense_row(row, &mut scratch)));
            }
            return Ok(Matrix::Dense(moved - ArrayView1::from(&self.0)));
        }
        let mut moved = SparseMatrix::with_columns(x.n_columns());
        for row in 0..x.n_rows() {
            let values = x.dense_row(row, &mut scratch).iter().zip(&self.0).map(|(x, at)| x - at);
            moved.push_row(|push| {
                values.enumerate().filter(|it| it.1 != 0.0).for_each(|(at, value)| push(at, value));
            });
        }
        Ok(Matrix::Sparse(moved))
    }

    /// Makes hyperplanes that were fitted around here take the rows as they were.
    pub fn move_back(&self, weights: &Array2<f64>, intercepts: &mut [f64]) {
        for (weights, intercept) in weights.outer_iter().zip(intercepts) {
            *intercept -= weights.iter().zip(&self.0).map(|(w, at)| w * at).sum::<f64>();
        }
    }

    /// The same for a machine with the linear kernel, given the rows `x` as they were. It keeps its
    /// weights, since a sum of such rows has lost too many digits.
    pub fn move_machine_back(&self, machine: &Machine, x: &Features) -> MachineParts {
        let mut parts = machine.parts().clone();
        let weights = parts.weights.get_or_insert_with(|| machine.summed_weights());
        self.move_back(weights, &mut parts.intercepts);
        MachineParts { support_vectors: x.select_rows(&parts.support), ..parts }
    }
}

/// The row with the middle value.
fn median(rows: impl Iterator<Item = (f64, usize)>) -> Option<(f64, usize)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.get(rows.len() / 2).copied()
}
