//! A problem and its solution, apart from the rows.

use super::design::Design;
use super::loss::Loss;
use crate::data::dot;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PenaltyNorm {
    /// ‖w‖₁
    L1,
    /// ½‖w‖²
    L2,
}

/// The loss and the targets for the rows of a [`Design`].
#[derive(Clone, Copy)]
pub(crate) struct LinearProblem<'a> {
    pub loss: Loss,
    pub targets: &'a [f64],
}

/// Where a solve starts or ends.
pub(crate) struct LinearSolution {
    /// The weights of each function in turn, each followed by that of the constant.
    pub point: Vec<f64>,
    /// In units of each row's cost. They are returned unless the criterion is the gap alone.
    pub duals: Option<Vec<f64>>,
}

impl LinearSolution {
    pub(super) fn at(point: Vec<f64>) -> Self {
        Self { point, duals: None }
    }
}

impl LinearProblem<'_> {
    /// The intercept to start from, and the typical size of the residuals there. That is zero if
    /// they cost nothing.
    pub(super) fn initial_intercept_and_spread(self, has_free_intercept: bool) -> (f64, f64) {
        let scalar = match self.loss {
            Loss::Scalar(scalar) if !scalar.one_sided => scalar,
            _ => return (0.0, 1.0),
        };
        let (targets, count) = (self.targets.iter().copied(), self.targets.len() as f64);
        let least = targets.clone().fold(f64::INFINITY, f64::min);
        let most = targets.clone().fold(least, f64::max);
        if let Some(intercept) = scalar.costless_intercept(least, most, has_free_intercept) {
            return (intercept, 0.0);
        }
        let intercept = if has_free_intercept { targets.clone().sum::<f64>() / count } else { 0.0 };
        (intercept, targets.map(|target| (target - intercept).abs()).sum::<f64>() / count)
    }

    /// m(α) and M(α) as in the kernel solver, given each row's residual and dual: the largest slope
    /// of the dual objective where a dual can rise, and the smallest where one can fall. The KKT
    /// violation is their difference.
    pub(super) fn kkt_extremes(self, rows: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
        let Loss::Scalar(scalar) = self.loss else { return (0.0, 0.0) };
        let mut targets = self.targets.iter();
        rows.fold((f64::NEG_INFINITY, f64::INFINITY), |(most, least), (residual, dual)| {
            let (rise, fall) =
                scalar.dual_slopes(*targets.next().expect("each row has one"), residual, dual);
            (if rise > most { rise } else { most }, if fall < least { fall } else { least })
        })
    }
}

impl Design<'_> {
    /// The duals of one function with a free intercept, made to sum to zero as the kernel solver's
    /// do. If none of them is free, many intercepts are optimal, and the solution takes the middle
    /// one.
    pub fn feasible_duals(
        &self,
        problem: LinearProblem,
        solution: &mut LinearSolution,
    ) -> Vec<f64> {
        let mut duals = solution.duals.take().unwrap_or_else(|| vec![0.0; self.len()]);
        let is_free = |row: usize, dual| problem.loss.is_free(problem.targets[row], 0, dual);
        // After convergence one free dual can absorb the whole excess. Failing that, others shrink.
        let mut excess = dot(&self.costs, &duals);
        let total: f64 = self.costs.iter().zip(&duals).map(|(cost, dual)| cost * dual.abs()).sum();
        for only_free in [true, false] {
            for (row, dual) in duals.iter_mut().enumerate() {
                if excess.abs() <= 1e-14 * total || only_free && !is_free(row, *dual) {
                    continue;
                }
                let limit = if only_free { dual.signum() } else { *dual };
                let new = (*dual - excess / self.costs[row]).clamp(limit.min(0.0), limit.max(0.0));
                excess += self.costs[row] * (new - *dual);
                *dual = new;
            }
        }
        if !duals.iter().enumerate().any(|(row, &dual)| is_free(row, dual)) {
            let residual = |row: usize| problem.targets[row] - self.dot(row, &solution.point);
            let (rise, fall) =
                problem.kkt_extremes((0..self.len()).map(residual).zip(duals.iter().copied()));
            if rise.is_finite() && fall.is_finite() {
                solution.point[self.dim() - 1] += rise.midpoint(fall);
            }
        }
        duals
    }
}
