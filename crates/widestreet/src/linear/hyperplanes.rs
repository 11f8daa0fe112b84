//! Prediction from weights.

use std::ops::Range;

use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView2};

use crate::data::{Row, Rows, add_scaled};
use crate::error::check_count;
use crate::runtime::{Job, simd};
use crate::{Context, Error, Features, Result};

/// Borrowed decision functions w·x + intercept.
#[derive(Clone, Copy, Debug)]
pub struct Hyperplanes<'a> {
    /// One row for each function, in any layout. Column-major is the fastest for sparse data.
    pub weights: ArrayView2<'a, f64>,
    /// One for each function.
    pub intercepts: &'a [f64],
}

/// The weights in the order in which a row reads them. A sparse row gets the same bits from both.
#[derive(Clone, Copy)]
enum Layout<'a> {
    ByFunction(&'a [f64]),
    ByFeature(&'a [f64]),
}

impl Hyperplanes<'_> {
    /// A column for each function.
    pub fn values(&self, x: Features, context: &Context) -> Result<Array2<f64>> {
        let values = self.map_runs(x, context, |values| values)?;
        let shape = (x.n_rows(), self.intercepts.len());
        Ok(Array2::from_shape_vec(shape, values).expect("every row has all columns"))
    }

    /// The number of each row's function with the largest value, the first of them in a tie. A
    /// single function gives 1 where it is positive and 0 elsewhere.
    pub fn winners(&self, x: Features, context: &Context) -> Result<Vec<usize>> {
        let winner = |values: &[f64]| match values {
            [value] => usize::from(*value > 0.0),
            _ => {
                (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
            }
        };
        self.map_runs(x, context, |values| {
            values.chunks_exact(self.intercepts.len()).map(winner).collect()
        })
    }

    /// Joins what `convert` makes of the values of each run of rows.
    pub(crate) fn map_runs<R: Clone + Send>(
        &self,
        x: Features,
        context: &Context,
        convert: impl Fn(Vec<f64>) -> Vec<R> + Sync,
    ) -> Result<Vec<R>> {
        let (n_functions, n_features) = self.weights.dim();
        check_count("features, as the model was fitted on", n_features, x.n_columns())?;
        check_count("intercepts, one for each function", n_functions, self.intercepts.len())?;
        if self.weights.is_empty() {
            return Err(Error::Model("it has no weights".to_owned()));
        }
        let by_function;
        let layout = match self.weights.reversed_axes().to_slice() {
            Some(weights) if x.is_sparse() && n_functions > 1 => Layout::ByFeature(weights),
            _ => {
                by_function = self.weights.as_standard_layout();
                Layout::ByFunction(by_function.as_slice().expect("the layout is standard"))
            }
        };
        let (level, n_rows) = (simd::level()?, x.n_rows());
        let runs = Job::run(context, x.reading_work(n_rows), |job| {
            x.map_runs(n_rows, job, |run| {
                job.advance(run.len() as f64 / n_rows as f64);
                // Passed as a value, so that the first run's error wins on any thread.
                Ok(self.evaluate(&x, run, layout, level).map(&convert))
            })
        })?;
        Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn evaluate(
        &self,
        x: &Features,
        run: Range<usize>,
        layout: Layout,
        level: fearless_simd::Level,
    ) -> Result<Vec<f64>> {
        let (copy, view);
        let (rows, first) = match Rows::in_place(x) {
            Some(rows) => (rows, run.start),
            None => {
                copy = x.select_rows(&Vec::from_iter(run.clone()));
                view = copy.view();
                (Rows::in_place(&view).expect("a copy is contiguous"), 0)
            }
        };
        let n_functions = self.intercepts.len();
        let mut values = vec![0.0; run.len() * n_functions];
        dispatch!(level, _simd => {
            for (row, values) in (first..).zip(values.chunks_exact_mut(n_functions)) {
                layout.multiply(rows.get(row), x.n_columns(), values);
                add_scaled(values, 1.0, self.intercepts);
            }
        });
        let Some(position) = values.iter().position(|value| !value.is_finite()) else {
            return Ok(values);
        };
        let row = run.start + position / n_functions;
        x.check_row_is_finite(row)?;
        if !self.weights.iter().chain(self.intercepts).all(|value| value.is_finite()) {
            return Err(Error::Model("a weight or intercept is not finite".to_owned()));
        }
        Err(Error::PredictionOverflow { row })
    }
}

impl Layout<'_> {
    /// Fills `values`, which are zero, with the row's products.
    #[inline(always)]
    fn multiply(self, row: Row, n_features: usize, values: &mut [f64]) {
        let n_functions = values.len();
        match self {
            Self::ByFunction(weights) => {
                for (function, value) in values.iter_mut().enumerate() {
                    *value = row.dot(&weights[function * n_features..]);
                }
            }
            Self::ByFeature(weights) => row.for_each(
                #[inline(always)]
                |column, x| add_scaled(values, x, &weights[column * n_functions..][..n_functions]),
            ),
        }
    }
}
