//! Row blocks behind [`Partitions`], where each question is a round trip or a pass over a file.
//!
//! Orders that bring nothing back wait for the next one that does. So a Newton step takes two
//! questions, one to search the line and one to move along it, or three with landmarks.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use super::partition::Topic;
use super::setup::Setup;
use super::{Answer, Partitions, Question, Site, Solve};
use crate::data::{Message, Reader};
use crate::runtime::Job;
use crate::solver::linear::{LineSearch, RowBlocks, RowSums};
use crate::{Error, Report, Result};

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

    fn host(&self, setup: &Setup, job: &Job, solve: &mut Solve) -> Result<Report> {
        let mut described = Message::default();
        setup.write(&mut described);
        let mut waiting = Message::default();
        waiting.put_all(&described.0);
        let mut blocks = Blocks {
            site: self,
            job,
            waiting: RefCell::new((Topic::Begin, waiting)),
            looks_ahead: setup.basis.is_none(),
            centre: None,
            hessian: None,
            n_weights: 0,
        };
        solve(&mut blocks, LineSearch::Batched)
    }
}

/// A call of a method of [`RowBlocks`].
#[derive(Clone, Copy)]
pub(super) enum Order {
    Gram,
    TotalCost,
    Start,
    Advance,
    Anchor,
    Aim,
    Slopes,
    Curvature,
    CurvatureTimes,
    CurvatureDiagonal,
}

impl Order {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        use Order::*;
        let (first, rest) = ([Gram, TotalCost, Start, Advance, Anchor], [Aim, Slopes, Curvature]);
        let mut all = first.into_iter().chain(rest).chain([CurvatureTimes, CurvatureDiagonal]);
        all.nth(reader.count()?).ok_or(Error::Garbled)
    }

    pub fn changes_notes(self) -> bool {
        use Order::*;
        !matches!(self, TotalCost | Slopes | CurvatureTimes | CurvatureDiagonal)
    }

    /// Calls the method on the blocks of one partition, and appends what it returns to `sums`.
    pub fn carry_out(
        self,
        argument: &[f64],
        (blocks, n_rows): (&mut dyn RowBlocks, usize),
        sums: &mut Message,
    ) -> Result<()> {
        match self {
            Self::Gram => fold_triangle(&blocks.gram(argument)?, sums),
            Self::TotalCost => sums.extend(&[blocks.total_cost()?]),
            Self::Start => blocks.start(argument)?,
            Self::Advance => {
                let &[step, sigma] = argument else { return Err(Error::Garbled) };
                let RowSums {
                    loss,
                    complementarity,
                    squared_change,
                    squared_duals,
                    squared_residuals,
                    negative_gradient,
                    curved_share,
                } = blocks.advance(step, sigma)?;
                let n_rows = n_rows as f64;
                sums.extend(&[
                    loss,
                    complementarity,
                    squared_change,
                    squared_duals,
                    squared_residuals,
                ]);
                sums.extend(&[(curved_share * n_rows).round(), n_rows]);
                sums.extend(&negative_gradient);
            }
            Self::Anchor => blocks.update_multipliers()?,
            Self::Aim => blocks.set_direction(argument)?,
            Self::Slopes => sums.extend(&blocks.slopes(argument)?),
            Self::Curvature => fold_triangle(blocks.hessian(argument)?, sums),
            Self::CurvatureTimes => sums.extend(&blocks.hessian_times(argument)?),
            Self::CurvatureDiagonal => sums.extend(&blocks.hessian_diagonal()?),
        }
        Ok(())
    }
}

/// Appends the lower triangle of a square matrix.
fn fold_triangle(matrix: &[f64], sums: &mut Message) {
    let size = matrix.len().isqrt();
    matrix.chunks_exact(size).enumerate().for_each(|(j, column)| sums.extend(&column[j..]));
}

fn unfold_triangle(mut folded: Reader) -> Result<Vec<f64>> {
    let size = (2 * folded.0.len()).isqrt();
    let mut matrix = vec![0.0; size * size];
    for (j, column) in matrix.chunks_exact_mut(size).enumerate() {
        column[j..].copy_from_slice(folded.take(size - j)?);
    }
    Ok(matrix)
}

struct Blocks<'a> {
    site: &'a dyn Site,
    job: &'a Job<'a>,
    /// The next question so far.
    waiting: RefCell<(Topic, Message)>,
    /// Whether the curvature is cheap enough to come with each move, which may not need it.
    looks_ahead: bool,
    centre: Option<Vec<f64>>,
    /// At the present point, if it is known.
    hessian: Option<Vec<f64>>,
    n_weights: usize,
}

impl Blocks<'_> {
    fn order(&self, order: Order, argument: &[f64]) {
        self.waiting.borrow_mut().1.put(f64::from(order as u8)).put_all(argument);
    }

    /// Sends this order after those that wait.
    fn ask(&self, order: Order, argument: &[f64]) -> Result<Vec<f64>> {
        self.order(order, argument);
        let (topic, orders) = self.waiting.replace((Topic::Continue, Message::default()));
        let sums = self.site.ask(topic.ask(|message| message.extend(&orders.0)), self.job)?.sums;
        if sums.is_empty() { Err(Error::Garbled) } else { Ok(sums) }
    }
}

impl RowBlocks for Blocks<'_> {
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>> {
        self.centre = self.looks_ahead.then(|| centre.to_vec());
        unfold_triangle(Reader(&self.ask(Order::Gram, centre)?))
    }

    fn total_cost(&self) -> Result<f64> {
        Reader(&self.ask(Order::TotalCost, &[])?).number()
    }

    fn start(&mut self, point: &[f64]) -> Result<()> {
        self.n_weights = point.len();
        self.order(Order::Start, point);
        Ok(())
    }

    fn advance(&mut self, step: f64, sigma: f64) -> Result<RowSums> {
        let answer = match &self.centre {
            Some(centre) => {
                self.order(Order::Advance, &[step, sigma]);
                self.ask(Order::Curvature, centre)?
            }
            None => self.ask(Order::Advance, &[step, sigma])?,
        };
        let mut answer = Reader(&answer);
        let sums = RowSums {
            loss: answer.number()?,
            complementarity: answer.number()?,
            squared_change: answer.number()?,
            squared_duals: answer.number()?,
            squared_residuals: answer.number()?,
            curved_share: answer.number()? / answer.number()?,
            negative_gradient: answer.take(self.n_weights)?.to_vec(),
        };
        self.hessian = (!answer.is_empty()).then(|| unfold_triangle(answer)).transpose()?;
        Ok(sums)
    }

    fn update_multipliers(&mut self) -> Result<()> {
        self.order(Order::Anchor, &[]);
        Ok(())
    }

    fn set_direction(&mut self, direction: &[f64]) -> Result<()> {
        self.order(Order::Aim, direction);
        Ok(())
    }

    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>> {
        self.ask(Order::Slopes, steps)
    }

    fn hessian(&mut self, centre: &[f64]) -> Result<&[f64]> {
        let ask = |blocks: &Self| unfold_triangle(Reader(&blocks.ask(Order::Curvature, centre)?));
        let hessian = self.hessian.take().map_or_else(|| ask(self), Ok)?;
        Ok(self.hessian.insert(hessian))
    }

    fn hessian_times(&self, vector: &[f64]) -> Result<Vec<f64>> {
        self.ask(Order::CurvatureTimes, vector)
    }

    fn hessian_diagonal(&self) -> Result<Vec<f64>> {
        self.ask(Order::CurvatureDiagonal, &[])
    }

    fn kkt_extremes(&self) -> Result<(f64, f64)> {
        Err(Error::Unsupported("a fit in partitions stops on the duality gap"))
    }

    fn duals(&self) -> Result<Vec<f64>> {
        Err(Error::Unsupported("the duals stay with their partitions"))
    }
}
