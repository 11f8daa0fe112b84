//! The products of rows with the weights of several functions.
//!
//! With few functions, each is a dot product. With more, each is summed in the order of the columns,
//! many side by side, so its bits depend on neither the batch nor how the weights are stored. No
//! multiply-add is fused, so classes that all but tie are told apart as LIBLINEAR does.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use ndarray::ArrayView2;

use crate::data::{Features, Row, Rows, add_scaled, dot_by_columns};

/// The dense rows that meet the weights at once, and the functions in a vector.
const ROWS: usize = 4;
const LANES: usize = 4;

/// The weights in the order in which they are read.
pub(super) struct WeightLayout<'a> {
    weights: Cow<'a, [f64]>,
    n_functions: usize,
    is_by_feature: bool,
    /// Whether each sum goes in the order of the columns.
    is_in_order: bool,
}

impl<'a> WeightLayout<'a> {
    /// Copies the weights only where the rows repay it.
    pub fn new(weights: ArrayView2<'a, f64>, x: &Features) -> Self {
        let n_functions = weights.nrows();
        let is_in_order = n_functions >= if x.is_sparse() { 2 } else { LANES };
        let reads = x.n_rows() * x.row_size() / weights.ncols();
        let is_by_feature = is_in_order && (weights.t().is_standard_layout() || reads >= ROWS);
        let wanted = if is_by_feature { weights.reversed_axes() } else { weights };
        let weights = match wanted.to_slice() {
            Some(all) => all.into(),
            None => wanted.as_standard_layout().into_owned().into_raw_vec_and_offset().0.into(),
        };
        Self { weights, n_functions, is_by_feature, is_in_order }
    }

    /// A number of rows that wastes no work.
    pub fn round_up(&self, n_rows: usize) -> usize {
        if self.is_by_feature { n_rows.next_multiple_of(ROWS) } else { n_rows }
    }

    /// Fills `values`, which are zero, for a `run` of the rows.
    pub fn multiply(&self, x: &Features, run: Range<usize>, values: &mut [f64], level: Level) {
        if self.is_by_feature && !x.is_sparse() {
            return self.multiply_tiles(x, run, values, level);
        }
        let is_by_columns =
            |strides: &[isize]| !self.is_in_order && strides[0] == 1 && strides[1] > 1;
        match x {
            Features::F32(x) if is_by_columns(x.strides()) => {
                return self.multiply_columns(x.view(), run, values, level);
            }
            Features::F64(x) if is_by_columns(x.strides()) => {
                return self.multiply_columns(x.view(), run, values, level);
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
        let (weights, n_features) = (&self.weights[..], x.n_columns());
        dispatch!(level, _simd => {
            for (row, values) in (first..).zip(values.chunks_exact_mut(self.n_functions)) {
                self.multiply_row(rows.get(row), (weights, n_features), values);
            }
        });
    }

    #[inline(always)]
    fn multiply_row(&self, row: Row, (weights, n_features): (&[f64], usize), values: &mut [f64]) {
        if self.is_by_feature {
            let width = values.len();
            return row.for_each(
                #[inline(always)]
                |column, x| add_scaled(values, x, &weights[column * width..][..width]),
            );
        }
        for (function, value) in values.iter_mut().enumerate() {
            let (w, mut sum) = (&weights[function * n_features..], 0.0);
            match self.is_in_order {
                true => row.for_each(|column, x| sum += x * w[column]),
                false => sum = row.dot(w),
            }
            *value = sum;
        }
    }

    /// For column-major rows, as a data frame has them.
    fn multiply_columns<T: Copy + Into<f64>>(
        &self,
        x: ArrayView2<T>,
        run: Range<usize>,
        values: &mut [f64],
        level: Level,
    ) {
        let mut dots = vec![0.0; run.len()];
        for (function, w) in self.weights.chunks_exact(x.ncols()).enumerate() {
            let column = |at| &x.column(at).to_slice().expect("its stride is 1")[run.clone()];
            dispatch!(level, _simd => dot_by_columns((0..w.len()).map(column), w, &mut dots));
            let slots = values[function..].iter_mut().step_by(self.n_functions);
            slots.zip(&dots).for_each(|(value, dot)| *value = *dot);
        }
    }

    fn multiply_tiles(&self, x: &Features, run: Range<usize>, values: &mut [f64], level: Level) {
        let (width, mut scratch) = (self.n_functions, [const { Vec::new() }; ROWS]);
        for (first, values) in run.clone().step_by(ROWS).zip(values.chunks_mut(ROWS * width)) {
            let mut rows = [&[][..]; ROWS];
            for ((slot, row), scratch) in rows.iter_mut().zip(first..).zip(&mut scratch) {
                *slot = x.dense_row(row.min(run.end - 1), scratch);
            }
            // The last vector may overlap the one before.
            dispatch!(level, simd => for start in (0..width).step_by(2 * LANES) {
                let starts = [start, start + LANES].map(|start| start.min(width - LANES));
                match width - start {
                    ..=LANES => self.multiply_tile(simd, rows, [starts[0]], values),
                    _ => self.multiply_tile(simd, rows, starts, values),
                }
            });
        }
    }

    /// Writes the rows' values of a vector of functions from each of `starts`.
    #[inline(always)]
    fn multiply_tile<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: [&[f64]; ROWS],
        starts: [usize; N],
        values: &mut [f64],
    ) {
        let mut sums = [[f64x4::splat(simd, 0.0); N]; ROWS];
        let [a, b, c, d] = rows;
        let columns = a.iter().zip(b).zip(c.iter().zip(d));
        for (((a, b), (c, d)), weights) in columns.zip(self.weights.chunks_exact(self.n_functions))
        {
            for (vector, &start) in starts.iter().enumerate() {
                let w = f64x4::from_slice(simd, &weights[start..][..LANES]);
                for (sums, &x) in sums.iter_mut().zip([a, b, c, d]) {
                    sums[vector] += w * x;
                }
            }
        }
        for (sums, values) in sums.iter().zip(values.chunks_exact_mut(self.n_functions)) {
            for (sum, start) in sums.iter().zip(starts) {
                values[start..][..LANES].copy_from_slice(sum.as_slice());
            }
        }
    }
}
