//! Kernel matrices whose values the caller supplies: as a table, or through a function.

use super::matrix::{Costs, KernelMatrix, Reuse};
use crate::data::Features;
use crate::error::Result;
use crate::kernel::backend::Rounding;
use crate::kernel::function::{CustomKernel, precomputed};
use crate::kernel::tuning::{
    COPIED_ROWS_PER_TASK, CUSTOM_COST, F32_SCALES, PRECOMPUTED_COST, ROWS_PER_CALL,
    TARGETS_PER_TASK, VALUES_PER_CALL,
};
use crate::runtime::Job;
use crate::runtime::simd::Real;

pub(super) struct SuppliedMatrix<'a> {
    /// `None` if the features are the kernel values.
    function: Option<&'a dyn CustomKernel>,
    features: Features<'a>,
    rows: &'a [usize],
    diagonal: Vec<f64>,
    /// The root mean square of a table's values, if `f32` can hold them, or else zero.
    typical: f64,
    job: &'a Job<'a>,
}

impl<'a> SuppliedMatrix<'a> {
    pub fn new(
        function: Option<&'a dyn CustomKernel>,
        features: &'a Features,
        rows: &'a [usize],
        root_mean_square: f64,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let diagonal = match function {
            Some(function) => function.diagonal(features, rows, job)?,
            None => rows.iter().map(|&row| precomputed::entry(features, row, row)).collect(),
        };
        let is_known = function.is_none() && F32_SCALES.contains(&root_mean_square);
        let typical = if is_known { root_mean_square } else { 0.0 };
        Ok(Self { function, features: features.reborrow(), rows, diagonal, typical, job })
    }

    /// Whether to search in `f32`. A function isn't asked for the same values twice.
    pub fn suits_f32(&self) -> bool {
        self.typical > 0.0
    }

    fn data_rows(&self, positions: &[u32]) -> Vec<usize> {
        positions.iter().map(|&position| self.rows[position as usize]).collect()
    }

    /// Writes K(rows\[i\], columns\[j\]) to `out[i][j]`, on one thread.
    fn fill<T: Real>(&self, rows: &[u32], columns: &[usize], out: &mut [&mut [T]]) -> Result<()> {
        let rows = self.data_rows(rows);
        let Some(function) = self.function else {
            rows.iter()
                .zip(out)
                .for_each(|(&row, out)| precomputed::read(&self.features, row, columns, out));
            return Ok(());
        };
        let left = self.features.select_rows(&rows);
        let per_call = (VALUES_PER_CALL / rows.len()).max(1);
        for (number, columns) in columns.chunks(per_call).enumerate() {
            self.job.checkpoint()?;
            let values =
                function.checked_block(left.view(), self.features.select_rows(columns).view())?;
            for (out, values) in out.iter_mut().zip(values.outer_iter()) {
                let pairs = out[number * per_call..].iter_mut().zip(values);
                pairs.for_each(|(out, &value)| *out = T::from_f64(value));
            }
        }
        Ok(())
    }

    fn cost(&self) -> f64 {
        if self.function.is_some() { CUSTOM_COST } else { PRECOMPUTED_COST }
    }

    /// How many rows to produce at a time. A function is better asked for many.
    fn rows_per_task(&self) -> usize {
        if self.function.is_some() { ROWS_PER_CALL } else { COPIED_ROWS_PER_TASK }
    }
}

impl<T: Real> KernelMatrix<T> for SuppliedMatrix<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn costs(&self) -> Costs {
        Costs { value: self.cost(), ..Costs::default() }
    }

    fn diagonal(&self, row: u32) -> f64 {
        self.diagonal[row as usize]
    }

    fn rounding(&self, row: u32) -> Rounding {
        // A kernel's values are at most √(K(x, x)·K(z, z)), but a table need not be a kernel's.
        // One huge row inflates the typical value, so the bound in `f64` ignores it.
        let (roundings, least) = if T::IS_F32 { (3.0, self.typical) } else { (8.0, 0.0) };
        let magnitude = self.diagonal[row as usize].abs().max(least).sqrt();
        Rounding { error: roundings * T::ROUNDOFF * magnitude, magnitude }
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let work = (rows.len() * columns.len()) as f64 * self.cost();
        let (columns, per_task) = (self.data_rows(columns), self.rows_per_task());
        let tasks = rows.chunks(per_task).zip(out.chunks_mut(per_task));
        self.job.map(tasks, work, |(rows, out)| self.fill(rows, &columns, out))?;
        Ok(())
    }

    fn accumulate(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        _: Reuse,
    ) -> Result<Vec<f64>> {
        let work = (sources.len() * targets.len()) as f64 * self.cost();
        let sums = self.job.map(targets.chunks(TARGETS_PER_TASK), work, |targets| {
            let (mut sums, targets) = (vec![0.0; targets.len()], self.data_rows(targets));
            let per_task = self.rows_per_task();
            let mut values = vec![0.0f64; per_task.min(sources.len()) * targets.len()];
            for (sources, weights) in sources.chunks(per_task).zip(weights.chunks(per_task)) {
                let mut rows = Vec::from_iter(values.chunks_mut(targets.len()));
                self.fill(sources, &targets, &mut rows)?;
                for (row, weight) in rows.iter().zip(weights) {
                    sums.iter_mut().zip(&**row).for_each(|(sum, value)| *sum += weight * value);
                }
            }
            Ok(sums)
        })?;
        Ok(sums.concat())
    }
}
