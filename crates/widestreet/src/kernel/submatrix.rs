//! A principal submatrix of a kernel matrix that keeps its rows, where they are costly.
//!
//! Whether rows are kept depends on the data's shape alone, and a kept value has the same bits as
//! a fresh one. So the memory budget changes the time that a fit takes, and nothing else.

use std::cell::RefCell;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::cache::{MIN_COST_TO_KEEP, RowCache};
use super::{KernelMatrix, Reuse, Rounding, TINY};
use crate::Result;
use crate::runtime::simd::Real;
use crate::runtime::{Arena, Job};

/// A matrix is computed whole if that costs no more than the overhead of this many requests.
const PRELOAD_BLOCKS: f64 = 32.0;
/// Loading a kept value is worth about this many multiply-adds.
const LOAD_COST: f64 = 16.0;

/// The rows and columns of a parent matrix at some indices. Submatrices nest.
pub(crate) struct Submatrix<'a, T> {
    parent: &'a dyn KernelMatrix<T>,
    indices: Vec<u32>,
    cache: Option<RefCell<RowCache>>,
    job: &'a Job<'a>,
}

impl<'a, T: Real> Submatrix<'a, T> {
    pub fn new(
        parent: &'a dyn KernelMatrix<T>,
        indices: Vec<u32>,
        arena: &Arc<Arena>,
        job: &'a Job<'a>,
    ) -> Self {
        let keeps = parent.cost() >= MIN_COST_TO_KEEP;
        let cache = keeps.then(|| RefCell::new(RowCache::new::<T>(indices.len(), arena)));
        Self { parent, indices, cache, job }
    }

    /// Computes all rows at once, where they are few or each request has a large overhead.
    pub fn preload(&self) -> Result<()> {
        let worthwhile = self.len() <= TINY
            || self.len() as f64 * self.cost() <= PRELOAD_BLOCKS * self.overhead();
        let Some(cache) = self.cache.as_ref().filter(|_| worthwhile) else { return Ok(()) };
        let (mut cache, mut rows) = (cache.borrow_mut(), Vec::from_iter(0..self.len() as u32));
        rows.truncate(cache.grow_for(&rows)?);
        self.fetch(&mut cache, &rows)
    }

    fn fetch(&self, cache: &mut RowCache, rows: &[u32]) -> Result<()> {
        cache.fetch(rows, |missing, out| {
            self.parent.block(&self.in_parent(missing), &self.indices, out)
        })
    }

    fn in_parent(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().map(|&row| self.indices[row as usize]).collect()
    }
}

impl<T: Real> KernelMatrix<T> for Submatrix<'_, T> {
    fn len(&self) -> usize {
        self.indices.len()
    }

    fn cost(&self) -> f64 {
        self.parent.cost()
    }

    fn overhead(&self) -> f64 {
        self.parent.overhead()
    }

    fn diagonal(&self, row: u32) -> f64 {
        self.parent.diagonal(self.indices[row as usize])
    }

    fn rounding(&self, row: u32) -> Rounding {
        self.parent.rounding(self.indices[row as usize])
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let Some(cache) = self.cache.as_ref().map(RefCell::borrow) else {
            return self.parent.block(&self.in_parent(rows), &self.in_parent(columns), out);
        };
        let (mut kept, mut missing, mut missing_out) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (&row, out)) in rows.iter().zip(out).enumerate() {
            if let Some(values) = cache.row::<T>(row) {
                kept.push((position, values, out));
            } else {
                missing.push(position);
                missing_out.push(&mut **out);
            }
        }
        let work = 4.0 * LOAD_COST * (kept.len() * columns.len()) as f64;
        self.job.map(kept.chunks_mut(16), work, |kept| {
            for (_, values, out) in kept {
                out.iter_mut()
                    .zip(columns)
                    .for_each(|(out, &column)| *out = values[column as usize]);
            }
            Ok(())
        })?;
        if missing.is_empty() {
            return Ok(());
        }
        let wanted = Vec::from_iter(missing.iter().map(|&at| self.indices[rows[at] as usize]));
        // Only the tile's values, which all narrow ones are, are sure to be symmetric bit for bit.
        if !(T::IS_NARROW && rows == columns) {
            return self.parent.block(&wanted, &self.in_parent(columns), &mut missing_out);
        }
        let mut corner = Vec::from_iter(missing_out.iter_mut().map(|row| &mut row[..wanted.len()]));
        self.parent.block(&wanted, &wanted, &mut corner)?;
        for (&row, out) in missing.iter().zip(missing_out) {
            // From the back, so that no value is overwritten before it has moved.
            missing.iter().enumerate().rev().for_each(|(from, &to)| out[to] = out[from]);
            kept.iter().for_each(|(column, _, mirrored)| out[*column] = mirrored[row]);
        }
        Ok(())
    }

    fn accumulate(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        reuse: Reuse,
    ) -> Result<Vec<f64>> {
        let Some(cache) =
            self.cache.as_ref().filter(|_| reuse == Reuse::Likely || self.len() <= TINY)
        else {
            return self.parent.accumulate(
                &self.in_parent(sources),
                weights,
                &self.in_parent(targets),
                reuse,
            );
        };
        let mut cache = cache.borrow_mut();
        let mut sums = vec![0.0; self.len()];
        let capacity = cache.grow_for(sources)?;
        for (sources, weights) in sources.chunks(capacity).zip(weights.chunks(capacity)) {
            self.fetch(&mut cache, sources)?;
            let rows: Vec<&[T]> = sources.iter().filter_map(|&source| cache.row(source)).collect();
            add_rows(&rows, weights, &mut sums, self.job)?;
        }
        Ok(targets.iter().map(|&target| sums[target as usize]).collect())
    }
}

/// Adds weighted rows to `sums` strictly in order, so that it doesn't matter how they are batched.
fn add_rows<T: Real>(rows: &[&[T]], weights: &[f64], sums: &mut [f64], job: &Job) -> Result<()> {
    const COLUMNS_PER_TASK: usize = 2048;
    let work = LOAD_COST * (rows.len() * sums.len()) as f64;
    job.map(sums.chunks_mut(COLUMNS_PER_TASK).enumerate(), work, |(task, sums)| {
        let first = task * COLUMNS_PER_TASK;
        let ((fours, last_rows), (four_weights, last_weights)) =
            (rows.as_chunks::<4>(), weights.as_chunks::<4>());
        dispatch!(Level::new(), _ => {
            for (rows, weights) in fours.iter().zip(four_weights) {
                add_together(rows, weights, first, sums);
            }
            for (&row, &weight) in last_rows.iter().zip(last_weights) {
                add_together(&[row], &[weight], first, sums);
            }
        });
        Ok(())
    })?;
    Ok(())
}

#[inline(always)]
fn add_together<T: Real, const N: usize>(
    rows: &[&[T]; N],
    weights: &[f64; N],
    first: usize,
    sums: &mut [f64],
) {
    let rows = rows.map(|row| &row[first..][..sums.len()]);
    for column in 0..sums.len() {
        for row in 0..N {
            sums[column] += weights[row] * rows[row][column].to_f64();
        }
    }
}
