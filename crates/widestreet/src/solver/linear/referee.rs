//! When a solve stops, and what it can vouch for.

use super::{Design, Loss};
use crate::runtime::{Job, SolverKind};
use crate::{Error, Report, Result, Status, Stopping};

/// The relative gap that tiny problems go on to, as it costs them next to nothing.
const EXACT_GAP: f64 = 1e-14;
const MAX_EXACT_VALUES: usize = 1 << 13;
/// The steps that they may spend on it.
const MAX_EXTRA_STEPS: u64 = 30;
/// With [`Goal::Kkt`], the relative gap must be under this share of `tol` too. Only that ties the
/// duals to the weights.
const GAP_PER_VIOLATION: f64 = 1e-3;
/// A solve has stalled once this many steps have gained next to nothing since the gap last shrank.
const PATIENCE: u32 = 500;
/// Or once this many have lowered neither the gap nor the objective by much, whatever they claim.
const MAX_VAIN_STEPS: u64 = 2000;
const REAL_GAIN: f64 = 1e-9;
/// Such shares of the objective, and how many steps each counts as. The smaller is all rounding.
const IDLE_GAINS: [(f64, u32); 2] = [(1e-20, 20), (1e-13, 1)];

/// What `tol` bounds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// The duality gap, relative to the lower bound.
    RelativeGap,
    /// The same, for a caller who wants the duals too.
    GapWithDuals,
    /// The violation of the KKT conditions, as in the kernel solver.
    Kkt,
}

/// All that the referee knows of the rows.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub n_rows: usize,
    /// The number of features, and one for the constant.
    pub span: usize,
    /// The largest ‖x‖², without the constant.
    pub squared_radius: f64,
    /// In size.
    pub largest_target: f64,
}

impl Outline {
    pub(super) fn new(design: &Design, targets: &[f64]) -> Self {
        Self {
            n_rows: design.len(),
            span: design.span(),
            squared_radius: design.squared_norms.iter().copied().fold(0.0, f64::max),
            largest_target: targets.iter().fold(0.0, |most, y| y.abs().max(most)),
        }
    }
}

/// The objective at a point, and an upper bound on its distance from the optimum.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub objective: f64,
    pub gap: f64,
}

impl Bounds {
    pub fn relative_gap(self) -> f64 {
        if self.gap <= 0.0 { 0.0 } else { self.gap / (self.objective - self.gap).max(0.0) }
    }
}

pub(super) struct Referee<'a> {
    stopping: Stopping,
    goal: Goal,
    job: &'a Job<'a>,
    /// This solve's share of the job, and how much of it has been counted as done.
    progress: (f64, f64),
    is_tiny: bool,
    /// Some optimal intercept is within `reach` + `radius`·‖w‖ of zero.
    reach: f64,
    radius: f64,
    steps: u64,
    /// The latest objective, the least gap so far, and the steps without gain since that.
    objective: f64,
    least_gap: f64,
    idle_steps: u32,
    /// The step at which the gap or the objective last fell by much, and the objective then.
    last_gain: (u64, f64),
    /// When the tolerance was first met.
    met_at: Option<u64>,
    report: Report,
    pub is_done: bool,
}

impl<'a> Referee<'a> {
    pub fn new(
        outline: Outline,
        loss: Loss,
        (stopping, goal): (Stopping, Goal),
        share: f64,
        job: &'a Job<'a>,
    ) -> Self {
        // Beyond these bounds, all residuals of a function have one sign.
        let radius = outline.squared_radius.sqrt();
        let (reach, radius) = match loss {
            Loss::Band(_) => (outline.largest_target, radius),
            Loss::Classes(k) => (k as f64, k as f64 * radius),
        };
        Self {
            stopping,
            goal,
            job,
            progress: (share, 0.0),
            is_tiny: outline.n_rows * outline.span <= MAX_EXACT_VALUES,
            reach,
            radius,
            steps: 0,
            objective: 0.0,
            least_gap: f64::INFINITY,
            idle_steps: 0,
            last_gain: (0, f64::INFINITY),
            met_at: None,
            report: Report {
                solver: SolverKind::Unknown,
                status: Status::Stalled,
                objective: f64::INFINITY,
                gap: f64::INFINITY,
                iterations: 0,
            },
            is_done: false,
        }
    }

    /// The most that a free intercept could gain from duals that sum to `imbalance` rather than
    /// zero, if it is `intercept` now and no optimal weights are longer than `norm`.
    pub fn imbalance_cost(&self, imbalance: f64, intercept: f64, norm: f64) -> f64 {
        imbalance.abs() * (intercept.abs() + self.reach + self.radius * norm)
    }

    /// Widens a `gap` under the L2 penalty for the imbalance and value of each free intercept. The
    /// optimal weights are within √(2·gap) of the present ones, whose length is `norm`. With those,
    /// an optimal intercept is known to be `within` this distance.
    pub fn widen(
        &self,
        gap: f64,
        intercepts: impl Iterator<Item = (f64, f64)>,
        (norm, within): (f64, f64),
    ) -> f64 {
        let (mut fixed, mut rate) = (gap.max(0.0), 0.0);
        for (imbalance, intercept) in intercepts {
            fixed += self.imbalance_cost(imbalance, intercept, norm).min(imbalance.abs() * within);
            rate += imbalance.abs() * self.radius;
        }
        fixed + rate * (rate + (rate * rate + 2.0 * fixed).sqrt())
    }

    /// How far the weights can move as duals of one sign shed this `imbalance`.
    pub fn balancing_reach(&self, imbalance: f64) -> f64 {
        imbalance.abs() * self.radius
    }

    /// The most that a change of this `length` in a point does to the difference of two residuals.
    pub fn largest_effect(&self, length: f64) -> f64 {
        2.0 * length * self.radius.hypot(1.0)
    }

    /// The relative gap to aim at.
    pub fn wanted_gap(&self) -> f64 {
        if self.met_at.is_some() { EXACT_GAP } else { self.enough_gap() }
    }

    fn enough_gap(&self) -> f64 {
        match self.goal {
            Goal::RelativeGap | Goal::GapWithDuals => self.stopping.tol,
            Goal::Kkt => (GAP_PER_VIOLATION * self.stopping.tol).max(self.stopping.tol.min(1e-10)),
        }
    }

    /// The violation of the KKT conditions to aim at, if that is the goal.
    pub fn wanted_violation(&self) -> Option<f64> {
        (self.goal == Goal::Kkt).then_some(self.stopping.tol)
    }

    pub fn wants_duals(&self) -> bool {
        self.goal != Goal::RelativeGap
    }

    /// Judges the solver's next point, and tells whether it is now the one to return.
    pub fn judge(&mut self, bounds: Bounds, violation: f64) -> Result<bool> {
        if !bounds.objective.is_finite() {
            return Err(Error::Overflow);
        }
        let relative = bounds.relative_gap();
        let (objective, gap) = match self.goal {
            Goal::RelativeGap | Goal::GapWithDuals => (bounds.objective, relative),
            Goal::Kkt => (bounds.gap.min(bounds.objective) - bounds.objective, violation.max(0.0)),
        };
        let meets = relative <= self.enough_gap() && gap <= self.stopping.tol;
        let is_best = match (self.met_at, self.goal) {
            (Some(_), _) => meets && gap <= self.report.gap,
            (None, Goal::RelativeGap | Goal::GapWithDuals) => {
                meets || objective <= self.report.objective * (1.0 + 1e-12)
            }
            (None, Goal::Kkt) => true,
        };
        if is_best {
            self.report = Report { objective, gap, ..self.report };
        }
        if meets {
            self.met_at.get_or_insert(self.steps);
        }
        self.objective = bounds.objective;
        let has_shrunk = bounds.gap < 0.9 * self.least_gap;
        if has_shrunk || bounds.objective < (1.0 - REAL_GAIN) * self.last_gain.1 {
            self.last_gain = (self.steps, bounds.objective.min(self.last_gain.1));
        }
        if has_shrunk {
            (self.least_gap, self.idle_steps) = (bounds.gap, 0);
        }
        self.show_progress(relative.ln() / self.enough_gap().min(0.5).ln());
        let is_exact_enough = |met_at| {
            !self.is_tiny
                || meets && relative <= EXACT_GAP
                || self.steps >= met_at + MAX_EXTRA_STEPS
        };
        if self.met_at.is_some_and(is_exact_enough) {
            self.stop(Status::Converged);
        } else if self.stopping.max_iter.is_some_and(|limit| self.steps >= limit) {
            self.stop(Status::IterationLimit);
        } else if self.is_out_of_time() {
            self.stop(Status::TimeLimit);
        } else if self.idle_steps > PATIENCE || self.steps > self.last_gain.0 + MAX_VAIN_STEPS {
            self.stop(Status::Stalled);
        }
        Ok(is_best)
    }

    /// Names the solver that takes the steps from here on.
    pub fn hand_to(&mut self, solver: SolverKind) {
        self.report.solver = solver;
    }

    pub fn is_out_of_time(&self) -> bool {
        self.stopping.max_time.is_some_and(|limit| self.job.elapsed() >= limit)
    }

    /// Counts a step that lowered the solver's objective by about `gain`.
    pub fn count_step(&mut self, gain: f64) {
        self.steps += 1;
        let idle =
            IDLE_GAINS.iter().find(|(share, _)| gain <= share * self.objective || gain.is_nan());
        self.idle_steps += idle.map_or(0, |&(_, count)| count);
    }

    /// Ends the solve for this reason, unless the tolerance has been met.
    pub fn stop(&mut self, status: Status) {
        self.report.status = if self.met_at.is_some() { Status::Converged } else { status };
        self.is_done = true;
        self.show_progress(1.0);
    }

    pub fn report(&self) -> Report {
        Report { iterations: self.steps, ..self.report }
    }

    fn show_progress(&mut self, done: f64) {
        let (share, counted) = &mut self.progress;
        let done = done.max(*counted).min(1.0);
        self.job.advance(*share * (done - *counted));
        *counted = done;
    }
}
