//! Where a descent stands, and what a fit returns.

use ndarray::Array2;

use crate::error::{Error, Result, check_count, require};
use crate::model::{LinearModel, Sgd, Task, Trainer, check_weight_count, report_of_descents};
use crate::runtime::Report;
use crate::solver::sgd::{SgdFunction, zeros};

/// All that is needed to carry on a descent with more rows.
#[derive(Clone, Debug, PartialEq)]
pub struct SgdState {
    /// What is being fitted.
    pub task: Task,
    /// The weights after the last step.
    pub latest: Iterate,
    /// Their mean, once averaging has begun.
    pub average: Option<Iterate>,
}

/// Decision functions, as [`LinearModel`] has them.
#[derive(Clone, Debug, PartialEq)]
pub struct Iterate {
    /// A row for each function.
    pub weights: Array2<f64>,
    /// One for each function.
    pub intercepts: Vec<f64>,
    /// The number of steps that were taken, or that the mean is over.
    pub steps: u64,
}

/// The outcome of [`Sgd::fit_with`].
#[derive(Clone, Debug, PartialEq)]
pub struct SgdFit {
    /// Where the descent ended.
    pub state: SgdState,
    /// One for each function. The iterations are epochs, and the objective is as the last of them
    /// met it. The gap is infinite, since SGD bounds none.
    pub reports: Vec<Report>,
    /// If it was asked for, the exact objective after each epoch, summed over the functions.
    pub objectives: Vec<f64>,
}

impl SgdState {
    /// Zero weights. Learning in batches starts here, since the first may lack some classes.
    pub fn new(task: Task, n_features: usize) -> Result<Self> {
        let n_functions = task.n_functions();
        let count = n_functions.saturating_mul(n_features);

        check_weight_count(count)?;
        let weights = zeros(count)?;
        let weights = Array2::from_shape_vec((n_functions, n_features), weights);
        let weights = weights.expect("there is a weight for each function and feature");
        let latest = Iterate { weights, intercepts: vec![0.0; n_functions], steps: 0 };
        Ok(Self { task, latest, average: None })
    }

    /// Where the descent that gave `model` stood. If the model is a mean, the weights after the
    /// last step are lost, and the descent goes on from the mean.
    pub fn resume(model: &LinearModel) -> Self {
        let (mut state, steps) = (Self::from(model), model.sgd_steps());
        state.latest.steps = steps;
        if let Trainer::Sgd(Sgd { average_from: Some(first), .. }) = *model.trainer() {
            let averaged = steps.saturating_sub(first.saturating_sub(1));
            state.average =
                (averaged > 0).then(|| Iterate { steps: averaged, ..state.latest.clone() });
        }
        state
    }

    /// The model so far: the mean, if there is one.
    pub fn to_model(&self, sgd: &Sgd) -> Result<LinearModel> {
        SgdFit { state: self.clone(), reports: Vec::new(), objectives: Vec::new() }.into_model(sgd)
    }

    pub(super) fn check(&self, n_features: usize) -> Result<()> {
        if matches!(&self.task, Task::Classification(labels) if labels.len() < 2) {
            return Err(Error::OneClass);
        }
        for Iterate { weights, intercepts, .. } in self.average.iter().chain([&self.latest]) {
            check_count("features, as the model was fitted on", weights.ncols(), n_features)?;
            self.task.check_functions(weights.nrows(), intercepts.len())?;
            let is_finite = |finite, value: &f64| finite & value.is_finite();
            require(
                intercepts.iter().fold(weights.fold(true, is_finite), is_finite),
                "a weight or intercept is not finite",
            )?;
        }
        Ok(())
    }
}

impl From<&LinearModel> for SgdState {
    /// The model's weights, with the schedule at its beginning.
    fn from(model: &LinearModel) -> Self {
        let (weights, intercepts) = (model.weights().to_owned(), model.intercepts().to_vec());
        let latest = Iterate { weights, intercepts, steps: 0 };
        Self { task: model.task().clone(), latest, average: None }
    }
}

impl SgdFit {
    /// All reports as one, as [`LinearModel::report`] gives it.
    pub fn report(&self) -> Report {
        report_of_descents(&self.reports)
    }

    /// The fitted model, which records `sgd` as its settings.
    pub fn into_model(self, sgd: &Sgd) -> Result<LinearModel> {
        let SgdState { task, latest, average } = self.state;
        let (trainer, steps) = (Trainer::Sgd(sgd.clone()), latest.steps);
        let Iterate { weights, intercepts, .. } = average.unwrap_or(latest);
        let model = LinearModel::from_parts(trainer, task, weights, intercepts, self.reports)?;
        Ok(model.with_sgd_steps(steps))
    }
}

impl Iterate {
    pub(super) fn function(&self, function: usize) -> SgdFunction {
        let weights = self.weights.row(function).to_vec();
        SgdFunction { weights, intercept: self.intercepts[function], steps: self.steps }
    }

    pub(super) fn stack(functions: Vec<SgdFunction>) -> Self {
        let intercepts = functions.iter().map(|function| function.intercept).collect();
        let steps = functions.iter().map(|function| function.steps).max().unwrap_or(0);
        let shape = (functions.len(), functions[0].weights.len());
        // One function's weights are moved, and not copied.
        let mut rows = functions.into_iter().map(|function| function.weights);
        let mut weights = rows.next().unwrap_or_default();
        weights.reserve_exact(rows.len() * shape.1);
        rows.for_each(|row| weights.extend(row));
        let weights =
            Array2::from_shape_vec(shape, weights).expect("the functions are equally long");
        Self { weights, intercepts, steps }
    }
}
