//! NumPy's arrays as the library's matrices, and back.

use numpy::prelude::*;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widestreet::{Features, Indices, Matrix, SparseView, Targets, Values};

use crate::error::to_python;

/// A dense array, or the `(n_columns, indptr, indices, data)` of a CSR matrix.
#[derive(FromPyObject)]
pub enum BorrowedMatrix<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    Sparse(usize, BorrowedIndices<'py>, BorrowedIndices<'py>, BorrowedValues<'py>),
}

#[derive(FromPyObject)]
pub enum BorrowedIndices<'py> {
    I32(PyReadonlyArray1<'py, i32>),
    I64(PyReadonlyArray1<'py, i64>),
}

#[derive(FromPyObject)]
pub enum BorrowedValues<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    F32(PyReadonlyArray1<'py, f32>),
}

/// Labels or values.
#[derive(FromPyObject)]
pub enum BorrowedTargets<'py> {
    Classes(PyReadonlyArray1<'py, i64>),
    Values(PyReadonlyArray1<'py, f64>),
}

impl BorrowedTargets<'_> {
    pub fn view(&self) -> PyResult<Targets<'_>> {
        Ok(match self {
            Self::Classes(labels) => Targets::Classes(labels.as_slice()?),
            Self::Values(values) => Targets::Values(values.as_slice()?),
        })
    }
}

impl BorrowedMatrix<'_> {
    pub fn view(&self) -> PyResult<Features<'_>> {
        Ok(match self {
            Self::F64(array) => aligned_view(array)?.into(),
            Self::F32(array) => aligned_view(array)?.into(),
            Self::Sparse(n_columns, row_starts, columns, values) => {
                SparseView::new(*n_columns, row_starts.view()?, columns.view()?, values.view()?)
                    .map_err(to_python)?
                    .into()
            }
        })
    }
}

impl BorrowedIndices<'_> {
    fn view(&self) -> PyResult<Indices<'_>> {
        Ok(match self {
            Self::I32(array) => Indices::I32(array.as_slice()?),
            Self::I64(array) => Indices::I64(array.as_slice()?),
        })
    }
}

impl BorrowedValues<'_> {
    fn view(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::F64(array) => Values::F64(array.as_slice()?),
            Self::F32(array) => Values::F32(array.as_slice()?),
        })
    }
}

/// Unlike `as_slice`, `as_array` takes alignment on trust.
pub fn aligned_view<'a, T: Element>(
    array: &'a PyReadonlyArray2<'_, T>,
) -> PyResult<ndarray::ArrayView2<'a, T>> {
    if !array.is_aligned() {
        return Err(PyValueError::new_err("the array is not aligned in memory"));
    }
    Ok(array.as_array())
}

/// Hands a matrix to Python in the form that [`BorrowedMatrix`] reads.
pub fn export_matrix(py: Python<'_>, matrix: Matrix) -> PyResult<Bound<'_, PyAny>> {
    match matrix {
        Matrix::Dense(array) => Ok(array.into_pyarray(py).into_any()),
        Matrix::Sparse(sparse) => {
            let row_starts = export_indices(py, sparse.row_starts());
            let columns = export_indices(py, sparse.columns());
            (sparse.shape().1, row_starts, columns, sparse.values().to_pyarray(py))
                .into_bound_py_any(py)
        }
    }
}

/// NumPy indexes with signed integers.
pub fn export_indices<'py>(py: Python<'py>, indices: &[usize]) -> Bound<'py, PyAny> {
    numpy::PyArray1::from_iter(py, indices.iter().map(|&index| index as i64)).into_any()
}
