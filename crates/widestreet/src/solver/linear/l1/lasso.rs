//! One step's model under the L1 penalty, over a working set of weights:
//!
//! ```text
//! minimise  gradient·p + ½ pᵀHp + Σ penalty·|w + p|
//! ```
//!
//! Coordinate descent finds which weights are zero and the signs of the rest. Where it crawls, as
//! on correlated features, conjugate gradients move the rest together. It stops when no weight
//! violates its optimality condition by more than a given amount.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::hessian::Hessian;
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;
use crate::solver::linear::line;

/// Added to H's diagonal, relative to it, so that dependent features leave it positive definite.
const JITTER: f64 = 1e-12;
const SWEEPS_PER_ROUND: usize = 6;
/// Rare features are cheap to move and often nearly alike, so they get this many more sweeps each time.
const LIGHT_SWEEPS: usize = 3;
const MAX_CONJUGATE_STEPS: usize = 300;

/// How far a weight is from optimal, given the slope of the smooth part and its penalty.
#[inline]
pub(super) fn violation(weight: f64, slope: f64, penalty: f64) -> f64 {
    if weight == 0.0 { slope.abs() - penalty } else { (slope + penalty.copysign(weight)).abs() }
}

/// Each vector has an entry for each weight of the working set.
#[derive(Clone)]
pub(super) struct Lasso<'a> {
    hessian: &'a Hessian,
    gradient: Vec<f64>,
    penalties: Vec<f64>,
    start: Vec<f64>,
    diagonal: Vec<f64>,
    /// The model's curvature is H − lean·leanᵀ.
    lean: Vec<f64>,
    /// p, which keeps the digits that w + p would lose, its image, and lean·p.
    step: Vec<f64>,
    image: Vec<f64>,
    tilt: f64,
}

/// When to stop: at this violation, or after this many rounds of sweeps and conjugate gradients.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub tolerance: f64,
    pub max_rounds: usize,
}

impl<'a> Lasso<'a> {
    pub fn new(
        hessian: &'a Hessian,
        start: Vec<f64>,
        gradient: Vec<f64>,
        penalties: Vec<f64>,
    ) -> Self {
        let diagonal = (0..start.len()).map(|j| hessian.diagonal(j)).collect();
        let (zeros, image) = (vec![0.0; start.len()], hessian.zero_image());
        Self {
            hessian,
            gradient,
            penalties,
            start,
            diagonal,
            lean: zeros.clone(),
            step: zeros,
            image,
            tilt: 0.0,
        }
    }

    /// The step p. The last weight is the constant's.
    ///
    /// While that weight keeps its sign, its best value is linear in the others. Taking it out
    /// centres the features, and they are then far less correlated.
    pub fn solve(self, effort: Effort, job: &Job) -> Result<Vec<f64>> {
        let last = self.start.len() - 1;
        let (weight, penalty, root) =
            (self.start[last], self.penalties[last], self.diagonal[last].sqrt());
        let is_minor = |cost: f64, gain: f64| cost <= 0.1 * gain;
        let steepest = self.gradient.iter().fold(0.0, |most, slope| slope.abs().max(most));
        if root > 0.0 && (weight != 0.0 || is_minor(penalty, steepest)) {
            let (mut centred, mut image) = (self.clone(), self.hessian.zero_image());
            self.hessian.add(last, 1.0 / root, &mut image);
            centred.lean = (0..last).map(|j| self.hessian.read(j, &image)).collect();
            let slope = (self.gradient[last] + penalty.copysign(weight)) / root;
            add_scaled(&mut centred.gradient, -slope, &centred.lean);
            centred.descend(last, effort, job)?;
            centred.step[last] = -(slope + centred.tilt) / root;
            // The wrong sign is a small matter while the step gains much more than that costs.
            let change = |j| self.penalties[j] * (centred.weight(j).abs() - self.start[j].abs());
            let gain = -dot(&self.gradient, &centred.step) - (0..=last).map(change).sum::<f64>();
            let overshoot = (-centred.weight(last) * weight.signum()).max(0.0);
            if overshoot * penalty == 0.0 || is_minor(2.0 * penalty * overshoot, gain) {
                return Ok(centred.step);
            }
        }
        let mut plain = self;
        plain.descend(last + 1, effort, job)?;
        Ok(plain.step)
    }

    /// Moves the first `count` weights.
    fn descend(&mut self, count: usize, effort: Effort, job: &Job) -> Result<()> {
        // In a fixed order, features that are all positively correlated make descent crawl.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut order = Vec::from_iter(0..count);
        let mean = order.iter().map(|&j| self.hessian.cost(j)).sum::<usize>() / count.max(1);
        let mut light: Vec<usize> =
            (0..count).filter(|&j| self.hessian.cost(j) < mean / 2).collect();
        for _ in 0..effort.max_rounds {
            for _ in 0..SWEEPS_PER_ROUND {
                for _ in 0..LIGHT_SWEEPS {
                    light.shuffle(&mut random);
                    self.sweep(&light);
                }
                order.shuffle(&mut random);
                if self.sweep(&order) <= effort.tolerance {
                    return Ok(());
                }
                job.checkpoint()?;
            }
            self.move_together(count, effort.tolerance, job)?;
        }
        Ok(())
    }

    fn weight(&self, j: usize) -> f64 {
        self.start[j] + self.step[j]
    }

    fn curvature(&self, j: usize) -> f64 {
        (self.diagonal[j] - self.lean[j].powi(2)).max(0.0) + JITTER * self.diagonal[j]
    }

    /// One entry of the curvature times a vector, given its own entry, its image and its tilt.
    #[inline]
    fn product(&self, j: usize, entry: f64, image: &[f64], tilt: f64) -> f64 {
        self.hessian.read(j, image) - self.lean[j] * tilt + JITTER * self.diagonal[j] * entry
    }

    fn slope(&self, j: usize) -> f64 {
        self.gradient[j] + self.product(j, self.step[j], &self.image, self.tilt)
    }

    /// Gives each weight in turn its best value. Returns the largest violation that it met.
    fn sweep(&mut self, order: &[usize]) -> f64 {
        let mut worst = 0.0f64;
        for &j in order {
            let (weight, slope, penalty) = (self.weight(j), self.slope(j), self.penalties[j]);
            worst = worst.max(violation(weight, slope, penalty));
            let curvature = self.curvature(j);
            let wish = curvature * weight - slope;
            let change = match wish.abs() > penalty {
                true if curvature > 0.0 => -(slope + penalty.copysign(wish)) / curvature,
                false if penalty > 0.0 => -weight,
                _ => 0.0,
            };
            if change != 0.0 {
                self.hessian.add(j, change, &mut self.image);
                self.tilt += change * self.lean[j];
                self.step[j] =
                    if change == -weight { -self.start[j] } else { self.step[j] + change };
            }
        }
        worst
    }

    /// Conjugate gradients on the weights that aren't zero, as if their signs were fixed. They go
    /// on until the signs that change cost all that they gain, and a search then finds how far to go.
    fn move_together(&mut self, count: usize, tolerance: f64, job: &Job) -> Result<()> {
        let moves = |&j: &usize| {
            self.diagonal[j] > 0.0 && (self.weight(j) != 0.0 || self.penalties[j] == 0.0)
        };
        let moving: Vec<usize> = (0..count).filter(moves).collect();
        let each = |of: &dyn Fn(usize) -> f64| Vec::from_iter(moving.iter().map(|&j| of(j)));
        let (scales, weights) = (each(&|j| 1.0 / self.curvature(j)), each(&|j| self.weight(j)));
        let (lean, penalties) = (each(&|j| self.lean[j]), each(&|j| self.penalties[j]));
        let mut residual = each(&|j| -self.slope(j) - self.penalties[j].copysign(self.weight(j)));
        // The slope that the changed signs add to a `length` of `step`, and their cost.
        let crossings = |step: &[f64], length: f64| {
            let all = weights.iter().zip(step).zip(&penalties);
            let crossed = all.filter(|&((w, step), _)| (w + length * step) * w < 0.0);
            crossed.fold((0.0, 0.0), |(slope, cost), ((w, step), penalty)| {
                (
                    slope + 2.0 * penalty * step.abs(),
                    cost + 2.0 * penalty * (w + length * step).abs(),
                )
            })
        };

        let (mut step, mut step_image) = (vec![0.0; moving.len()], self.hessian.zero_image());
        let (mut search, mut last_size, mut gain) = (step.clone(), f64::INFINITY, 0.0);
        for _ in 0..(3 * moving.len()).min(MAX_CONJUGATE_STEPS) {
            if residual.iter().all(|r| r.abs() <= tolerance / 2.0) || crossings(&step, 1.0).1 > gain
            {
                break;
            }
            let scaled = Vec::from_iter(residual.iter().zip(&scales).map(|(r, scale)| r * scale));
            let size = dot(&residual, &scaled);
            search.iter_mut().zip(scaled).for_each(|(s, new)| *s = new + size / last_size * *s);
            let (mut image, tilt) = (self.hessian.zero_image(), dot(&lean, &search));
            moving.iter().zip(&search).for_each(|(&j, &s)| self.hessian.add(j, s, &mut image));
            let product = |(&j, &s): (&usize, &f64)| self.product(j, s, &image, tilt);
            let product: Vec<f64> = moving.iter().zip(&search).map(product).collect();
            let length = size / dot(&search, &product);
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            add_scaled(&mut step, length, &search);
            add_scaled(&mut step_image, length, &image);
            add_scaled(&mut residual, -length, &product);
            (last_size, gain) = (size, gain + length * size / 2.0);
            job.checkpoint()?;
        }

        let slope = |&length: &f64| 2.0 * gain * (length - 1.0) + crossings(&step, length).0;
        let length = line::search(-2.0 * gain, |all| Ok(all.iter().map(slope).collect()))?;
        moving.iter().zip(&step).for_each(|(&j, step)| self.step[j] += length * step);
        add_scaled(&mut self.image, length, &step_image);
        self.tilt += length * dot(&lean, &step);
        Ok(())
    }
}
