//! Stochastic gradient descent, whose state Python holds between calls.

use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use widestreet::{
    Context, Error, Features, FitOptions, Iterate, MAX_CLASSES, Penalty, Report, Schedule, Sgd,
    SgdLoss, SgdOptions, SgdState, Targets, Task,
};

use crate::arrays::{
    BorrowedMatrix, BorrowedTargets, aligned_view, optional_slice, optional_targets,
};
use crate::names::{name_of, named};
use crate::report::{ReportTuple, export_report};
use crate::run::run_fit;
use crate::settings::Params;
use crate::weightless::{UNSOLVED, class_count, constant_state, state_for, weighted_labels};

/// An [`Iterate`]'s weights, intercepts and steps.
type Arrays<'py> = (Bound<'py, PyArray2<f64>>, Vec<f64>, u64);
/// A classifier's labels, the latest iterate and the mean.
type State<'py> = (Option<Vec<i64>>, Arrays<'py>, Option<Arrays<'py>>);

/// Runs the estimator called `formulation` from `state`, or from zero. Returns the new state, the
/// report and the recorded objectives.
#[pyfunction]
pub fn fit_sgd<'py>(
    formulation: &str,
    params: Params<'py>,
    x: BorrowedMatrix<'py>,
    y: Option<BorrowedTargets<'py>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    state: Option<State<'py>>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(State<'py>, ReportTuple, Vec<f64>)> {
    let (py, x, sgd) = (params.0.py(), x.view()?, params.sgd(formulation)?);
    let weights = optional_slice(weights.as_ref())?;
    let y = optional_targets(y.as_ref())?;
    let state = state.map(|state| import_state(formulation, state)).transpose()?;
    let (seeds, held_out): (Vec<u32>, Option<Vec<usize>>) =
        (params.get("seeds")?, params.get("held_out")?);
    let record_objective = params.get("record_objective")?;
    let is_batch = params.get("is_batch")?;
    let (state, report, objectives) =
        run_fit(py, params.get("n_jobs")?, progress.as_ref(), |context: Context| {
            let fit = FitOptions { weights, context, ..FitOptions::default() };
            let (state, held_out) = (state.as_ref(), held_out.as_deref());
            let options = SgdOptions { fit, state, record_objective, seeds: &seeds, held_out };
            match (y, is_batch) {
                (Targets::Classes(y), false) => classify(&sgd, x, y, options),
                _ => descend(&sgd, x, y, &options),
            }
        })?;
    Ok((export_state(py, state), export_report(report), objectives))
}

/// The new state, the report and the recorded objectives.
type Outcome = widestreet::Result<(SgdState, Report, Vec<f64>)>;

fn descend(sgd: &Sgd, x: Features, y: Targets, options: &SgdOptions) -> Outcome {
    let fit = sgd.fit_with(x, y, options)?;
    let report = fit.report();
    Ok((fit.state, report, fit.objectives))
}

/// Fits the classes that have weight, and then adds the others.
fn classify(sgd: &Sgd, x: Features, y: &[i64], options: SgdOptions) -> Outcome {
    let weighted = weighted_labels(y, options.fit.weights, &sgd.class_weight);
    let all = Vec::from_iter(0..class_count(y) as i64);
    if all.len() > MAX_CLASSES {
        return Err(Error::TooManyClasses { found: all.len(), limit: MAX_CLASSES });
    }
    let start = options.state.filter(|_| weighted.len() > 1);
    let start = start.map(|state| state_for(state.clone(), &weighted));
    let options = SgdOptions { state: start.as_ref(), ..options };
    let (state, report, objectives) =
        match descend(sgd, x.reborrow(), Targets::Classes(y), &options) {
            Err(Error::OneClass) => (constant_state(&weighted, &x, y)?, UNSOLVED, Vec::new()),
            outcome => outcome?,
        };
    Ok((state_for(state, &all), report, objectives))
}

/// The task of the linear estimator called `formulation`.
pub fn task(formulation: &str, labels: Option<Vec<i64>>) -> Task {
    match labels {
        Some(labels) => Task::Classification(labels),
        None if formulation == "SGDOneClassSVM" => Task::NoveltyDetection,
        None => Task::Regression,
    }
}

fn import_state(formulation: &str, (labels, latest, average): State) -> PyResult<SgdState> {
    let import = |(weights, intercepts, steps): Arrays| -> PyResult<_> {
        Ok(Iterate {
            weights: aligned_view(&weights.try_readonly()?)?.to_owned(),
            intercepts,
            steps,
        })
    };
    let (latest, average) = (import(latest)?, average.map(import).transpose()?);
    Ok(SgdState { task: task(formulation, labels), latest, average })
}

fn export_state(py: Python<'_>, state: SgdState) -> State<'_> {
    let export = |it: Iterate| (it.weights.into_pyarray(py), it.intercepts, it.steps);
    let labels = if let Task::Classification(labels) = state.task { Some(labels) } else { None };
    (labels, export(state.latest), state.average.map(export))
}

fn losses(epsilon: f64) -> [(&'static str, SgdLoss); 9] {
    [
        ("hinge", SgdLoss::Hinge),
        ("squared_hinge", SgdLoss::SquaredHinge),
        ("perceptron", SgdLoss::Perceptron),
        ("log_loss", SgdLoss::Logistic),
        ("modified_huber", SgdLoss::ModifiedHuber),
        ("squared_error", SgdLoss::SquaredError),
        ("huber", SgdLoss::Huber { epsilon }),
        ("epsilon_insensitive", SgdLoss::EpsilonInsensitive { epsilon }),
        ("squared_epsilon_insensitive", SgdLoss::SquaredEpsilonInsensitive { epsilon }),
    ]
}

fn penalties(l1_ratio: f64) -> [(Option<&'static str>, Penalty); 4] {
    [
        (Some("l2"), Penalty::L2),
        (Some("l1"), Penalty::L1),
        (Some("elasticnet"), Penalty::ElasticNet { l1_ratio }),
        (None, Penalty::None),
    ]
}

fn schedules(rate: f64, power: f64) -> [(&'static str, Schedule); 6] {
    [
        ("optimal", Schedule::Optimal),
        ("constant", Schedule::Constant { rate }),
        ("invscaling", Schedule::InverseScaling { rate, power }),
        ("adaptive", Schedule::Adaptive { rate }),
        ("pa1", Schedule::PassiveAggressive { rate }),
        ("pa2", Schedule::SoftPassiveAggressive { rate }),
    ]
}

impl Params<'_> {
    /// The settings of the SGD estimator called `formulation`.
    pub fn sgd(&self, formulation: &str) -> PyResult<Sgd> {
        let text = |name| self.get::<String>(name);
        let problem = if formulation == "SGDOneClassSVM" {
            Sgd::one_class(self.get("nu")?)
        } else {
            let l1_ratio = self.get::<Option<f64>>("l1_ratio")?.unwrap_or(f64::NAN);
            let penalty: Option<String> = self.get("penalty")?;
            Sgd {
                loss: named(&losses(self.get("epsilon")?), &text("loss")?.as_str(), "loss")?,
                penalty: named(&penalties(l1_ratio), &penalty.as_deref(), "penalty")?,
                alpha: self.get("alpha")?,
                patience: self.get("n_iter_no_change")?,
                validation: self
                    .get::<bool>("early_stopping")?
                    .then_some(self.get("validation_fraction")?),
                ..Sgd::default()
            }
        };
        let schedules = schedules(self.get("eta0")?, self.get("power_t")?);
        Ok(Sgd {
            schedule: named(&schedules, &text("learning_rate")?.as_str(), "learning rate")?,
            intercept_rate: self.get("intercept_rate")?,
            class_weight: self.class_weight()?,
            shuffle: self.get("shuffle")?,
            average_from: Some(self.get("average")?).filter(|&first| first > 0),
            max_epochs: self.get("max_iter")?,
            tol: self.get("tol")?,
            ..problem
        })
    }

    /// Records the parameters of `sgd`, and returns the name of its estimator for `task`.
    pub fn describe_sgd(&self, sgd: &Sgd, task: &Task) -> PyResult<&'static str> {
        let (rate, epsilon) =
            (sgd.schedule.rate().unwrap_or(0.01), sgd.loss.epsilon().unwrap_or(0.1));
        let power = match (sgd.schedule, task) {
            (Schedule::InverseScaling { power, .. }, _) => power,
            (_, Task::Regression) => 0.25,
            _ => 0.5,
        };
        self.0.set_item("learning_rate", name_of(&schedules(rate, power), &sgd.schedule))?;
        self.0.set_item("eta0", rate)?;
        self.0.set_item("power_t", power)?;
        self.0.set_item("fit_intercept", sgd.intercept_rate > 0.0)?;
        self.0.set_item("shuffle", sgd.shuffle)?;
        self.0.set_item("max_iter", sgd.max_epochs)?;
        self.0.set_item("tol", sgd.tol)?;
        match sgd.average_from {
            Some(first @ 2..) => self.0.set_item("average", first)?,
            first => self.0.set_item("average", first.is_some())?,
        }
        if *task == Task::NoveltyDetection {
            self.0.set_item("nu", sgd.alpha)?;
            return Ok("SGDOneClassSVM");
        }
        let l1_ratio =
            if let Penalty::ElasticNet { l1_ratio } = sgd.penalty { l1_ratio } else { 0.15 };
        self.0.set_item("loss", name_of(&losses(epsilon), &sgd.loss))?;
        self.0.set_item("epsilon", epsilon)?;
        self.0.set_item("penalty", name_of(&penalties(l1_ratio), &sgd.penalty))?;
        self.0.set_item("l1_ratio", l1_ratio)?;
        self.0.set_item("alpha", sgd.alpha)?;
        self.0.set_item("n_iter_no_change", sgd.patience)?;
        self.0.set_item("early_stopping", sgd.validation.is_some())?;
        self.0.set_item("validation_fraction", sgd.validation.unwrap_or(0.1))?;
        if *task == Task::Regression {
            return Ok("SGDRegressor");
        }
        self.describe_class_weight(&sgd.class_weight)?;
        Ok("SGDClassifier")
    }
}
