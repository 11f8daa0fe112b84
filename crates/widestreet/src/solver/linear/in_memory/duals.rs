//! Updating the duals after a step, and the sums over them.

use fearless_simd::dispatch;

use super::{InMemoryBlocks, RowBlock, append_marked, weighted_sum};
use crate::data::{add_scaled, dot};
use crate::error::Result;
use crate::solver::linear::blocks::RowSums;
use crate::solver::linear::design::RowTerm;
use crate::solver::linear::loss::Loss;
use crate::solver::linear::operator::part_length;
use crate::solver::linear::problem::LinearProblem;
use crate::solver::linear::tuning::VALUE_WORK;

/// One thread's sums over consecutive blocks.
#[derive(Default)]
struct PartialSums {
    sums: RowSums,
    curved: Vec<u32>,
}

/// Room for one block's work.
#[derive(Default)]
struct BlockScratch {
    /// The change in each dual.
    steps: Vec<f64>,
    values: Vec<f64>,
    complementarities: Vec<f64>,
    terms: Vec<RowTerm>,
}

impl InMemoryBlocks<'_> {
    /// Moves a `step` and updates the duals. The sums' `negative_gradient` is only its change,
    /// unless `afresh`.
    pub(super) fn update_duals(&mut self, step: f64, afresh: bool) -> Result<RowSums> {
        let (design, problem, sigma, job) = (self.design, self.problem, self.sigma, self.job);
        let (n_functions, dim) = (problem.loss.n_functions(), design.dim());
        let reading = design.row_work() * if afresh { 0.5 } else { 0.25 };
        let work = self.work(4.0 * VALUE_WORK + reading);
        let length =
            part_length(self.blocks.len(), n_functions * dim, work / self.blocks.len() as f64);
        let partials = job.map(self.blocks.chunks_mut(length), work, |blocks| {
            let (mut partial, mut scratch) = (PartialSums::default(), BlockScratch::default());
            partial.sums.negative_gradient = vec![0.0; n_functions * dim];
            for block in blocks {
                let (first, costs) = (block.rows.start as u32, &design.costs()[block.rows.clone()]);
                let targets = &problem.targets[block.rows.clone()];
                scratch.steps.clear();
                scratch.steps.extend(block.duals.iter().map(|&old| if afresh { 0.0 } else { old }));
                dispatch!(design.level(), _simd => {
                    add_scaled(&mut block.residuals, -step, &block.changes);
                    let problem = LinearProblem { targets, ..problem };
                    block.update_duals(problem, costs, sigma, &mut scratch, &mut partial);
                });
                for (function, negative_gradient) in
                    partial.sums.negative_gradient.chunks_exact_mut(dim).enumerate()
                {
                    let BlockScratch { steps, terms, .. } = &mut scratch;
                    let term = |(row, cost): (usize, &f64)| {
                        let step = steps[row * n_functions + function];
                        ((first + row as u32, cost * step), step != 0.0)
                    };
                    terms.clear();
                    append_marked(costs.iter().enumerate().map(term), costs.len(), terms);
                    design.add_rows(terms, negative_gradient)?;
                }
                job.checkpoint()?;
            }
            Ok(partial)
        })?;

        self.curved.clear();
        partials.iter().for_each(|partial| self.curved.extend(&partial.curved));
        let add = |mut all: PartialSums, PartialSums { sums, .. }| {
            add_scaled(&mut all.sums.negative_gradient, 1.0, &sums.negative_gradient);
            all.sums.loss += sums.loss;
            all.sums.complementarity += sums.complementarity;
            all.sums.squared_change += sums.squared_change;
            all.sums.squared_duals += sums.squared_duals;
            all.sums.squared_residuals += sums.squared_residuals;
            all
        };
        let PartialSums { sums, .. } = partials.into_iter().reduce(add).unwrap_or_default();
        let curved_share = self.curved.len() as f64 / design.n_rows() as f64;
        Ok(RowSums { curved_share, ..sums })
    }
}

impl RowBlock {
    /// Updates the duals, turns the scratch's `steps` from old duals into changes, and adds to all
    /// sums but the gradient.
    #[inline(always)]
    fn update_duals(
        &mut self,
        LinearProblem { loss, targets }: LinearProblem,
        costs: &[f64],
        sigma: f64,
        BlockScratch { steps, values, complementarities, .. }: &mut BlockScratch,
        PartialSums { sums, curved }: &mut PartialSums,
    ) {
        let Self { residuals, duals, multipliers, rows, .. } = self;
        loss.prox(sigma, targets, multipliers, residuals, duals);
        steps.iter_mut().zip(&*duals).for_each(|(old, new)| *old = new - *old);

        values.resize(duals.len(), 0.0);
        complementarities.resize(costs.len(), 0.0);
        loss.evaluate(targets, residuals, duals, values, complementarities);
        sums.loss += dot(costs, values);
        sums.complementarity += dot(costs, complementarities);
        sums.squared_residuals += dot(residuals, residuals);
        sums.squared_duals += weighted_sum(costs, duals.iter().map(|dual| dual * dual), values);
        let moves =
            duals.iter().zip(&*multipliers).map(|(dual, multiplier)| (dual - multiplier).powi(2));
        sums.squared_change += weighted_sum(costs, moves, values);

        // Marking the curved rows first, and listing them afterwards, lets the marking vectorise.
        match loss {
            Loss::Scalar(_) => {
                for ((mark, &dual), &target) in values.iter_mut().zip(&*duals).zip(targets) {
                    *mark = f64::from(loss.is_free(target, 0, dual));
                }
            }
            Loss::CrammerSinger(k) => {
                for ((mark, duals), &target) in values.iter_mut().zip(duals.chunks(k)).zip(targets)
                {
                    // Duals with a fixed sum move only in pairs.
                    let free = (0..k).filter(|&j| loss.is_free(target, j, duals[j]));
                    *mark = f64::from(free.count() > 1);
                }
            }
        }
        let marks = values[..costs.len()].iter().map(|mark| mark.to_bits() != 0);
        append_marked((rows.start as u32..).zip(marks), costs.len(), curved);
    }
}
