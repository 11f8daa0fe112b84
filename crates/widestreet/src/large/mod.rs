//! Fits whose time is linear in the rows, wherever the rows are.
//!
//! A `Fit` never reads a row. It has its `Site` take a `survey`, and perhaps `draw` landmarks.
//! Then it describes each problem as a `Setup`, and runs the linear solver's Newton method on the
//! sums that come back. The site is `local`, or `remote` [`Partitions`] in files or on a cluster.

mod draw;
mod linear;
mod local;
mod nystroem;
mod partition;
mod remote;
mod setup;
mod span;
mod survey;

pub(crate) use local::Local;
pub use partition::{Answer, Partition, Question};

use self::remote::Remote;
use self::setup::Setup;
use crate::runtime::Job;
use crate::solver::linear::{LineSearch, NewtonSetup, NewtonState, RowBlocks};
use crate::{Context, Error, Estimator, Model, Report, Result, Threads};

/// Rows that are never all at hand, in a fixed sequence of [`Partition`]s.
pub trait Partitions: Send {
    /// Has every partition [`answer`](Partition::answer), keeps their notes for the next question,
    /// and [adds](Answer::add) the answers in order.
    ///
    /// An answer depends on the rows, the notes and the question alone, so lost notes can be made
    /// again by repeating the questions since the last that needed none.
    fn ask(&mut self, question: &Question) -> Result<Answer>;
}

impl Estimator {
    /// Fits a linear SVM with the L2 penalty, or a kernel SVM with landmarks, to rows that stay
    /// where they are. The problem and the tolerance are those of [`fit`](Self::fit).
    ///
    /// `partitions` is asked on the calling thread. Of `context`, the seed and monitor count.
    pub fn fit_partitions(
        &self,
        partitions: &mut dyn Partitions,
        context: &Context,
    ) -> Result<Model> {
        let site = &Remote::new(partitions);
        Job::run(&Context { threads: Threads::One, ..*context }, 0.0, |job| {
            let fit = Fit { site, job, seed: context.seed };
            match self {
                Self::LinearSvc(svc) => Ok(fit.classify_linearly(svc)?.into()),
                Self::LinearSvr(svr) => Ok(fit.regress_linearly(svr)?.into()),
                Self::Svc(svc) if svc.landmarks.is_some() => Ok(fit.classify(svc)?.into()),
                Self::Svr(svr) if svr.landmarks.is_some() => Ok(fit.regress(svr)?.into()),
                _ => Err(Error::Unsupported(
                    "only linear SVMs and kernel SVMs with landmarks can be fitted in partitions",
                )),
            }
        })
    }
}

/// Where the rows are.
trait Site: Sync {
    /// Puts a question that needs no notes.
    fn ask(&self, question: Question, job: &Job) -> Result<Answer>;

    /// Calls `solve` with the rows of a problem.
    fn host(&self, setup: &Setup, job: &Job, solve: &mut Solve) -> Result<Report>;
}

type Solve<'a> = dyn FnMut(&mut dyn RowBlocks, LineSearch) -> Result<Report> + 'a;

pub(crate) struct Fit<'a> {
    site: &'a dyn Site,
    job: &'a Job<'a>,
    seed: u64,
}

impl Fit<'_> {
    fn solve(
        &self,
        setup: &Setup,
        problem: NewtonSetup,
        stage: &mut NewtonState,
        share: f64,
    ) -> Result<Report> {
        self.site.host(setup, self.job, &mut |blocks, search| {
            problem.solve(blocks, search, stage, share, self.job)
        })
    }
}
