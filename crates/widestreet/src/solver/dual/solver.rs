//! The precision rule: search in `f32`, and vouch for the result in `f64`.
//!
//! Each entry of the gradient carries a bound on its rounding error. After a descent, the entries
//! that their bounds leave in doubt are recomputed in `f64`, and so are a few others, as an audit
//! of the bounds. If the gap is then too wide, the descent goes on from the corrected gradient: it
//! has little way to go, so it adds little error. Where that doesn't help, and for tiny problems,
//! the search itself runs in `f64`.

use super::Problem;
use super::attempt::{Attempt, GOAL_SHARE};
use super::budget::Budget;
use super::descent::{Descent, Scope};
use super::merge::Merger;
use super::problem::PerGroup;
use super::state::{Move, State};
use crate::kernel::{KernelMatrix, MAX_TINY_ROWS, Matrices, Reuse};
use crate::runtime::simd::Real;
use crate::runtime::{Report, Status, Stopping};
use crate::{Error, Result};

/// Where a solve starts. It need not be feasible.
pub(crate) enum Start<'a> {
    Point(Vec<f64>),
    /// The solution of a problem with the same K and p, whose gradient is reused.
    Solution(&'a Solution),
    /// Another problem with the same K, and its solution.
    Neighbour(&'a Problem, &'a Solution),
}

/// A [`Start`], once it has been carried over to the problem at hand.
enum Origin<'a> {
    Point(Vec<f64>),
    Solution(&'a Solution),
}

pub(crate) struct Solution {
    pub beta: Vec<f64>,
    /// p − Kβ
    pub gradient: Vec<f64>,
    /// A bound on the error of each entry of the gradient.
    pub(super) errors: Vec<f64>,
    /// The gradient that the free variables of each group share.
    pub multipliers: PerGroup<f64>,
    /// βᵀKβ
    pub squared_norm: f64,
    pub report: Report,
}

/// Solves problems over one kernel matrix, within one budget.
pub(crate) struct Solver<'a> {
    pub matrices: Matrices<'a>,
    budget: Budget,
}

impl<'a> Solver<'a> {
    /// `share` is this solver's part in the job's progress.
    pub fn new(matrices: Matrices<'a>, stopping: Stopping, share: f64) -> Self {
        Self { matrices, budget: Budget::new(stopping, share) }
    }

    pub fn solve(self, problem: &Problem, start: Start) -> Result<Solution> {
        self.solve_in_units(problem, start, |_| 1.0)
    }

    /// Solves to the tolerance times a `unit` that depends on the solution itself, such as the
    /// width of the street. It stalls if the unit is zero, and must not read single variables.
    pub fn solve_in_units(
        self,
        problem: &Problem,
        start: Start,
        unit: impl Fn(&Solution) -> f64,
    ) -> Result<Solution> {
        let carried;
        let origin = match start {
            Start::Point(point) => Origin::Point(point),
            Start::Solution(solution) => Origin::Solution(solution),
            Start::Neighbour(old, solution) => {
                carried = solution.carry_over(old, problem);
                Origin::Solution(&carried)
            }
        };
        let Some(merger) = Merger::new(problem, self.matrices.originals) else {
            return self.refine(problem, origin, &unit);
        };
        let shrunk;
        let start = match origin {
            Origin::Point(point) => Origin::Point(merger.add_up(&point)),
            Origin::Solution(solution) => {
                shrunk = merger.shrink(solution);
                Origin::Solution(&shrunk)
            }
        };
        let merged = merger.problem();
        let solution = self.matrices.with_submatrix(&merger.leaders, |matrices| {
            Solver { matrices, budget: self.budget }.refine(&merged, start, &unit)
        })?;
        Ok(merger.expand(&merged, solution))
    }

    fn refine(
        mut self,
        problem: &Problem,
        start: Origin,
        unit: &dyn Fn(&Solution) -> f64,
    ) -> Result<Solution> {
        let mut solution = self.solve_to(problem, start, self.budget.stopping.tol)?;
        loop {
            let (wanted, Report { status, gap, .. }) =
                (self.budget.stopping.tol * unit(&solution), solution.report);
            if status != Status::Converged || gap <= wanted {
                return Ok(solution);
            }
            // The unit is only as good as the solution, so the two are refined together.
            solution = self.solve_to(
                problem,
                Origin::Solution(&solution),
                (0.9 * wanted).max(0.03 * gap),
            )?;
        }
    }

    fn solve_to(&mut self, problem: &Problem, start: Origin, tol: f64) -> Result<Solution> {
        let zeros = || vec![0.0; problem.len()];
        let (mut point, beta, gradient, errors) = match start {
            Origin::Point(point) => (point, zeros(), problem.linear.clone(), zeros()),
            Origin::Solution(old) => {
                (old.beta.clone(), old.beta.clone(), old.gradient.clone(), old.errors.clone())
            }
        };
        problem.make_feasible(&mut point, &gradient);
        let (lower, upper, split) = (problem.lower.clone(), problem.upper.clone(), problem.split);
        let state =
            State { beta, gradient, drift: 0.0, lower, upper, split, level: self.matrices.level };
        let mut attempt = Attempt { problem, state, errors, tol };

        let everything = Vec::from_iter(0..problem.len() as u32);
        let (start, exact) =
            (Move { variables: &everything, values: &point }, self.matrices.in_f64);
        let ending = if let Some(narrow) = self.matrices.in_f32 {
            attempt.state.apply(narrow, start, &everything, Reuse::Unlikely)?;
            match self.converge(narrow, &mut attempt) {
                Ok(Status::Stalled) => attempt
                    .recompute(exact, &everything)
                    .and_then(|_| self.converge(exact, &mut attempt)),
                ending => ending,
            }
        } else {
            attempt.state.apply(exact, start, &everything, Reuse::Unlikely)?;
            self.converge(exact, &mut attempt)
        };
        let status = match ending {
            Err(Error::Cancelled) => Status::Cancelled,
            ending => ending?,
        };
        self.budget.mark_done(1.0, self.matrices.job);
        Ok(attempt.finish(status, self.budget.steps))
    }

    /// Descends and checks in turn, for as long as that narrows the gap.
    fn converge<T: Real>(
        &mut self,
        search: &dyn KernelMatrix<T>,
        attempt: &mut Attempt,
    ) -> Result<Status> {
        let exact = self.matrices.in_f64;
        let mut last_gap = f64::INFINITY;
        loop {
            let halt = self.descend(search, attempt);
            attempt.state.snap_to_bounds();
            attempt.absorb_drift(search);
            let halt = halt?;
            attempt.settle_doubts(exact)?;
            if T::IS_F32 && halt.is_none() {
                attempt.settle_objective(exact, self.budget.stopping.tol)?;
            }
            let gap = attempt.certain_gap();
            if gap <= attempt.tol {
                return Ok(Status::Converged);
            }
            if halt.is_some() || gap > 0.8 * last_gap {
                return Ok(halt.unwrap_or(Status::Stalled));
            }
            last_gap = gap;
        }
    }

    fn descend<T: Real>(
        &mut self,
        search: &dyn KernelMatrix<T>,
        attempt: &mut Attempt,
    ) -> Result<Option<Status>> {
        let (state, goal) = (&mut attempt.state, GOAL_SHARE * attempt.tol);
        let scope = Scope { search, exact: self.matrices.in_f64, is_whole: true };
        let mut descent = Descent::new(search, self.matrices, &mut self.budget)?;
        descent.run(scope, state, goal)?;
        if self.matrices.wants_optimum && state.len() <= MAX_TINY_ROWS && descent.halt.is_none() {
            descent.polish(scope, state, goal)?;
        }
        Ok(descent.halt)
    }
}
