//! The products of rows with the weights of several functions.
//!
//! With few functions, each is a dot product. With more, each is summed in the order of the columns,
//! many side by side, so its bits depend on neither the batch nor how the weights are stored. No
//! multiply-add is fused, so classes that all but tie are told apart as LIBLINEAR does.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{ArrayView2, Axis};

use crate::data::{Features, Row, Rows, add_scaled, dot_by_columns};
use crate::error::Result;
use crate::runtime::Buffer;
use crate::runtime::simd::{self, Vector};

/// The dense rows that meet the weights at once.
const ROWS: usize = 4;
/// With fewer functions, a dense row's products with them are dot products.
const MANY_FUNCTIONS: usize = 4;
/// The vectors of functions in a panel.
const VECTORS: usize = 2;
/// Each run of rows reads all panels, perhaps from memory. With this many rows, that takes less time
/// than the arithmetic.
const ROWS_PER_RUN: usize = 64;
/// But a run's rows must stay in the cache, and its values must be few. This many of either do.
const MAX_RUN_VALUES: usize = 1 << 18;

/// The weights in the order in which they are read.
pub(super) struct WeightLayout<'a> {
    weights: Weights<'a>,
    n_functions: usize,
    n_features: usize,
    /// Whether each sum goes in the order of the columns.
    is_in_order: bool,
}

enum Weights<'a> {
    ByFunction(Cow<'a, [f64]>),
    ByFeature(Cow<'a, [f64]>),
    /// By feature within each panel of functions. Zeros fill up the last.
    Panels(Buffer<f64>),
}

impl<'a> WeightLayout<'a> {
    /// Copies the weights only where the rows repay it.
    pub fn new(weights: ArrayView2<'a, f64>, x: &Features, level: Level) -> Result<Self> {
        let (n_functions, n_features) = weights.dim();
        let is_in_order = n_functions >= if x.is_sparse() { 2 } else { MANY_FUNCTIONS };
        let repays = x.n_rows() * x.row_size() / n_features >= ROWS;
        let in_rows = |wanted: ArrayView2<'a, f64>| match wanted.to_slice() {
            Some(all) => all.into(),
            None => wanted.as_standard_layout().into_owned().into_raw_vec_and_offset().0.into(),
        };
        let weights = if is_in_order && repays && !x.is_sparse() {
            Weights::Panels(pack(weights, panel_width(level))?)
        } else if is_in_order && (repays || weights.t().is_standard_layout()) {
            Weights::ByFeature(in_rows(weights.reversed_axes()))
        } else {
            Weights::ByFunction(in_rows(weights))
        };
        Ok(Self { weights, n_functions, n_features, is_in_order })
    }

    /// A number of rows, from `n_rows` up, that wastes no work.
    pub fn round_up(&self, n_rows: usize) -> usize {
        let Weights::Panels(_) = self.weights else { return n_rows };
        let most = MAX_RUN_VALUES / self.n_features.max(self.n_functions);
        n_rows.max(ROWS_PER_RUN.min(most)).next_multiple_of(ROWS)
    }

    /// Fills `values`, which are zero, for a `run` of the rows.
    pub fn multiply(&self, x: &Features, run: Range<usize>, values: &mut [f64], level: Level) {
        let weights = match &self.weights {
            Weights::Panels(panels) => return self.multiply_panels(x, run, panels, values, level),
            Weights::ByFunction(weights) | Weights::ByFeature(weights) => &weights[..],
        };
        let is_by_columns =
            |strides: &[isize]| !self.is_in_order && strides[0] == 1 && strides[1] > 1;
        match x {
            Features::F32(x) if is_by_columns(x.strides()) => {
                return multiply_columns(x.view(), run, weights, values, level);
            }
            Features::F64(x) if is_by_columns(x.strides()) => {
                return multiply_columns(x.view(), run, weights, values, level);
            }
            _ => {}
        }
        let (copy, view);
        let (rows, first) = match Rows::in_place(x) {
            Some(rows) => (rows, run.start),
            None => {
                copy = x.select_rows(&Vec::from_iter(run));
                view = copy.view();
                (Rows::in_place(&view).expect("a copy is contiguous"), 0)
            }
        };
        dispatch!(level, _simd => {
            for (row, values) in (first..).zip(values.chunks_exact_mut(self.n_functions)) {
                self.multiply_row(rows.get(row), weights, values);
            }
        });
    }

    #[inline(always)]
    fn multiply_row(&self, row: Row, weights: &[f64], values: &mut [f64]) {
        if let Weights::ByFeature(_) = self.weights {
            let width = values.len();
            return row.for_each(
                #[inline(always)]
                |column, x| add_scaled(values, x, &weights[column * width..][..width]),
            );
        }
        for (function, value) in values.iter_mut().enumerate() {
            let w = &weights[function * self.n_features..];
            *value = if self.is_in_order { dot_in_order(row, w) } else { row.dot(w) };
        }
    }

    /// Each panel meets all rows of the run while it is in the cache.
    fn multiply_panels(
        &self,
        x: &Features,
        run: Range<usize>,
        panels: &[f64],
        values: &mut [f64],
        level: Level,
    ) {
        let mut scratch = vec![Vec::new(); run.len().next_multiple_of(ROWS)];
        let rows = (run.start..).zip(&mut scratch);
        let rows =
            Vec::from_iter(rows.map(|(row, scratch)| x.dense_row(row.min(run.end - 1), scratch)));
        let (n_functions, width) = (self.n_functions, panel_width(level));
        let panels = panels.chunks_exact(width * self.n_features);
        dispatch!(level, simd => for (first, panel) in (0..).step_by(width).zip(panels) {
            let functions = first..n_functions.min(first + width);
            for (&rows, values) in rows.as_chunks().0.iter().zip(values.chunks_mut(ROWS * n_functions)) {
                let out = values.chunks_exact_mut(n_functions).map(|row| &mut row[functions.clone()]);
                match functions.len() <= width / VECTORS {
                    true => multiply_tile::<_, 1>(simd, rows, panel, out),
                    false => multiply_tile::<_, VECTORS>(simd, rows, panel, out),
                }
            }
        });
    }
}

/// x·w, summed in the order of the columns.
#[inline(always)]
pub(super) fn dot_in_order(row: Row, w: &[f64]) -> f64 {
    let mut sum = 0.0;
    row.for_each(|column, x| sum += x * w[column]);
    sum
}

/// For column-major rows, as a data frame has them, and `weights` by function.
fn multiply_columns<T: Copy + Into<f64>>(
    x: ArrayView2<T>,
    run: Range<usize>,
    weights: &[f64],
    values: &mut [f64],
    level: Level,
) {
    let (mut dots, n_functions) = (vec![0.0; run.len()], weights.len() / x.ncols());
    for (function, w) in weights.chunks_exact(x.ncols()).enumerate() {
        let column = |at| &x.column(at).to_slice().expect("its stride is 1")[run.clone()];
        dispatch!(level, _simd => dot_by_columns((0..w.len()).map(column), w, &mut dots));
        let slots = values[function..].iter_mut().step_by(n_functions);
        slots.zip(&dots).for_each(|(value, dot)| *value = *dot);
    }
}

/// The functions in a panel.
fn panel_width(level: Level) -> usize {
    VECTORS * simd::lanes::<f64>(level)
}

/// The `weights` in panels of `width` functions.
fn pack(weights: ArrayView2<f64>, width: usize) -> Result<Buffer<f64>> {
    let mut panels = Buffer::zeroed(weights.nrows().next_multiple_of(width) * weights.ncols())?;
    let slots = panels.chunks_exact_mut(width * weights.ncols());
    for (panel, functions) in slots.zip(weights.axis_chunks_iter(Axis(0), width)) {
        for (feature, slots) in panel.chunks_exact_mut(width).enumerate() {
            for (function, slot) in slots[..functions.nrows()].iter_mut().enumerate() {
                *slot = functions[(function, feature)];
            }
        }
    }
    Ok(panels)
}

/// Writes the rows' values of the functions in the first `N` vectors of a panel.
#[inline(always)]
fn multiply_tile<'v, S: Simd, const N: usize>(
    simd: S,
    [a, b, c, d]: [&[f64]; ROWS],
    panel: &[f64],
    out: impl Iterator<Item = &'v mut [f64]>,
) {
    let lanes = Vector::<f64, S>::LEN;
    let mut sums = [[Vector::<f64, S>::splat(simd, 0.0); N]; ROWS];
    let columns = a.iter().zip(b).zip(c.iter().zip(d));
    for (((a, b), (c, d)), weights) in columns.zip(panel.chunks_exact(VECTORS * lanes)) {
        let weights = simd::load::<f64, S, N>(simd, weights);
        for (sums, &x) in sums.iter_mut().zip([a, b, c, d]) {
            for (sum, &w) in sums.iter_mut().zip(&weights) {
                *sum += w * x;
            }
        }
    }
    for (sums, out) in sums.iter().zip(out) {
        for (sum, out) in sums.iter().zip(out.chunks_mut(lanes)) {
            match out.len() == lanes {
                true => sum.store_slice(out),
                false => out.copy_from_slice(&sum.as_slice()[..out.len()]),
            }
        }
    }
}
