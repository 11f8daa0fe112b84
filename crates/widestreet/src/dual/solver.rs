//! The precision rule: search in `f32`, and vouch for the result in `f64`.
//!
//! Each entry of the gradient carries a bound on its rounding error. After a descent, the entries
//! that their bounds leave in doubt are recomputed in `f64`, and so are a few others, as an audit
//! of the bounds. If the gap is then too wide, the descent goes on from the corrected gradient: it
//! has little way to go, so it adds little error. Where that doesn't help, and for tiny problems,
//! the search itself runs in `f64`.

use super::descent::{Descent, Scope};
use super::state::{Extremes, Move, State, drift_of, gap};
use super::{Problem, Report, Status, Stopping, knob};
use crate::kernel::{KernelMatrix, Matrices, Reuse};
use crate::runtime::Job;
use crate::runtime::simd::Real;
use crate::{Error, Result};

/// Problems of up to this many variables run in `f64` and end with an exact solve.
pub(super) const TINY: usize = 200;
/// The share of the tolerance that the descent aims for. The rest is left for rounding errors.
const GOAL_SHARE: f64 = 0.8;
/// The entries that are recomputed to audit the bounds.
const AUDITED: usize = 8;
/// The bounds are widened until they are this many times the errors that were seen.
const AUDIT_MARGIN: f64 = 2.0;

/// Where a solve starts. It need not be feasible.
pub(crate) enum Start<'a> {
    Point(Vec<f64>),
    /// The solution of a problem with the same K and p, whose gradient is reused.
    Solution(&'a Solution),
}

pub(crate) struct Solution {
    pub beta: Vec<f64>,
    /// p − Kβ
    pub gradient: Vec<f64>,
    /// A bound on the error of each entry of the gradient.
    errors: Vec<f64>,
    /// The gradient that the free variables of each group share.
    pub multipliers: Vec<f64>,
    pub report: Report,
}

/// What a solver has used, and may still use.
pub(super) struct Budget {
    pub steps: u64,
    stopping: Stopping,
    /// This solver's share of the job, and the part of that which it has reported as done.
    share: f64,
    done: f64,
    widest_gap: f64,
}

impl Budget {
    pub fn steps_left(&self) -> u64 {
        self.stopping.max_iter.map_or(u64::MAX, |limit| limit.saturating_sub(self.steps))
    }

    /// The limit that has been reached, if any. Time can't run out before the first block.
    pub fn exhausted(&self, job: &Job) -> Option<Status> {
        let late =
            self.steps > 0 && self.stopping.max_time.is_some_and(|limit| job.elapsed() >= limit);
        (self.steps_left() == 0)
            .then_some(Status::IterationLimit)
            .or(late.then_some(Status::TimeLimit))
    }

    /// The gap tends to fall at a steady rate on a logarithmic scale.
    pub fn show_progress(&mut self, gap: f64, job: &Job) {
        self.widest_gap = self.widest_gap.max(gap);
        self.mark_done(
            (self.widest_gap / gap).ln() / (self.widest_gap / self.stopping.tol).ln(),
            job,
        );
    }

    fn mark_done(&mut self, done: f64, job: &Job) {
        if done > self.done {
            job.advance(self.share * (done.min(1.0) - self.done));
            self.done = done.min(1.0);
        }
    }
}

/// Solves problems over one kernel matrix, within one budget.
pub(crate) struct Solver<'a> {
    pub matrices: Matrices<'a>,
    budget: Budget,
}

/// A solve under way.
struct Attempt<'a> {
    problem: &'a Problem,
    state: State,
    /// Bounds on the gradient's errors, not counting the state's drift.
    errors: Vec<f64>,
    tol: f64,
}

impl<'a> Solver<'a> {
    /// `share` is this solver's part in the job's progress.
    pub fn new(matrices: Matrices<'a>, stopping: Stopping, share: f64) -> Self {
        Self { matrices, budget: Budget { steps: 0, stopping, share, done: 0.0, widest_gap: 0.0 } }
    }

    pub fn solve(&mut self, problem: &Problem, start: Start) -> Result<Solution> {
        self.solve_to(problem, start, self.budget.stopping.tol)
    }

    /// Solves to the tolerance times a `unit` that depends on the solution itself, such as the
    /// width of the street. It stalls if the unit is zero.
    pub fn solve_in_units(
        &mut self,
        problem: &Problem,
        start: Start,
        unit: impl Fn(&Solution) -> f64,
    ) -> Result<Solution> {
        let mut solution = self.solve(problem, start)?;
        loop {
            let (wanted, Report { status, gap, .. }) =
                (self.budget.stopping.tol * unit(&solution), solution.report);
            if status != Status::Converged || gap <= wanted {
                return Ok(solution);
            }
            // The unit is only as good as the solution, so the two are refined together.
            solution =
                self.solve_to(problem, Start::Solution(&solution), (0.9 * wanted).max(0.03 * gap))?;
        }
    }

    fn solve_to(&mut self, problem: &Problem, start: Start, tol: f64) -> Result<Solution> {
        let zeros = vec![0.0; problem.len()];
        let (mut point, beta, gradient, errors) = match start {
            Start::Point(point) => (point, zeros.clone(), problem.linear.clone(), zeros),
            Start::Solution(old) => {
                (old.beta.clone(), old.beta.clone(), old.gradient.clone(), old.errors.clone())
            }
        };
        problem.make_feasible(&mut point, &gradient);
        let Problem { lower, upper, split, .. } = problem.clone();
        let state =
            State { beta, gradient, drift: 0.0, lower, upper, split, level: self.matrices.level };
        let mut attempt = Attempt { problem, state, errors, tol };

        let everything = Vec::from_iter(0..problem.len() as u32);
        let (start, exact) = (Move { variables: &everything, values: &point }, self.matrices.exact);
        let ending = if let Some(narrow) = self.matrices.narrow.filter(|_| problem.len() > TINY) {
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
        let exact = self.matrices.exact;
        let mut last_gap = f64::INFINITY;
        loop {
            let halt = self.descend(search, attempt);
            attempt.absorb_drift(search);
            let halt = halt?;
            attempt.settle_doubts(exact)?;
            let gap = attempt.certain_gap();
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!(
                    "certain {gap:.5} steps {} t {:?}",
                    self.budget.steps,
                    self.matrices.job.elapsed()
                );
            }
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
        let scope = Scope { search, exact: self.matrices.exact, is_whole: true };
        let mut descent = Descent::new(search, self.matrices, &mut self.budget)?;
        descent.run(scope, state, goal)?;
        if state.len() <= TINY && descent.halt.is_none() {
            descent.polish(scope, state, goal)?;
        }
        Ok(descent.halt)
    }
}

impl Attempt<'_> {
    fn absorb_drift<T: Real>(&mut self, search: &dyn KernelMatrix<T>) {
        let drift = std::mem::take(&mut self.state.drift);
        for (i, error) in (0..).zip(&mut self.errors) {
            *error = (error.powi(2) + search.rounding(i).as_target.powi(2) * drift).sqrt();
        }
    }

    /// Recomputes the entries of the gradient that might be violating more than they seem to.
    fn settle_doubts(&mut self, exact: &dyn KernelMatrix<f64>) -> Result<()> {
        let len = self.state.len();
        let mut settled = vec![false; len];
        let mut doubtful: Vec<u32> = (0..len as u32).step_by(len.div_ceil(AUDITED)).collect();
        let extremes = self.state.extremes();
        let width = self.tol.max(gap(&extremes) / GOAL_SHARE);
        loop {
            doubtful.iter().for_each(|&i| settled[i as usize] = true);
            for (group, extremes) in self.state.groups().zip(&extremes) {
                let (bottom, top) =
                    (extremes.middle() - width / 2.0, extremes.middle() + width / 2.0);
                for i in group {
                    let Extremes { rising, falling } = self.worst_case(i);
                    if (rising > top || falling < bottom)
                        && !std::mem::replace(&mut settled[i], true)
                    {
                        doubtful.push(i as u32);
                    }
                }
            }
            if doubtful.is_empty() {
                return Ok(());
            }
            doubtful.sort_unstable();
            let widening = AUDIT_MARGIN * self.recompute(exact, &doubtful)?;
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!("recomputed {} ratio {:.3}", doubtful.len(), widening / AUDIT_MARGIN);
            }
            if widening <= 1.0 {
                return Ok(());
            }
            (0..len).filter(|&i| !settled[i]).for_each(|i| self.errors[i] *= widening);
            doubtful.clear();
        }
    }

    /// Computes entries of the gradient afresh. Returns the largest ratio of an error to its bound.
    fn recompute(&mut self, exact: &dyn KernelMatrix<f64>, targets: &[u32]) -> Result<f64> {
        let support = (0..).zip(self.state.beta.iter().copied()).filter(|&(_, beta)| beta != 0.0);
        let (sources, weights): (Vec<u32>, Vec<f64>) = support.unzip();
        let sums = exact.accumulate(&sources, &weights, targets, Reuse::Unlikely)?;
        let root_drift = drift_of(exact, &sources, &weights).sqrt();
        let mut worst = 0.0f64;
        for (&target, sum) in targets.iter().zip(sums) {
            let i = target as usize;
            let gradient = Some(self.problem.linear[i] - sum)
                .filter(|g| g.is_finite())
                .ok_or(Error::Overflow)?;
            let error =
                exact.rounding(target).as_target * root_drift + f64::EPSILON * gradient.abs();
            worst = worst.max((gradient - self.state.gradient[i]).abs() / (self.errors[i] + error));
            (self.state.gradient[i], self.errors[i]) = (gradient, error);
        }
        Ok(worst)
    }

    /// The extremes of one variable, with its error at its worst.
    #[inline]
    fn worst_case(&self, i: usize) -> Extremes {
        let (gradient, error) = (self.state.gradient[i], self.errors[i]);
        Extremes {
            rising: if self.state.can_rise(i) { gradient + error } else { f64::NEG_INFINITY },
            falling: if self.state.can_fall(i) { gradient - error } else { f64::INFINITY },
        }
    }

    /// An upper bound on the true gap.
    fn certain_gap(&self) -> f64 {
        let wider = |a: Extremes, b: Extremes| Extremes {
            rising: a.rising.max(b.rising),
            falling: a.falling.min(b.falling),
        };
        let groups =
            self.state.groups().filter_map(|group| group.map(|i| self.worst_case(i)).reduce(wider));
        gap(&groups.collect::<Vec<_>>())
    }

    fn finish(self, status: Status, iterations: u64) -> Solution {
        let state = &self.state;
        let terms = state.beta.iter().zip(&state.gradient).zip(&self.problem.linear);
        let objective =
            -0.5 * terms.map(|((beta, gradient), linear)| beta * (gradient + linear)).sum::<f64>();
        Solution {
            report: Report { status, iterations, objective, gap: self.certain_gap() },
            multipliers: state.multipliers(&state.free(), &state.extremes()),
            beta: self.state.beta,
            gradient: self.state.gradient,
            errors: self.errors,
        }
    }
}
