//! A proximal Newton method for the squared hinge loss with the penalty ‖w‖₁.
//!
//! Each step minimises the loss's quadratic model plus the penalty over a working set: the weights
//! that aren't zero, and the zeros that most want to move. The lower bound comes from the duals,
//! scaled down until no feature's pull exceeds its penalty.

use super::blocks::{RowBlocks, Sums};
use super::columns::Columns;
use super::hessian::Hessian;
use super::in_memory::InMemory;
use super::lasso::{Effort, Lasso, violation};
use super::referee::{Bounds, Referee};
use super::{Design, Operator, Solution, line};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;

/// The working set takes in as many zeros as there are other weights, and at least this many.
const MIN_ENTRANTS: usize = 1000;
/// How far each model's violation must fall, and the most rounds to spend on it. A dense model is
/// cheap to solve closely, next to a pass over the rows.
const DENSE_EFFORT: (f64, usize) = (1e-4, 50);
const FACTORED_EFFORT: (f64, usize) = (0.1, 20);

pub(super) struct ProximalNewton<'a> {
    pub design: &'a Design<'a>,
    pub blocks: InMemory<'a>,
    /// Without them, the whole curvature is formed.
    pub columns: Option<&'a Columns>,
    /// The factor on each weight's size: 1, or 0 for a free intercept.
    pub penalties: Vec<f64>,
    pub job: &'a Job<'a>,
}

impl ProximalNewton<'_> {
    /// Goes on from `point` until the referee is done, and keeps its choice in `best`.
    pub fn solve(
        mut self,
        mut point: Vec<f64>,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        self.blocks.start(&point)?;
        let mut step = 0.0;
        loop {
            let sums = self.blocks.advance(step, f64::INFINITY)?;
            let bounds = self.bounds(&point, &sums, referee);
            if referee.judge(bounds, 0.0)? {
                best.point.clone_from(&point);
            }
            if referee.is_done {
                return Ok(());
            }
            let direction = self.direction(&point, &sums.pull)?;
            let decrease;
            (step, decrease) = self.search(&point, &direction, &sums.pull)?;
            add_scaled(&mut point, step, &direction);
            referee.count_step(decrease);
        }
    }

    fn bounds(&self, point: &[f64], sums: &Sums, referee: &Referee) -> Bounds {
        let pulls =
            sums.pull.iter().zip(&self.penalties).map(|(pull, penalty)| pull.abs() * penalty);
        let scale = 1.0 / pulls.fold(1.0, f64::max);
        let (mut norm, mut gap) = (0.0, (1.0 - scale).powi(2) * sums.loss);
        for ((weight, pull), penalty) in point.iter().zip(&sums.pull).zip(&self.penalties) {
            norm += penalty * weight.abs();
            gap += penalty * (weight.abs() - scale * pull * weight);
        }
        let (objective, last) = (norm + sums.loss, point.len() - 1);
        if self.design.has_free_intercept {
            gap += referee.imbalance_cost(scale * sums.pull[last], point[last], objective);
        }
        Bounds { objective, gap }
    }

    fn direction(&mut self, point: &[f64], pull: &[f64]) -> Result<Vec<f64>> {
        let violation = |j: usize| violation(point[j], -pull[j], self.penalties[j]);
        let is_in = |j: &usize| point[*j] != 0.0 || *j == point.len() - 1;
        let mut working: Vec<usize> = (0..point.len()).filter(is_in).collect();
        let mut entrants: Vec<usize> =
            (0..point.len()).filter(|j| !is_in(j) && violation(*j) > 0.0).collect();
        let room = working.len().max(MIN_ENTRANTS);
        if entrants.len() > room {
            entrants.select_nth_unstable_by(room, |&i, &j| violation(j).total_cmp(&violation(i)));
            entrants.truncate(room);
        }
        working.extend(entrants);
        working.sort_unstable();
        let worst = working.iter().map(|&j| violation(j)).fold(0.0, f64::max);

        let (hessian, (accuracy, max_rounds)) = match self.columns {
            Some(columns) => {
                let rows = (&self.blocks.curved_terms()[..], self.design.len());
                (Hessian::from_columns(columns, rows, &working, 2.0)?, FACTORED_EFFORT)
            }
            None => {
                let lower = self.blocks.curvature(&vec![0.0; point.len() - 1])?;
                (Hessian::from_triangle(lower, point.len(), &working, 2.0), DENSE_EFFORT)
            }
        };
        let gather = |all: &[f64], sign: f64| working.iter().map(|&j| sign * all[j]).collect();
        let lasso = Lasso::new(
            &hessian,
            gather(point, 1.0),
            gather(pull, -1.0),
            gather(&self.penalties, 1.0),
        );
        let mut direction = vec![0.0; point.len()];
        for (&j, change) in working
            .iter()
            .zip(lasso.solve(Effort { tolerance: accuracy * worst, max_rounds }, self.job)?)
        {
            direction[j] = change;
        }
        Ok(direction)
    }

    /// The step to take, and about how much it gains. It is at most 1, where weights become zero.
    fn search(&mut self, point: &[f64], direction: &[f64], pull: &[f64]) -> Result<(f64, f64)> {
        self.blocks.aim(direction)?;
        let moving: Vec<usize> = (0..point.len()).filter(|&j| direction[j] != 0.0).collect();
        let smooth = -dot(pull, direction);
        // The penalty's slope just short of a step, or just beyond it if that is zero.
        let penalty_slope = |step: f64| -> f64 {
            let slope = |&j: &usize| {
                let candidates =
                    [point[j] + step * direction[j], if step > 0.0 { point[j] } else { 0.0 }];
                let side = candidates.into_iter().find(|&side| side != 0.0).unwrap_or(direction[j]);
                self.penalties[j] * direction[j] * side.signum()
            };
            moving.iter().map(slope).sum()
        };
        let initial = smooth + penalty_slope(0.0);
        if initial >= 0.0 || initial.is_nan() {
            return Ok((0.0, 0.0));
        }
        let slopes = |steps: &[f64]| -> Result<Vec<f64>> {
            let rises = self.blocks.slopes(steps)?;
            Ok(steps
                .iter()
                .zip(rises)
                .map(|(&step, rise)| smooth + penalty_slope(step) + rise)
                .collect())
        };
        // The slope only rises, so its values at the ends of four quarters bound the change.
        let quarters = slopes(&[0.25, 0.5, 0.75, 1.0])?;
        let step = if quarters.iter().sum::<f64>() < 0.0 {
            1.0
        } else {
            line::search(initial, slopes)?.min(1.0)
        };
        Ok((step, -initial * step / 2.0))
    }
}

impl Design<'_> {
    /// The largest slope of the squared hinge loss in a penalised weight, where all those are zero.
    pub fn strongest_pull(&self, signs: &[f64], job: &Job) -> Result<f64> {
        let best_intercept = dot(&self.costs, signs) / self.costs.iter().sum::<f64>();
        let intercept = if self.has_free_intercept { best_intercept } else { 0.0 };
        let pulls =
            self.costs.iter().zip(signs).map(|(cost, sign)| 2.0 * cost * (sign - intercept));
        let pull = self.combine(&Vec::from_iter((0..).zip(pulls)), job)?;
        let n_penalized = self.span() - usize::from(self.has_free_intercept);
        Ok(pull[..n_penalized].iter().fold(0.0, |most, pull| pull.abs().max(most)))
    }
}
