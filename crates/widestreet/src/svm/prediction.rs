//! Applying a machine's decision functions to new rows.

use super::Machine;
use crate::error::{check_count, check_memory};
use crate::kernel::{Evaluator, Expansion};
use crate::runtime::Job;
use crate::{Context, Features, Result};

impl Machine {
    /// Joins what `task` makes of each run of the rows of `x`. It is `in_f32` if it starts from
    /// the evaluator's estimates.
    pub(super) fn map_rows<R: Send>(
        &self,
        x: Features,
        context: &Context,
        in_f32: bool,
        task: impl Fn(&Evaluator, &[usize]) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<R>> {
        check_count("features, as the model was fitted on", self.n_features(), x.n_columns())?;
        let sums = Expansion {
            kernel: &self.kernel,
            gamma: self.gamma(),
            support_vectors: self.support_vectors(),
            runs: self,
            n_outputs: self.intercepts().len(),
        };
        let (rows, work) = (Vec::from_iter(0..x.n_rows()), sums.work_per_row() * x.n_rows() as f64);
        let runs = Job::run(context, work, |job| {
            let evaluator = Evaluator::new(&sums, &self.packing, &x, job);
            evaluator.prepare(in_f32)?;
            job.map(rows.chunks(sums.rows_per_task()), work, |run| {
                job.advance(run.len() as f64 / rows.len() as f64);
                task(&evaluator, run)
            })
        })?;
        let mut joined = Vec::with_capacity(runs.iter().map(Vec::len).sum());
        runs.into_iter().for_each(|run| joined.extend(run));
        Ok(joined)
    }

    /// Turns the sums of consecutive rows into their decision values.
    pub(super) fn add_intercepts(&self, mut sums: Vec<f64>) -> Vec<f64> {
        for row in sums.chunks_exact_mut(self.intercepts().len()) {
            row.iter_mut().zip(self.intercepts()).for_each(|(sum, intercept)| *sum += intercept);
        }
        sums
    }

    /// The decision values of each row in turn.
    pub(super) fn values(&self, x: Features, context: &Context) -> Result<Vec<f64>> {
        check_room_for_values(x.n_rows(), self.intercepts().len())?;
        self.map_values(x, context, &|values| values)
    }

    /// Joins what `convert` makes of the decision values of each run of rows.
    pub(super) fn map_values(
        &self,
        x: Features,
        context: &Context,
        convert: &(dyn Fn(Vec<f64>) -> Vec<f64> + Sync),
    ) -> Result<Vec<f64>> {
        match self.hyperplanes() {
            Some(planes) => planes.map_runs(x, context, convert),
            None => self.map_rows(x, context, false, |evaluator, rows| {
                Ok(convert(self.add_intercepts(evaluator.in_f64(rows)?)))
            }),
        }
    }

    /// One answer for each row from the signs of its decision values, found in single precision
    /// where that leaves no doubt. `decide` gets the values and the scale and reach whose
    /// product bounds the error of each, and gives no answer if the errors could change it.
    pub(super) fn decide<R: Clone + Send>(
        &self,
        x: Features,
        context: &Context,
        decide: impl Fn(&[f64], (f64, &[f64])) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        let n_functions = self.intercepts().len();
        if let Some(planes) = self.hyperplanes() {
            let no_reach = vec![0.0; n_functions];
            let answer = |values: &[f64]| {
                decide(values, (0.0, &no_reach)).expect("exact values leave no doubt")
            };
            return planes.map_runs(x, context, |values| {
                values.chunks_exact(n_functions).map(answer).collect()
            });
        }
        self.map_rows(x, context, true, |evaluator, rows| {
            let mut answers: Vec<Option<R>> = match evaluator.in_f32(rows)? {
                Some(estimates) => {
                    let values = self.add_intercepts(estimates.values);
                    let values = values.chunks_exact(n_functions).zip(estimates.row_factors);
                    values
                        .map(|(values, scale)| decide(values, (scale, estimates.sum_factors)))
                        .collect()
                }
                None => rows.iter().map(|_| None).collect(),
            };
            let doubtful: Vec<usize> = rows
                .iter()
                .zip(&answers)
                .filter(|(_, answer)| answer.is_none())
                .map(|(&row, _)| row)
                .collect();
            if !doubtful.is_empty() {
                let (values, no_reach) =
                    (self.add_intercepts(evaluator.in_f64(&doubtful)?), vec![0.0; n_functions]);
                for (answer, values) in answers
                    .iter_mut()
                    .filter(|answer| answer.is_none())
                    .zip(values.chunks_exact(n_functions))
                {
                    *answer = decide(values, (0.0, &no_reach));
                }
            }
            Ok(answers
                .into_iter()
                .map(|answer| answer.expect("exact values leave no doubt"))
                .collect())
        })
    }
}

/// Refuses a table of values that wouldn't fit beside the runs that it is joined from.
pub(super) fn check_room_for_values(n_rows: usize, n_columns: usize) -> Result<()> {
    check_memory((2 * size_of::<f64>() * n_rows).saturating_mul(n_columns))
}

/// Whether a value is positive or zero, unless an error of this size could change that.
#[inline]
pub(super) fn is_surely_positive(value: f64, error: f64) -> Option<bool> {
    (value.abs() >= error && value.is_finite()).then_some(value >= 0.0)
}
