//! Few dense rows with many features, in the coordinates of the space that they span.
//!
//! Under the L2 penalty the optimal weights lie in that space. With XXᵀ = LLᵀ, the rows of L have
//! the same products as those of X, so they pose the same problem with as many features as rows.
//! Forming XXᵀ can lose digits, so a solution is only a candidate until it is checked on X.

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatMut, MatRef, Par};
use ndarray::Array2;

use super::design::Design;
use super::gram::add_strip;
use super::operator::{Operator, add_parts};
use super::tuning::{DEPENDENCE_RIDGE, FEATURES_AT_ONCE};
use crate::data::{Features, Rows, Values};
use crate::error::Result;
use crate::runtime::Job;
use crate::solver::cholesky::cholesky;

pub(super) struct Subspace {
    /// L, row by row.
    coordinates: Array2<f64>,
}

impl Subspace {
    /// There is none if the products overflow.
    pub fn new(design: &Design, job: &Job) -> Result<Option<Self>> {
        let (n, n_features) = (design.len(), design.dim() - 1);
        let (firsts, mut lower) =
            (Vec::from_iter((0..n_features).step_by(FEATURES_AT_ONCE)), vec![0.0; n * n]);
        // Understating the work keeps the threads' own sums smaller than the rows.
        let work = (n * FEATURES_AT_ONCE * n.min(96)) as f64;
        add_parts(&firsts, &mut lower, work, job, &|firsts, sum| {
            let mut gathered = Vec::with_capacity(n * FEATURES_AT_ONCE);
            for &first in firsts {
                let columns = first..n_features.min(first + FEATURES_AT_ONCE);
                gathered.clear();
                for position in 0..n {
                    match design.row(position).values {
                        Values::F32(x) => {
                            gathered.extend(x[columns.clone()].iter().map(|&x| f64::from(x)));
                        }
                        Values::F64(x) => gathered.extend(&x[columns.clone()]),
                    }
                }
                add_strip(sum, 0, 1.0, MatRef::from_row_major_slice(&gathered, n, columns.len()));
                job.checkpoint()?;
            }
            Ok(())
        })?;
        for square in lower.iter_mut().step_by(n + 1) {
            *square += (DEPENDENCE_RIDGE * *square).max(f64::MIN_POSITIVE);
        }
        Ok(cholesky(&mut lower, n).then(|| {
            let entry = |(row, column)| if column <= row { lower[column * n + row] } else { 0.0 };
            Self { coordinates: Array2::from_shape_fn((n, n), entry) }
        }))
    }

    /// Calls `solve` with the rows of `design` in these coordinates.
    pub fn with_design<R>(
        &self,
        design: &Design,
        job: &Job,
        solve: impl FnOnce(&Design) -> Result<R>,
    ) -> Result<R> {
        let (features, mut copy) = (Features::from(&self.coordinates), None);
        let (rows, costs) = (Rows::new(&features, &mut copy), design.costs.clone());
        solve(&Design::new(rows, (0..design.len()).collect(), costs, design.intercept(), job)?)
    }

    /// The point of `design` that a `reduced` one stands for: w = XᵀL⁻ᵀv for each function.
    pub fn lift(&self, design: &Design, mut reduced: Vec<f64>) -> Result<Vec<f64>> {
        let (n, all) = (design.len(), self.coordinates.as_slice().expect("it was made row by row"));
        let mut point = vec![0.0; reduced.len() / (n + 1) * design.dim()];
        for (v, w) in reduced.chunks_exact_mut(n + 1).zip(point.chunks_exact_mut(design.dim())) {
            let column = MatMut::from_column_major_slice_mut(&mut v[..n], n, 1);
            solve_upper_triangular_in_place(
                MatRef::from_column_major_slice(all, n, n),
                column,
                Par::Seq,
            );
            design.add_rows(&Vec::from_iter((0..).zip(v[..n].iter().copied())), w)?;
            w[design.dim() - 1] = v[n];
        }
        Ok(point)
    }
}
