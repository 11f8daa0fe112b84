//! Prediction from weights.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2};

use super::products::{WeightLayout, dot_in_order};
use crate::data::{Features, Rows, add_scaled};
use crate::error::{Error, Result, check_count};
use crate::runtime::{Context, Job, check_memory, simd};

/// A run has about this many values, unless the weights call for a longer one.
const VALUES_PER_RUN: usize = 1 << 14;
/// A run has this many rows if their values are computed on demand.
const ROWS_ON_DEMAND: usize = 16;
/// A value that is smaller than this may be a tie, so it is summed in the usual order.
const NEAR_ZERO: f64 = 1e-6;

/// Borrowed decision functions w·x + intercept.
#[derive(Clone, Copy, Debug)]
pub struct Hyperplanes<'a> {
    /// One row for each function, in any layout. Column-major is the fastest.
    pub weights: ArrayView2<'a, f64>,
    /// One for each function.
    pub intercepts: &'a [f64],
}

/// Writes the values of a run of rows.
type Evaluate<'a> = dyn Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync + 'a;

impl Hyperplanes<'_> {
    /// A column for each function.
    pub fn values(&self, x: Features, context: &Context) -> Result<Array2<f64>> {
        let n_functions = self.intercepts.len();
        let values = self.run(x, context, |length, evaluate, job| {
            check_memory(size_of::<f64>() * x.n_rows() * n_functions)?;
            let mut values = vec![0.0; x.n_rows() * n_functions];
            let runs = runs(x.n_rows(), length).zip(values.chunks_mut(length * n_functions));
            // Passed as a value, so that the first run's error wins on any thread.
            let outcomes = job.map(runs, self.work(&x), |(run, out)| Ok(evaluate(run, out)))?;
            outcomes.into_iter().collect::<Result<()>>().map(|()| values)
        })?;
        Ok(Array2::from_shape_vec((x.n_rows(), n_functions), values).expect("it has that size"))
    }

    /// The number of each row's function with the largest value, the first of them in a tie. A
    /// single function gives 1 where it is positive and 0 elsewhere.
    pub fn winners(&self, x: Features, context: &Context) -> Result<Vec<usize>> {
        let winner = |values: &[f64]| match values {
            [value] => usize::from(*value > 0.0),
            _ => {
                let larger = |best: (usize, f64), next: (usize, f64)| {
                    if next.1 > best.1 { next } else { best }
                };
                values.iter().copied().enumerate().fold((0, values[0]), larger).0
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
        let converted = self.run(x, context, |length, evaluate, job| {
            job.map(runs(x.n_rows(), length), self.work(&x), |run| {
                let mut values = vec![0.0; run.len() * self.intercepts.len()];
                Ok(evaluate(run, &mut values).map(|()| convert(values)))
            })
        })?;
        Ok(converted.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// An answer for each row, for which `decide` asks for a few of its many values. It gives no
    /// answer if one isn't finite.
    pub(crate) fn decide_on_demand<R: Send>(
        &self,
        x: Features,
        context: &Context,
        decide: impl Fn(&dyn Fn(usize) -> f64) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        self.check_shape(&x)?;
        let (level, weights, mut copy) = (simd::level()?, self.weights.as_standard_layout(), None);
        let (weights, rows) =
            (weights.as_slice().expect("it is row-major"), Rows::new(&x, &mut copy));
        let value = |row: usize, function: usize| {
            let (row, w) = (rows.get(row), &weights[function * x.n_columns()..]);
            let quick = dispatch!(level, _simd => row.dot(w)) + self.intercepts[function];
            if quick.abs() < NEAR_ZERO {
                dot_in_order(row, w) + self.intercepts[function]
            } else {
                quick
            }
        };
        let answers = Job::run(context, self.work(&x), |job| {
            job.map(runs(x.n_rows(), ROWS_ON_DEMAND), self.work(&x), |run| {
                job.advance(run.len() as f64 / x.n_rows() as f64);
                Ok(Vec::from_iter(run.map(|row| decide(&|function| value(row, function)))))
            })
        })?;
        let answers = answers.into_iter().flatten().enumerate();
        answers.map(|(row, answer)| answer.ok_or_else(|| self.blame(&x, row))).collect()
    }

    fn check_shape(&self, x: &Features) -> Result<()> {
        let (n_functions, n_features) = self.weights.dim();
        check_count("features, as the model was fitted on", n_features, x.n_columns())?;
        check_count("intercepts, one for each function", n_functions, self.intercepts.len())?;
        if self.weights.is_empty() {
            Err(Error::Model("it has no weights".to_owned()))
        } else {
            Ok(())
        }
    }

    fn work(&self, x: &Features) -> f64 {
        x.reading_work(x.n_rows()) * (1.0 + self.intercepts.len() as f64 / 8.0)
    }

    /// Runs a `task`, given the length of a run and the means to evaluate one.
    fn run<R: Send>(
        &self,
        x: Features,
        context: &Context,
        task: impl FnOnce(usize, &Evaluate, &Job) -> Result<R> + Send,
    ) -> Result<R> {
        self.check_shape(&x)?;
        let (n_functions, level) = (self.intercepts.len(), simd::level()?);
        let layout = WeightLayout::new(self.weights, &x, level)?;
        let length = x.run_length().min(VALUES_PER_RUN.div_ceil(n_functions));
        Job::run(context, self.work(&x), |job| {
            let evaluate = |run: Range<usize>, values: &mut [f64]| {
                job.advance(run.len() as f64 / x.n_rows() as f64);
                layout.multiply(&x, run.clone(), values, level);
                self.finish(&x, run, values, level)
            };
            task(layout.round_up(length), &evaluate, job)
        })
    }

    /// Adds the intercepts, and refuses a value that isn't finite.
    fn finish(
        &self,
        x: &Features,
        run: Range<usize>,
        values: &mut [f64],
        level: Level,
    ) -> Result<()> {
        let n_functions = self.intercepts.len();
        let is_finite = dispatch!(level, _simd => {
            match *self.intercepts {
                [intercept] => values.iter_mut().for_each(|value| *value += intercept),
                _ => for row in values.chunks_exact_mut(n_functions) {
                    add_scaled(row, 1.0, self.intercepts);
                },
            }
            values.iter().fold(true, |all, value| all & value.is_finite())
        });
        if is_finite {
            return Ok(());
        }
        let position = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
        Err(self.blame(x, run.start + position / n_functions))
    }

    /// Why a `row` has a value that isn't finite.
    fn blame(&self, x: &Features, row: usize) -> Error {
        let is_sound = || self.weights.iter().chain(self.intercepts).all(|it| it.is_finite());
        match x.check_row_is_finite(row) {
            Err(error) => error,
            Ok(()) if is_sound() => Error::PredictionOverflow { row },
            Ok(()) => Error::Model("a weight or intercept is not finite".to_owned()),
        }
    }
}

fn runs(n_rows: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..n_rows).step_by(length).map(move |start| start..n_rows.min(start + length))
}
