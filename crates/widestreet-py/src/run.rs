//! Running the library without the GIL, while Python's signal handlers still run.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pyo3::prelude::*;
use widestreet::Context;

use crate::error::to_python;
use crate::threads::threads_for;

/// Runs `task`, and passes `progress` the share of it that is done. An exception from `progress`
/// or from a signal handler cancels the task, and is raised in place of its result.
pub fn run<T: Send>(
    py: Python<'_>,
    n_jobs: Option<i64>,
    progress: Option<&Py<PyAny>>,
    task: impl FnOnce(Context) -> widestreet::Result<T> + Send,
) -> PyResult<T> {
    let interruption = OnceLock::new();
    let monitor = |done: f64| {
        let outcome = Python::attach(|py| {
            py.check_signals()?;
            progress.map(|show| show.call1(py, (done,))).transpose().map(drop)
        });
        outcome.err().map_or(ControlFlow::Continue(()), |raised| {
            interruption.get_or_init(|| raised);
            ControlFlow::Break(())
        })
    };
    let threads = threads_for(py, n_jobs)?;
    let result =
        py.detach(|| task(Context { threads, monitor: Some(&monitor), ..Context::default() }));
    interruption.into_inner().map_or_else(|| result.map_err(to_python), Err)
}
