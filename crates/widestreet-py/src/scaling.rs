//! The scaling step of a pipeline.

use pyo3::prelude::*;
use pyo3::types::PyType;
use widestreet::ColumnScale;

use crate::arrays::{BorrowedMatrix, export_matrix};
use crate::error::to_python;

/// A column's number, centre and scale.
type Column = (usize, f64, f64);

#[pyclass(frozen, module = "widestreet._native")]
pub struct Scaling(pub widestreet::Scaling);

#[pymethods]
impl Scaling {
    #[new]
    fn new(n_features: usize, columns: Vec<Column>) -> PyResult<Self> {
        let columns = columns.into_iter().map(|(column, center, scale)| ColumnScale {
            column,
            center,
            scale,
        });
        widestreet::Scaling::new(n_features, columns.collect()).map(Self).map_err(to_python)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (usize, Vec<Column>)) {
        let columns = self.0.columns().iter().map(|it| (it.column, it.center, it.scale));
        (py.get_type::<Self>(), (self.n_features(), columns.collect()))
    }

    #[staticmethod]
    fn standardize(py: Python<'_>, x: BorrowedMatrix<'_>) -> PyResult<Self> {
        let x = x.view()?;
        py.detach(|| widestreet::Scaling::standardize(x)).map(Self).map_err(to_python)
    }

    fn n_features(&self) -> usize {
        self.0.n_features()
    }

    fn apply<'py>(&self, py: Python<'py>, x: BorrowedMatrix<'_>) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        export_matrix(py, py.detach(|| self.0.apply(x)).map_err(to_python)?)
    }
}
