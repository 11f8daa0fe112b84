//! Dual coordinate descent with shrinking (Hsieh and others, ICML 2008).
//!
//! It keeps w = Σ cost·dual·x, and gives one row at a time, in random order, its best duals. Rows
//! that rest well inside a bound are set aside until the next full check of the gap.
//!
//! The constant is in every row, so a step that paid its full curvature would be short, and for a
//! free intercept none at all. Instead its weight is held near where it stood at the end of the
//! last pass, and follows the duals' sum at a lower rate: a proximal step.

mod classes;
mod sweep;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use self::classes::Contenders;
use super::referee::{Bounds, Referee};
use super::{Design, Loss, Operator, Problem, Solution};
use crate::Result;
use crate::data::dot;
use crate::runtime::Job;

/// The gap is checked at least once in this many visits for each row.
const VISITS_PER_CHECK: f64 = 10.0;
/// The rows between two looks at whether the job is cancelled.
const BATCH: usize = 256;
/// After this share of its budget, it gives up if it isn't on course to finish.
const TRIAL: f64 = 0.1;
/// A row is set aside if it is inside its bound by this share of the worst violation.
const SHRINKING: f64 = 0.3;
/// The intercept moves like a feature whose square is this share of the mean ‖x‖². With low costs
/// it is quicker: by this much if all duals changed by 1.
const INTERCEPT_RATE: f64 = 0.02;
const INTERCEPT_REACH: f64 = 30.0;

pub(super) struct Descent<'a> {
    design: &'a Design<'a>,
    problem: Problem<'a>,
    job: &'a Job<'a>,
    weights: Vec<f64>,
    /// Whether they are held feature by feature, as sparse rows read many classes', and not as a point.
    is_by_feature: bool,
    duals: Vec<f64>,
    /// Σ cost·dual for each function.
    imbalances: Vec<f64>,
    /// How far the constant's weight moves for a unit of imbalance.
    intercept_rate: f64,
    active: Vec<u32>,
    contenders: Contenders,
    /// A row whose violation is under the negative of this is set aside.
    threshold: f64,
    /// Σ cost·dual·aim, which is near twice the objective.
    attainment: f64,
}

impl<'a> Descent<'a> {
    /// Starts with no duals, from a `point` that is zero but for one function's intercept.
    pub fn new(
        design: &'a Design<'a>,
        problem: Problem<'a>,
        point: Vec<f64>,
        job: &'a Job<'a>,
    ) -> Self {
        let (n_rows, width) = (design.len(), problem.loss.width());
        let mean_norm = design.squared_norms.iter().sum::<f64>() / n_rows as f64;
        let square = mean_norm * (INTERCEPT_RATE + 4.0 / n_rows as f64)
            + INTERCEPT_REACH / design.costs.iter().sum::<f64>();
        let intercept_rate = match design.has_free_intercept {
            true => square,
            false => design.constant.min(square / design.constant),
        };
        Self {
            design,
            problem,
            job,
            weights: point,
            is_by_feature: width > 1 && design.is_thin(),
            duals: vec![0.0; width * n_rows],
            imbalances: vec![0.0; width],
            intercept_rate,
            active: (0..n_rows as u32).collect(),
            contenders: Contenders::all(problem),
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
        let (mut history, mut last_slack) = (Vec::new(), 0.0f64);
        loop {
            let check_at = budget.min(visits + VISITS_PER_CHECK);
            let mut is_settled = false;
            while visits < check_at && !is_settled && !referee.is_out_of_time() {
                self.active.shuffle(&mut random);
                let met = self.sweep()?;
                self.threshold = SHRINKING * met.violation;
                self.move_intercepts();
                visits += (met.visits + 8.0) / self.design.len() as f64;
                // The slack that a pass meets is about a pass out of date.
                let slack = met.slack * (met.slack / last_slack).clamp(0.01, 1.0);
                last_slack = met.slack;
                let objective = objective.unwrap_or(self.attainment / 2.0);
                is_settled = (met.slack == 0.0
                    || slack <= caution * referee.wanted_gap() * objective)
                    && referee
                        .wanted_violation()
                        .is_none_or(|wanted| met.violation <= caution * wanted / 2.0);
            }
            referee.count_step(f64::INFINITY);
            let (point, bounds, violation) = self.check(referee)?;
            if referee.judge(bounds, violation)? {
                best.point.clone_from(&point);
                best.duals = referee.wants_duals().then(|| self.duals.clone());
            }
            // At the pace of the latter half so far, would twice the budget do?
            let distance = (bounds.gap / bounds.objective / referee.wanted_gap()).ln();
            history.push((visits, distance));
            let (then, earlier) = history[(history.len() - 1) / 2];
            let reach = (earlier - distance) * (2.0 * budget - visits) / (visits - then);
            let is_hopeless = visits > TRIAL * budget && reach < distance;
            if referee.is_done || visits >= budget || is_hopeless {
                let is_useful = bounds.gap < 0.9 * bounds.objective;
                let solution = Solution { point, duals: Some(self.duals) };
                return Ok(is_useful.then_some(solution));
            }
            visits += 1.0;
            objective = Some(bounds.objective);
            if is_settled {
                caution *= (referee.wanted_gap() / bounds.relative_gap()).clamp(0.1, 0.7);
            }
        }
    }

    /// Where a function's weight of the constant is.
    #[inline(always)]
    fn constant_of(&self, function: usize) -> usize {
        let (span, width) = (self.design.span(), self.imbalances.len());
        if self.is_by_feature { (span - 1) * width + function } else { (function + 1) * span - 1 }
    }

    /// The objective's slope in a function's weight of the constant, if it has this `value`.
    fn intercept_slope(&self, function: usize, value: f64) -> f64 {
        let penalty = if self.design.has_free_intercept { 0.0 } else { value };
        penalty - self.design.constant * self.imbalances[function]
    }

    fn move_intercepts(&mut self) {
        for function in (0..self.imbalances.len()).filter(|_| self.design.constant > 0.0) {
            let at = self.constant_of(function);
            let slope = self.intercept_slope(function, self.weights[at]);
            self.weights[at] -= self.intercept_rate / self.design.constant * slope;
        }
    }

    /// The point, its bounds and its KKT violation. It chooses the active rows anew.
    fn check(&mut self, referee: &Referee) -> Result<(Vec<f64>, Bounds, f64)> {
        let (design, Problem { loss, targets }) = (self.design, self.problem);
        let (width, span) = (loss.width(), design.span());
        let point = match self.is_by_feature {
            true => {
                (0..width).flat_map(|j| self.weights[j..].iter().step_by(width)).copied().collect()
            }
            false => self.weights.clone(),
        };
        let (mut residuals, length) = (vec![0.0; self.duals.len()], design.block_length());
        let runs = (0..).step_by(length).zip(residuals.chunks_mut(length * width));
        self.job.map(runs, design.row_work() * self.duals.len() as f64, |(first, run)| {
            design.evaluate(first, &point, run)?;
            loss.subtract_from_aims(&targets[first..], run);
            Ok(())
        })?;

        // The bound may come from any duals, unless these are wanted.
        let is_free = design.has_free_intercept;
        let balanced = (is_free && !referee.wants_duals()).then(|| self.balanced());
        let balanced = balanced.flatten();
        let (mut losses, mut slacks) = (vec![0.0; design.len()], vec![0.0; design.len()]);
        let duals = balanced.as_ref().unwrap_or(&self.duals);
        loss.assess(targets, &residuals, duals, &mut losses, &mut slacks);
        let slack = dot(&design.costs, &slacks);

        let functions = point.chunks_exact(span);
        let penalized = functions.clone().map(|w| &w[..span - usize::from(is_free)]);
        let squared_norm: f64 = penalized.map(|w| dot(w, w)).sum();
        let intercepts = functions.map(|w| w[span - 1]).enumerate();
        let slopes = intercepts.map(|(j, value)| (self.intercept_slope(j, value), value));
        // ½‖gradient‖² plus the slack, as in Newton's method.
        let gap = match balanced {
            Some(_) => slack + referee.balancing_reach(self.imbalances[0]).powi(2) / 2.0,
            None if is_free => referee.widen(slack, slopes, (squared_norm.sqrt(), f64::INFINITY)),
            None => slack + slopes.map(|(slope, _)| slope * slope / 2.0).sum::<f64>(),
        };
        let bounds = Bounds { objective: squared_norm / 2.0 + dot(&design.costs, &losses), gap };

        self.choose_active(&residuals);
        let rows = residuals.into_iter().zip(self.duals.iter().copied());
        let rates = referee.wanted_violation().map(|_| self.problem.extreme_rates(rows));
        Ok((point, bounds, rates.map_or(0.0, |(rise, fall)| rise - fall)))
    }

    /// One function's duals, with the free ones of the heavier sign shrunk so that all sum to zero.
    fn balanced(&self) -> Option<Vec<f64>> {
        let (&[imbalance], Problem { loss, targets }) = (&self.imbalances[..], self.problem) else {
            return None;
        };
        let movable = |(&dual, &target): (&f64, &f64)| {
            if (dual * imbalance > 0.0) & loss.is_free(target, 0, dual) { dual } else { 0.0 }
        };
        let mut duals = Vec::from_iter(self.duals.iter().zip(targets).map(movable));
        let share = imbalance / dot(&self.design.costs, &duals);
        duals.iter_mut().zip(&self.duals).for_each(|(part, dual)| *part = dual - share * *part);
        (0.0..=1.0).contains(&share).then_some(duals)
    }

    fn choose_active(&mut self, residuals: &[f64]) {
        let (Problem { loss, targets }, width) = (self.problem, self.problem.loss.width());
        let rows = residuals.chunks_exact(width).zip(self.duals.chunks_exact(width));
        self.active.clear();
        for ((position, &target), (residuals, duals)) in (0..).zip(targets).zip(rows) {
            if loss.violation(target, residuals, duals) >= -self.threshold {
                self.active.push(position);
                if let Loss::Classes(_) = loss {
                    let row = (position as usize, target as usize);
                    self.contenders.choose(row, residuals, duals, self.threshold);
                }
            }
        }
    }
}
