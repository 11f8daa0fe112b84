//! The matrix of a problem with two variables for each row, as regression has.

use super::matrices::Matrices;
use super::matrix::{Costs, KernelMatrix, Reuse};
use crate::error::Result;
use crate::kernel::backend::Rounding;
use crate::runtime::simd::Real;

/// \[K K; K K\], at the cost of K.
struct RegressionMatrix<'a, T>(&'a dyn KernelMatrix<T>);

impl Matrices<'_> {
    /// Calls `task` with matrices in which variable `len + i` has the same row as variable `i`.
    pub fn for_regression<R>(self, task: impl FnOnce(Matrices) -> R) -> R {
        let in_f32 = self.in_f32.map(RegressionMatrix);
        task(Matrices {
            in_f32: in_f32.as_ref().map(|in_f32| in_f32 as _),
            in_f64: &RegressionMatrix(self.in_f64),
            originals: &self.originals.repeat(2),
            ..self
        })
    }
}

impl<T: Real> RegressionMatrix<'_, T> {
    fn rows(&self, variables: &[u32]) -> Vec<u32> {
        let len = self.0.len() as u32;
        variables.iter().map(|&variable| variable.checked_sub(len).unwrap_or(variable)).collect()
    }

    /// The distinct rows of `variables` in order, and each variable's position among them.
    fn distinct_rows(&self, variables: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let mut by_row: Vec<(u32, u32)> = self.rows(variables).into_iter().zip(0..).collect();
        // Variables come in order, so this merges two runs.
        by_row.sort_by_key(|&(row, _)| row);
        let (mut distinct, mut positions) = (Vec::new(), vec![0; variables.len()]);
        for (row, variable) in by_row {
            if distinct.last() != Some(&row) {
                distinct.push(row);
            }
            positions[variable as usize] = distinct.len() as u32 - 1;
        }
        (distinct, positions)
    }
}

impl<T: Real> KernelMatrix<T> for RegressionMatrix<'_, T> {
    fn len(&self) -> usize {
        2 * self.0.len()
    }

    fn costs(&self) -> Costs {
        self.0.costs()
    }

    fn diagonal(&self, variable: u32) -> f64 {
        self.0.diagonal(variable % self.0.len() as u32)
    }

    fn rounding(&self, variable: u32) -> Rounding {
        self.0.rounding(variable % self.0.len() as u32)
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.0.block(&self.rows(rows), &self.rows(columns), out)
    }

    fn accumulate(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        reuse: Reuse,
    ) -> Result<Vec<f64>> {
        let (sources, positions) = self.distinct_rows(sources);
        let mut merged = vec![0.0; sources.len()];
        positions
            .iter()
            .zip(weights)
            .for_each(|(&position, weight)| merged[position as usize] += weight);
        let (targets, positions) = self.distinct_rows(targets);
        let sums = self.0.accumulate(&sources, &merged, &targets, reuse)?;
        Ok(positions.iter().map(|&position| sums[position as usize]).collect())
    }
}
