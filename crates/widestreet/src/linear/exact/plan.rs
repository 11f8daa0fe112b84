//! The choice of solver, from the data's shape alone.

use super::columns::Columns;
use super::coordinate::Descent;
use super::direction::Method;
use super::in_memory::InMemory;
use super::l1::ProximalNewton;
use super::newton::Newton;
use super::referee::Referee;
use super::schedule::Schedule;
use super::{Design, Goal, Loss, Operator, Outline, Search};
use crate::data::dot;
use crate::runtime::Job;
use crate::{Error, Report, Result, Status, Stopping};

/// The most weights whose curvature is formed and factored.
pub(crate) const MAX_FACTORED: usize = 2048;
/// Coordinate descent isn't tried with less than this budget, and never gets more than that, in
/// visits for each row.
const MIN_VISITS: f64 = 30.0;
const MAX_VISITS: f64 = 300.0;
/// Its budget is what Newton's method would take, divided by this.
const NEWTON_PER_DESCENT: f64 = 5.0;
/// After coordinate descent, the first σ is at most this many times the one that it used.
const HANDOVER_SHARPNESS: f64 = 30.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Penalty {
    L1,
    L2,
}

/// What is asked of the rows of a [`Design`].
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub loss: Loss,
    pub targets: &'a [f64],
}

/// Where a solve starts or ends.
pub(crate) struct Solution {
    pub point: Vec<f64>,
    /// In units of each row's cost. They are returned with [`Goal::Kkt`].
    pub duals: Option<Vec<f64>>,
}

/// Solves problems that differ only in their targets, which share what is prepared here.
pub(crate) struct Solver<'a> {
    design: &'a Design<'a>,
    loss: Loss,
    penalty: Penalty,
    rule: (Stopping, Goal),
    job: &'a Job<'a>,
    /// The budget of coordinate descent, if it goes first.
    visits: Option<f64>,
    method: Option<Method>,
    columns: Option<Columns>,
}

impl<'a> Solver<'a> {
    pub fn new(
        design: &'a Design<'a>,
        (loss, penalty): (Loss, Penalty),
        rule: (Stopping, Goal),
        job: &'a Job<'a>,
    ) -> Result<Self> {
        // What Newton's method would take, in passes over the rows.
        let size = (loss.width() * design.span()) as f64;
        let pass = design.row_work() * (design.len() * loss.width()) as f64;
        let steps = if loss.is_smooth() { 12.0 } else { 50.0 };
        let outer = design.outer_work() * (design.len() * loss.width()) as f64;
        let passes = (steps * (pass + size.powi(3)) + 2.0 * outer) / pass;
        let is_factored = loss.width() * design.span() <= MAX_FACTORED;
        let visits =
            if is_factored { MAX_VISITS.min(passes / NEWTON_PER_DESCENT) } else { MAX_VISITS };
        let visits = (visits >= MIN_VISITS && size > 64.0).then_some(visits);

        let mut solver =
            Self { design, loss, penalty, rule, job, visits, method: None, columns: None };
        match (visits, penalty) {
            (None, _) => solver.method = Some(solver.prepare_method()?),
            (Some(_), Penalty::L1) => solver.columns = Some(Columns::new(design, job)?),
            (Some(_), Penalty::L2) => {}
        }
        Ok(solver)
    }

    fn prepare_method(&self) -> Result<Method> {
        let (design, terms) = (self.design, self.design.terms());
        if self.loss.width() * design.span() > MAX_FACTORED {
            return Ok(Method::ConjugateGradients {
                diagonal: design.gram_diagonal(&terms, self.job)?,
            });
        }
        let centre = match self.penalty {
            Penalty::L1 => vec![0.0; design.span() - 1],
            Penalty::L2 => design.centre(),
        };
        Ok(Method::Cholesky { gram: design.gram(&terms, &centre, self.job)?, centre })
    }

    /// Solves for `targets`, which is this `share` of the job.
    pub fn solve(
        &self,
        targets: &[f64],
        start: Option<Solution>,
        share: f64,
    ) -> Result<(Solution, Report)> {
        let problem = Problem { loss: self.loss, targets };
        let outline = Outline::new(self.design, targets);
        let mut referee = Referee::new(outline, self.loss, self.rule, share, self.job);
        let (intercept, spread) = problem.level_and_spread(self.design.has_free_intercept);
        let mut best =
            Solution { point: vec![0.0; self.loss.width() * self.design.span()], duals: None };
        best.point[self.design.span() - 1] = intercept;
        // With no spread, that is the optimum, and its objective of zero allows no gap at all.
        let start = start.filter(|_| spread > 0.0);
        match self.run(problem, start, (outline, spread), &mut best, &mut referee) {
            Err(Error::Cancelled) => referee.stop(Status::Cancelled),
            outcome => outcome?,
        }
        Ok((best, referee.report()))
    }

    fn run(
        &self,
        problem: Problem,
        mut start: Option<Solution>,
        (outline, spread): (Outline, f64),
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        let design = self.design;
        // Coordinate descent can't start from weights, but Newton's method on a smooth loss can.
        let is_warm = start.is_some() && self.loss.is_smooth();
        let cold = best.point.clone();
        let has_steps = self.rule.0.max_iter != Some(0);
        if let Some(visits) =
            self.visits.filter(|_| self.penalty == Penalty::L2 && !is_warm && has_steps)
        {
            start = Descent::new(design, problem, self.job).solve(visits, best, referee)?.or(start);
            if referee.is_done {
                return Ok(());
            }
        }
        let schedule = self.schedule(start.as_ref(), outline, spread);
        let Solution { point, duals } = start.unwrap_or(Solution { point: cold, duals: None });
        let own_method = match (&self.method, self.penalty) {
            (None, Penalty::L2) => Some(self.prepare_method()?),
            _ => None,
        };
        let method = self.method.as_ref().or(own_method.as_ref());
        let mut blocks = InMemory::new(design, problem, duals.as_deref(), self.job);
        if let Some(Method::Cholesky { gram, .. }) = method {
            blocks.assume_all_curved(gram);
        }
        let mut penalties = vec![1.0; design.span()];
        penalties[design.span() - 1] = f64::from(!design.has_free_intercept);
        let Some(method) = method.filter(|_| self.penalty == Penalty::L2) else {
            let (columns, job) = (self.columns.as_ref(), self.job);
            return ProximalNewton { design, blocks, columns, penalties, job }
                .solve(point, best, referee);
        };
        let penalties = penalties.repeat(self.loss.width());
        let (loss, search) = (self.loss, Search::Sparing);
        Newton { blocks: &mut blocks, method, loss, penalties, metric: None, schedule, search }
            .solve(point, best, referee)
    }

    fn schedule(&self, start: Option<&Solution>, outline: Outline, spread: f64) -> Schedule {
        let mut schedule = Schedule::new(self.loss, outline, spread, start.is_some());
        if self.visits.is_some() && start.is_some_and(|start| start.duals.is_some()) {
            let design = self.design;
            let curvature = dot(&design.costs, &design.squared_norms) / design.len() as f64;
            schedule.cap(HANDOVER_SHARPNESS / curvature);
        }
        schedule
    }
}

impl Problem<'_> {
    /// The intercept to start from, and the typical size of the residuals there. That is zero if
    /// they cost nothing.
    fn level_and_spread(self, has_free_intercept: bool) -> (f64, f64) {
        let band = match self.loss {
            Loss::Band(band) if !band.one_sided => band,
            _ => return (0.0, 1.0),
        };
        let (targets, count) = (self.targets.iter().copied(), self.targets.len() as f64);
        let least = targets.clone().fold(f64::INFINITY, f64::min);
        let most = targets.clone().fold(least, f64::max);
        if let Some(level) = band.costless_level(least, most, has_free_intercept) {
            return (level, 0.0);
        }
        let level = if has_free_intercept { targets.clone().sum::<f64>() / count } else { 0.0 };
        (level, targets.map(|target| (target - level).abs()).sum::<f64>() / count)
    }

    /// The largest gain from raising one dual and the least loss from lowering one, given each
    /// row's residual and dual. The KKT conditions say that the first is at most the second.
    pub(super) fn extreme_rates(self, rows: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
        let Loss::Band(band) = self.loss else { return (0.0, 0.0) };
        let mut targets = self.targets.iter();
        rows.fold((f64::NEG_INFINITY, f64::INFINITY), |(most, least), (residual, dual)| {
            let (rise, fall) =
                band.rates(*targets.next().expect("each row has one"), residual, dual);
            (if rise > most { rise } else { most }, if fall < least { fall } else { least })
        })
    }
}
