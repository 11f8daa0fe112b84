//! The linear solver's Newton method on rows that the solver never reads, with a time that is
//! linear in their number.
//!
//! A `Coordinator` puts [`Question`]s to a `Site`, and works with the sums that come back. It has
//! the site take a `survey`, and for Nyström's method `draw` landmarks. Then it describes each
//! `problem`, which every [`Partition`] poses on its own rows. The site is `local`, or `remote`
//! [`Partitions`] in files or on a cluster. A solve stops on the relative duality gap.

mod draw;
mod linear;
mod local;
mod message;
mod nystroem;
mod problem;
mod remote;
mod span;
mod survey;
mod tuning;
mod worker;

pub use message::{Answer, Question};
pub(crate) use nystroem::{Nystroem, NystroemProblem, check_landmarks};
pub(crate) use problem::{RowProblem, StratumTarget};
use survey::RowSurvey;
pub(crate) use survey::TargetSpread;
pub(crate) use tuning::MAX_LANDMARKS;
pub use worker::Partition;

use self::local::Local;
use self::remote::Remote;
use crate::error::Result;
use crate::runtime::{Context, Job, Report, Threads};
use crate::solver::linear::{LineSearch, NewtonSetup, NewtonState, RowBlocks};

/// Rows that are never all at hand, in a fixed sequence of [`Partition`]s.
pub trait Partitions: Send {
    /// Has every partition [`answer`](Partition::answer), keeps their notes for the next question,
    /// and [adds](Answer::add) the answers in order.
    ///
    /// An answer depends on the rows, the notes and the question alone, so lost notes can be made
    /// again by repeating the questions since the last that [needed](Question::needs_notes) none.
    fn ask(&mut self, question: &Question) -> Result<Answer>;
}

/// Where the rows are.
trait Site: Sync {
    /// Puts a question that needs no notes.
    fn ask(&self, question: Question, job: &Job) -> Result<Answer>;

    /// Calls `solve` with the rows of a problem, and the line search that suits them.
    fn host(&self, problem: &RowProblem, job: &Job, solve: &mut HostedSolve) -> Result<Report>;
}

type HostedSolve<'a> = dyn FnMut(&mut dyn RowBlocks, LineSearch) -> Result<Report> + 'a;

/// The side of a fit that asks the questions.
pub(crate) struct Coordinator<'a> {
    site: &'a dyn Site,
    pub job: &'a Job<'a>,
    seed: u64,
}

impl Coordinator<'_> {
    /// Runs `task` on the context's threads, with all rows in one partition in this process.
    pub fn local<R: Send>(
        rows: Partition,
        context: &Context,
        task: impl FnOnce(&Coordinator) -> Result<R> + Send,
    ) -> Result<R> {
        let work = tuning::LOCAL_PASSES * rows.x.reading_work(rows.x.n_rows());
        let site = &Local::new(rows, context);
        Job::run(context, work, |job| task(&Coordinator { site, job, seed: context.seed }))
    }

    /// Runs `task` on the calling thread, which asks `partitions`.
    pub fn remote<R: Send>(
        partitions: &mut dyn Partitions,
        context: &Context,
        task: impl FnOnce(&Coordinator) -> Result<R> + Send,
    ) -> Result<R> {
        let (site, context) =
            (&Remote::new(partitions), Context { threads: Threads::One, ..*context });
        Job::run(&context, 0.0, |job| task(&Coordinator { site, job, seed: context.seed }))
    }

    /// Runs Newton's method from `state`, for this `share` of the job.
    fn solve(
        &self,
        rows: &RowProblem,
        newton: NewtonSetup,
        state: &mut NewtonState,
        share: f64,
    ) -> Result<Report> {
        self.site.host(rows, self.job, &mut |blocks, search| {
            newton.solve(blocks, search, state, share, self.job)
        })
    }
}
