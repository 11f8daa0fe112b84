//! The ν forms, as a search for the margin or the tube that they come to.
//!
//! ν fixes the *mass* Σ weight·|dual|. The solution is that of the plain problem at some *width*: the
//! margin's half width ρ = 1/C, or ε. Mass, duals and weights are piecewise linear in the width, so
//! a blend of two solutions on either side has the right mass, and is optimal once they are close.
//! The search is regula falsi, and stops on the blend's KKT conditions, as the kernel solver would.

use super::{Plane, PrimalProblem};
use crate::data::dot;
use crate::error::Result;
use crate::estimator::formulation::Solved;
use crate::estimator::tuning::nu::*;
use crate::runtime::{Report, Status, Stopping};
use crate::solver::linear::ScalarLoss;

/// A solution, in units in which it is linear in the width: a margin's edges lie at ±ρ.
#[derive(Clone)]
struct NuIterate {
    width: f64,
    weights: Vec<f64>,
    intercept: f64,
    /// From −1 to 1.
    duals: Vec<f64>,
}

struct NuSearch<'a> {
    problem: PrimalProblem<'a>,
    mass: f64,
    /// Of all solves so far.
    report: Report,
}

impl PrimalProblem<'_> {
    /// Fits a margin or a tube with this `mass`.
    pub(super) fn solve_for_mass(self, mass: f64, share: f64) -> Result<Solved<Plane>> {
        let mut search = NuSearch { problem: self, mass, report: Report::EMPTY };
        let (trial, status) = search.run(share / USUAL_SOLVES)?;
        Ok(search.conclude(trial, status))
    }
}

impl NuSearch<'_> {
    fn is_margin(&self) -> bool {
        self.problem.loss.one_sided
    }

    fn run(&mut self, share: f64) -> Result<(NuIterate, Status)> {
        let (first, floor) = self.first_and_least_width();
        let (mut trial, mut status) = self.solve(first, None, share)?;
        // The latest trial with too little mass and with too much, each with its excess.
        let mut ends: [Option<(NuIterate, f64)>; 2] = [None, None];
        let (mut stride, mut last_side) = (STRIDE, None);
        for _ in 0..MAX_SOLVES {
            let excess = self.excess(&trial);
            if excess.abs() <= MASS_ERROR || matches!(status, Status::TimeLimit | Status::Cancelled)
            {
                return Ok((trial, status));
            }
            let side = usize::from(excess > 0.0);
            ends[side] = Some((trial.clone(), excess));
            // An end that stays counts for less and less, so that both close in (the Illinois rule).
            if let Some((_, other_excess)) =
                ends[1 - side].as_mut().filter(|_| last_side == Some(side))
            {
                *other_excess /= 2.0;
            }
            last_side = Some(side);
            let width = if let [Some((light, down)), Some((heavy, up))] = &ends {
                trial = self.between(light, heavy);
                let is_sound = self.excess(&trial).abs() <= MASS_ERROR;
                if is_sound && self.kkt(&trial).gap <= self.tolerance(trial.width) {
                    return Ok((trial, Status::Converged));
                }
                match light.width / heavy.width {
                    ratio if (1.0 / STRIDE..=STRIDE).contains(&ratio) => {
                        light.width + (heavy.width - light.width) * down / (down - up)
                    }
                    _ => (light.width * heavy.width).sqrt(),
                }
            } else if (excess > 0.0) != self.is_margin() {
                stride *= 2.0;
                trial.width * stride / 2.0
            } else if trial.width > floor && status == Status::Converged {
                stride *= 2.0;
                floor.max(2.0 * trial.width / stride)
            } else {
                // A tube of no width will do, but a margin of none is no answer.
                return Ok((trial, if self.is_margin() { Status::Stalled } else { status }));
            };
            (trial, status) = self.solve(width, Some(&trial), share)?;
        }
        if let [Some((light, _)), Some((heavy, _))] = &ends {
            trial = self.between(light, heavy);
        }
        Ok((trial, Status::Stalled))
    }

    /// The blend with the right mass.
    fn between(&self, light: &NuIterate, heavy: &NuIterate) -> NuIterate {
        let (under, over) = (self.excess(light), self.excess(heavy));
        light.blend(heavy, under / (under - over))
    }

    fn first_and_least_width(&self) -> (f64, f64) {
        let PrimalProblem { members, targets, weights, .. } = self.problem;
        let total: f64 = weights.iter().sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            (0..members.len()).map(|i| weights[i] / total * value(i)).sum::<f64>()
        };
        let (first, most) = if self.is_margin() {
            let most = self.mass * mean(&|i| self.problem.rows.get(members[i]).squared_norm());
            // From far above, a blend's width would overstate its margin, and so its tolerance.
            (most.min(1.0), most)
        } else {
            let spread = mean(&|i| targets[i].abs());
            (spread / 2.0, spread)
        };
        let floor = (MIN_RELATIVE_WIDTH * most).clamp(1e-100, 1e100);
        (first.max(1e6 * floor), floor.min(LOW_WIDTH))
    }

    /// The C of the plain problem at a width, and the factor that takes its solution to a trial's.
    fn units(&self, width: f64) -> (f64, f64) {
        if self.is_margin() { (1.0 / width, width) } else { (self.problem.c, 1.0) }
    }

    /// A narrow margin is held to a narrower gap.
    fn tolerance(&self, width: f64) -> f64 {
        self.problem.stopping.kkt_tol() * self.units(width).1.min(1.0)
    }

    fn solve(
        &mut self,
        width: f64,
        near: Option<&NuIterate>,
        share: f64,
    ) -> Result<(NuIterate, Status)> {
        let (c, unit) = self.units(width);
        let loss =
            ScalarLoss { epsilon: if self.is_margin() { 0.0 } else { width }, ..self.problem.loss };
        let stopping = Stopping {
            tol: Some(ACCURACY * self.tolerance(width) / unit),
            ..self.problem.stopping
        };
        let start = near.map(|near| self.plane(near, c, self.units(near.width).1));
        let problem = PrimalProblem { c, loss, stopping, ..self.problem };
        let Solved { solution: plane, report, .. } = problem.solve(start.as_ref(), share)?;
        self.report = Report { iterations: self.report.iterations + report.iterations, ..report };
        let dual = |(coefficient, &weight): (&f64, &f64)| {
            if weight > 0.0 { coefficient / (c * weight) } else { 0.0 }
        };
        let trial = NuIterate {
            width,
            weights: plane.weights.iter().map(|weight| unit * weight).collect(),
            intercept: unit * plane.intercept,
            duals: plane.coefficients.iter().zip(self.problem.weights).map(dual).collect(),
        };
        Ok((trial, report.status))
    }

    fn plane(&self, trial: &NuIterate, c: f64, unit: f64) -> Plane {
        let coefficients = trial.duals.iter().zip(self.problem.weights);
        Plane {
            weights: trial.weights.iter().map(|weight| weight / unit).collect(),
            intercept: trial.intercept / unit,
            coefficients: coefficients.map(|(dual, weight)| dual * (c * weight)).collect(),
        }
    }

    /// The share by which a trial's mass is too large.
    fn excess(&self, trial: &NuIterate) -> f64 {
        let sizes = Vec::from_iter(trial.duals.iter().map(|dual| dual.abs()));
        dot(&sizes, self.problem.weights) / self.mass - 1.0
    }

    /// The KKT conditions of the ν form, whose positive and negative duals each have a fixed sum.
    fn kkt(&self, trial: &NuIterate) -> NuKkt {
        let PrimalProblem { members, targets, weights, .. } = self.problem;
        let mut ranges = [(f64::NEG_INFINITY, f64::INFINITY); 2];
        for i in (0..members.len()).filter(|&i| weights[i] > 0.0) {
            let target = if self.is_margin() { 0.0 } else { targets[i] };
            let residual = target - self.problem.rows.get(members[i]).dot(&trial.weights);
            for ((rise, fall), sign) in ranges.iter_mut().zip([-1.0, 1.0]) {
                if !self.is_margin() || sign == targets[i] {
                    let size = sign * trial.duals[i];
                    let (grows, shrinks) = (size < 1.0, size > 0.0);
                    let (rises, falls) =
                        if sign > 0.0 { (grows, shrinks) } else { (shrinks, grows) };
                    *rise = if rises { rise.max(residual) } else { *rise };
                    *fall = if falls { fall.min(residual) } else { *fall };
                }
            }
        }
        let middle = |(rise, fall): (f64, f64)| match (rise.is_finite(), fall.is_finite()) {
            (true, true) => rise.midpoint(fall),
            (true, false) => rise,
            (false, _) => fall,
        };
        let gap = ranges.iter().map(|(rise, fall)| rise - fall).fold(0.0, f64::max);
        NuKkt { multipliers: ranges.map(middle), gap }
    }

    fn conclude(&self, mut trial: NuIterate, status: Status) -> Solved<Plane> {
        let excess = self.excess(&trial);
        let gap = if excess.abs() <= MASS_ERROR || !self.is_margin() && excess < 0.0 {
            let NuKkt { multipliers: [negative, positive], gap } = self.kkt(&trial);
            // Where many intercepts and widths are optimal, these are the middle ones.
            trial.intercept = negative.midpoint(positive);
            if self.is_margin() && negative > positive {
                trial.width = (negative - positive) / 2.0;
            }
            gap
        } else if self.is_margin() && excess > 0.0 {
            // The same function, from duals that are scaled down to the right mass.
            let scale = |values: &mut [f64]| values.iter_mut().for_each(|it| *it /= 1.0 + excess);
            scale(&mut trial.weights);
            scale(&mut trial.duals);
            (trial.width, trial.intercept) =
                (trial.width / (1.0 + excess), trial.intercept / (1.0 + excess));
            self.kkt(&trial).gap
        } else {
            f64::INFINITY
        };
        let (c, unit) = self.units(trial.width);
        let plane = self.plane(&trial, c, unit);
        let gained =
            if self.is_margin() { 0.0 } else { dot(&plane.coefficients, self.problem.targets) };
        let objective = dot(&trial.weights, &trial.weights) / 2.0 - gained;
        let is_short = status == Status::Converged && gap > self.problem.stopping.kkt_tol();
        let status = if is_short { Status::Stalled } else { status };
        Solved { solution: plane, report: Report { status, objective, gap, ..self.report }, c }
    }
}

/// For the negative and the positive duals, the residual of a free one; and the larger violation.
struct NuKkt {
    multipliers: [f64; 2],
    gap: f64,
}

impl NuIterate {
    /// The point this `share` of the way to `other`.
    fn blend(&self, other: &Self, share: f64) -> Self {
        let mix = |(a, b): (&f64, &f64)| a + share * (b - a);
        Self {
            width: mix((&self.width, &other.width)),
            weights: self.weights.iter().zip(&other.weights).map(mix).collect(),
            intercept: mix((&self.intercept, &other.intercept)),
            duals: self.duals.iter().zip(&other.duals).map(mix).collect(),
        }
    }
}
