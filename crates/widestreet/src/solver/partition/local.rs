//! Rows in this process, as one partition that needs no notes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::problem::PosedRows;
use super::{Answer, HostedSolve, Partition, Question, RowProblem, Site};
use crate::error::{Error, Result};
use crate::runtime::{Arena, Context, Job, Report};
use crate::solver::linear::{InMemoryBlocks, LandmarkRows, LineSearch, LinearProblem};

pub(super) struct Local<'a> {
    partition: Partition<'a>,
    /// The budget for kept kernel values, and how much of it the problems under way have claimed.
    arena: Arena,
    claimed: AtomicUsize,
}

impl<'a> Local<'a> {
    pub fn new(partition: Partition<'a>, context: &Context) -> Self {
        Self { partition, arena: Arena::new(context.cache_bytes, 0), claimed: AtomicUsize::new(0) }
    }
}

impl Site for Local<'_> {
    fn ask(&self, question: Question, job: &Job) -> Result<Answer> {
        Ok(self.partition.answer_in(job, &question, &[])?.0)
    }

    fn host(&self, problem: &RowProblem, job: &Job, solve: &mut HostedSolve) -> Result<Report> {
        let own_solvers = Error::Unsupported("linear models have more solvers for rows at hand");
        let landmarks = problem.basis.as_ref().ok_or(own_solvers)?.pack(job)?;
        let PosedRows { members, costs, targets } = problem.pose(&self.partition)?;
        let mut rows = LandmarkRows::new(&landmarks, &self.partition.x, members, costs)?;
        let claim = rows.wanted_bytes().filter(|&bytes| {
            let add = |claimed| Some(claimed + bytes).filter(|&all| self.arena.budget_covers(all));
            self.claimed.try_update(Relaxed, Relaxed, add).is_ok()
        });
        if claim.is_some() {
            rows.keep(job)?;
        }
        let problem = LinearProblem { loss: problem.loss, targets: &targets };
        let report =
            solve(&mut InMemoryBlocks::new(&rows, problem, None, job), LineSearch::Sequential);
        drop(rows);
        self.claimed.fetch_sub(claim.unwrap_or(0), Relaxed);
        report
    }
}
