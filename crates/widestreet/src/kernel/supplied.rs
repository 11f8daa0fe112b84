//! Kernel matrices whose values the caller supplies: as a table, or through a function.

use ndarray::{Array2, ArrayView1};

use super::{CustomKernel, KernelMatrix, Reuse, Rounding};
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
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let diagonal = match function {
            Some(function) => call_on_diagonal(function, features, rows, job)?,
            None => rows.iter().map(|&row| entry(features, row, row)).collect(),
        };
        Ok(Self { function, features: features.reborrow(), rows, diagonal, job })
    }

    fn data_rows(&self, positions: &[u32]) -> Vec<usize> {
        positions.iter().map(|&position| self.rows[position as usize]).collect()
    }

    /// Passes each of `rows` to `consume`, as its position and its values in `columns`.
    fn for_each_row(
        &self,
        rows: &[u32],
        columns: &[u32],
        mut consume: impl FnMut(usize, ArrayView1<f64>),
    ) -> Result<()> {
        let (rows, columns) = (self.data_rows(rows), self.data_rows(columns));
        let Some(function) = self.function else {
            let mut values = vec![0.0; columns.len()];
            for (position, &row) in rows.iter().enumerate() {
                read(&self.features, row, &columns, &mut values);
                consume(position, ArrayView1::from(&values));
            }
            return Ok(());
        };
        let right = self.features.select_rows(&columns);
        let per_call = (VALUES_PER_CALL / columns.len()).max(1);
        for (number, rows) in rows.chunks(per_call).enumerate() {
            self.job.checkpoint()?;
            let values = call(function, self.features.select_rows(rows).view(), right.view())?;
            values
                .outer_iter()
                .enumerate()
                .for_each(|(row, values)| consume(number * per_call + row, values));
        }
        Ok(())
    }
}

/// Copies the given columns of a row of a table.
pub(super) fn read(table: &Features, row: usize, columns: &[usize], out: &mut [f64]) {
    fn gather<T: Real>(row: ArrayView1<T>, columns: &[usize], out: &mut [f64]) {
        out.iter_mut().zip(columns).for_each(|(out, &column)| *out = row[column].to_f64());
    }
    match table {
        Features::F32(table) => gather(table.row(row), columns, out),
        Features::F64(table) => gather(table.row(row), columns, out),
        Features::Sparse(_) => {
            gather(ArrayView1::from(table.dense_row(row, &mut Vec::new())), columns, out)
        }
    }
}

pub(super) fn entry(table: &Features, row: usize, column: usize) -> f64 {
    let mut value = [0.0];
    read(table, row, &[column], &mut value);
    value[0]
}

/// Columns are shared out among threads in runs of this many.
const COLUMNS_PER_TASK: usize = 2048;

impl KernelMatrix<f64> for Supplied<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cost(&self) -> f64 {
        if self.function.is_some() { FUNCTION_COST } else { TABLE_COST }
    }

    fn overhead(&self) -> f64 {
        0.0
    }

    fn diagonal(&self, row: u32) -> f64 {
        self.diagonal[row as usize]
    }

    fn rounding(&self, row: u32) -> Rounding {
        // The values are exact by definition, and a kernel's are at most √(K(x, x)·K(z, z)).
        let reach = self.diagonal[row as usize].abs().sqrt();
        Rounding { as_target: 8.0 * f64::ROUNDOFF * reach, as_source: reach }
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        let work = (rows.len() * columns.len()) as f64 * self.cost();
        let mut pieces: Vec<_> =
            out.iter_mut().map(|row| row.chunks_mut(COLUMNS_PER_TASK)).collect();
        let tasks = columns.chunks(COLUMNS_PER_TASK).map(|columns| {
            (columns, pieces.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())
        });
        self.job.map(tasks, work, |(columns, mut out)| {
            self.for_each_row(rows, columns, |row, values| {
                out[row].iter_mut().zip(values).for_each(|(out, &value)| *out = value);
            })
        })?;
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
        let sums = self.job.map(targets.chunks(COLUMNS_PER_TASK), work, |targets| {
            let mut sums = vec![0.0; targets.len()];
            self.for_each_row(sources, targets, |source, values| {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum += weights[source] * value);
            })?;
            Ok(sums)
        })?;
        Ok(sums.concat())
    }
}
