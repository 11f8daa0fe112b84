//! How a solve ended, as the fields of Python's `Report`.

use pyo3::prelude::*;
use widestreet::{Report, Status};

use crate::names::unknown;

pub type ReportTuple = (&'static str, u64, f64, f64, String);

pub fn export_report(Report { status, iterations, objective, gap, .. }: Report) -> ReportTuple {
    (status.name(), iterations, objective, gap, status.to_string())
}

pub fn status_called(name: &str) -> PyResult<Status> {
    use Status::{Cancelled, Converged, IterationLimit, Stalled, TimeLimit};
    let mut all = [Converged, IterationLimit, TimeLimit, Stalled, Cancelled].into_iter();
    all.find(|status| status.name() == name).ok_or_else(|| unknown("status", name))
}
