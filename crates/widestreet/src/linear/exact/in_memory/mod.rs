//! Row blocks in this process, shared among the job's threads.

mod curvature;
mod notes;

use std::ops::Range;

use fearless_simd::dispatch;

use super::blocks::{RowBlocks, Sums};
use super::design::Term;
use super::{Loss, Operator, Problem};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;

/// A block's numbers for each row fit in the second-level cache.
const BLOCK_VALUES: usize = 1024;
/// The multiply-adds of the kernel tile that take as long as a pass over one row's numbers.
const VALUE_WORK: f64 = 40.0;
/// A sum that is kept by its changes is made anew once it has shrunk by this factor.
const MAX_SHRINKAGE: f64 = 64.0;

pub(crate) struct InMemory<'a> {
    design: &'a dyn Operator,
    problem: Problem<'a>,
    job: &'a Job<'a>,
    blocks: Vec<Block>,
    sigma: f64,
    pull: Vec<f64>,
    /// The largest Σ cost·|dual| since `pull` was made anew.
    peak_mass: f64,
    /// The rows whose loss is curved, in order.
    curved: Vec<u32>,
    curvature: Vec<f64>,
    /// The rows that `curvature` is the sum over, and the most of them since it was made anew.
    counted: (Vec<u32>, usize),
}

struct Block {
    rows: Range<usize>,
    residuals: Vec<f64>,
    duals: Vec<f64>,
    anchors: Vec<f64>,
    /// The values of the direction.
    changes: Vec<f64>,
}

/// What one block's duals came to.
#[derive(Default)]
struct Response {
    loss: f64,
    slack: f64,
    movement: f64,
    mass: f64,
    curved: Vec<u32>,
    /// For each function, what the rows add to the pull.
    terms: Vec<Vec<Term>>,
}

impl<'a> InMemory<'a> {
    /// Without `anchors`, they are zero.
    pub fn new(
        design: &'a dyn Operator,
        problem: Problem<'a>,
        anchors: Option<&[f64]>,
        job: &'a Job<'a>,
    ) -> Self {
        let (n_rows, width) = (design.n_rows(), problem.loss.width());
        let length = BLOCK_VALUES.div_ceil(width);
        let blocks = (0..n_rows).step_by(length).map(|start| {
            let rows = start..n_rows.min(start + length);
            let zeros = || vec![0.0; rows.len() * width];
            let anchors =
                anchors.map_or_else(zeros, |all| all[start * width..rows.end * width].into());
            Block { residuals: zeros(), duals: zeros(), changes: zeros(), anchors, rows }
        });
        Self {
            design,
            problem,
            job,
            blocks: blocks.collect(),
            sigma: 0.0,
            pull: vec![0.0; width * design.span()],
            peak_mass: 0.0,
            curved: Vec::new(),
            curvature: Vec::new(),
            counted: Default::default(),
        }
    }

    /// Takes `gram` for the curvature of all rows, from which that of most is soon found.
    pub fn assume_all_curved(&mut self, gram: &[f64]) {
        if self.problem.loss.width() == 1 {
            let n_rows = self.design.n_rows();
            (self.curvature, self.counted) =
                (gram.to_vec(), ((0..n_rows as u32).collect(), n_rows));
        }
    }

    fn work(&self, per_value: f64) -> f64 {
        per_value * (self.design.n_rows() * self.problem.loss.width()) as f64
    }

    /// Lets the duals respond. The terms are their changes, unless they start `afresh`.
    fn respond(&mut self, step: f64, afresh: bool) -> Result<Vec<Response>> {
        let (design, Problem { loss, targets }, sigma) = (self.design, self.problem, self.sigma);
        let work = self.work(4.0 * VALUE_WORK);
        self.job.map(&mut self.blocks, work, |block| {
            let (targets, costs) =
                (&targets[block.rows.clone()], &design.costs()[block.rows.clone()]);
            let mut steps = std::mem::replace(&mut block.duals, vec![0.0; block.anchors.len()]);
            let (mut losses, mut slacks) = (vec![0.0; costs.len()], vec![0.0; costs.len()]);
            let Block { residuals, duals, anchors, changes, rows } = block;
            let (mut response, mut scratch) = (Response::default(), vec![0.0; duals.len()]);
            dispatch!(design.level(), _simd => {
                add_scaled(residuals, -step, changes);
                loss.respond(sigma, targets, anchors, residuals, duals);
                loss.assess(targets, residuals, duals, &mut losses, &mut slacks);
                (response.loss, response.slack) = (dot(costs, &losses), dot(costs, &slacks));
                response.mass = weigh(costs, duals.iter().map(|dual| dual.abs()), &mut scratch);
                let moves = duals.iter().zip(&*anchors).map(|(dual, anchor)| (dual - anchor).powi(2));
                response.movement = weigh(costs, moves, &mut scratch);
                for (old, new) in steps.iter_mut().zip(&*duals) {
                    *old = if afresh { *new } else { new - *old };
                }
            });
            let (first, width) = (rows.start as u32, loss.width());
            let by_row = (first..).zip(duals.chunks_exact(width)).zip(targets);
            response.curved =
                keep(by_row.map(|((i, a), &y)| (i, loss.is_curved(y, a))), costs.len());
            for function in 0..width {
                let by_row = (first..).zip(steps.chunks_exact(width)).zip(costs);
                let terms = by_row.map(|((i, a), c)| ((i, c * a[function]), a[function] != 0.0));
                response.terms.push(keep(terms, costs.len()));
            }
            Ok(response)
        })
    }
}

impl RowBlocks for InMemory<'_> {
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>> {
        let gram = self.design.gram(&self.design.terms(), centre, self.job)?;
        self.assume_all_curved(&gram);
        Ok(gram)
    }

    fn gram_diagonal(&self) -> Result<Vec<f64>> {
        self.design.stored()?.gram_diagonal(&self.design.terms(), self.job)
    }

    fn start(&mut self, point: &[f64]) -> Result<()> {
        if point.iter().any(|&weight| weight != 0.0) {
            self.aim(point)?;
        }
        let Problem { loss, targets } = self.problem;
        for block in &mut self.blocks {
            let rows = block.residuals.chunks_exact_mut(loss.width());
            for (residuals, &target) in rows.zip(&targets[block.rows.clone()]) {
                (0..).zip(residuals).for_each(|(j, residual)| *residual = loss.aim(target, j));
            }
            add_scaled(&mut block.residuals, -1.0, &block.changes);
        }
        Ok(())
    }

    fn advance(&mut self, step: f64, sigma: f64) -> Result<Sums> {
        self.sigma = sigma;
        // Every dual of a smooth loss changes, unless it stays zero.
        let mut afresh = self.problem.loss.is_smooth();
        let mut responses = self.respond(step, afresh)?;
        let mass: f64 = responses.iter().map(|response| response.mass).sum();
        if !afresh && self.peak_mass > MAX_SHRINKAGE * mass {
            afresh = true;
            responses = self.respond(0.0, afresh)?;
        }
        if afresh {
            self.pull.fill(0.0);
            self.peak_mass = 0.0;
        }
        self.peak_mass = self.peak_mass.max(mass);
        for (function, pull) in self.pull.chunks_exact_mut(self.design.span()).enumerate() {
            let terms: Vec<&[Term]> =
                responses.iter().map(|one| &one.terms[function][..]).collect();
            add_scaled(pull, 1.0, &self.design.combine(&terms.concat(), self.job)?);
        }
        self.curved.clear();
        responses.iter().for_each(|response| self.curved.extend(&response.curved));
        Ok(Sums {
            loss: responses.iter().map(|response| response.loss).sum(),
            slack: responses.iter().map(|response| response.slack).sum(),
            movement: responses.iter().map(|response| response.movement).sum(),
            pull: self.pull.clone(),
            curved_share: self.curved.len() as f64 / self.design.n_rows() as f64,
        })
    }

    fn anchor(&mut self) -> Result<()> {
        self.blocks.iter_mut().for_each(|block| block.anchors.copy_from_slice(&block.duals));
        Ok(())
    }

    fn aim(&mut self, direction: &[f64]) -> Result<()> {
        let (design, work) = (self.design, self.work(self.design.row_work()));
        let evaluate =
            |block: &mut Block| design.evaluate(block.rows.start, direction, &mut block.changes);
        self.job.map(&mut self.blocks, work, evaluate).map(drop)
    }

    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>> {
        let Problem { loss, targets } = self.problem;
        let work = self.work(VALUE_WORK * steps.len() as f64);
        let by_block = self.job.map(&self.blocks, work, |block| {
            let (mut moved, mut duals) = (block.residuals.clone(), block.duals.clone());
            let (targets, costs) = (&targets[block.rows.clone()], &self.design.costs()[block.rows.clone()]);
            let mut slopes = vec![0.0; steps.len()];
            dispatch!(self.design.level(), _simd => for (slope, step) in slopes.iter_mut().zip(steps) {
                moved.copy_from_slice(&block.residuals);
                add_scaled(&mut moved, -step, &block.changes);
                loss.respond(self.sigma, targets, &block.anchors, &moved, &mut duals);
                let drops = block.duals.iter().zip(&duals).map(|(old, new)| old - new);
                let rises = drops.zip(&block.changes).map(|(drop, change)| drop * change);
                *slope = weigh(costs, rises, &mut moved);
            });
            Ok(slopes)
        })?;
        Ok((0..steps.len()).map(|i| by_block.iter().map(|slopes| slopes[i]).sum()).collect())
    }

    fn curvature(&mut self, centre: &[f64]) -> Result<&[f64]> {
        match self.problem.loss {
            Loss::Band(_) => self.update_curvature(centre)?,
            Loss::Classes(_) => self.gather_class_curvature(centre)?,
        }
        Ok(&self.curvature)
    }

    fn curvature_times(&self, vector: &[f64]) -> Result<Vec<f64>> {
        self.multiply(vector)
    }

    fn curvature_diagonal(&self) -> Result<Vec<f64>> {
        self.diagonal()
    }

    fn extreme_rates(&self) -> Result<(f64, f64)> {
        let rows = self.blocks.iter().flat_map(|block| block.residuals.iter().zip(&block.duals));
        Ok(self.problem.extreme_rates(rows.map(|(&residual, &dual)| (residual, dual))))
    }

    fn duals(&self) -> Result<Vec<f64>> {
        Ok(self.blocks.iter().map(|block| &block.duals[..]).collect::<Vec<_>>().concat())
    }
}

/// The items that are marked, of at most `count`. No branch depends on the marks.
#[inline]
fn keep<T: Copy + Default>(items: impl Iterator<Item = (T, bool)>, count: usize) -> Vec<T> {
    let (mut kept, mut length) = (vec![T::default(); count], 0);
    for (item, is_marked) in items {
        kept[length] = item;
        length += usize::from(is_marked);
    }
    kept.truncate(length);
    kept
}

/// The sum of `values`, as many for each row as fill `scratch`, each times its row's cost.
#[inline(always)]
fn weigh(costs: &[f64], values: impl Iterator<Item = f64>, scratch: &mut [f64]) -> f64 {
    scratch.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    if scratch.len() == costs.len() {
        return dot(costs, scratch);
    }
    let rows = scratch.chunks_exact(scratch.len() / costs.len()).zip(costs);
    rows.map(|(values, cost)| cost * values.iter().sum::<f64>()).sum()
}
