//! A preparation step of a pipeline.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use widestreet::prepare::{ColumnRange, ColumnScale, Curve, Step as Native, Tails, Warp};
use widestreet::{PolynomialFeatures, Scaling, SimilarityFeatures};

use crate::arrays::{BorrowedMatrix, export_matrix, optional_slice};
use crate::error::to_python;

/// The number of features, and each changed column's number with its centre and scale, or its limits.
type ColumnParts = (usize, Vec<(usize, f64, f64)>);

#[pyclass(frozen, module = "widestreet._native")]
pub struct Step(pub Native);

#[pymethods]
impl Step {
    /// Takes what `kind` and `parts` give. Pickles hold those, so their form must stay.
    #[new]
    fn new(kind: &str, parts: &Bound<'_, PyAny>) -> PyResult<Self> {
        let step = match kind {
            "warp" => {
                let (n_features, curves): (usize, Vec<_>) = parts.extract()?;
                let curves = curves.into_iter().map(|(feature, knots, values)| Curve {
                    feature,
                    knots,
                    values,
                });
                Warp::new(n_features, curves.collect()).map(Native::Warp)
            }
            "tails" => tails(parts.extract()?).map(Native::Tails),
            "scale" => scaling(parts.extract()?).map(Native::Scale),
            "min_max" => scaling(parts.extract()?).map(Native::MinMax),
            "shared_scale" => scaling(parts.extract()?).map(Native::SharedScale),
            "polynomial" => {
                let (n_features, degree) = parts.extract()?;
                PolynomialFeatures::new(n_features, degree).map(Native::Polynomial)
            }
            "similarity" => {
                let (landmarks, gamma): (BorrowedMatrix, f64) = parts.extract()?;
                SimilarityFeatures::new(landmarks.to_matrix()?, gamma).map(Native::Similarity)
            }
            _ => Err(widestreet::Error::Model(format!("there is no step {kind:?}"))),
        };
        step.map(Self).map_err(to_python)
    }

    fn parts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        match &self.0 {
            Native::Scale(scaling) | Native::MinMax(scaling) | Native::SharedScale(scaling) => {
                let columns = scaling.columns().iter().map(|it| (it.column, it.center, it.scale));
                (scaling.n_features(), Vec::from_iter(columns)).into_pyobject(py)
            }
            Native::Warp(step) => {
                let curves = step.curves().iter().map(|it| (it.feature, &it.knots, &it.values));
                (step.n_inputs(), Vec::from_iter(curves)).into_pyobject(py)
            }
            Native::Tails(step) => {
                let columns = step.columns().iter().map(|it| (it.column, it.low, it.high));
                (step.n_inputs(), Vec::from_iter(columns)).into_pyobject(py)
            }
            Native::Polynomial(step) => (step.n_inputs(), step.degree()).into_pyobject(py),
            Native::Similarity(step) => {
                (export_matrix(py, step.landmarks().clone())?, step.gamma()).into_pyobject(py)
            }
        }
    }

    #[staticmethod]
    fn standardize(
        py: Python<'_>,
        x: BorrowedMatrix<'_>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
    ) -> PyResult<Self> {
        let (x, weights) = (x.view()?, optional_slice(weights.as_ref())?);
        py.detach(|| Scaling::standardize_weighted(x, weights))
            .map(Native::Scale)
            .map(Self)
            .map_err(to_python)
    }

    fn kind(&self) -> &'static str {
        match self.0 {
            Native::Tails(_) => "tails",
            Native::Warp(_) => "warp",
            Native::Scale(_) => "scale",
            Native::MinMax(_) => "min_max",
            Native::SharedScale(_) => "shared_scale",
            Native::Polynomial(_) => "polynomial",
            Native::Similarity(_) => "similarity",
        }
    }

    fn n_features(&self) -> usize {
        self.0.n_inputs()
    }

    fn apply<'py>(&self, py: Python<'py>, x: BorrowedMatrix<'_>) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        export_matrix(py, py.detach(|| self.0.apply(x)).map_err(to_python)?)
    }
}

fn scaling((n_features, columns): ColumnParts) -> widestreet::Result<Scaling> {
    let columns =
        columns.into_iter().map(|(column, center, scale)| ColumnScale { column, center, scale });
    Scaling::new(n_features, columns.collect())
}

fn tails((n_features, columns): ColumnParts) -> widestreet::Result<Tails> {
    let columns = columns.into_iter().map(|(column, low, high)| ColumnRange { column, low, high });
    Tails::new(n_features, columns.collect())
}
