//! The one loop, for one decision function.

mod measure;

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};

use super::order::EpochOrder;
use super::plateau::Plateau;
use super::tuning::{MAX_SLOPE, RATES_AT_ONCE, VALUES_AHEAD};
use super::weights::ScaledWeights;
use super::{Example, Examples, Schedule, SgdFunction, SgdOutcome, SgdProblem, zeros};
use crate::data::{Row, add_scaled};
use crate::error::{Error, Result};
use crate::runtime::{Job, Report, SolverKind, Status, simd};

/// Gives an example the target and the weight that it has for one function.
type Recoding<'a> = &'a dyn Fn(&Example) -> Example;

pub(crate) struct SgdSolver<'a, 'x> {
    problem: &'a SgdProblem,
    examples: &'a Examples<'x>,
    recode: Recoding<'a>,
    level: Level,
    schedule: Schedule,
    /// The factor on ‖w‖² in each step's objective. It is 0 for a penalty with an L1 part, which is
    /// measured after the epoch, and for passive-aggressive steps, which minimise the loss alone.
    norm_cost: f64,
    position: SgdPosition,
}

/// What a step changes.
struct SgdPosition {
    weights: ScaledWeights,
    intercept: f64,
    intercept_sum: f64,
    steps: u64,
    averaged: u64,
}

impl<'a, 'x> SgdSolver<'a, 'x> {
    /// Goes on from the `latest` function, and from the `average` so far if there is one.
    pub fn new(
        problem: &'a SgdProblem,
        examples: &'a Examples<'x>,
        recode: Recoding<'a>,
        latest: SgdFunction,
        average: Option<SgdFunction>,
    ) -> Result<Self> {
        let &SgdProblem { l1, l2, schedule, average_from, .. } = problem;
        let mut sum = zeros(average_from.map_or(0, |_| latest.weights.len()))?;
        let (mut intercept_sum, mut averaged) = (0.0, 0);
        if let Some(average) = average_from.and(average) {
            averaged = average.steps;
            add_scaled(&mut sum, averaged as f64, &average.weights);
            intercept_sum = averaged as f64 * average.intercept;
        }
        let SgdFunction { weights, intercept, steps } = latest;
        let weights = ScaledWeights::new(weights, sum, l1 > 0.0)?;
        let position = SgdPosition { weights, intercept, intercept_sum, steps, averaged };
        let norm_cost = if l1 > 0.0 || schedule.is_passive_aggressive() { 0.0 } else { 0.5 * l2 };
        Ok(Self { problem, examples, recode, level: simd::level()?, schedule, norm_cost, position })
    }

    /// Runs epochs until the stopping rule holds. They are this `share` of the job.
    pub fn run(mut self, seed: u32, share: f64, job: &Job) -> Result<SgdOutcome> {
        let &SgdProblem { max_epochs, tol, patience, .. } = self.problem;
        let examples = self.examples.all.iter().map(self.recode);
        let mut order = EpochOrder::new(examples.collect(), self.problem.shuffle.then_some(seed));
        let (mut plateau, mut objectives) = (Plateau::new(tol, patience), Vec::new());
        let status = if tol.is_some() { Status::IterationLimit } else { Status::Converged };
        let mut report =
            Report { solver: SolverKind::Sgd, status, gap: f64::INFINITY, ..Report::EMPTY };
        let can_diverge = self.overshoots();
        while report.iterations < max_epochs {
            let examples = order.next_epoch();
            report.objective = dispatch!(self.level, _simd => self.epoch(examples, job))?;
            report.iterations += 1;
            if !(self.position.weights.squared_norm() + self.position.intercept).is_finite() {
                return Err(Error::Diverged { epoch: report.iterations });
            }
            job.advance(share / max_epochs as f64);
            if self.problem.record_objective {
                objectives.push(self.objective());
            }
            let validates = !self.examples.held_out.is_empty();
            if plateau.is_reached(if validates { -self.score() } else { report.objective }) {
                let Some(lowered) = self.schedule.lowered() else {
                    report.status = Status::Converged;
                    break;
                };
                self.schedule = lowered;
            }
        }
        if can_diverge && self.is_far_worse_than_zero() {
            return Err(Error::Diverged { epoch: report.iterations });
        }
        job.advance(share * (1.0 - report.iterations as f64 / max_epochs as f64));
        let average = self.problem.average_from.map(|_| {
            let (weights, intercept) = self.position.model();
            SgdFunction { weights: weights.into_owned(), intercept, steps: self.position.averaged }
        });
        let SgdPosition { weights, intercept, steps, .. } = self.position;
        let latest = SgdFunction { weights: weights.into_settled().0, intercept, steps };
        Ok(SgdOutcome { latest, average, report, objectives })
    }

    /// Steps on `examples` in turn, and returns the objective as the steps met it.
    #[inline(always)]
    fn epoch(&mut self, examples: &[Example], job: &Job) -> Result<f64> {
        let rows = &self.examples.rows;
        let total = match (rows.dense_getter(), rows.sparse_getter()) {
            (Some(get), _) => self.steps(examples, get, job),
            (_, Some(get)) => self.steps(examples, get, job),
            _ => self.steps(
                examples,
                #[inline(always)]
                |row| rows.get(row),
                job,
            ),
        }?;
        self.position.weights.settle();
        let mut objective = total / self.examples.n_training() as f64;
        if self.problem.l1 > 0.0 && !self.schedule.is_passive_aggressive() {
            objective += self.penalty(self.position.weights.settled().0);
        }
        Ok(objective)
    }

    /// Returns the sum of the steps' objectives.
    #[inline(always)]
    fn steps<'r>(
        &mut self,
        examples: &[Example],
        get: impl Fn(usize) -> Row<'r>,
        job: &Job,
    ) -> Result<f64> {
        let features = self.examples.rows.features();
        let ahead = VALUES_AHEAD.div_ceil(features.row_size() + 16).min(examples.len());
        let mut later_examples = examples[ahead..].iter();
        let (mut rates, mut total) = ([0.0; RATES_AT_ONCE], 0.0);
        for block in examples.chunks(features.run_length().min(RATES_AT_ONCE)) {
            job.checkpoint()?;
            let first_step = self.position.steps;
            self.schedule.fill(self.problem.alpha, first_step, &mut rates[..block.len()]);
            for example in block {
                let later = later_examples.next().unwrap_or(example);
                if example.weight > 0.0 {
                    let rate = rates[(self.position.steps - first_step) as usize];
                    total += self.step(
                        example,
                        get(example.row as usize),
                        get(later.row as usize),
                        rate,
                    );
                }
            }
        }
        Ok(total)
    }

    /// Returns the example's objective before the step.
    #[inline(always)]
    fn step(&mut self, example: &Example, row: Row, later: Row, rate: f64) -> f64 {
        let at = &mut self.position;
        let product = at.weights.dot(row, later);
        let (prediction, keep) = (product + at.intercept, 1.0 - rate * self.problem.l2);
        // All that doesn't depend on the loss comes first, as the branch on it is unpredictable.
        let objective =
            self.problem.intercept_cost * at.intercept + self.norm_cost * at.weights.squared_norm();
        let keep = if keep > 0.0 { keep } else { 0.0 };
        at.weights.shrink(keep);
        if self.problem.intercept_cost != 0.0 {
            at.intercept -= self.problem.intercept_rate * rate * self.problem.intercept_cost;
        }

        let (loss, slope) = self.problem.loss.at(example.target, prediction);
        if slope != 0.0 {
            let step = self.step_length(example, rate, loss, slope);
            self.position.weights.add(step, row, keep * product, example.squared_norm);
            self.position.intercept += self.problem.intercept_rate * step;
        }
        let at = &mut self.position;
        if self.problem.l1 > 0.0 {
            at.weights.truncate(rate * self.problem.l1, row);
        }
        at.steps += 1;
        if self.problem.average_from.is_some_and(|first| at.steps >= first) {
            at.weights.count_in_average();
            at.intercept_sum += at.intercept;
            at.averaged += 1;
        }
        objective + example.weight * loss
    }

    /// The multiple of a row with this loss and slope to add to the weights.
    #[inline(always)]
    fn step_length(&self, example: &Example, rate: f64, loss: f64, slope: f64) -> f64 {
        let &Example { weight, squared_norm, .. } = example;
        match (self.schedule, self.problem.loss.unbounded_curvature()) {
            (Schedule::PassiveAggressive { .. }, _) if squared_norm == 0.0 => 0.0,
            (Schedule::PassiveAggressive { .. }, _) => {
                -weight * slope * rate.min(loss / squared_norm)
            }
            (Schedule::SoftPassiveAggressive { .. }, _) => {
                -weight * slope * loss / (squared_norm + 0.5 / rate)
            }
            // This schedule starts with long steps, and has no rate that the user could lower.
            (Schedule::Optimal, Some(_)) => {
                -weight * rate / self.relative_step(example, rate).max(1.0) * slope
            }
            (_, Some(_)) => -weight * rate * slope.clamp(-MAX_SLOPE, MAX_SLOPE),
            (_, None) => -weight * rate * slope,
        }
    }

    /// The length of a step on a squared loss, in units of the way to its row's least loss.
    #[inline(always)]
    fn relative_step(&self, example: &Example, rate: f64) -> f64 {
        let curvature = self.problem.loss.unbounded_curvature().unwrap_or(0.0);
        rate * curvature * example.weight * (example.squared_norm + self.problem.intercept_rate)
    }
}

impl SgdPosition {
    /// The weights and intercept that predict, between epochs.
    fn model(&self) -> (Cow<'_, [f64]>, f64) {
        let ((latest, sum), count) = (self.weights.settled(), self.averaged as f64);
        match self.averaged {
            0 => (latest.into(), self.intercept),
            _ => (sum.iter().map(|sum| sum / count).collect(), self.intercept_sum / count),
        }
    }
}
