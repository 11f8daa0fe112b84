//! Running the library without the GIL, while Python's signal handlers still run.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use pyo3::prelude::*;
use widestreet::Context;

use crate::error::{panic_to_python, to_python};
use crate::threads::{Work, threads_for};

/// Runs a fit, and passes `progress` the share of it that is done. An exception from `progress`
/// or from a signal handler cancels the task, and is raised in place of its result.
pub fn run_fit<T: Send>(
    py: Python<'_>,
    n_jobs: Option<i64>,
    progress: Option<&Py<PyAny>>,
    task: impl FnOnce(Context) -> widestreet::Result<T> + Send,
) -> PyResult<T> {
    run(py, Work::Fitting, n_jobs, progress, task)
}

/// Like [`run_fit`], on other threads.
pub fn run_prediction<T: Send>(
    py: Python<'_>,
    n_jobs: Option<i64>,
    task: impl FnOnce(Context) -> widestreet::Result<T> + Send,
) -> PyResult<T> {
    run(py, Work::Predicting, n_jobs, None, task)
}

fn run<T: Send>(
    py: Python<'_>,
    work: Work,
    n_jobs: Option<i64>,
    progress: Option<&Py<PyAny>>,
    task: impl FnOnce(Context) -> widestreet::Result<T> + Send,
) -> PyResult<T> {
    let interruption = OnceLock::new();
    let monitor = |done: f64| {
        let outcome = Python::try_attach(|py| {
            py.check_signals()?;
            progress.map(|show| show.call1(py, (done,))).transpose().map(drop)
        });
        match outcome {
            Some(Ok(())) => return ControlFlow::Continue(()),
            Some(Err(raised)) => drop(interruption.set(raised)),
            // Python is exiting, and this is a daemon thread.
            None => {}
        }
        ControlFlow::Break(())
    };
    let threads = threads_for(py, work, n_jobs)?;
    let context = Context { threads, monitor: Some(&monitor), ..Context::default() };
    let result = py.detach(|| catch_unwind(AssertUnwindSafe(|| task(context))));
    interruption
        .into_inner()
        .map_or_else(|| result.map_err(panic_to_python)?.map_err(to_python), Err)
}
