//! Fits on rows in partitions. Python carries the questions and answers.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widestreet::{Answer, Context, Error, Partition, Partitions, Question};

use crate::arrays::{BorrowedMatrix, BorrowedTargets, optional_slice};
use crate::error::to_python;
use crate::model::Model;
use crate::run::run_fit;
use crate::settings::Params;

/// A question, an answer or notes. Dask moves an array without copying it.
type Encoded<'py> = Bound<'py, PyArray1<u8>>;

/// A function from a question, and whether it needs notes, to the answer.
struct Asker(Py<PyAny>);

impl Partitions for Asker {
    fn ask(&mut self, question: &Question) -> widestreet::Result<Answer> {
        let answer = Python::attach(|py| {
            let arguments = (question.to_bytes().into_pyarray(py), question.needs_notes());
            decode_answer(&self.0.bind(py).call1(arguments)?)
        });
        answer.map_err(|raised| Error::Partition(raised.into()))
    }
}

fn decode_answer(encoded: &Bound<PyAny>) -> PyResult<Answer> {
    Answer::from_bytes(encoded.extract::<PyReadonlyArray1<u8>>()?.as_slice()?).map_err(to_python)
}

/// The answer of consecutive partitions together.
#[pyfunction]
pub fn add_answers<'py>(answers: &Bound<'py, PyAny>) -> PyResult<Encoded<'py>> {
    let mut total = Answer::default();
    for answer in answers.try_iter()? {
        total.add(decode_answer(&answer?)?);
    }
    Ok(total.to_bytes().into_pyarray(answers.py()))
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

/// One partition's answer, and its new notes unless the old ones still hold.
#[pyfunction]
pub fn answer<'py>(
    x: BorrowedMatrix<'py>,
    y: BorrowedTargets<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    question: PyReadonlyArray1<'py, u8>,
    notes: PyReadonlyArray1<'py, u8>,
    n_jobs: Option<i64>,
) -> PyResult<(Encoded<'py>, Option<Encoded<'py>>)> {
    let py = question.py();
    let weights = optional_slice(weights.as_ref())?;
    let (x, y) = (x.view()?, y.targets()?);
    let (question, notes) = (question.as_slice()?, notes.as_slice()?);
    let (answer, notes) = run_fit(py, n_jobs, None, |context| {
        let partition = Partition { x: x.reborrow(), y, weights, rows: None };
        partition.answer(&Question::from_bytes(question)?, notes, &context)
    })?;
    Ok((answer.to_bytes().into_pyarray(py), notes.map(|notes| notes.into_pyarray(py))))
}
