//! Rows in this process, as one partition that needs no notes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::setup::Setup;
use super::{Answer, Fit, Partition, Question, Site, Solve};
use crate::runtime::{Arena, Job};
use crate::solver::linear::{InMemoryBlocks, LandmarkRows, LineSearch, LinearProblem};
use crate::{Error, Features, FitOptions, Report, Result, Targets};

pub(crate) struct Local<'a> {
    partition: Partition<'a>,
    /// The budget for kept kernel values, and how much of it the problems under way have claimed.
    arena: Arena,
    claimed: AtomicUsize,
}

impl Local<'_> {
    /// Runs `task` on the context's threads.
    pub fn run<R: Send>(
        x: Features,
        y: Targets,
        options: &FitOptions,
        task: impl FnOnce(&Fit) -> Result<R> + Send,
    ) -> Result<R> {
        let FitOptions { weights, rows, context, .. } = *options;
        let partition = Partition { x: x.reborrow(), y, weights, rows };
        let arena = Arena::new(context.cache_bytes, 0);
        let site = &Local { partition, arena, claimed: AtomicUsize::new(0) };
        let work = 20.0 * x.reading_work(x.n_rows());
        Job::run(&context, work, |job| task(&Fit { site, job, seed: context.seed }))
    }
}

impl Site for Local<'_> {
    fn ask(&self, question: Question, job: &Job) -> Result<Answer> {
        Ok(self.partition.answer_in(job, &question.numbers, &[])?.0)
    }

    fn host(&self, setup: &Setup, job: &Job, solve: &mut Solve) -> Result<Report> {
        let own_solvers = Error::Unsupported("linear models have more solvers for rows at hand");
        let landmarks = setup.basis.as_ref().ok_or(own_solvers)?.pack(job)?;
        let (members, costs, targets) = setup.pose(&self.partition)?;
        let mut rows = LandmarkRows::new(&landmarks, &self.partition.x, members, costs)?;
        let claim = rows.wanted_bytes().filter(|&bytes| {
            let add = |claimed| Some(claimed + bytes).filter(|&all| self.arena.budget_covers(all));
            self.claimed.try_update(Relaxed, Relaxed, add).is_ok()
        });
        if claim.is_some() {
            rows.keep(job)?;
        }
        let problem = LinearProblem { loss: setup.loss, targets: &targets };
        let report =
            solve(&mut InMemoryBlocks::new(&rows, problem, None, job), LineSearch::Sequential);
        drop(rows);
        self.claimed.fetch_sub(claim.unwrap_or(0), Relaxed);
        report
    }
}
