//! Linear models, whose weights Python holds and may change.

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use widestreet::{
    FitOptions, Hyperplanes, Intercept, LinearModel, LinearSvc, LinearSvr, Report, SvcLoss,
    SvrLoss, Task, Trainer,
};

use crate::arrays::{BorrowedMatrix, aligned_view};
use crate::error::to_python;
use crate::model::Model;
use crate::names::{name_of, named, unknown};
use crate::report::{solver_called, status_called};
use crate::run::{run_fit, run_prediction};
use crate::settings::Params;
use crate::sgd::task;

/// scikit-learn's `multi_class`, `penalty` and `loss` for each loss.
const SVC_LOSSES: [([&str; 3], SvcLoss); 4] = [
    (["ovr", "l2", "squared_hinge"], SvcLoss::SquaredHinge),
    (["ovr", "l2", "hinge"], SvcLoss::Hinge),
    (["ovr", "l1", "squared_hinge"], SvcLoss::SquaredHingeL1),
    (["crammer_singer", "l2", "squared_hinge"], SvcLoss::CrammerSinger),
];
const SVC_LOSS_KEYS: [&str; 3] = ["multi_class", "penalty", "loss"];
const SVR_LOSSES: [(&str, SvrLoss); 2] = [
    ("epsilon_insensitive", SvrLoss::EpsilonInsensitive),
    ("squared_epsilon_insensitive", SvrLoss::SquaredEpsilonInsensitive),
];

/// A column for each function.
#[pyfunction]
pub fn linear_values<'py>(
    weights: PyReadonlyArray2<'py, f64>,
    intercepts: PyReadonlyArray1<'py, f64>,
    x: BorrowedMatrix<'py>,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, x) = (weights.py(), x.view()?);
    let planes =
        Hyperplanes { weights: aligned_view(&weights)?, intercepts: intercepts.as_slice()? };
    Ok(run_prediction(py, n_jobs, |context| planes.values(x, &context))?.into_pyarray(py))
}

/// The position of each row's class.
#[pyfunction]
pub fn linear_winners<'py>(
    weights: PyReadonlyArray2<'py, f64>,
    intercepts: PyReadonlyArray1<'py, f64>,
    x: BorrowedMatrix<'py>,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, x) = (weights.py(), x.view()?);
    let planes =
        Hyperplanes { weights: aligned_view(&weights)?, intercepts: intercepts.as_slice()? };
    let winners = run_prediction(py, n_jobs, |context| planes.winners(x, &context))?;
    Ok(Vec::from_iter(winners.into_iter().map(|class| class as i64)).into_pyarray(py))
}

#[pyfunction]
pub fn l1_min_c(
    params: Params<'_>,
    x: BorrowedMatrix<'_>,
    y: PyReadonlyArray1<'_, i64>,
) -> PyResult<f64> {
    let (svc, x, labels) = (params.linear_svc()?, x.view()?, y.as_slice()?);
    run_fit(y.py(), None, None, |context| {
        svc.l1_min_c(x, labels, &FitOptions { context, ..FitOptions::default() })
    })
}

/// Puts together the model of the estimator called `formulation`.
#[pyfunction]
pub fn linear_model(
    formulation: &str,
    params: Params<'_>,
    labels: Option<Vec<i64>>,
    weights: PyReadonlyArray2<'_, f64>,
    intercepts: Vec<f64>,
    report: (String, u64, f64, f64, String, String),
) -> PyResult<Model> {
    let (status, iterations, objective, gap, _, solver) = report;
    let (status, solver) = (status_called(&status)?, solver_called(&solver)?);
    let reports = vec![Report { solver, status, iterations, objective, gap }];
    let trainer = params.trainer(formulation)?;
    let task = task(formulation, labels);
    let weights = aligned_view(&weights)?.to_owned();
    let model = LinearModel::from_parts(trainer, task, weights, intercepts, reports);
    Ok(widestreet::Model::from(model.map_err(to_python)?).into())
}

impl Params<'_> {
    /// The settings of the linear estimator called `formulation`.
    pub fn trainer(&self, formulation: &str) -> PyResult<Trainer> {
        Ok(match formulation {
            "LinearSVC" => Trainer::Svc(self.linear_svc()?),
            "LinearSVR" => Trainer::Svr(self.linear_svr()?),
            "SGDClassifier" | "SGDRegressor" | "SGDOneClassSVM" => {
                Trainer::Sgd(self.sgd(formulation)?)
            }
            other => return Err(unknown("formulation", other)),
        })
    }

    pub fn linear_svc(&self) -> PyResult<LinearSvc> {
        let [form, penalty, loss] = SVC_LOSS_KEYS.map(|key| self.get::<String>(key));
        Ok(LinearSvc {
            c: self.get("C")?,
            loss: match form?.as_str() {
                "crammer_singer" => SvcLoss::CrammerSinger,
                form => named(&SVC_LOSSES, &[form, &penalty?, &loss?], "loss")?,
            },
            intercept: self.intercept()?,
            class_weight: self.class_weight()?,
            stopping: self.stopping()?,
        })
    }

    pub fn linear_svr(&self) -> PyResult<LinearSvr> {
        Ok(LinearSvr {
            c: self.get("C")?,
            epsilon: self.get("epsilon")?,
            loss: named(&SVR_LOSSES, &self.get::<String>("loss")?.as_str(), "loss")?,
            intercept: self.intercept()?,
            stopping: self.stopping()?,
        })
    }

    fn intercept(&self) -> PyResult<Intercept> {
        Ok(match (self.get("fit_intercept")?, self.get("penalize_intercept")?) {
            (false, _) => Intercept::None,
            (true, false) => Intercept::Free,
            (true, true) => Intercept::Penalized { scaling: self.get("intercept_scaling")? },
        })
    }

    /// Records the parameters of `trainer`, and returns its estimator's name.
    pub fn describe_trainer(&self, trainer: &Trainer, task: &Task) -> PyResult<&'static str> {
        let (formulation, c, intercept, stopping) = match trainer {
            Trainer::Sgd(sgd) => return self.describe_sgd(sgd, task),
            Trainer::Svc(LinearSvc { c, loss, intercept, class_weight, stopping }) => {
                for (key, name) in SVC_LOSS_KEYS.iter().zip(name_of(&SVC_LOSSES, loss)) {
                    self.0.set_item(key, name)?;
                }
                self.describe_class_weight(class_weight)?;
                ("LinearSVC", c, intercept, stopping)
            }
            Trainer::Svr(LinearSvr { c, epsilon, loss, intercept, stopping }) => {
                self.0.set_item("epsilon", epsilon)?;
                self.0.set_item("loss", name_of(&SVR_LOSSES, loss))?;
                ("LinearSVR", c, intercept, stopping)
            }
        };
        self.0.set_item("C", c)?;
        self.0.set_item("fit_intercept", *intercept != Intercept::None)?;
        self.0.set_item("penalize_intercept", matches!(intercept, Intercept::Penalized { .. }))?;
        if let Intercept::Penalized { scaling } = intercept {
            self.0.set_item("intercept_scaling", scaling)?;
        }
        self.describe_stopping(stopping)?;
        Ok(formulation)
    }
}
