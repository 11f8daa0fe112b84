//! Applying a machine's decision functions to new rows.

use crate::data::Features;
use crate::error::{Result, check_count};
use crate::kernel::{Estimates, Evaluator, Expansion};
use crate::model::Machine;
use crate::runtime::{Context, Job, check_memory};

/// With this many pairs of classes, reading the weights of the few that an election asks for is
/// quicker than one matrix product with all.
const MANY_PAIRS: usize = 800;

impl Machine {
    fn with_evaluator<R: Send>(
        &self,
        x: Features,
        context: &Context,
        task: impl FnOnce(&Evaluator) -> Result<R> + Send,
    ) -> Result<R> {
        check_count("features, as the model was fitted on", self.n_features(), x.n_columns())?;
        let sums = Expansion {
            kernel: &self.kernel,
            gamma: self.gamma(),
            support_vectors: self.support_vectors(),
            runs: self,
            n_outputs: self.intercepts().len(),
        };
        let work = sums.work_per_row() * x.n_rows() as f64;
        Job::run(context, work, |job| task(&Evaluator::new(&sums, &self.packing, &x, job)))
    }

    /// Joins what `task` makes of each run of the rows of `x`, in `f64`.
    pub(in crate::model) fn map_rows<R: Send>(
        &self,
        x: Features,
        context: &Context,
        task: impl Fn(&Evaluator, &[usize]) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<R>> {
        self.with_evaluator(x, context, |evaluator| {
            let rows = Vec::from_iter(0..evaluator.n_rows());
            evaluator.map_runs(&rows, false, |rows| task(evaluator, rows))
        })
    }

    /// Turns the sums of consecutive rows into their decision values.
    pub(in crate::model) fn add_intercepts(&self, mut sums: Vec<f64>) -> Vec<f64> {
        for row in sums.chunks_exact_mut(self.intercepts().len()) {
            row.iter_mut().zip(self.intercepts()).for_each(|(sum, intercept)| *sum += intercept);
        }
        sums
    }

    /// The decision values of each row in turn.
    pub(in crate::model) fn values(&self, x: Features, context: &Context) -> Result<Vec<f64>> {
        check_room_for_values(x.n_rows(), self.intercepts().len())?;
        self.map_values(x, context, |values| values)
    }

    /// Joins what `convert` makes of the decision values of each run of rows.
    pub(in crate::model) fn map_values<R: Clone + Send>(
        &self,
        x: Features,
        context: &Context,
        convert: impl Fn(Vec<f64>) -> Vec<R> + Sync,
    ) -> Result<Vec<R>> {
        match self.hyperplanes() {
            Some(planes) => planes.map_runs(x, context, convert),
            None => self.map_rows(x, context, |evaluator, rows| {
                Ok(convert(self.add_intercepts(evaluator.in_f64(rows)?)))
            }),
        }
    }

    /// One answer for each row from the signs of its decision values, which are estimated
    /// first. `decide` gives no answer if their errors could change it, and then gets exact ones.
    pub(in crate::model) fn decide<R: Clone + Send>(
        &self,
        x: Features,
        context: &Context,
        decide: impl Fn(RowValues) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        let n_functions = self.intercepts().len();
        let decide_exactly =
            |values: &[f64]| decide(RowValues::Exact(values)).expect("exact values leave no doubt");
        if let Some(planes) = self.hyperplanes() {
            if n_functions >= MANY_PAIRS {
                return planes.decide_on_demand(x, context, |it| decide(RowValues::OnDemand(it)));
            }
            return planes.map_runs(x, context, |values| {
                values.chunks_exact(n_functions).map(decide_exactly).collect()
            });
        }
        self.with_evaluator(x, context, |evaluator| {
            let rows = Vec::from_iter(0..evaluator.n_rows());
            let mut answers = evaluator.map_runs(&rows, true, |rows| {
                let Some(Estimates { values, row_factors, sum_factors }) =
                    evaluator.estimate(rows)?
                else {
                    return Ok(vec![None; rows.len()]);
                };
                let values = self.add_intercepts(values);
                let estimated = values.chunks_exact(n_functions).zip(row_factors);
                let bounded = estimated.map(|(values, row_factor)| RowValues::Estimated {
                    values,
                    row_factor,
                    sum_factors,
                });
                Ok(bounded.map(&decide).collect())
            })?;
            // All doubtful rows share one pass over the support vectors.
            let doubtful = Vec::from_iter(rows.into_iter().filter(|&row| answers[row].is_none()));
            let exact = evaluator.map_runs(&doubtful, false, |rows| {
                let values = self.add_intercepts(evaluator.in_f64(rows)?);
                Ok(values.chunks_exact(n_functions).map(decide_exactly).collect())
            })?;
            doubtful.into_iter().zip(exact).for_each(|(row, answer)| answers[row] = Some(answer));
            Ok(answers.into_iter().flatten().collect())
        })
    }
}

/// Refuses a table of values that wouldn't fit beside the runs that it is joined from.
pub(in crate::model) fn check_room_for_values(n_rows: usize, n_columns: usize) -> Result<()> {
    check_memory((2 * size_of::<f64>() * n_rows).saturating_mul(n_columns))
}

/// One row's decision values.
#[derive(Clone, Copy)]
pub(in crate::model) enum RowValues<'a> {
    Exact(&'a [f64]),
    /// The error of each is at most the product of the factors.
    Estimated {
        values: &'a [f64],
        row_factor: f64,
        sum_factors: &'a [f64],
    },
    OnDemand(&'a dyn Fn(usize) -> f64),
}

impl RowValues<'_> {
    /// Whether `sign` times a function's value is positive or zero, unless its error could change that.
    #[inline]
    pub fn is_positive(self, function: usize, sign: f64) -> Option<bool> {
        let (value, error) = match self {
            Self::Exact(values) => (values[function], 0.0),
            Self::Estimated { values, row_factor, sum_factors } => {
                (values[function], row_factor * sum_factors[function])
            }
            Self::OnDemand(value) => (value(function), 0.0),
        };
        (value.abs() >= error && value.is_finite()).then_some(sign * value >= 0.0)
    }
}
