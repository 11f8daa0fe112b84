//! Row blocks behind [`Partitions`], where each question is a round trip or a pass over a file.
//!
//! Commands that bring nothing back wait for the next one that does. So a Newton step takes two
//! questions, one to search the line and one to move along it, or three with landmarks.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::message::{Request, accumulate, encode};
use super::{Answer, HostedSolve, Partitions, Question, RowProblem, Site};
use crate::data::Raw;
use crate::error::{Error, Result};
use crate::runtime::{Job, Report};
use crate::solver::linear::{LineSearch, RowBlocks, RowSums};

pub(super) struct Remote<'a>(Mutex<&'a mut dyn Partitions>);

impl<'a> Remote<'a> {
    pub fn new(partitions: &'a mut dyn Partitions) -> Self {
        Self(Mutex::new(partitions))
    }
}

impl Site for Remote<'_> {
    fn ask(&self, question: Question, job: &Job) -> Result<Answer> {
        job.checkpoint()?;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).ask(&question)
    }

    fn host(&self, problem: &RowProblem, job: &Job, solve: &mut HostedSolve) -> Result<Report> {
        let mut blocks = RemoteBlocks {
            site: self,
            job,
            unsent_problem: RefCell::new(Some(Raw(encode(problem)))),
            unsent_commands: RefCell::default(),
            prefetches_hessian: problem.basis.is_none(),
            centre: None,
            hessian: None,
        };
        solve(&mut blocks, LineSearch::Batched)
    }
}

/// A call of the method of [`RowBlocks`] that has this name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Command {
    Gram { centre: Vec<f64> },
    TotalCost,
    Start { point: Raw<f64> },
    Advance { step: f64, sigma: f64 },
    UpdateMultipliers,
    SetDirection { direction: Raw<f64> },
    Slopes { steps: Vec<f64> },
    Hessian { centre: Vec<f64> },
    HessianTimes { vector: Raw<f64> },
    HessianDiagonal,
}

impl Command {
    pub fn changes_notes(&self) -> bool {
        use Command::*;
        !matches!(self, TotalCost | Slopes { .. } | HessianTimes { .. } | HessianDiagonal)
    }

    /// Calls the method on the `n_rows` of one partition, and puts what it returns in `answer`.
    pub fn execute(
        &self,
        blocks: &mut dyn RowBlocks,
        n_rows: usize,
        answer: &mut Answer,
    ) -> Result<()> {
        let sums = &mut answer.sums.0;
        match self {
            Self::Gram { centre } => *sums = pack_triangle(&blocks.gram(centre)?),
            Self::TotalCost => *sums = vec![blocks.total_cost()?],
            Self::Start { point } => blocks.start(&point.0)?,
            Self::Advance { step, sigma } => {
                answer.totals = StepTotals::new(blocks.advance(*step, *sigma)?, n_rows);
            }
            Self::UpdateMultipliers => blocks.update_multipliers()?,
            Self::SetDirection { direction } => blocks.set_direction(&direction.0)?,
            Self::Slopes { steps } => *sums = blocks.slopes(steps)?,
            Self::Hessian { centre } => *sums = pack_triangle(blocks.hessian(centre)?),
            Self::HessianTimes { vector } => *sums = blocks.hessian_times(&vector.0)?,
            Self::HessianDiagonal => *sums = blocks.hessian_diagonal()?,
        }
        Ok(())
    }
}

/// [`RowSums`] in a form that adds up over partitions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct StepTotals {
    loss: f64,
    complementarity: f64,
    squared_change: f64,
    squared_duals: f64,
    squared_residuals: f64,
    negative_gradient: Raw<f64>,
    n_curved: usize,
    n_rows: usize,
}

impl StepTotals {
    fn new(sums: RowSums, n_rows: usize) -> Self {
        let RowSums {
            loss,
            complementarity,
            squared_change,
            squared_duals,
            squared_residuals,
            negative_gradient,
            curved_share,
        } = sums;
        let n_curved = (curved_share * n_rows as f64).round() as usize;
        Self {
            loss,
            complementarity,
            squared_change,
            squared_duals,
            squared_residuals,
            negative_gradient: Raw(negative_gradient),
            n_curved,
            n_rows,
        }
    }

    pub fn add(&mut self, next: Self) {
        self.loss += next.loss;
        self.complementarity += next.complementarity;
        self.squared_change += next.squared_change;
        self.squared_duals += next.squared_duals;
        self.squared_residuals += next.squared_residuals;
        accumulate(&mut self.negative_gradient.0, next.negative_gradient.0);
        self.n_curved += next.n_curved;
        self.n_rows += next.n_rows;
    }

    fn into_sums(self) -> RowSums {
        let Self {
            loss,
            complementarity,
            squared_change,
            squared_duals,
            squared_residuals,
            negative_gradient,
            n_curved,
            n_rows,
        } = self;
        let curved_share = n_curved as f64 / n_rows as f64;
        RowSums {
            loss,
            complementarity,
            squared_change,
            squared_duals,
            squared_residuals,
            negative_gradient: negative_gradient.0,
            curved_share,
        }
    }
}

/// The lower triangle of a square matrix, column after column.
fn pack_triangle(matrix: &[f64]) -> Vec<f64> {
    let size = matrix.len().isqrt();
    Vec::from_iter(matrix.chunks_exact(size).enumerate().map(|(j, column)| &column[j..])).concat()
}

fn unpack_triangle(mut packed: &[f64]) -> Result<Vec<f64>> {
    let size = (2 * packed.len()).isqrt();
    let mut matrix = vec![0.0; size * size];
    for (j, column) in matrix.chunks_exact_mut(size).enumerate() {
        column[j..].copy_from_slice(packed.split_off(..size - j).ok_or(Error::Garbled)?);
    }
    Ok(matrix)
}

struct RemoteBlocks<'a> {
    site: &'a dyn Site,
    job: &'a Job<'a>,
    unsent_problem: RefCell<Option<Raw<u8>>>,
    unsent_commands: RefCell<Vec<Command>>,
    /// Whether the Hessian is cheap enough to come with each move, which may not need it.
    prefetches_hessian: bool,
    /// That of the Hessian to prefetch.
    centre: Option<Vec<f64>>,
    /// At the present point, if it is known.
    hessian: Option<Vec<f64>>,
}

impl RemoteBlocks<'_> {
    fn defer(&self, command: Command) -> Result<()> {
        self.unsent_commands.borrow_mut().push(command);
        Ok(())
    }

    /// Sends this command after those that wait.
    fn ask(&self, command: Command) -> Result<Answer> {
        self.defer(command)?;
        let (problem, commands) = (self.unsent_problem.take(), self.unsent_commands.take());
        self.site.ask(Question(Request::Solve { problem, commands }), self.job)
    }

    fn ask_for_sums(&self, command: Command) -> Result<Vec<f64>> {
        Some(self.ask(command)?.sums.0).filter(|sums| !sums.is_empty()).ok_or(Error::Garbled)
    }
}

impl RowBlocks for RemoteBlocks<'_> {
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>> {
        self.centre = self.prefetches_hessian.then(|| centre.to_vec());
        unpack_triangle(&self.ask_for_sums(Command::Gram { centre: centre.to_vec() })?)
    }

    fn total_cost(&self) -> Result<f64> {
        Ok(self.ask_for_sums(Command::TotalCost)?[0])
    }

    fn start(&mut self, point: &[f64]) -> Result<()> {
        self.defer(Command::Start { point: Raw(point.to_vec()) })
    }

    fn advance(&mut self, step: f64, sigma: f64) -> Result<RowSums> {
        let advance = Command::Advance { step, sigma };
        let Answer { totals, sums: Raw(hessian), .. } = match self.centre.clone() {
            Some(centre) => {
                self.defer(advance).and_then(|()| self.ask(Command::Hessian { centre }))
            }
            None => self.ask(advance),
        }?;
        self.hessian = (!hessian.is_empty()).then(|| unpack_triangle(&hessian)).transpose()?;
        if totals.n_rows == 0 { Err(Error::Garbled) } else { Ok(totals.into_sums()) }
    }

    fn update_multipliers(&mut self) -> Result<()> {
        self.defer(Command::UpdateMultipliers)
    }

    fn set_direction(&mut self, direction: &[f64]) -> Result<()> {
        self.defer(Command::SetDirection { direction: Raw(direction.to_vec()) })
    }

    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>> {
        self.ask_for_sums(Command::Slopes { steps: steps.to_vec() })
    }

    fn hessian(&mut self, centre: &[f64]) -> Result<&[f64]> {
        let hessian = match self.hessian.take() {
            Some(known) => known,
            None => {
                unpack_triangle(&self.ask_for_sums(Command::Hessian { centre: centre.to_vec() })?)?
            }
        };
        Ok(self.hessian.insert(hessian))
    }

    fn hessian_times(&self, vector: &[f64]) -> Result<Vec<f64>> {
        self.ask_for_sums(Command::HessianTimes { vector: Raw(vector.to_vec()) })
    }

    fn hessian_diagonal(&self) -> Result<Vec<f64>> {
        self.ask_for_sums(Command::HessianDiagonal)
    }

    fn kkt_extremes(&self) -> Result<(f64, f64)> {
        Err(Error::Unsupported("a fit in partitions stops on the duality gap"))
    }

    fn duals(&self) -> Result<Vec<f64>> {
        Err(Error::Unsupported("the duals stay with their partitions"))
    }
}
