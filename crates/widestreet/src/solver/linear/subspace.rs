//! Few dense rows with many features, in the coordinates of the space that they span.
//!
//! Under the L2 penalty the optimal weights lie in that space. With XXᵀ = LLᵀ, the rows of L have
//! the same products as those of X, so they pose the same problem with as many features as rows.
//! Forming XXᵀ can lose digits, so a solution is only a candidate until it is judged on X.

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatMut, MatRef, Par};
use ndarray::Array2;

use super::gram::add_strip;
use super::metric::cholesky;
use super::operator::add_parts;
use super::{Design, Goal, Operator, Penalty, Problem, Solution, Solver};
use crate::data::{Rows, Values};
use crate::runtime::Job;
use crate::{Features, Result, Stopping};

/// Added to the diagonal, relative to it, as rows may depend on each other.
const JITTER: f64 = 1e-12;
/// The features that are gathered for one matrix product.
const BATCH: usize = 256;
/// A candidate is solved to this share of the tolerance.
const ACCURACY: f64 = 0.5;

pub(super) struct Subspace {
    /// L, row by row.
    coordinates: Array2<f64>,
}

impl Subspace {
    /// There is none if the products overflow.
    pub fn new(design: &Design, job: &Job) -> Result<Option<Self>> {
        let (n, n_features) = (design.len(), design.span() - 1);
        let (firsts, mut lower) =
            (Vec::from_iter((0..n_features).step_by(BATCH)), vec![0.0; n * n]);
        // Understating the work keeps the threads' own sums smaller than the rows.
        let work = (n * BATCH * n.min(96)) as f64;
        add_parts(&firsts, &mut lower, work, job, &|firsts, sum| {
            let mut gathered = Vec::with_capacity(n * BATCH);
            for &first in firsts {
                let columns = first..n_features.min(first + BATCH);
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
            *square += (JITTER * *square).max(f64::MIN_POSITIVE);
        }
        Ok(cholesky(&mut lower, n).then(|| {
            let entry = |(row, column)| if column <= row { lower[column * n + row] } else { 0.0 };
            Self { coordinates: Array2::from_shape_fn((n, n), entry) }
        }))
    }

    /// A candidate for `design` with its duals, and the steps that it took.
    pub fn solve(
        &self,
        design: &Design,
        problem: Problem,
        stopping: Stopping,
        job: &Job,
    ) -> Result<(Solution, u64)> {
        let (n, features, mut copy) = (design.len(), Features::from(&self.coordinates), None);
        let (rows, costs) = (Rows::new(&features, &mut copy), design.costs.clone());
        let small = Design::new(rows, (0..n).collect(), costs, design.intercept(), job)?;
        let rule = (Stopping { tol: ACCURACY * stopping.tol, ..stopping }, Goal::GapWithDuals);
        let solver = Solver::new(&small, (problem.loss, Penalty::L2), (rule, 1), job)?;
        let (Solution { point: mut small, duals }, report) =
            solver.solve(problem.targets, None, 0.0)?;

        // w = XᵀL⁻ᵀv
        let all = self.coordinates.as_slice().expect("it was made row by row");
        let mut point = vec![0.0; problem.loss.width() * design.span()];
        for (v, w) in small.chunks_exact_mut(n + 1).zip(point.chunks_exact_mut(design.span())) {
            let column = MatMut::from_column_major_slice_mut(&mut v[..n], n, 1);
            solve_upper_triangular_in_place(
                MatRef::from_column_major_slice(all, n, n),
                column,
                Par::Seq,
            );
            design.add_rows(&Vec::from_iter((0..).zip(v[..n].iter().copied())), w)?;
            w[design.span() - 1] = v[n];
        }
        Ok((Solution { point, duals }, report.iterations))
    }
}
