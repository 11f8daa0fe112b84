//! Row blocks in this process, shared among the job's threads.

mod duals;
mod hessian;
mod notes;

use std::ops::Range;

use fearless_simd::dispatch;

pub(crate) use self::notes::Checkpoint;
use super::blocks::{RowBlocks, RowSums};
use super::loss::Loss;
use super::operator::Operator;
use super::problem::LinearProblem;
use super::tuning::{MAX_SHRINKAGE, VALUE_WORK};
use crate::data::{add_scaled, dot};
use crate::error::Result;
use crate::runtime::Job;

pub(crate) struct InMemoryBlocks<'a> {
    design: &'a dyn Operator,
    problem: LinearProblem<'a>,
    job: &'a Job<'a>,
    blocks: Vec<RowBlock>,
    sigma: f64,
    negative_gradient: Vec<f64>,
    /// The largest Σ cost·dual² since `negative_gradient` was computed afresh.
    peak_squared_duals: f64,
    /// The rows whose loss is curved, in order.
    curved: Vec<u32>,
    hessian: Vec<f64>,
    /// The rows that `hessian` is the sum over, and the most of them since it was computed afresh.
    counted: Vec<u32>,
    peak_counted: usize,
}

struct RowBlock {
    rows: Range<usize>,
    residuals: Vec<f64>,
    duals: Vec<f64>,
    multipliers: Vec<f64>,
    /// Each row times the search direction.
    changes: Vec<f64>,
}

impl<'a> InMemoryBlocks<'a> {
    /// Without `multipliers`, they are zero.
    pub fn new(
        design: &'a dyn Operator,
        problem: LinearProblem<'a>,
        multipliers: Option<&[f64]>,
        job: &'a Job<'a>,
    ) -> Self {
        let (n_rows, n_functions) = (design.n_rows(), problem.loss.n_functions());
        let length = design.block_length().div_ceil(n_functions.min(8));
        let blocks = (0..n_rows).step_by(length).map(|start| {
            let rows = start..n_rows.min(start + length);
            let zeros = || vec![0.0; rows.len() * n_functions];
            let multipliers = multipliers
                .map_or_else(zeros, |all| all[start * n_functions..rows.end * n_functions].into());
            RowBlock { residuals: zeros(), duals: zeros(), changes: zeros(), multipliers, rows }
        });
        Self {
            design,
            problem,
            job,
            blocks: blocks.collect(),
            sigma: 0.0,
            negative_gradient: vec![0.0; n_functions * design.dim()],
            peak_squared_duals: 0.0,
            curved: Vec::new(),
            hessian: Vec::new(),
            counted: Vec::new(),
            peak_counted: 0,
        }
    }

    /// Starts the Hessian from `gram`, that of all rows. If most are curved, few must be taken out.
    pub fn assume_all_curved(&mut self, gram: &[f64]) {
        if self.problem.loss.n_functions() == 1 {
            let n_rows = self.design.n_rows();
            self.hessian = gram.to_vec();
            (self.counted, self.peak_counted) = ((0..n_rows as u32).collect(), n_rows);
        }
    }

    fn work(&self, per_value: f64) -> f64 {
        per_value * (self.design.n_rows() * self.problem.loss.n_functions()) as f64
    }
}

impl RowBlocks for InMemoryBlocks<'_> {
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
            self.set_direction(point)?;
        }
        let LinearProblem { loss, targets } = self.problem;
        for block in &mut self.blocks {
            block.residuals.copy_from_slice(&block.changes);
            loss.values_to_residuals(&targets[block.rows.clone()], &mut block.residuals);
        }
        Ok(())
    }

    fn advance(&mut self, step: f64, sigma: f64) -> Result<RowSums> {
        self.sigma = sigma;
        // Every dual of a smooth loss changes, unless it stays zero.
        let mut afresh = self.problem.loss.is_smooth();
        let mut sums = self.update_duals(step, afresh)?;
        if !afresh && self.peak_squared_duals > MAX_SHRINKAGE * sums.squared_duals {
            afresh = true;
            sums = self.update_duals(0.0, afresh)?;
        }
        self.peak_squared_duals =
            sums.squared_duals.max(if afresh { 0.0 } else { self.peak_squared_duals });
        if !afresh {
            add_scaled(&mut sums.negative_gradient, 1.0, &self.negative_gradient);
        }
        self.negative_gradient.copy_from_slice(&sums.negative_gradient);
        Ok(sums)
    }

    fn update_multipliers(&mut self) -> Result<()> {
        self.blocks.iter_mut().for_each(|block| block.multipliers.copy_from_slice(&block.duals));
        Ok(())
    }

    fn set_direction(&mut self, direction: &[f64]) -> Result<()> {
        let (design, work) = (self.design, self.work(self.design.row_work()));
        let evaluate =
            |block: &mut RowBlock| design.evaluate(block.rows.start, direction, &mut block.changes);
        self.job.map(&mut self.blocks, work, evaluate).map(drop)
    }

    fn slopes(&self, steps: &[f64]) -> Result<Vec<f64>> {
        let LinearProblem { loss, targets } = self.problem;
        let work = self.work(VALUE_WORK * steps.len() as f64);
        let by_block = self.job.map(&self.blocks, work, |block| {
            let (mut moved, mut duals) = (block.residuals.clone(), block.duals.clone());
            let (targets, costs) = (&targets[block.rows.clone()], &self.design.costs()[block.rows.clone()]);
            let mut slopes = vec![0.0; steps.len()];
            dispatch!(self.design.level(), _simd => for (slope, step) in slopes.iter_mut().zip(steps) {
                moved.copy_from_slice(&block.residuals);
                add_scaled(&mut moved, -step, &block.changes);
                loss.prox(self.sigma, targets, &block.multipliers, &moved, &mut duals);
                let drops = block.duals.iter().zip(&duals).map(|(old, new)| old - new);
                let rises = drops.zip(&block.changes).map(|(drop, change)| drop * change);
                *slope = weighted_sum(costs, rises, &mut moved);
            });
            Ok(slopes)
        })?;
        Ok((0..steps.len()).map(|i| by_block.iter().map(|slopes| slopes[i]).sum()).collect())
    }

    fn hessian(&mut self, centre: &[f64]) -> Result<&[f64]> {
        match self.problem.loss {
            Loss::Scalar(_) => self.update_hessian(centre)?,
            Loss::CrammerSinger(_) => self.compute_class_hessian(centre)?,
        }
        Ok(&self.hessian)
    }

    fn hessian_times(&self, vector: &[f64]) -> Result<Vec<f64>> {
        self.multiply_hessian(vector)
    }

    fn hessian_diagonal(&self) -> Result<Vec<f64>> {
        self.sum_diagonal()
    }

    fn kkt_extremes(&self) -> Result<(f64, f64)> {
        let rows = self.blocks.iter().flat_map(|block| block.residuals.iter().zip(&block.duals));
        Ok(self.problem.kkt_extremes(rows.map(|(&residual, &dual)| (residual, dual))))
    }

    fn duals(&self) -> Result<Vec<f64>> {
        Ok(self.blocks.iter().map(|block| &block.duals[..]).collect::<Vec<_>>().concat())
    }
}

/// Appends the items that are marked, of at most `count`. No branch depends on the marks.
#[inline(always)]
fn append_marked<T: Copy + Default>(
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
fn weighted_sum(costs: &[f64], values: impl Iterator<Item = f64>, scratch: &mut [f64]) -> f64 {
    scratch.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    if scratch.len() == costs.len() {
        return dot(costs, scratch);
    }
    let rows = scratch.chunks_exact(scratch.len() / costs.len()).zip(costs);
    rows.map(|(values, cost)| cost * values.iter().sum::<f64>()).sum()
}
