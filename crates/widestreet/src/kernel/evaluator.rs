//! Sums of kernel values between new rows and a model's support vectors.

use std::sync::OnceLock;

use ndarray::{ArrayView1, Axis};

use super::expansion::{Expansion, Term};
use super::formula::{Extent, Formula};
use super::points::{Points, Source};
use super::space::{Embedding, Space};
use super::{Kernel, doubt, supplied, tile};
use crate::runtime::Job;
use crate::runtime::simd::{self, Real};
use crate::{Error, Features, Matrix, Result};

/// What is to be summed.
pub(crate) struct Sums<'a> {
    pub kernel: &'a Kernel,
    pub gamma: f64,
    /// For a precomputed kernel, the one column holds which column of the data to read.
    pub support_vectors: &'a Matrix,
    pub terms: &'a dyn Terms,
    pub n_outputs: usize,
}

/// Only the first prediction of a built-in kernel needs the terms, of which there may be millions.
pub(crate) trait Terms: Sync {
    fn list(&self) -> Vec<Term<'_>>;
}

impl Terms for Vec<Term<'_>> {
    fn list(&self) -> Vec<Term<'_>> {
        self.clone()
    }
}

/// The support vectors of one `Sums`, packed when first needed and kept.
#[derive(Default)]
pub(crate) struct Packing {
    space: OnceLock<(Space, Vec<Extent>)>,
    exact: OnceLock<Expansion<f64>>,
    narrow: OnceLock<Option<Narrow>>,
}

struct Narrow {
    expansion: Expansion<f32>,
    /// For each sum, its error per unit of a row's own rounding.
    reach: Vec<f64>,
}

/// Evaluates sums for runs of rows, on any thread. A row's result doesn't depend on its run.
pub(crate) struct Evaluator<'a> {
    sums: &'a Sums<'a>,
    packing: &'a Packing,
    x: Features<'a>,
    job: &'a Job<'a>,
}

/// Quick sums, of which each may be off by its row's `scale` times its output's `reach`.
pub(crate) struct Estimates<'a> {
    pub values: Vec<f64>,
    pub scales: Vec<f64>,
    pub reach: &'a [f64],
}

/// Unlike `OnceLock::get_or_init`, this holds no lock that a forked child could inherit.
fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}

impl Sums<'_> {
    /// The multiply-adds that one row is worth, roughly.
    pub fn work_per_row(&self) -> f64 {
        let vectors = self.support_vectors.view();
        ((vectors.n_rows() + 16) * (vectors.row_size() + 12) + 400 * self.n_outputs) as f64
    }

    /// How many rows to evaluate at a time.
    pub fn rows_per_task(&self) -> usize {
        const MAX_VALUES: usize = 1 << 20;
        tile::points_per_task(self.work_per_row()).min(MAX_VALUES.div_ceil(self.n_outputs))
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(sums: &'a Sums, packing: &'a Packing, x: &'a Features, job: &'a Job) -> Self {
        Self { sums, packing, x: x.reborrow(), job }
    }

    /// Packs the support vectors now, for [`estimate`](Self::estimate) if `quick`, so that threads
    /// don't each do it.
    pub fn prepare(&self, quick: bool) -> Result<()> {
        if let Some((space, extents)) = self.space()?
            && !(quick && self.narrow(space, extents)?.is_some())
        {
            get_or_make(&self.packing.exact, || self.pack(space))?;
        }
        Ok(())
    }

    /// The sums for each of `rows` in turn, accurate to `f64`.
    pub fn exact(&self, rows: &[usize]) -> Result<Vec<f64>> {
        let values = match self.space()? {
            Some((space, _)) => {
                self.expand(space, get_or_make(&self.packing.exact, || self.pack(space))?, rows)?.0
            }
            None => self.sum_supplied(rows)?,
        };
        match values.iter().position(|value| !value.is_finite()) {
            Some(position) => {
                Err(Error::PredictionOverflow { row: rows[position / self.sums.n_outputs] })
            }
            None => Ok(values),
        }
    }

    /// The sums in single precision, where the kernel allows it.
    pub fn estimate(&self, rows: &[usize]) -> Result<Option<Estimates<'a>>> {
        let Some((space, extents)) = self.space()? else { return Ok(None) };
        let Some(Narrow { expansion, reach }) = self.narrow(space, extents)? else {
            return Ok(None);
        };
        let (values, extents) = self.expand(space, expansion, rows)?;
        let scales = extents.iter().map(|&extent| doubt::scale(space, extent)).collect();
        Ok(Some(Estimates { values, scales, reach }))
    }

    /// K(x, x) for each of `rows`. A precomputed kernel has it in its last column.
    pub fn diagonal(&self, rows: &[usize]) -> Result<Vec<f64>> {
        if let Some((space, _)) = self.space()? {
            let extents = Points::<f64>::new(space, &self.x, rows)?.extents;
            return Ok(extents.into_iter().map(|extent| space.formula.diagonal(extent)).collect());
        }
        match self.sums.kernel.function() {
            Some(function) => supplied::call_on_diagonal(function, &self.x, rows, self.job),
            None => Ok(rows
                .iter()
                .map(|&row| supplied::entry(&self.x, row, self.x.n_columns() - 1))
                .collect()),
        }
    }

    fn space(&self) -> Result<Option<&'a (Space, Vec<Extent>)>> {
        let Some(formula) = Formula::new(self.sums.kernel, self.sums.gamma) else {
            return Ok(None);
        };
        let make = || {
            let vectors = self.sums.support_vectors.view();
            let rows = Vec::from_iter(0..vectors.n_rows());
            let Embedding { space, extents, .. } =
                Embedding::<f32>::new(formula, &vectors, &rows, simd::level()?, self.job)?;
            Ok((space, extents))
        };
        get_or_make(&self.packing.space, make).map(Some)
    }

    fn narrow(&self, space: &Space, extents: &[Extent]) -> Result<Option<&'a Narrow>> {
        let make = || {
            let weights = self.sums.terms.list().into_iter().flat_map(|term| term.weights);
            let largest = weights.fold(0.0, |largest, weight| weight.abs().max(largest));
            if !(space.suits_f32(extents) && (1e-12..1e12).contains(&largest)) {
                return Ok(None);
            }
            Ok(Some(Narrow {
                expansion: self.pack(space)?,
                reach: doubt::reach(self.sums, space, extents),
            }))
        };
        Ok(get_or_make(&self.packing.narrow, make)?.as_ref())
    }

    fn pack<T: Real>(&self, space: &Space) -> Result<Expansion<T>> {
        let vectors = self.sums.support_vectors.view();
        let (rows, all) =
            (Vec::from_iter(0..vectors.n_rows()), Vec::from_iter(0..vectors.n_rows() as u32));
        Expansion::new(
            space,
            Source::Data(vectors.reborrow(), &rows),
            &all,
            &self.sums.terms.list(),
            self.sums.n_outputs,
            self.job,
        )
    }

    fn expand<T: Real>(
        &self,
        space: &Space,
        expansion: &Expansion<T>,
        rows: &[usize],
    ) -> Result<(Vec<f64>, Vec<Extent>)> {
        let points = Points::<T>::new(space, &self.x, rows)?;
        for (&row, extent) in rows.iter().zip(&points.extents) {
            self.sums.kernel.check_domain(&self.x, row)?;
            if !extent.size.is_finite() {
                self.x.check_row_is_finite(row)?;
                return Err(Error::PredictionOverflow { row });
            }
        }
        let mut values = vec![0.0; rows.len() * self.sums.n_outputs];
        expansion.add_to(
            space,
            &points,
            &Vec::from_iter(0..rows.len() as u32),
            &mut values,
            self.job,
        )?;
        Ok((values, points.extents))
    }

    fn sum_supplied(&self, rows: &[usize]) -> Result<Vec<f64>> {
        let (vectors, n_outputs) = (self.sums.support_vectors.view(), self.sums.n_outputs);
        let mut values = vec![0.0; rows.len() * n_outputs];
        let terms = self.sums.terms.list();
        let mut reduce = |position: usize, kernel: ArrayView1<f64>| {
            for Term { start, weights, output } in &terms {
                let kernel = kernel.slice_axis(Axis(0), (*start..start + weights.len()).into());
                values[position * n_outputs + output] += kernel.dot(&ArrayView1::from(weights));
            }
        };
        if let Some(function) = self.sums.kernel.function() {
            rows.iter().try_for_each(|&row| self.x.check_row_is_finite(row))?;
            if vectors.n_rows() > 0 {
                let table = supplied::call(function, self.x.select_rows(rows).view(), vectors)?;
                table.outer_iter().enumerate().for_each(|(row, kernel)| reduce(row, kernel));
            }
        } else {
            let column = |vector| supplied::entry(&vectors, vector, 0) as usize;
            let columns = Vec::from_iter((0..vectors.n_rows()).map(column));
            let mut kernel = vec![0.0f64; columns.len()];
            for (position, &row) in rows.iter().enumerate() {
                self.x.check_row_is_finite(row)?;
                supplied::read(&self.x, row, &columns, &mut kernel);
                reduce(position, ArrayView1::from(&kernel));
            }
        }
        Ok(values)
    }
}
