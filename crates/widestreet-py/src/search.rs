//! Cross-validation and search.

use std::time::Duration;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use widestreet::estimator::Setting;
use widestreet::estimator::parameters::Kind;
use widestreet::select::{
    Ending, HeldOut, Metric, Scoring, Search, Split, Splitter, Trial, find_copies,
};
use widestreet::{Context, FitOptions, Preparation, Recipe, Scale, Table};

use crate::arrays::{BorrowedMatrix, BorrowedTargets, export_indices, optional_slice};
use crate::error::{to_python, unknown};
use crate::model::Model;
use crate::run::run_fit;
use crate::settings::Params;
use crate::step::Step;

/// scikit-learn's names.
const METRICS: [(&str, Metric); 8] = [
    ("accuracy", Metric::Accuracy),
    ("balanced_accuracy", Metric::BalancedAccuracy),
    ("f1_macro", Metric::MacroF1),
    ("roc_auc", Metric::RocAuc),
    ("r2", Metric::R2),
    ("neg_mean_squared_error", Metric::NegativeMse),
    ("neg_root_mean_squared_error", Metric::NegativeRmse),
    ("neg_mean_absolute_error", Metric::NegativeMae),
];

type Rows<'py> = Bound<'py, PyAny>;

/// A [`Trial`], with the numbers that the search may have chosen.
#[derive(IntoPyObject)]
pub struct TrialParts {
    candidate: usize,
    settings: Vec<(&'static str, f64)>,
    tol: Option<f64>,
    n_rows: usize,
    mean: f64,
    deviation: f64,
    scores: Vec<f64>,
    failure: Option<String>,
    converged: bool,
}

impl From<&Trial> for TrialParts {
    fn from(trial: &Trial) -> Self {
        let value = |setting: Setting| Some((setting.name(), trial.estimator.get(setting)?));
        Self {
            candidate: trial.candidate,
            settings: Setting::ALL.into_iter().filter_map(value).collect(),
            tol: trial.estimator.tol(),
            n_rows: trial.n_rows,
            mean: trial.mean(),
            deviation: trial.deviation(),
            scores: trial.scores.clone(),
            failure: trial.failure.clone(),
            converged: trial.converged,
        }
    }
}

/// The training and test rows of each fold. Copies of a row stay together.
#[pyfunction]
pub fn folds<'py>(
    py: Python<'py>,
    x: BorrowedMatrix<'py>,
    y: BorrowedTargets<'py>,
    groups: Option<Vec<usize>>,
    n_folds: usize,
    seed: u64,
) -> PyResult<Vec<(Rows<'py>, Rows<'py>)>> {
    let (table, y, groups) = (Table::from(x.to_matrix()?), y.targets()?, groups.as_deref());
    let splits = run_fit(py, Some(1), None, |context| {
        let (classes, copies) = (y.classes(), find_copies(&table, y, &context)?);
        let splitter = Splitter { classes, groups, copies: Some(&copies), times: None, seed };
        splitter.folds(&Vec::from_iter(0..table.n_rows()), n_folds)
    })?;
    Ok(splits
        .iter()
        .map(|it| (export_indices(py, &it.train), export_indices(py, &it.test)))
        .collect())
}

/// The trials, their ranking, and whether the search ran to its end. The parameter `scoring` is a
/// metric's name, or a function of a model's steps, the model and the rows to score it on.
#[pyfunction]
pub fn search(
    candidates: Vec<(String, Params<'_>)>,
    params: Params<'_>,
    x: BorrowedMatrix<'_>,
    y: BorrowedTargets<'_>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    splits: Vec<(Vec<usize>, Vec<usize>)>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<TrialParts>, Vec<usize>, bool)> {
    let (py, table, y) = (params.0.py(), finite_table(&x)?, y.targets()?);
    let weights = optional_slice(weights.as_ref())?;
    let splits = Vec::from_iter(splits.into_iter().map(|(train, test)| Split { train, test }));
    let candidates = candidates.iter().map(|(formulation, params)| params.settings(formulation));

    let scorer: Py<PyAny> = params.get("scoring")?;
    let call_scorer = |HeldOut { preprocessor, model, rows, .. }: HeldOut| {
        let steps = Vec::from_iter(preprocessor.steps.iter().cloned().map(Step));
        let score = Python::attach(|py| {
            let arguments = (steps, Model::from(model.clone()), export_indices(py, rows));
            scorer.call1(py, arguments)?.extract::<f64>(py)
        });
        Ok(score?)
    };
    let scale = if params.get("scale")? { Scale::Auto } else { Scale::None };
    let budget: Option<f64> = params.get("budget")?;
    let search = Search {
        candidates: candidates.collect::<PyResult<_>>()?,
        open: if params.get("automatic")? { Setting::ALL.to_vec() } else { Vec::new() },
        preparation: preparation(scale),
        scoring: match scorer.extract::<String>(py) {
            Ok(name) => Scoring::Metric(metric_called(&name)?),
            Err(_) => Scoring::Custom(&call_scorer),
        },
        budget: budget.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    };
    let (seed, cache_bytes) = (params.get("seed")?, params.cache_bytes()?);
    let findings = run_fit(py, params.get("n_jobs")?, progress.as_ref(), |context| {
        let context = Context { cache_bytes, seed, ..context };
        search.run(&table, y, &splits, &FitOptions { weights, context, ..FitOptions::default() })
    })?;
    let trials = findings.trials().iter().map(TrialParts::from).collect();
    Ok((trials, findings.ranking().to_vec(), findings.ending() == Ending::Finished))
}

/// The steps that a search with scaling learns from these rows.
#[pyfunction]
pub fn scaling_steps(
    py: Python<'_>,
    x: BorrowedMatrix<'_>,
    y: BorrowedTargets<'_>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    n_jobs: Option<i64>,
) -> PyResult<Vec<Step>> {
    let (table, y, weights) = (finite_table(&x)?, y.targets()?, optional_slice(weights.as_ref())?);
    // The steps are the same for every kernel that a search scales for.
    let recipe =
        Recipe { preparation: preparation(Scale::Auto), ..Recipe::new(Kind::Svc.defaults()) };
    run_fit(py, n_jobs, None, |context| {
        let prepared =
            recipe.prepare(&table, y, &FitOptions { weights, context, ..FitOptions::default() })?;
        Ok(prepared.preprocessor().steps.iter().cloned().map(Step).collect())
    })
}

pub fn metric_called(name: &str) -> PyResult<Metric> {
    let metric = METRICS.iter().find(|(known, _)| *known == name);
    Ok(metric.ok_or_else(|| unknown("metric", name))?.1)
}

/// As in scikit-learn, ε and C are in the target's own units.
fn preparation(scale: Scale) -> Preparation {
    Preparation { scale, scale_target: false, ..Preparation::default() }
}

/// A table would take NaN for a gap to fill, which the estimator that is refitted doesn't.
fn finite_table(x: &BorrowedMatrix) -> PyResult<Table> {
    x.view()?.check_finite().map_err(to_python)?;
    Ok(x.to_matrix()?.into())
}
