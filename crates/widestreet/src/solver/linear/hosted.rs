//! Newton's method on rows of which only an outline is at hand.

use super::blocks::RowBlocks;
use super::direction::Method;
use super::line::Search;
use super::newton::Newton;
use super::referee::{Outline, Referee};
use super::route::MAX_FACTORED;
use super::schedule::Schedule;
use super::{Goal, Loss, Metric, Solution};
use crate::runtime::{Job, SolverKind};
use crate::{Error, Report, Result, Status, Stopping};

/// An L2 problem, without its rows.
#[derive(Clone, Copy)]
pub(crate) struct Hosted<'a> {
    pub loss: Loss,
    pub outline: Outline,
    pub has_free_intercept: bool,
    /// The typical size of the residuals at a cold start.
    pub spread: f64,
    /// A typical row, divided by the constant.
    pub centre: &'a [f64],
    /// The penalty's matrix, unless that is the identity.
    pub metric: Option<&'a Metric>,
    pub stopping: Stopping,
}

/// Where a solve stands. Another, on more rows of the same kind, may go on from there.
pub(crate) struct Stage {
    pub point: Vec<f64>,
    /// There is none before the first solve.
    method: Option<Method>,
}

impl Stage {
    pub fn cold(point: Vec<f64>) -> Self {
        Self { point, method: None }
    }
}

impl Hosted<'_> {
    /// Solves the problem, which is this `share` of the job.
    pub fn solve(
        self,
        (blocks, search): (&mut dyn RowBlocks, Search),
        stage: &mut Stage,
        share: f64,
        job: &Job,
    ) -> Result<Report> {
        let Self { loss, outline, metric, .. } = self;
        let rule = (self.stopping, Goal::RelativeGap);
        let mut referee = Referee::new(outline, loss, rule, share, job);
        referee.hand_to(SolverKind::Newton);
        let mut best = Solution { point: stage.point.clone(), duals: None };
        let schedule = Schedule::new(loss, outline, self.spread, stage.method.is_some());
        let run = || {
            let method = stage.method.take().map_or_else(|| self.prepare_method(blocks), Ok)?;
            let method = stage.method.insert(method);
            let mut penalties = vec![1.0; outline.span];
            penalties[outline.span - 1] = f64::from(!self.has_free_intercept);
            let penalties = penalties.repeat(loss.width());
            Newton { blocks, method, loss, penalties, metric, schedule, search }.solve(
                stage.point.clone(),
                &mut best,
                &mut referee,
            )
        };
        match run() {
            Err(Error::Cancelled) => referee.stop(Status::Cancelled),
            outcome => outcome?,
        }
        stage.point = best.point;
        Ok(referee.report())
    }

    fn prepare_method(&self, blocks: &mut dyn RowBlocks) -> Result<Method> {
        if self.metric.is_none() && self.loss.width() * self.outline.span > MAX_FACTORED {
            return Ok(Method::ConjugateGradients {
                total_cost: blocks.total_cost()?,
                budget: f64::INFINITY,
            });
        }
        Ok(Method::Cholesky { gram: blocks.gram(self.centre)?, centre: self.centre.to_vec() })
    }
}
