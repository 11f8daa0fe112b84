//! The ν forms, as a search for the street or the tube that they come to.
//!
//! ν fixes the *mass* Σ weight·|dual|. The solution is that of the plain problem at some *level*: the
//! street's half width ρ = 1/C, or ε. Mass, duals and weights are piecewise linear in the level, so
//! a blend of two solutions on either side has the right mass, and is optimal once they are close.
//! The search is regula falsi, and stops on the blend's KKT conditions, as the kernel solver would.

use super::{Fit, Plane, Posed};
use crate::data::dot;
use crate::solver::linear::ScalarLoss;
use crate::{Report, Result, SolverKind, Status, Stopping};

const MAX_SOLVES: usize = 60;
/// About as many as a search takes, for its progress.
const USUAL_SOLVES: f64 = 12.0;
/// The level first changes by this factor, which doubles each time, until the answer is bracketed.
const STRIDE: f64 = 4.0;
/// Each solve gets this share of the tolerance.
const ACCURACY: f64 = 0.1;
/// A level under this share of the largest that a decision value could be is lost in rounding.
const MIN_LEVEL: f64 = 1e-15;
/// But one huge column makes that largest value say nothing of the others, so the search may always
/// go down to this level.
const LOW_LEVEL: f64 = 1e-9;
/// The share by which a mass may be off.
const MASS_ERROR: f64 = 1e-12;

/// A solution, in units in which it is linear in the level: a street's edges lie at ±ρ.
#[derive(Clone)]
struct Trial {
    level: f64,
    weights: Vec<f64>,
    intercept: f64,
    /// From −1 to 1.
    duals: Vec<f64>,
}

struct Search<'a> {
    fit: &'a Fit<'a>,
    posed: Posed<'a>,
    mass: f64,
    iterations: u64,
    solver: SolverKind,
}

impl Fit<'_> {
    /// Fits a street or a tube with this `mass`. Also returns the C that it comes to.
    pub(super) fn solve_for_mass(
        &self,
        posed: Posed,
        mass: f64,
        share: f64,
    ) -> Result<(Plane, Report, f64)> {
        let mut search =
            Search { fit: self, posed, mass, iterations: 0, solver: SolverKind::Unknown };
        let (trial, status) = search.run(share / USUAL_SOLVES)?;
        Ok(search.conclude(trial, status))
    }
}

impl Search<'_> {
    fn is_street(&self) -> bool {
        self.fit.band.one_sided
    }

    fn run(&mut self, share: f64) -> Result<(Trial, Status)> {
        let (first, floor) = self.first_and_least_level();
        let (mut trial, mut status) = self.solve(first, None, share)?;
        // The latest trial with too little mass and with too much, each with the pull of its excess.
        let mut ends: [Option<(Trial, f64)>; 2] = [None, None];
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
            if let Some((_, pull)) = ends[1 - side].as_mut().filter(|_| last_side == Some(side)) {
                *pull /= 2.0;
            }
            last_side = Some(side);
            let level = if let [Some((light, down)), Some((heavy, up))] = &ends {
                trial = self.between(light, heavy);
                let is_sound = self.excess(&trial).abs() <= MASS_ERROR;
                if is_sound && self.edges(&trial).gap <= self.tolerance(trial.level) {
                    return Ok((trial, Status::Converged));
                }
                match light.level / heavy.level {
                    ratio if (1.0 / STRIDE..=STRIDE).contains(&ratio) => {
                        light.level + (heavy.level - light.level) * down / (down - up)
                    }
                    _ => (light.level * heavy.level).sqrt(),
                }
            } else if (excess > 0.0) != self.is_street() {
                stride *= 2.0;
                trial.level * stride / 2.0
            } else if trial.level > floor && status == Status::Converged {
                stride *= 2.0;
                floor.max(2.0 * trial.level / stride)
            } else {
                // A tube of no width will do, but a street of none is no answer.
                return Ok((trial, if self.is_street() { Status::Stalled } else { status }));
            };
            (trial, status) = self.solve(level, Some(&trial), share)?;
        }
        if let [Some((light, _)), Some((heavy, _))] = &ends {
            trial = self.between(light, heavy);
        }
        Ok((trial, Status::Stalled))
    }

    /// The blend with the right mass.
    fn between(&self, light: &Trial, heavy: &Trial) -> Trial {
        let (under, over) = (self.excess(light), self.excess(heavy));
        light.blend(heavy, under / (under - over))
    }

    fn first_and_least_level(&self) -> (f64, f64) {
        let Posed { members, targets, weights } = self.posed;
        let total: f64 = weights.iter().sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            (0..members.len()).map(|i| weights[i] / total * value(i)).sum::<f64>()
        };
        let (first, most) = if self.is_street() {
            let most = self.mass * mean(&|i| self.fit.rows.get(members[i]).squared_norm());
            // From far above, a blend's level would overstate its street, and so its tolerance.
            (most.min(1.0), most)
        } else {
            let spread = mean(&|i| targets[i].abs());
            (spread / 2.0, spread)
        };
        let floor = (MIN_LEVEL * most).clamp(1e-100, 1e100);
        (first.max(1e6 * floor), floor.min(LOW_LEVEL))
    }

    /// The C of the plain problem at a level, and the factor that takes its solution to a trial's.
    fn units(&self, level: f64) -> (f64, f64) {
        if self.is_street() { (1.0 / level, level) } else { (self.fit.c, 1.0) }
    }

    /// A narrow street is held to a narrower gap.
    fn tolerance(&self, level: f64) -> f64 {
        self.fit.stopping.tol * self.units(level).1.min(1.0)
    }

    fn solve(&mut self, level: f64, near: Option<&Trial>, share: f64) -> Result<(Trial, Status)> {
        let (c, unit) = self.units(level);
        let band =
            ScalarLoss { epsilon: if self.is_street() { 0.0 } else { level }, ..self.fit.band };
        let stopping =
            Stopping { tol: ACCURACY * self.tolerance(level) / unit, ..self.fit.stopping };
        let start = near.map(|near| self.plane(near, c, self.units(near.level).1));
        let (plane, report) =
            Fit { c, band, stopping, ..*self.fit }.solve(self.posed, start.as_ref(), share)?;
        self.iterations += report.iterations;
        self.solver = report.solver;
        let dual = |(coefficient, &weight): (&f64, &f64)| {
            if weight > 0.0 { coefficient / (c * weight) } else { 0.0 }
        };
        let trial = Trial {
            level,
            weights: plane.weights.iter().map(|weight| unit * weight).collect(),
            intercept: unit * plane.intercept,
            duals: plane.coefficients.iter().zip(self.posed.weights).map(dual).collect(),
        };
        Ok((trial, report.status))
    }

    fn plane(&self, trial: &Trial, c: f64, unit: f64) -> Plane {
        let coefficients = trial.duals.iter().zip(self.posed.weights);
        Plane {
            weights: trial.weights.iter().map(|weight| weight / unit).collect(),
            intercept: trial.intercept / unit,
            coefficients: coefficients.map(|(dual, weight)| dual * (c * weight)).collect(),
        }
    }

    /// The share by which a trial's mass is too large.
    fn excess(&self, trial: &Trial) -> f64 {
        let sizes = Vec::from_iter(trial.duals.iter().map(|dual| dual.abs()));
        dot(&sizes, self.posed.weights) / self.mass - 1.0
    }

    /// The KKT conditions of the ν form, whose positive and negative duals each have a fixed sum.
    fn edges(&self, trial: &Trial) -> Edges {
        let Posed { members, targets, weights } = self.posed;
        let mut ranges = [(f64::NEG_INFINITY, f64::INFINITY); 2];
        for i in (0..members.len()).filter(|&i| weights[i] > 0.0) {
            let aim = if self.is_street() { 0.0 } else { targets[i] };
            let residual = aim - self.fit.rows.get(members[i]).dot(&trial.weights);
            for ((rise, fall), sign) in ranges.iter_mut().zip([-1.0, 1.0]) {
                if !self.is_street() || sign == targets[i] {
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
        Edges { multipliers: ranges.map(middle), gap }
    }

    fn conclude(&self, mut trial: Trial, status: Status) -> (Plane, Report, f64) {
        let excess = self.excess(&trial);
        let gap = if excess.abs() <= MASS_ERROR || !self.is_street() && excess < 0.0 {
            let Edges { multipliers: [negative, positive], gap } = self.edges(&trial);
            // Where many intercepts and widths are optimal, these are the middle ones.
            trial.intercept = negative.midpoint(positive);
            if self.is_street() && negative > positive {
                trial.level = (negative - positive) / 2.0;
            }
            gap
        } else if self.is_street() && excess > 0.0 {
            // The same function, from duals that are scaled down to the right mass.
            let scale = |values: &mut [f64]| values.iter_mut().for_each(|it| *it /= 1.0 + excess);
            scale(&mut trial.weights);
            scale(&mut trial.duals);
            (trial.level, trial.intercept) =
                (trial.level / (1.0 + excess), trial.intercept / (1.0 + excess));
            self.edges(&trial).gap
        } else {
            f64::INFINITY
        };
        let (c, unit) = self.units(trial.level);
        let plane = self.plane(&trial, c, unit);
        let gained =
            if self.is_street() { 0.0 } else { dot(&plane.coefficients, self.posed.targets) };
        let objective = dot(&trial.weights, &trial.weights) / 2.0 - gained;
        let is_short = status == Status::Converged && gap > self.fit.stopping.tol;
        let status = if is_short { Status::Stalled } else { status };
        (
            plane,
            Report { solver: self.solver, status, iterations: self.iterations, objective, gap },
            c,
        )
    }
}

/// For the negative and the positive duals, the residual of a free one; and the larger violation.
struct Edges {
    multipliers: [f64; 2],
    gap: f64,
}

impl Trial {
    /// The point this `share` of the way to `other`.
    fn blend(&self, other: &Self, share: f64) -> Self {
        let mix = |(a, b): (&f64, &f64)| a + share * (b - a);
        Self {
            level: mix((&self.level, &other.level)),
            weights: self.weights.iter().zip(&other.weights).map(mix).collect(),
            intercept: mix((&self.intercept, &other.intercept)),
            duals: self.duals.iter().zip(&other.duals).map(mix).collect(),
        }
    }
}
