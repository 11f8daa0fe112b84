//! How a solve ended, as the fields of Python's `Report`.

use pyo3::prelude::*;
use widestreet::{Report, SolverKind, Status};

use crate::error::unknown;

pub type ReportTuple = (&'static str, u64, f64, f64, String, &'static str);

pub fn export_report(Report { status, iterations, objective, gap, solver }: Report) -> ReportTuple {
    (status.name(), iterations, objective, gap, status.to_string(), solver.name())
}

pub fn solver_called(name: &str) -> PyResult<SolverKind> {
    let mut all = SolverKind::all().iter().copied();
    all.find(|solver| solver.name() == name).ok_or_else(|| unknown("solver", name))
}

pub fn status_called(name: &str) -> PyResult<Status> {
    use Status::{Cancelled, Converged, IterationLimit, Stalled, TimeLimit};
    let mut all = [Converged, IterationLimit, TimeLimit, Stalled, Cancelled].into_iter();
    all.find(|status| status.name() == name).ok_or_else(|| unknown("status", name))
}
