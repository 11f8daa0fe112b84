//! Bounds on the rounding errors of a gradient, and the gap that they leave certain.

use super::problem::PerGroup;
use super::state::{Extremes, State, drift_of, gap, nonzero};
use super::{Problem, Solution};
use crate::kernel::{KernelMatrix, Reuse};
use crate::runtime::simd::Real;
use crate::runtime::{Report, SolverKind, Status};
use crate::{Error, Result};

/// The share of the tolerance that the descent aims for. The rest is left for rounding errors.
pub(super) const GOAL_SHARE: f64 = 0.8;
/// The entries that are recomputed to audit the bounds.
const AUDITED: usize = 8;
/// The bounds are widened until they are this many times the errors that were seen.
const AUDIT_MARGIN: f64 = 2.0;

/// A solve under way.
pub(super) struct Attempt<'a> {
    pub problem: &'a Problem,
    pub state: State,
    /// Bounds on the gradient's errors, not counting the state's drift.
    pub errors: Vec<f64>,
    pub tol: f64,
}

impl Attempt<'_> {
    pub fn absorb_drift<T: Real>(&mut self, search: &dyn KernelMatrix<T>) {
        let drift = std::mem::take(&mut self.state.drift);
        for (i, error) in (0..).zip(&mut self.errors) {
            *error = (error.powi(2) + search.rounding(i).error.powi(2) * drift).sqrt();
        }
    }

    /// Recomputes the entries of the gradient that might be violating more than they seem to.
    pub fn settle_doubts(&mut self, exact: &dyn KernelMatrix<f64>) -> Result<()> {
        let len = self.state.len();
        let mut settled = vec![false; len];
        let mut doubtful: Vec<u32> = (0..len as u32).step_by(len.div_ceil(AUDITED)).collect();
        let extremes = self.state.extremes();
        let width = self.tol.max(gap(&extremes) / GOAL_SHARE);
        loop {
            doubtful.iter().for_each(|&i| settled[i as usize] = true);
            for (group, extremes) in self.state.groups().zip(extremes.iter()) {
                // Where all variables can move one way only, the extreme itself is the multiplier.
                let width =
                    if (extremes.rising - extremes.falling).is_finite() { width } else { 0.0 };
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
            if widening <= 1.0 {
                return Ok(());
            }
            (0..len).filter(|&i| !settled[i]).for_each(|i| self.errors[i] *= widening);
            doubtful.clear();
        }
    }

    /// Recomputes the gradient of the support if its errors could put the objective off by more
    /// than the share `tol`, as they can at a large C.
    pub fn settle_objective(&mut self, exact: &dyn KernelMatrix<f64>, tol: f64) -> Result<()> {
        let beta = &self.state.beta;
        let terms = beta.iter().zip(&self.errors).map(|(beta, error)| (beta * error).powi(2));
        let size = (self.dot(&self.problem.linear) + self.dot(&self.state.gradient)).abs();
        if terms.sum::<f64>().sqrt() > tol * size {
            let support =
                Vec::from_iter((0..beta.len() as u32).filter(|&i| beta[i as usize] != 0.0));
            self.recompute(exact, &support)?;
        }
        Ok(())
    }

    fn dot(&self, values: &[f64]) -> f64 {
        self.state.beta.iter().zip(values).map(|(beta, value)| beta * value).sum()
    }

    /// Computes entries of the gradient afresh. Returns the largest ratio of an error to its bound.
    pub fn recompute(&mut self, exact: &dyn KernelMatrix<f64>, targets: &[u32]) -> Result<f64> {
        let beta = self.state.beta.iter().copied();
        let (sources, weights) = nonzero((0..beta.len() as u32).zip(beta));
        let sums = exact.accumulate(&sources, &weights, targets, Reuse::Unlikely)?;
        let root_drift = drift_of(exact, &sources, &weights).sqrt();
        let mut worst = 0.0f64;
        for (&target, sum) in targets.iter().zip(sums) {
            let i = target as usize;
            let gradient = Some(self.problem.linear[i] - sum)
                .filter(|g| g.is_finite())
                .ok_or(Error::Overflow)?;
            let error = exact.rounding(target).error * root_drift + f64::EPSILON * gradient.abs();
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
    pub fn certain_gap(&self) -> f64 {
        let wider = |a: Extremes, b: Extremes| Extremes {
            rising: a.rising.max(b.rising),
            falling: a.falling.min(b.falling),
        };
        let groups =
            self.state.groups().filter_map(|group| group.map(|i| self.worst_case(i)).reduce(wider));
        gap(&groups.collect::<PerGroup<_>>())
    }

    pub fn finish(self, status: Status, iterations: u64) -> Solution {
        let state = &self.state;
        let (linear, gradient) = (self.dot(&self.problem.linear), self.dot(&state.gradient));
        let objective = -0.5 * (linear + gradient);
        Solution {
            report: Report {
                solver: SolverKind::Smo,
                status,
                iterations,
                objective,
                gap: self.certain_gap(),
            },
            multipliers: state.multipliers(&state.free(), &state.extremes()),
            squared_norm: linear - gradient,
            beta: self.state.beta,
            gradient: self.state.gradient,
            errors: self.errors,
        }
    }
}
