//! A semismooth Newton method inside an augmented Lagrangian (Yan and Li, arXiv:1912.06800).
//!
//! A *round* minimises ½‖w‖² + Σ cost·smoothed loss, where the smoothed loss is the maximum of
//! a·r − loss*(a) − ‖a − anchor‖²/(2σ). That is piecewise quadratic, and curved only in the rows
//! whose duals are free, so Newton steps with a line search end it soon. Its duals are the next
//! round's anchors, and σ grows. A squared loss is smooth as it is, and takes one round.
//!
//! The duality gap is ½‖gradient‖² plus the rows' slack. Steps close the first and rounds the second.
//! Next to a huge feature, such as a time in nanoseconds, no step can make the gradient small. There
//! the gap is that for rows which differ in their last bits.

use super::blocks::{RowBlocks, Sums};
use super::direction::{Method, System, Workspace};
use super::referee::{Bounds, Referee};
use super::schedule::Schedule;
use super::{Loss, Metric, Search, Solution};
use crate::Result;
use crate::data::{add_scaled, dot};

/// A step that gains less than this share of the objective shows that the gradient is all rounding.
const ROUNDING: f64 = 1e-20;
/// ½‖gradient‖² bounds what a round has left to gain, but loosely, so it counts this much.
const GRADIENT_WEIGHT: f64 = 0.1;

pub(super) struct Newton<'a> {
    pub blocks: &'a mut dyn RowBlocks,
    pub method: &'a Method,
    pub loss: Loss,
    /// The penalty's curvature in each weight: 1, or 0 for a free intercept.
    pub penalties: Vec<f64>,
    /// The penalty's curvature in the features' weights, if it isn't the identity.
    pub metric: Option<&'a Metric>,
    pub schedule: Schedule,
    pub search: Search,
}

/// A point as its round sees it.
struct Position {
    sums: Sums,
    gradient: Vec<f64>,
    bounds: Bounds,
}

impl Newton<'_> {
    /// Goes on from `point` until the referee is done or the method's budget is spent, and keeps
    /// the referee's choice in `best`.
    pub fn solve(
        mut self,
        mut point: Vec<f64>,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        self.loss.centre(&mut point);
        self.blocks.start(&point)?;
        let mut position = self.advance(&point, 0.0, referee)?;
        // About twice what the round had left to gain before the last step.
        let mut decrement = f64::INFINITY;
        let mut workspace = Workspace::default();
        loop {
            let Position { sums, gradient, bounds } = &position;
            let mut needs_round = sums.slack > 0.5 * referee.wanted_gap() * bounds.objective;
            let mut violation = 0.0;
            if let Some(wanted) = referee.wanted_violation() {
                let (rise, fall) = self.blocks.extreme_rates()?;
                violation = rise - fall;
                needs_round |= violation > 0.9 * wanted;
                // The duals should give these very weights, as nearly as rounding allows.
                if decrement > ROUNDING * bounds.objective {
                    violation += referee.largest_effect(dot(gradient, gradient).sqrt());
                }
            }
            if referee.judge(*bounds, violation)? {
                best.point.clone_from(&point);
                best.duals = referee.wants_duals().then(|| self.blocks.duals()).transpose()?;
            }
            if referee.is_done {
                return Ok(());
            }

            let left = decrement.min(GRADIENT_WEIGHT * (bounds.gap - sums.slack));
            if needs_round && self.schedule.end_round(left, sums.movement) {
                self.blocks.anchor()?;
                position = self.advance(&point, 0.0, referee)?;
            } else if self.schedule.ease() {
                position = self.advance(&point, 0.0, referee)?;
            }
            let (gradient, share) = (&position.gradient, position.sums.curved_share);
            let (gain, damping) =
                (self.loss.gain(self.schedule.sigma), self.schedule.damping(share));
            let (penalties, metric) = (&self.penalties, self.metric);
            // Only ½‖gradient‖² stands between a smooth loss and its goal.
            let is_last_round = self.schedule.sigma.is_infinite() && !penalties.contains(&0.0);
            let enough =
                if is_last_round { referee.wanted_gap() * position.bounds.objective } else { 0.0 };
            let system =
                System { gradient, penalties, metric, gain, damping, curved_share: share, enough };
            let Some(mut direction) = self.method.solve(&system, self.blocks, &mut workspace)?
            else {
                return Ok(());
            };
            self.loss.centre(&mut direction);
            let slope = dot(gradient, &direction);
            let step = if slope < 0.0 { self.search(&direction, slope)? } else { 0.0 };
            if step > 0.0 {
                add_scaled(&mut point, step, &direction);
                position = self.advance(&point, step, referee)?;
            }
            decrement = (-slope * step.max(1.0)).max(0.0);
            self.schedule.record(step, share, gain);
            referee.count_step(if self.schedule.is_spent() { 0.0 } else { -slope * step / 2.0 });
        }
    }

    /// Brings the blocks to `point`, which is a `step` along the direction.
    fn advance(&mut self, point: &[f64], step: f64, referee: &Referee) -> Result<Position> {
        let sums = self.blocks.advance(step, self.schedule.sigma)?;
        let mut gradient = self.penalized(point);
        let squared_norm = dot(&gradient, point);
        add_scaled(&mut gradient, -1.0, &sums.pull);
        let span = point.len() / self.loss.width();
        // Further than the largest residual, all of one function's have one sign.
        let within = if self.loss.width() == 1 { sums.scatter.sqrt() } else { f64::INFINITY };
        let gap_of = |gradient: &[f64]| {
            let squared_slope = match self.metric {
                Some(metric) => metric.whitened_square(gradient),
                None => dot(&self.penalized(gradient), gradient),
            };
            let free = (span - 1..point.len()).step_by(span).filter(|&i| self.penalties[i] == 0.0);
            let intercepts = free.map(|i| (gradient[i], point[i]));
            referee.widen(
                squared_slope / 2.0 + sums.slack,
                intercepts,
                (squared_norm.sqrt(), within),
            )
        };
        let (mut gap, rounding) = (gap_of(&gradient), self.method.rounding(sums.energy));
        if self.metric.is_none() && !rounding.is_empty() {
            let (mut rest, mut doubt) = (gradient.clone(), 0.0);
            for ((slope, weight), error) in rest.iter_mut().zip(point).zip(rounding.iter().cycle())
            {
                *slope = (slope.abs() - error).max(0.0);
                doubt += error * weight.abs();
            }
            gap = gap.min(gap_of(&rest) + doubt);
        }
        let bounds = Bounds { objective: squared_norm / 2.0 + sums.loss, gap };
        Ok(Position { sums, gradient, bounds })
    }

    fn search(&mut self, direction: &[f64], slope: f64) -> Result<f64> {
        self.blocks.aim(direction)?;
        let curvature = dot(&self.penalized(direction), direction);
        self.search.run(slope, &|steps| {
            let rises = self.blocks.slopes(steps)?;
            Ok(steps
                .iter()
                .zip(rises)
                .map(|(step, rise)| slope + step * curvature + rise)
                .collect())
        })
    }

    fn penalized(&self, vector: &[f64]) -> Vec<f64> {
        let scaled = vector.iter().zip(&self.penalties).map(|(value, penalty)| value * penalty);
        let mut image = Vec::from_iter(scaled);
        if let Some(metric) = self.metric {
            metric.apply(vector, &mut image);
        }
        image
    }
}
