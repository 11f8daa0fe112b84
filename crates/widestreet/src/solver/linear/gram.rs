//! Gram matrices: sums of the outer products of rows.

use std::cell::Cell;

use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

use super::design::{Design, RowTerm};
use super::operator::{Operator, add_parts};
use super::tuning::{GRAM_BATCH, MIN_SHARED_ORDER, PIVOTS, ROWS_AT_ONCE, STRIP_COLUMNS};
use crate::error::Result;
use crate::runtime::{Buffer, Job};

impl dyn Operator + '_ {
    /// The lower triangle of Σ factor·zzᵀ, column by column, where z is a row less its constant
    /// times `centre`. No factor is negative.
    pub(super) fn gram(&self, terms: &[RowTerm], centre: &[f64], job: &Job) -> Result<Vec<f64>> {
        let mut sum = vec![0.0; self.dim().pow(2)];
        self.add_gram(terms, 1.0, centre, &mut sum, job).map(|()| sum)
    }

    /// Adds that triangle, times `sign`, to `sum`.
    pub(super) fn add_gram(
        &self,
        terms: &[RowTerm],
        sign: f64,
        centre: &[f64],
        sum: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (dim, is_uncentred) = (self.dim(), centre.iter().all(|&value| value == 0.0));
        if let Some(design) = self.stored().filter(|design| design.is_very_sparse() && is_uncentred)
        {
            return add_parts(terms, sum, design.outer_work(), job, &|terms, sum| {
                terms.chunks(GRAM_BATCH).try_for_each(|batch| {
                    design.scatter_products(batch, sign, sum);
                    job.checkpoint()
                })
            });
        }
        if dim < MIN_SHARED_ORDER {
            let work = (2 * dim * dim) as f64 + self.row_work();
            return add_parts(terms, sum, work, job, &|terms, sum| {
                let mut gathered = vec![0.0; ROWS_AT_ONCE.min(terms.len()) * dim];
                terms.chunks(ROWS_AT_ONCE).try_for_each(|run| {
                    let gathered = &mut gathered[..run.len() * dim];
                    self.gather(run, centre, gathered)?;
                    let z = MatRef::from_column_major_slice(gathered, dim, run.len());
                    add_strip(sum, 0, sign, z);
                    job.checkpoint()
                })
            });
        }
        let mut gathered = Buffer::zeroed(GRAM_BATCH.min(terms.len()) * dim)?;
        for batch in terms.chunks(GRAM_BATCH) {
            let gathered = &mut gathered[..batch.len() * dim];
            let runs =
                batch.chunks(ROWS_AT_ONCE / 2).zip(gathered.chunks_mut(ROWS_AT_ONCE / 2 * dim));
            let work = self.row_work() * batch.len() as f64;
            job.map(runs, work, |(terms, out)| self.gather(terms, centre, out))?;

            let z = MatRef::from_column_major_slice(gathered, dim, batch.len());
            let strips = (0..).step_by(STRIP_COLUMNS).zip(sum.chunks_mut(STRIP_COLUMNS * dim));
            job.map(strips, (batch.len() * dim * dim) as f64, |(first, strip)| {
                add_strip(strip, first, sign, z);
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Adds the lower triangle of sign·zzᵀ to its columns from `first`, as many as `strip` holds.
pub(super) fn add_strip(strip: &mut [f64], first: usize, sign: f64, z: MatRef<f64>) {
    use triangular::BlockStructure::{Rectangular as Full, TriangularLower as Lower};
    let (dim, n_columns) = (z.nrows(), strip.len() / z.nrows());
    let strip = MatMut::from_column_major_slice_mut(strip, dim, n_columns);
    let (corner, below) = strip.get_mut(first.., ..).split_at_row_mut(n_columns);
    let (own, rest) = z.get(first.., ..).split_at_row(n_columns);
    triangular::matmul(corner, Lower, Accum::Add, own, Full, own.transpose(), Full, sign, Par::Seq);
    matmul(below, Accum::Add, rest, own.transpose(), sign, Par::Seq);
}

impl Design<'_> {
    /// The multiply-adds of the kernel tile that take as long as one row's outer product.
    pub(super) fn outer_work(&self) -> f64 {
        let work =
            if self.is_very_sparse() { 12 * self.row_size().pow(2) } else { 2 * self.dim().pow(2) };
        work as f64 + self.row_work()
    }

    /// Adds Σ factor·x², feature by feature, to `sum`.
    pub(super) fn add_squares(&self, terms: &[RowTerm], sum: &mut [f64], job: &Job) -> Result<()> {
        add_parts(terms, sum, self.row_work(), job, &|terms, sum| {
            for &(position, factor) in terms {
                self.row(position as usize).for_each(|column, x| sum[column] += factor * x * x);
                sum[self.dim() - 1] += factor * self.constant.powi(2);
            }
            Ok(())
        })
    }

    /// Adds the outer products of very sparse rows. Taking several entries of a row at once also
    /// writes above the diagonal.
    fn scatter_products(&self, terms: &[RowTerm], sign: f64, sum: &mut [f64]) {
        let (dim, sum) = (self.dim(), Cell::from_mut(sum).as_slice_of_cells());
        let mut entries = vec![(0, 0.0); dim + PIVOTS];
        for &(position, factor) in terms {
            let mut count = 0;
            self.row(position as usize).for_each(|column, x| {
                entries[count] = (column, x);
                count += 1;
            });
            entries[count..count + PIVOTS].fill((dim - 1, 0.0));
            entries[count].1 = self.constant;
            for first in (0..=count).step_by(PIVOTS) {
                let pivots: [_; PIVOTS] = std::array::from_fn(|pivot| {
                    let (column, x) = entries[first + pivot];
                    (&sum[column * dim..][..dim], sign * factor * x)
                });
                for &(other, z) in &entries[first..=count] {
                    pivots
                        .iter()
                        .for_each(|(sums, scaled)| sums[other].update(|sum| sum + scaled * z));
                }
            }
        }
    }
}
