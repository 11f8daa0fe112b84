//! Row blocks in this process, shared among the job's threads.

mod curvature;
mod notes;
mod response;

use std::ops::Range;

use fearless_simd::dispatch;

use super::blocks::{RowBlocks, Sums};
use super::{Loss, Operator, Problem};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;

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
    /// The largest Σ cost·dual² since `pull` was made anew.
    peak_energy: f64,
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

impl<'a> InMemory<'a> {
    /// Without `anchors`, they are zero.
    pub fn new(
        design: &'a dyn Operator,
        problem: Problem<'a>,
        anchors: Option<&[f64]>,
        job: &'a Job<'a>,
    ) -> Self {
        let (n_rows, width) = (design.n_rows(), problem.loss.width());
        let length = design.block_length().div_ceil(width.min(8));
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
            peak_energy: 0.0,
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
}

impl RowBlocks for InMemory<'_> {
    fn gram(&mut self, centre: &[f64]) -> Result<Vec<f64>> {
        let gram = self.design.gram(&self.design.terms(), centre, self.job)?;
        self.assume_all_curved(&gram);
        Ok(gram)
    }

    fn total_cost(&self) -> Result<f64> {
        Ok(self.design.costs().iter().sum())
    }

    fn start(&mut self, point: &[f64]) -> Result<()> {
        if point.iter().any(|&weight| weight != 0.0) {
            self.aim(point)?;
        }
        let Problem { loss, targets } = self.problem;
        for block in &mut self.blocks {
            block.residuals.copy_from_slice(&block.changes);
            loss.subtract_from_aims(&targets[block.rows.clone()], &mut block.residuals);
        }
        Ok(())
    }

    fn advance(&mut self, step: f64, sigma: f64) -> Result<Sums> {
        self.sigma = sigma;
        // Every dual of a smooth loss changes, unless it stays zero.
        let mut afresh = self.problem.loss.is_smooth();
        let mut sums = self.respond(step, afresh)?;
        if !afresh && self.peak_energy > MAX_SHRINKAGE * sums.energy {
            afresh = true;
            sums = self.respond(0.0, afresh)?;
        }
        self.peak_energy = sums.energy.max(if afresh { 0.0 } else { self.peak_energy });
        if !afresh {
            add_scaled(&mut sums.pull, 1.0, &self.pull);
        }
        self.pull.copy_from_slice(&sums.pull);
        Ok(sums)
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

/// Appends the items that are marked, of at most `count`. No branch depends on the marks.
#[inline(always)]
fn keep<T: Copy + Default>(
    items: impl Iterator<Item = (T, bool)>,
    count: usize,
    kept: &mut Vec<T>,
) {
    let mut length = kept.len();
    kept.resize(length + count, T::default());
    let slots = &mut kept[..];
    for (item, is_marked) in items {
        slots[length] = item;
        length += usize::from(is_marked);
    }
    kept.truncate(length);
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
