//! Kernel matrices whose values the caller supplies: as a table, or through a function.

use ndarray::{Array2, ArrayView1};

use super::space::is_moderate;
use super::{Costs, CustomKernel, KernelMatrix, Reuse, Rounding};
use crate::runtime::Job;
use crate::runtime::simd::Real;
use crate::{Error, Features, Result};

/// A custom kernel is asked for about this many values at a time.
const VALUES_PER_CALL: usize = 1 << 18;
/// Reading scattered entries of a large table is worth about this many multiply-adds each.
const TABLE_COST: f64 = 100.0;
/// A guess that is high enough to have a custom kernel's rows kept.
const FUNCTION_COST: f64 = 1000.0;

pub(super) struct Supplied<'a> {
    /// `None` if the features are the kernel values.
    function: Option<&'a dyn CustomKernel>,
    features: Features<'a>,
    rows: &'a [usize],
    diagonal: Vec<f64>,
    /// The root mean square of a table's values, if `f32` can hold them, or else zero.
    typical: f64,
    job: &'a Job<'a>,
}

/// Calls a custom kernel, and checks what it returns.
pub(super) fn call(
    function: &dyn CustomKernel,
    left: Features,
    right: Features,
) -> Result<Array2<f64>> {
    let wanted = (left.n_rows(), right.n_rows());
    let values = function.block(left, right).map_err(Error::CustomKernel)?;
    let fault = if values.dim() != wanted {
        format!("it returned a block of shape {:?} instead of {wanted:?}", values.dim())
    } else if let Some(value) = values.iter().find(|value| !value.is_finite()) {
        format!("it returned {value}")
    } else {
        return Ok(values);
    };
    Err(Error::CustomKernel(fault.into()))
}

/// K(x, x) for each of `rows`, from small square blocks.
pub(super) fn call_on_diagonal(
    function: &dyn CustomKernel,
    features: &Features,
    rows: &[usize],
    job: &Job,
) -> Result<Vec<f64>> {
    let mut diagonal = Vec::with_capacity(rows.len());
    for rows in rows.chunks(64) {
        job.checkpoint()?;
        let block = features.select_rows(rows);
        diagonal.extend(call(function, block.view(), block.view())?.diag());
    }
    Ok(diagonal)
}

impl<'a> Supplied<'a> {
    pub fn new(
        function: Option<&'a dyn CustomKernel>,
        features: &'a Features,
        rows: &'a [usize],
        root_mean_square: f64,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let diagonal = match function {
            Some(function) => call_on_diagonal(function, features, rows, job)?,
            None => rows.iter().map(|&row| entry(features, row, row)).collect(),
        };
        let is_known = function.is_none() && is_moderate(root_mean_square);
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
            rows.iter().zip(out).for_each(|(&row, out)| read(&self.features, row, columns, out));
            return Ok(());
        };
        let left = self.features.select_rows(&rows);
        let per_call = (VALUES_PER_CALL / rows.len()).max(1);
        for (number, columns) in columns.chunks(per_call).enumerate() {
            self.job.checkpoint()?;
            let values = call(function, left.view(), self.features.select_rows(columns).view())?;
            for (out, values) in out.iter_mut().zip(values.outer_iter()) {
                let pairs = out[number * per_call..].iter_mut().zip(values);
                pairs.for_each(|(out, &value)| *out = T::from_f64(value));
            }
        }
        Ok(())
    }

    fn cost(&self) -> f64 {
        if self.function.is_some() { FUNCTION_COST } else { TABLE_COST }
    }

    /// How many rows to produce at a time. A function is better asked for many.
    fn rows_per_task(&self) -> usize {
        if self.function.is_some() { 256 } else { 16 }
    }
}

/// Copies the given columns of a row of a table.
pub(super) fn read<T: Real>(table: &Features, row: usize, columns: &[usize], out: &mut [T]) {
    fn gather<F: Real, T: Real>(row: ArrayView1<F>, columns: &[usize], out: &mut [T]) {
        let pairs = out.iter_mut().zip(columns);
        match row.as_slice() {
            Some(row) => pairs.for_each(|(out, &column)| *out = T::from_f64(row[column].to_f64())),
            None => pairs.for_each(|(out, &column)| *out = T::from_f64(row[column].to_f64())),
        }
    }
    match table {
        Features::F32(table) => gather(table.row(row), columns, out),
        Features::F64(table) => gather(table.row(row), columns, out),
        Features::Sparse(_) if table.n_columns() <= 16 * (table.row_size() + columns.len()) => {
            gather(ArrayView1::from(table.dense_row(row, &mut Vec::new())), columns, out);
        }
        Features::Sparse(_) => {
            // The table is too wide for a dense row.
            let mut entries = Vec::new();
            table.for_each_nonzero(row, |column, value| entries.push((column, value)));
            for (out, column) in out.iter_mut().zip(columns) {
                let found = entries.binary_search_by_key(column, |entry| entry.0);
                *out = T::from_f64(found.map_or(0.0, |position| entries[position].1));
            }
        }
    }
}

pub(super) fn entry(table: &Features, row: usize, column: usize) -> f64 {
    let mut value = [0.0f64];
    read(table, row, &[column], &mut value);
    value[0]
}

/// The targets of a sum are shared out among threads in runs of this many.
const TARGETS_PER_TASK: usize = 1024;

impl<T: Real> KernelMatrix<T> for Supplied<'_> {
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
        // One huge row inflates the typical value, so that has no say in the last word.
        let (roundings, least) = if T::IS_NARROW { (3.0, self.typical) } else { (8.0, 0.0) };
        let reach = self.diagonal[row as usize].abs().max(least).sqrt();
        Rounding { as_target: roundings * T::ROUNDOFF * reach, as_source: reach }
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
