//! The one set-up of Newton's method. It needs only a summary of the rows, so they may be in
//! memory, in partitions elsewhere, or computed on demand.

use super::blocks::RowBlocks;
use super::direction::DirectionMethod;
use super::line_search::LineSearch;
use super::loss::Loss;
use super::newton::Newton;
use super::penalty_matrix::PenaltyMatrix;
use super::schedule::SigmaSchedule;
use super::termination::{Criterion, DataSummary, Termination};
use super::tuning::MAX_FACTORED;
use crate::error::Result;
use crate::runtime::{Job, Report, Stopping};

/// A problem without its rows.
#[derive(Clone, Copy)]
pub(crate) struct NewtonSetup<'a> {
    pub loss: Loss,
    pub summary: DataSummary,
    pub has_free_intercept: bool,
    /// The typical size of the residuals at a cold start.
    pub spread: f64,
    /// A typical row, divided by the constant.
    pub centre: &'a [f64],
    /// The L2 penalty's matrix, unless that is the identity.
    pub penalty_matrix: Option<&'a PenaltyMatrix>,
    pub stopping: Stopping,
}

/// Where a solve stands. Another, on more rows of the same kind, may go on from there.
pub(crate) struct NewtonState {
    pub point: Vec<f64>,
    /// There is none before the first solve.
    method: Option<DirectionMethod>,
}

impl NewtonState {
    pub fn cold(point: Vec<f64>) -> Self {
        Self { point, method: None }
    }
}

impl<'a> NewtonSetup<'a> {
    /// Solves the problem by Newton's method alone. It is this `share` of the job.
    pub fn solve(
        self,
        blocks: &mut dyn RowBlocks,
        line_search: LineSearch,
        state: &mut NewtonState,
        share: f64,
        job: &Job,
    ) -> Result<Report> {
        let mut termination =
            self.termination(Criterion::RelativeGap, state.point.clone(), share, job);
        let schedule = self.schedule(state.method.is_some());
        let method = state.method.take().map_or_else(|| self.choose_method(blocks), Ok);
        let outcome = method.and_then(|method| {
            let newton = self.newton(blocks, state.method.insert(method), schedule);
            Newton { line_search, ..newton }.solve(state.point.clone(), &mut termination)
        });
        let (solution, report) = termination.finish(outcome)?;
        state.point = solution.point;
        Ok(report)
    }

    fn choose_method(&self, blocks: &mut dyn RowBlocks) -> Result<DirectionMethod> {
        if self.penalty_matrix.is_none()
            && self.loss.n_functions() * self.summary.dim > MAX_FACTORED
        {
            return Ok(DirectionMethod::ConjugateGradients {
                total_cost: blocks.total_cost()?,
                budget: f64::INFINITY,
            });
        }
        Ok(DirectionMethod::Cholesky {
            gram: blocks.gram(self.centre)?,
            centre: self.centre.to_vec(),
        })
    }

    pub(super) fn termination<'j>(
        &self,
        criterion: Criterion,
        start: Vec<f64>,
        share: f64,
        job: &'j Job<'j>,
    ) -> Termination<'j> {
        Termination::new(self.summary, self.loss, self.stopping, criterion, start, share, job)
    }

    pub(super) fn schedule(&self, is_warm: bool) -> SigmaSchedule {
        SigmaSchedule::new(self.loss, self.summary, self.spread, is_warm)
    }

    pub(super) fn newton<'b>(
        &self,
        blocks: &'b mut dyn RowBlocks,
        method: &'b DirectionMethod,
        schedule: SigmaSchedule,
    ) -> Newton<'b>
    where
        'a: 'b,
    {
        let Self { loss, penalty_matrix, .. } = *self;
        let (penalties, line_search) = (self.penalties(), LineSearch::Sequential);
        Newton { blocks, method, loss, penalties, penalty_matrix, schedule, line_search }
    }

    /// The factor on each weight's penalty: 1, or 0 for a free intercept.
    pub(super) fn penalties(&self) -> Vec<f64> {
        let mut penalties = vec![1.0; self.summary.dim];
        penalties[self.summary.dim - 1] = f64::from(!self.has_free_intercept);
        penalties.repeat(self.loss.n_functions())
    }
}
