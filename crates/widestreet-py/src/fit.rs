//! Training.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use widestreet::{Context, FitOptions, Kernel};

use crate::arrays::BorrowedMatrix;
use crate::model::Model;
use crate::run::run;
use crate::settings::{Params, Settings};

const BYTES_PER_MEGABYTE: f64 = (1 << 20) as f64;

/// Fits the estimator called `formulation`.
#[pyfunction]
pub fn fit(
    formulation: &str,
    params: Params<'_>,
    x: BorrowedMatrix<'_>,
    y: &Bound<'_, PyAny>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    start: Option<&Model>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Model> {
    let x = x.view()?;
    let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let start = start.map(Model::inner);
    let (n_jobs, seed) = (params.get("n_jobs")?, params.get("seed")?);
    let cache_size: Option<f64> = params.get("cache_size")?;
    let cache_bytes = cache_size.map(|megabytes| (megabytes * BYTES_PER_MEGABYTE) as usize);

    type Train<'a> = dyn Fn(&FitOptions) -> widestreet::Result<widestreet::Model> + Sync + 'a;
    let train = |kernel: &Kernel, train: &Train| {
        // A Python kernel can't outlive the fit in Rust, and the GIL makes threads useless to it.
        let is_callable = matches!(kernel, Kernel::Custom(_));
        let n_jobs = if is_callable { Some(1) } else { n_jobs };
        let model = run(y.py(), n_jobs, progress.as_ref(), |context| {
            let context = Context { cache_bytes, seed, ..context };
            train(&FitOptions { weights, rows: None, start, context })
        })?;
        Ok(Model::from(if is_callable { model.into_precomputed() } else { model }))
    };
    let labels = || y.extract::<PyReadonlyArray1<i64>>();
    let targets = || y.extract::<PyReadonlyArray1<f64>>();
    match params.settings(formulation)? {
        Settings::LinearClassifier(svc) => {
            let labels = labels()?;
            let labels = labels.as_slice()?;
            train(&Kernel::Linear, &|options| Ok(svc.fit_with(x, labels, options)?.into()))
        }
        Settings::LinearRegressor(svr) => {
            let targets = targets()?;
            let targets = targets.as_slice()?;
            train(&Kernel::Linear, &|options| Ok(svr.fit_with(x, targets, options)?.into()))
        }
        Settings::Classifier(svc) => {
            let labels = labels()?;
            let labels = labels.as_slice()?;
            train(&svc.kernel, &|options| Ok(svc.fit_with(x, labels, options)?.into()))
        }
        Settings::Regressor(svr) => {
            let targets = targets()?;
            let targets = targets.as_slice()?;
            train(&svr.kernel, &|options| Ok(svr.fit_with(x, targets, options)?.into()))
        }
        Settings::NoveltyDetector(one_class) => {
            train(&one_class.kernel, &|options| Ok(one_class.fit_with(x, options)?.into()))
        }
    }
}
