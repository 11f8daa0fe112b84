//! Sums of the outer products of rows.

use std::cell::Cell;

use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

use super::Operator;
use super::design::{Design, Term};
use super::operator::add_parts;
use crate::Result;
use crate::runtime::{Buffer, Job};

/// The rows that a thread gathers at a time.
const RUN: usize = 128;
/// A matrix of this order is too large for each thread to have its own. They share it in strips of
/// this many columns, for this many rows at a time.
const MIN_SHARED_SPAN: usize = 400;
const STRIP: usize = 128;
const BATCH: usize = 512;
/// The entries of a thin row that meet the others at once.
const PIVOTS: usize = 4;

impl dyn Operator + '_ {
    /// The lower triangle of Σ factor·zzᵀ, column by column, where z is a row less its constant
    /// times `centre`. No factor is negative.
    pub(super) fn gram(&self, terms: &[Term], centre: &[f64], job: &Job) -> Result<Vec<f64>> {
        let mut sum = vec![0.0; self.span().pow(2)];
        self.add_gram((terms, 1.0), centre, &mut sum, job).map(|()| sum)
    }

    /// Adds that triangle, times `sign`, to `sum`.
    pub(super) fn add_gram(
        &self,
        (terms, sign): (&[Term], f64),
        centre: &[f64],
        sum: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (span, is_plain) = (self.span(), centre.iter().all(|&value| value == 0.0));
        if let Some(design) = self.stored().filter(|design| design.is_thin() && is_plain) {
            return add_parts(terms, sum, design.outer_work(), job, &|terms, sum| {
                terms.chunks(BATCH).try_for_each(|batch| {
                    design.scatter_products(batch, sign, sum);
                    job.checkpoint()
                })
            });
        }
        if span < MIN_SHARED_SPAN {
            let work = (2 * span * span) as f64 + self.row_work();
            return add_parts(terms, sum, work, job, &|terms, sum| {
                let mut gathered = vec![0.0; RUN.min(terms.len()) * span];
                terms.chunks(RUN).try_for_each(|run| {
                    let gathered = &mut gathered[..run.len() * span];
                    self.gather(run, centre, gathered)?;
                    let z = MatRef::from_column_major_slice(gathered, span, run.len());
                    add_strip(sum, 0, sign, z);
                    job.checkpoint()
                })
            });
        }
        let mut gathered = Buffer::zeroed(BATCH.min(terms.len()) * span)?;
        for batch in terms.chunks(BATCH) {
            let gathered = &mut gathered[..batch.len() * span];
            let runs = batch.chunks(RUN / 2).zip(gathered.chunks_mut(RUN / 2 * span));
            let work = self.row_work() * batch.len() as f64;
            job.map(runs, work, |(terms, out)| self.gather(terms, centre, out))?;

            let z = MatRef::from_column_major_slice(gathered, span, batch.len());
            let strips = (0..).step_by(STRIP).zip(sum.chunks_mut(STRIP * span));
            job.map(strips, (batch.len() * span * span) as f64, |(first, strip)| {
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
    let (span, width) = (z.nrows(), strip.len() / z.nrows());
    let strip = MatMut::from_column_major_slice_mut(strip, span, width);
    let (corner, below) = strip.get_mut(first.., ..).split_at_row_mut(width);
    let (own, rest) = z.get(first.., ..).split_at_row(width);
    triangular::matmul(corner, Lower, Accum::Add, own, Full, own.transpose(), Full, sign, Par::Seq);
    matmul(below, Accum::Add, rest, own.transpose(), sign, Par::Seq);
}

impl Design<'_> {
    /// The multiply-adds of the kernel tile that take as long as one row's outer product.
    pub(super) fn outer_work(&self) -> f64 {
        let work =
            if self.is_thin() { 12 * self.row_size().pow(2) } else { 2 * self.span().pow(2) };
        work as f64 + self.row_work()
    }

    /// Adds Σ factor·x², feature by feature, to `sum`.
    pub(super) fn add_squares(&self, terms: &[Term], sum: &mut [f64], job: &Job) -> Result<()> {
        add_parts(terms, sum, self.row_work(), job, &|terms, sum| {
            for &(position, factor) in terms {
                self.row(position as usize).for_each(|column, x| sum[column] += factor * x * x);
                sum[self.span() - 1] += factor * self.constant.powi(2);
            }
            Ok(())
        })
    }

    /// Several entries of a row meet the rest at once, which also writes above the diagonal.
    fn scatter_products(&self, terms: &[Term], sign: f64, sum: &mut [f64]) {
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
                    (&sum[column * span..][..span], sign * factor * x)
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
