//! Dual coordinate descent with shrinking (Hsieh and others, ICML 2008).
//!
//! It keeps w = Σ cost·dual·x, and gives one row at a time, in random order, its best duals. Rows
//! that rest well inside a bound are set aside until the next full check of the gap.
//!
//! A free intercept needs duals that sum to zero. An augmented Lagrangian sees to that: within a
//! pass the intercept acts as a penalised one, and after it the penalty is centred anew.

use fearless_simd::dispatch;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::referee::{Bounds, Referee};
use super::{Design, Loss, Operator, Problem, Solution};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;

/// The gap is checked at least once in this many visits for each row.
const VISITS_PER_CHECK: f64 = 10.0;
/// The rows between two looks at whether the job is cancelled.
const ROWS_PER_CHECKPOINT: usize = 512;
/// After this many visits for each row, it gives up if it isn't on course to finish.
const TRIAL_VISITS: f64 = 30.0;
/// A row is set aside if it is inside its bound by this share of the worst violation.
const SHRINKING: f64 = 0.3;
/// A free intercept moves like a feature whose square is this share of the mean ‖x‖².
const INTERCEPT_RATE: f64 = 0.02;

pub(super) struct Descent<'a> {
    design: &'a Design<'a>,
    problem: Problem<'a>,
    job: &'a Job<'a>,
    /// Unlike a point, it holds all functions' weights of each feature together.
    weights: Vec<f64>,
    duals: Vec<f64>,
    /// Σ cost·dual for each function.
    imbalances: Vec<f64>,
    /// How far the constant's weight moves for a unit of imbalance.
    intercept_rate: f64,
    active: Vec<u32>,
    /// A row whose violation is under the negative of this is set aside.
    threshold: f64,
    /// Σ cost·dual·aim, which is near twice the objective.
    attainment: f64,
}

impl<'a> Descent<'a> {
    pub fn new(design: &'a Design<'a>, problem: Problem<'a>, job: &'a Job<'a>) -> Self {
        let (n_rows, width) = (design.len(), problem.loss.width());
        let mean_norm = design.squared_norms.iter().sum::<f64>() / n_rows as f64;
        let free_rate = mean_norm * (INTERCEPT_RATE + 4.0 / n_rows as f64);
        Self {
            design,
            problem,
            job,
            weights: vec![0.0; width * design.span()],
            duals: vec![0.0; width * n_rows],
            imbalances: vec![0.0; width],
            intercept_rate: if design.has_free_intercept { free_rate } else { design.constant },
            active: (0..n_rows as u32).collect(),
            threshold: f64::INFINITY,
            attainment: 0.0,
        }
    }

    /// Goes on until the referee is done, or it has visited each row `budget` times on average.
    /// Returns where it got to, if that is a better start than none.
    pub fn solve(
        mut self,
        budget: f64,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<Option<Solution>> {
        // The order only changes the path to the optimum, so it needs no seed of the user's.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut visits, mut objective, mut caution) = (0.0, None, 1.0);
        let (width, span) = (self.problem.loss.width(), self.design.span());
        self.weights[width * (span - 1)] = best.point[span - 1];
        let mut history = Vec::new();
        loop {
            let check_at = budget.min(visits + VISITS_PER_CHECK);
            let mut is_settled = false;
            while visits < check_at && !is_settled && !referee.is_out_of_time() {
                self.active.shuffle(&mut random);
                visits += (self.active.len() + 8) as f64 / self.design.len() as f64;
                let (slack, violation) = self.sweep()?;
                let objective = objective.unwrap_or(self.attainment / 2.0);
                is_settled = slack <= caution * referee.wanted_gap() * objective
                    && referee
                        .wanted_violation()
                        .is_none_or(|wanted| violation <= caution * wanted / 2.0);
            }
            referee.count_step(f64::INFINITY);
            let (bounds, violation) = self.check(referee)?;
            if referee.judge(bounds, violation)? {
                best.point = self.point();
                best.duals = referee.wanted_violation().map(|_| self.duals.clone());
            }
            // At the pace of the latter half so far, would twice the budget do?
            let distance = (bounds.gap / bounds.objective / referee.wanted_gap()).ln();
            history.push((visits, distance));
            let (then, earlier) = history[(history.len() - 1) / 2];
            let reach = (earlier - distance) * (2.0 * budget - visits) / (visits - then);
            let is_hopeless = visits > TRIAL_VISITS && reach < distance;
            if referee.is_done || visits >= budget || is_hopeless {
                let is_useful = bounds.gap < 0.9 * bounds.objective;
                return Ok(
                    is_useful.then(|| Solution { point: self.point(), duals: Some(self.duals) })
                );
            }
            visits += 1.0;
            objective = Some(bounds.objective);
            if is_settled {
                caution *= (referee.wanted_gap() / bounds.relative_gap()).clamp(0.1, 0.7);
            }
        }
    }

    /// Visits the active rows. Returns the slack and the largest violation that it met.
    fn sweep(&mut self) -> Result<(f64, f64)> {
        let (mut slack, mut worst) = (0.0, 0.0f64);
        let visited = std::mem::take(&mut self.active);
        let mut scratch = vec![0.0; 2 * self.problem.loss.width()];
        for positions in visited.chunks(ROWS_PER_CHECKPOINT) {
            dispatch!(self.design.level, _simd => for (index, &position) in positions.iter().enumerate() {
                let later = positions[(index + 2).min(positions.len() - 1)] as usize;
                // Naming the loss lets the compiler drop the loops over one function.
                let (row_slack, violation) = match self.problem.loss {
                    Loss::Band(band) => self.visit(Loss::Band(band), [position as usize, later], &mut [0.0; 2]),
                    loss => self.visit(loss, [position as usize, later], &mut scratch),
                };
                (slack, worst) = (slack + row_slack, worst.max(violation));
                if violation >= -self.threshold {
                    self.active.push(position);
                }
            });
            self.job.checkpoint()?;
        }
        self.threshold = SHRINKING * worst;
        if self.design.has_free_intercept {
            let first = self.weights.len() - self.imbalances.len();
            add_scaled(&mut self.weights[first..], self.intercept_rate, &self.imbalances);
        }
        Ok((slack, worst))
    }

    /// Gives one row its best duals. Returns the slack and the violation that it had.
    #[inline(always)]
    fn visit(
        &mut self,
        loss: Loss,
        [position, later]: [usize; 2],
        scratch: &mut [f64],
    ) -> (f64, f64) {
        let (design, width, target) = (self.design, loss.width(), self.problem.targets[position]);
        let (residuals, new) = scratch.split_at_mut(width);
        self.find_residuals(loss, [position, later], residuals);
        let duals = &mut self.duals[position * width..][..width];
        let violation = loss.violation(target, residuals, duals);
        if violation <= 0.0 {
            return (0.0, violation);
        }
        let (cost, mut slack) = (design.costs[position], [0.0]);
        loss.assess(&[target], residuals, duals, &mut [0.0], &mut slack);
        let curvature = design.squared_norms[position] + design.constant * self.intercept_rate;
        loss.respond(1.0 / (cost * curvature).max(1e-100), &[target], duals, residuals, new);
        for (function, (dual, slot)) in duals.iter_mut().zip(&mut *new).enumerate() {
            (*dual, *slot) = (*slot, cost * (*slot - *dual));
            self.attainment += *slot * loss.aim(target, function);
        }
        let (row, changes) = (design.row(position), &*new);
        let (weights, constants) = self.weights.split_at_mut(width * (design.span() - 1));
        match *changes {
            [change] => row.add_to(change, weights),
            _ => row.for_each(
                #[inline(always)]
                |column, x| add_scaled(&mut weights[column * width..], x, changes),
            ),
        }
        add_scaled(constants, self.intercept_rate, changes);
        add_scaled(&mut self.imbalances, 1.0, changes);
        (cost * slack[0], violation)
    }

    /// Meanwhile the `later` row is brought into the cache.
    #[inline(always)]
    fn find_residuals(&self, loss: Loss, [position, later]: [usize; 2], residuals: &mut [f64]) {
        let (row, width) = (self.design.row(position), loss.width());
        let (weights, constants) = self.weights.split_at(width * (self.design.span() - 1));
        for (function, (residual, weight)) in residuals.iter_mut().zip(constants).enumerate() {
            *residual =
                loss.aim(self.problem.targets[position], function) - self.design.constant * weight;
        }
        match residuals {
            [residual] => *residual -= row.dot_and_prefetch(weights, self.design.row(later)),
            _ => row.for_each(
                #[inline(always)]
                |column, x| add_scaled(residuals, -x, &weights[column * width..][..width]),
            ),
        }
    }

    fn point(&self) -> Vec<f64> {
        let width = self.problem.loss.width();
        (0..width)
            .flat_map(|function| self.weights[function..].iter().step_by(width))
            .copied()
            .collect()
    }

    /// Measures the gap and the KKT violation over all rows, and chooses the active ones anew.
    fn check(&mut self, referee: &Referee) -> Result<(Bounds, f64)> {
        let (design, Problem { loss, targets }) = (self.design, self.problem);
        let (span, width, n_rows) = (design.span(), loss.width(), design.len());
        let mut residuals = vec![0.0; self.duals.len()];
        let runs = (0..)
            .step_by(ROWS_PER_CHECKPOINT)
            .zip(residuals.chunks_mut(ROWS_PER_CHECKPOINT * width));
        self.job.map(runs, design.row_work() * self.duals.len() as f64, |(first, run)| {
            dispatch!(design.level, _simd => for (position, row) in (first..).zip(run.chunks_exact_mut(width)) {
                self.find_residuals(loss, [position; 2], row);
            });
            Ok(())
        })?;
        let (mut losses, mut slacks) = (vec![0.0; n_rows], vec![0.0; n_rows]);
        loss.assess(targets, &residuals, &self.duals, &mut losses, &mut slacks);

        let rows = (0..).zip(targets).zip(residuals.chunks(width).zip(self.duals.chunks(width)));
        let active = rows.filter(|&((_, &y), (r, a))| loss.violation(y, r, a) >= -self.threshold);
        self.active = active.map(|((position, _), _)| position).collect();

        let n_free = if design.has_free_intercept { width } else { 0 };
        let (penalized, free) = self.weights.split_at(width * span - n_free);
        let squared_norm = dot(penalized, penalized);
        let intercepts = self.imbalances.iter().copied().zip(free.iter().copied());
        let slack = dot(&design.costs, &slacks);
        let bounds = Bounds {
            objective: squared_norm / 2.0 + dot(&design.costs, &losses),
            gap: referee.widen(slack, intercepts, squared_norm.sqrt()),
        };
        let (rise, fall) =
            self.problem.extreme_rates(residuals.into_iter().zip(self.duals.iter().copied()));
        Ok((bounds, rise - fall))
    }
}
