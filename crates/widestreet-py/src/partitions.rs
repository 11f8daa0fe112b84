//! Fits on rows in partitions. Python carries the questions and answers.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widestreet::{Answer, Context, Error, Partition, Partitions, Question};

use crate::arrays::{BorrowedMatrix, BorrowedTargets, optional_slice};
use crate::model::Model;
use crate::run::run_fit;
use crate::settings::Params;

type Numbers<'py> = Bound<'py, PyArray1<f64>>;

/// A function from a question's numbers, and whether it needs notes, to the sums and records.
struct Asker(Py<PyAny>);

impl Partitions for Asker {
    fn ask(&mut self, question: &Question) -> widestreet::Result<Answer> {
        let answer = Python::attach(|py| -> PyResult<Answer> {
            let arguments = (question.numbers.to_pyarray(py), question.needs_notes);
            let (sums, records): (Numbers, Numbers) =
                self.0.bind(py).call1(arguments)?.extract()?;
            Ok(Answer { sums: sums.to_vec()?, records: records.to_vec()? })
        });
        answer.map_err(|raised| Error::Partition(raised.into()))
    }
}

/// Fits the estimator called `formulation` to the partitions that `ask` reaches.
#[pyfunction]
pub fn fit_partitions(
    formulation: &str,
    params: Params<'_>,
    ask: Py<PyAny>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Model> {
    let (estimator, seed) = (params.settings(formulation)?, params.get("seed")?);
    let model = run_fit(params.0.py(), Some(1), progress.as_ref(), |context| {
        estimator.fit_partitions(&mut Asker(ask), &Context { seed, ..context })
    })?;
    Ok(model.into())
}

/// One partition's sums and records, and its new notes unless the old ones still hold.
#[pyfunction]
pub fn answer<'py>(
    x: BorrowedMatrix<'py>,
    y: BorrowedTargets<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    question: PyReadonlyArray1<'py, f64>,
    notes: PyReadonlyArray1<'py, f64>,
    n_jobs: Option<i64>,
) -> PyResult<(Numbers<'py>, Numbers<'py>, Option<Numbers<'py>>)> {
    let py = question.py();
    let weights = optional_slice(weights.as_ref())?;
    let (x, y) = (x.view()?, y.targets()?);
    let (question, notes) = (question.as_slice()?, notes.as_slice()?);
    let (Answer { sums, records }, notes) = run_fit(py, n_jobs, None, |context| {
        Partition { x: x.reborrow(), y, weights, rows: None }.answer(question, notes, &context)
    })?;
    Ok((sums.into_pyarray(py), records.into_pyarray(py), notes.map(|notes| notes.into_pyarray(py))))
}
