//! A solve, as one solver after another until the referee is done.

use super::coordinate::Descent;
use super::direction::Method;
use super::in_memory::InMemory;
use super::l1::{Columns, ProximalNewton, Source};
use super::newton::Newton;
use super::referee::Referee;
use super::route::Route;
use super::schedule::Schedule;
use super::subspace::Subspace;
use super::{Design, Goal, Loss, Operator, Outline, Search};
use crate::runtime::{Job, SolverKind};
use crate::{Error, Report, Result, Status, Stopping};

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
    /// In units of each row's cost. They are returned unless the goal is the gap alone.
    pub duals: Option<Vec<f64>>,
}

/// Solves problems that differ only in their targets, which share what is prepared here.
pub(crate) struct Solver<'a> {
    design: &'a Design<'a>,
    loss: Loss,
    penalty: Penalty,
    rule: (Stopping, Goal),
    job: &'a Job<'a>,
    route: Route,
    /// The factored method, unless others go first.
    factored: Option<Method>,
    /// The rows' subspace, if that goes first.
    subspace: Option<Subspace>,
    /// For the L1 penalty.
    source: Source,
}

impl<'a> Solver<'a> {
    pub fn new(
        design: &'a Design<'a>,
        (loss, penalty): (Loss, Penalty),
        (rule, n_problems): ((Stopping, Goal), usize),
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let runs_to_a_gap = rule.1 == Goal::RelativeGap && rule.0.max_iter.is_none();
        let route = Route::new(design, loss, penalty, n_problems, runs_to_a_gap);
        let mut solver = Self {
            design,
            loss,
            penalty,
            rule,
            job,
            route,
            factored: None,
            subspace: None,
            source: Source::Blocks,
        };
        match (route.visits.or(route.products), penalty) {
            _ if route.has_subspace && route.visits.is_none() => {
                solver.subspace = Subspace::new(design, job)?;
            }
            (None, _) => solver.factored = Some(solver.prepare_factoring()?),
            (Some(_), Penalty::L1) if design.is_sparse() => {
                solver.source = Source::Columns(Columns::new(design, job)?);
            }
            (Some(_), Penalty::L1) => solver.source = Source::DenseRows,
            (Some(_), Penalty::L2) => {}
        }
        Ok(solver)
    }

    fn prepare_factoring(&self) -> Result<Method> {
        let centre = match self.penalty {
            Penalty::L1 => vec![0.0; self.design.span() - 1],
            Penalty::L2 => self.design.centre(),
        };
        let rows: &dyn Operator = self.design;
        Ok(Method::Cholesky { gram: rows.gram(&rows.terms(), &centre, self.job)?, centre })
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
        let (design, job, cold) = (self.design, self.job, best.point.clone());
        if self.penalty == Penalty::L1 {
            referee.hand_to(SolverKind::ProximalNewton);
            let (source, method) = (&self.source, self.factored.as_ref());
            let (blocks, penalties) = (self.blocks(problem, None, method), self.penalties());
            return ProximalNewton { design, blocks, source, method, penalties, job }.solve(
                start.map_or(cold, |start| start.point),
                best,
                referee,
            );
        }

        // Coordinate descent can't start from weights, but Newton's method on a smooth loss can.
        let is_warm = start.is_some() && self.loss.is_smooth();
        let has_steps = self.rule.0.max_iter != Some(0);
        if let Some(visits) = self.route.visits.filter(|_| !is_warm && has_steps) {
            referee.hand_to(SolverKind::CoordinateDescent);
            let descent = Descent::new(design, problem, cold.clone(), job);
            start = descent.solve(visits, best, referee)?.or(start);
        }
        if self.route.has_subspace && !referee.is_done {
            self.try_subspace(problem, outline, best, referee)?;
            if referee.report().gap < 1.0 {
                start = Some(Solution { point: best.point.clone(), duals: None });
            }
        }
        // Without a budget, the steps are factored.
        for budget in self.route.products.map(Some).into_iter().chain([None]) {
            if referee.is_done {
                break;
            }
            let method = match (budget, &self.factored) {
                (Some(budget), _) => {
                    &Method::ConjugateGradients { total_cost: design.costs.iter().sum(), budget }
                }
                (None, Some(shared)) => shared,
                (None, None) => &self.prepare_factoring()?,
            };
            let schedule = self.schedule(start.as_ref(), outline, spread);
            let from = start.unwrap_or(Solution { point: cold.clone(), duals: None });
            self.run_newton(problem, (method, schedule), from, best, referee)?;
            start = Some(Solution { point: best.point.clone(), duals: None });
        }
        Ok(())
    }

    /// Has the referee judge the subspace's solution on the rows themselves.
    fn try_subspace(
        &self,
        problem: Problem,
        outline: Outline,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        let own = self.route.visits.map(|_| Subspace::new(self.design, self.job)).transpose()?;
        let Some(subspace) = own.as_ref().unwrap_or(&self.subspace) else { return Ok(()) };
        let (candidate, steps) = subspace.solve(self.design, problem, self.rule.0, self.job)?;
        (0..steps).for_each(|_| referee.count_step(f64::INFINITY));
        // With next to no σ the duals stay as they are, and with no budget no step follows.
        let mut schedule = Schedule::new(self.loss, outline, 1.0, true);
        schedule.cap(1e-200);
        let method = &Method::ConjugateGradients { total_cost: 0.0, budget: 0.0 };
        self.run_newton(problem, (method, schedule), candidate, best, referee)
    }

    fn run_newton(
        &self,
        problem: Problem,
        (method, schedule): (&Method, Schedule),
        start: Solution,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        referee.hand_to(SolverKind::Newton);
        let blocks = &mut self.blocks(problem, start.duals.as_deref(), Some(method));
        let (loss, penalties, search) = (self.loss, self.penalties(), Search::Sparing);
        Newton { blocks, method, loss, penalties, metric: None, schedule, search }.solve(
            start.point,
            best,
            referee,
        )
    }

    /// The factor on each weight's penalty: 1, or 0 for a free intercept.
    fn penalties(&self) -> Vec<f64> {
        let mut penalties = vec![1.0; self.design.span()];
        penalties[self.design.span() - 1] = f64::from(!self.design.has_free_intercept);
        penalties.repeat(self.loss.width())
    }

    fn blocks<'b>(
        &'b self,
        problem: Problem<'b>,
        anchors: Option<&[f64]>,
        method: Option<&Method>,
    ) -> InMemory<'b> {
        let mut blocks = InMemory::new(self.design, problem, anchors, self.job);
        if let Some(Method::Cholesky { gram, .. }) = method {
            blocks.assume_all_curved(gram);
        }
        blocks
    }

    fn schedule(&self, start: Option<&Solution>, outline: Outline, spread: f64) -> Schedule {
        let mut schedule = Schedule::new(self.loss, outline, spread, start.is_some());
        if self.route.visits.is_some() && start.is_some_and(|start| start.duals.is_some()) {
            schedule.cap(HANDOVER_SHARPNESS / self.route.stiffness);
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
