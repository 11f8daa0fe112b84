//! The last touches that make a solution one of the dual problem, as the kernel solver gives it.

use super::{Design, Problem, Solution};
use crate::data::dot;

impl Design<'_> {
    /// The duals of one function with a free intercept, made to sum to zero. If none of them is
    /// free, many intercepts are optimal, and the solution's moves to the middle one.
    pub fn settle(&self, problem: Problem, solution: &mut Solution) -> Vec<f64> {
        let mut duals = solution.duals.take().unwrap_or_else(|| vec![0.0; self.len()]);
        let is_free = |row: usize, dual| problem.loss.is_free(problem.targets[row], 0, dual);
        // A converged solve leaves so little that a free dual takes it all. Others shrink next.
        let mut excess = dot(&self.costs, &duals);
        let mass: f64 = self.costs.iter().zip(&duals).map(|(cost, dual)| cost * dual.abs()).sum();
        for only_free in [true, false] {
            for (row, dual) in duals.iter_mut().enumerate() {
                if excess.abs() <= 1e-14 * mass || only_free && !is_free(row, *dual) {
                    continue;
                }
                let far = if only_free { dual.signum() } else { *dual };
                let new = (*dual - excess / self.costs[row]).clamp(far.min(0.0), far.max(0.0));
                excess += self.costs[row] * (new - *dual);
                *dual = new;
            }
        }
        if !duals.iter().enumerate().any(|(row, &dual)| is_free(row, dual)) {
            let residual = |row: usize| problem.targets[row] - self.dot(row, &solution.point);
            let (rise, fall) =
                problem.extreme_rates((0..self.len()).map(residual).zip(duals.iter().copied()));
            if rise.is_finite() && fall.is_finite() {
                solution.point[self.span() - 1] += rise.midpoint(fall);
            }
        }
        duals
    }
}
