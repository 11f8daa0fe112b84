//! Sums of the outer products of rows.

use std::cell::Cell;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::dispatch;

use super::Operator;
use super::design::{Design, Term};
use super::operator::sum_parts;
use crate::Result;
use crate::runtime::Job;

/// The rows that are gathered for one matrix product.
const BATCH: usize = 128;
/// The entries of a thin row that meet the others at once.
const PIVOTS: usize = 4;

impl Design<'_> {
    /// The multiply-adds of the kernel tile that take as long as one row's outer product.
    pub(super) fn outer_work(&self) -> f64 {
        let work =
            if self.is_thin() { 12 * self.row_size().pow(2) } else { 2 * self.span().pow(2) };
        work as f64 + self.row_work()
    }

    /// See [`Operator::gram`].
    pub(super) fn sum_products(
        &self,
        terms: &[Term],
        centre: &[f64],
        job: &Job,
    ) -> Result<Vec<f64>> {
        let scatters = self.is_thin() && centre.iter().all(|&value| value == 0.0);
        sum_parts(terms, self.span().pow(2), self.outer_work(), job, &|terms, sum| {
            let mut gathered = Vec::new();
            for batch in terms.chunks(BATCH) {
                if scatters {
                    self.scatter_products(batch, sum);
                } else {
                    self.multiply_batch(batch, centre, &mut gathered, sum);
                }
                job.checkpoint()?;
            }
            Ok(())
        })
    }

    /// Σ factor·x², feature by feature.
    pub(super) fn gram_diagonal(&self, terms: &[Term], job: &Job) -> Result<Vec<f64>> {
        sum_parts(terms, self.span(), self.row_work(), job, &|terms, sum| {
            for &(position, factor) in terms {
                self.row(position as usize).for_each(|column, x| sum[column] += factor * x * x);
                sum[self.span() - 1] += factor * self.constant.powi(2);
            }
            Ok(())
        })
    }

    /// Several entries of a row meet the rest at once, which also writes above the diagonal.
    fn scatter_products(&self, terms: &[Term], sum: &mut [f64]) {
        let (span, sum) = (self.span(), Cell::from_mut(sum).as_slice_of_cells());
        let mut entries = vec![(0, 0.0); span + PIVOTS];
        for &(position, factor) in terms {
            let mut count = 0;
            self.row(position as usize).for_each(|column, x| {
                entries[count] = (column, x);
                count += 1;
            });
            entries[count..count + PIVOTS].fill((span - 1, 0.0));
            entries[count].1 = self.constant;
            for first in (0..=count).step_by(PIVOTS) {
                let pivots: [_; PIVOTS] = std::array::from_fn(|pivot| {
                    let (column, x) = entries[first + pivot];
                    (&sum[column * span..][..span], factor * x)
                });
                for &(other, z) in &entries[first..=count] {
                    pivots
                        .iter()
                        .for_each(|(sums, scaled)| sums[other].update(|sum| sum + scaled * z));
                }
            }
        }
    }

    fn multiply_batch(
        &self,
        terms: &[Term],
        centre: &[f64],
        gathered: &mut Vec<f64>,
        sum: &mut [f64],
    ) {
        let span = self.span();
        gathered.resize(terms.len() * span, 0.0);
        dispatch!(self.level, _simd => {
            for (&(position, factor), z) in terms.iter().zip(gathered.chunks_exact_mut(span)) {
                z.iter_mut().zip(centre).for_each(|(z, centre)| *z = -self.constant * centre);
                z[span - 1] = self.constant;
                self.row(position as usize).add_to(1.0, z);
                let root = factor.sqrt();
                z.iter_mut().for_each(|z| *z *= root);
            }
        });
        let z = MatRef::from_column_major_slice(gathered, span, terms.len());
        let sum = MatMut::from_column_major_slice_mut(sum, span, span);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(sum, lower, Accum::Add, z, full, z.transpose(), full, 1.0, Par::Seq);
    }
}
