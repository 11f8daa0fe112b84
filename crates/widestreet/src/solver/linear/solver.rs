//! The entry point for rows in memory: one method after another, until the termination check is
//! met.

use super::coordinate::CoordinateDescent;
use super::design::Design;
use super::direction::DirectionMethod;
use super::in_memory::InMemoryBlocks;
use super::l1::Columns;
use super::l1::{HessianSource, ProximalNewton};
use super::loss::Loss;
use super::operator::Operator;
use super::problem::{LinearProblem, LinearSolution, PenaltyNorm};
use super::setup::NewtonSetup;
use super::strategy::Strategy;
use super::subspace::Subspace;
use super::termination::{Criterion, DataSummary, Termination};
use super::tuning::{HANDOVER_SIGMA, SUBSPACE_TOL_SHARE};
use crate::error::Result;
use crate::runtime::{Job, Report, Stopping};

/// What the problems of a [`LinearSolver`] have in common.
#[derive(Clone, Copy)]
pub(crate) struct LinearSettings {
    pub loss: Loss,
    pub penalty: PenaltyNorm,
    pub stopping: Stopping,
    pub criterion: Criterion,
    /// How many problems will share the cost of what is prepared.
    pub n_problems: usize,
}

/// Solves problems that differ only in their targets, which share what is prepared here.
pub(crate) struct LinearSolver<'a> {
    design: &'a Design<'a>,
    settings: LinearSettings,
    job: &'a Job<'a>,
    strategy: Strategy,
    /// See [`Design::centre`].
    centre: Vec<f64>,
    /// The Gram matrix for factored Newton steps, unless other methods go first.
    factored: Option<DirectionMethod>,
    /// The rows' subspace, if that goes first.
    subspace: Option<Subspace>,
    l1_hessian: HessianSource,
}

impl<'a> LinearSolver<'a> {
    pub fn new(design: &'a Design<'a>, settings: LinearSettings, job: &'a Job<'a>) -> Result<Self> {
        let LinearSettings { loss, penalty, stopping, criterion, n_problems } = settings;
        let allows_subspace = criterion == Criterion::RelativeGap && stopping.max_iter.is_none();
        let strategy = Strategy::new(design, loss, penalty, n_problems, allows_subspace);
        let centre = match penalty {
            PenaltyNorm::L1 => vec![0.0; design.dim() - 1],
            PenaltyNorm::L2 => design.centre(),
        };
        let (factored, subspace, l1_hessian) = (None, None, HessianSource::Blocks);
        let mut solver =
            Self { design, settings, job, strategy, centre, factored, subspace, l1_hessian };
        match (strategy.epochs.or(strategy.cg_passes), penalty) {
            _ if strategy.has_subspace && strategy.epochs.is_none() => {
                solver.subspace = Subspace::new(design, job)?;
            }
            (None, _) => solver.factored = Some(solver.prepare_factoring()?),
            (Some(_), PenaltyNorm::L1) if design.is_sparse() => {
                solver.l1_hessian = HessianSource::Columns(Columns::new(design, job)?);
            }
            (Some(_), PenaltyNorm::L1) => solver.l1_hessian = HessianSource::DenseRows,
            (Some(_), PenaltyNorm::L2) => {}
        }
        Ok(solver)
    }

    fn prepare_factoring(&self) -> Result<DirectionMethod> {
        let (rows, centre): (&dyn Operator, _) = (self.design, self.centre.clone());
        Ok(DirectionMethod::Cholesky { gram: rows.gram(&rows.terms(), &centre, self.job)?, centre })
    }

    /// Solves for `targets`, which is this `share` of the job.
    pub fn solve(
        &self,
        targets: &[f64],
        start: Option<LinearSolution>,
        share: f64,
    ) -> Result<(LinearSolution, Report)> {
        let LinearSettings { loss, penalty, stopping, criterion, .. } = self.settings;
        let (design, problem) = (self.design, LinearProblem { loss, targets });
        let has_free_intercept = design.has_free_intercept;
        let (intercept, spread) = problem.initial_intercept_and_spread(has_free_intercept);
        let (summary, centre) = (DataSummary::new(design, targets), &self.centre);
        let setup = NewtonSetup {
            loss,
            summary,
            has_free_intercept,
            spread,
            centre,
            penalty_matrix: None,
            stopping,
        };
        let mut cold = vec![0.0; loss.n_functions() * design.dim()];
        cold[design.dim() - 1] = intercept;
        // With no spread, the cold start is the optimum, and its objective of zero allows no gap at
        // all.
        let start = start.filter(|_| spread > 0.0);

        let mut termination = setup.termination(criterion, cold, share, self.job);
        let outcome = match penalty {
            PenaltyNorm::L1 => self.solve_l1(problem, setup, start, &mut termination),
            PenaltyNorm::L2 => self.solve_l2(problem, setup, start, &mut termination),
        };
        termination.finish(outcome)
    }

    fn solve_l1(
        &self,
        problem: LinearProblem,
        setup: NewtonSetup,
        start: Option<LinearSolution>,
        termination: &mut Termination,
    ) -> Result<()> {
        let (design, source, method) = (self.design, &self.l1_hessian, self.factored.as_ref());
        let (blocks, penalties) = (self.blocks(problem, None, method), setup.penalties());
        let point = start.map_or_else(|| termination.best_point(), |start| start.point);
        ProximalNewton { design, blocks, source, method, penalties, job: self.job }
            .solve(point, termination)
    }

    /// Tries coordinate descent, the rows' subspace and Newton's method with conjugate gradients,
    /// each
    /// if the strategy has it, and last Newton's method with a factored Hessian.
    fn solve_l2(
        &self,
        problem: LinearProblem,
        setup: NewtonSetup,
        mut start: Option<LinearSolution>,
        termination: &mut Termination,
    ) -> Result<()> {
        let (design, strategy, cold) = (self.design, self.strategy, termination.best_point());
        // Coordinate descent can't start from weights, but Newton's method on a smooth loss can.
        let is_warm = start.is_some() && problem.loss.is_smooth();
        let has_steps = setup.stopping.max_iter != Some(0);
        if let Some(budget) = strategy.epochs.filter(|_| !is_warm && has_steps) {
            let descent = CoordinateDescent::new(design, problem, cold.clone(), self.job);
            start = descent.solve(budget, termination)?.or(start);
        }
        if strategy.has_subspace && !termination.is_done {
            self.try_subspace(problem, setup, termination)?;
            if termination.gap() < 1.0 {
                start = Some(LinearSolution::at(termination.best_point()));
            }
        }
        for cg_budget in strategy.cg_passes.map(Some).into_iter().chain([None]) {
            if termination.is_done {
                break;
            }
            let method = match (cg_budget, &self.factored) {
                (Some(budget), _) => &DirectionMethod::ConjugateGradients {
                    total_cost: design.costs.iter().sum(),
                    budget,
                },
                (None, Some(shared)) => shared,
                (None, None) => &self.prepare_factoring()?,
            };
            let mut schedule = setup.schedule(start.is_some());
            let LinearSolution { point, duals } =
                start.unwrap_or_else(|| LinearSolution::at(cold.clone()));
            if strategy.epochs.is_some() && duals.is_some() {
                schedule.cap(HANDOVER_SIGMA / strategy.stiffness);
            }
            let blocks = &mut self.blocks(problem, duals.as_deref(), Some(method));
            setup.newton(blocks, method, schedule).solve(point, termination)?;
            start = Some(LinearSolution::at(termination.best_point()));
        }
        Ok(())
    }

    /// Solves in the rows' subspace, and checks the result on the rows themselves.
    fn try_subspace(
        &self,
        problem: LinearProblem,
        setup: NewtonSetup,
        termination: &mut Termination,
    ) -> Result<()> {
        let (design, job) = (self.design, self.job);
        let own = self.strategy.epochs.map(|_| Subspace::new(design, job)).transpose()?;
        let Some(subspace) = own.as_ref().unwrap_or(&self.subspace) else { return Ok(()) };
        let stopping =
            Stopping { tol: Some(SUBSPACE_TOL_SHARE * setup.stopping.gap_tol()), ..setup.stopping };
        let settings = LinearSettings {
            stopping,
            criterion: Criterion::GapWithDuals,
            n_problems: 1,
            ..self.settings
        };
        let (LinearSolution { point, duals }, report) =
            subspace.with_design(design, job, |reduced| {
                LinearSolver::new(reduced, settings, job)?.solve(problem.targets, None, 0.0)
            })?;
        let point = subspace.lift(design, point)?;
        (0..report.iterations).for_each(|_| termination.count_step(f64::INFINITY));

        // With next to no σ the duals stay as they are, and with no budget no step follows.
        let mut schedule = NewtonSetup { spread: 1.0, ..setup }.schedule(true);
        schedule.cap(1e-200);
        let method = &DirectionMethod::ConjugateGradients { total_cost: 0.0, budget: 0.0 };
        let blocks = &mut self.blocks(problem, duals.as_deref(), None);
        setup.newton(blocks, method, schedule).solve(point, termination)?;
        // That only checked the point, which is the work of the solver in the subspace.
        termination.hand_to(report.solver);
        Ok(())
    }

    fn blocks<'b>(
        &'b self,
        problem: LinearProblem<'b>,
        multipliers: Option<&[f64]>,
        method: Option<&DirectionMethod>,
    ) -> InMemoryBlocks<'b> {
        let mut blocks = InMemoryBlocks::new(self.design, problem, multipliers, self.job);
        if let Some(DirectionMethod::Cholesky { gram, .. }) = method {
            blocks.assume_all_curved(gram);
        }
        blocks
    }
}
