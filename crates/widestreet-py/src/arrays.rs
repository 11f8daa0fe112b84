//! NumPy's arrays as the library's matrices, and back.

use ndarray::{Array2, ArrayView2, Dimension, Ix1, Ix2, ShapeBuilder};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyArray2, PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use widestreet::{Features, Indices, Matrix, SparseView, Targets, Values};

use crate::error::to_python;

/// An array of one of two types, in this machine's byte order.
pub enum Either<'py, A: Element, B: Element, D: Dimension> {
    First(PyReadonlyArray<'py, A, D>),
    Second(PyReadonlyArray<'py, B, D>),
}

// The derived form words an error for each variant that it passes, which takes longer than
// predicting a row.
impl<'py, A: Element, B: Element, D: Dimension> FromPyObject<'_, 'py> for Either<'py, A, B, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.cast::<PyArray<A, D>>() {
            Ok(array) => Self::First(array.try_readonly()?),
            Err(_) => Self::Second(object.cast::<PyArray<B, D>>()?.try_readonly()?),
        })
    }
}

type BorrowedIndices<'py> = Either<'py, i32, i64, Ix1>;
/// Labels or values.
pub type BorrowedTargets<'py> = Either<'py, i64, f64, Ix1>;

/// A dense array, or the `(n_columns, indptr, indices, data)` of a CSR matrix.
pub enum BorrowedMatrix<'py> {
    Dense(Either<'py, f64, f32, Ix2>),
    Sparse(usize, BorrowedIndices<'py>, BorrowedIndices<'py>, Either<'py, f64, f32, Ix1>),
}

impl<'py> FromPyObject<'_, 'py> for BorrowedMatrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if !object.is_instance_of::<PyTuple>() {
            return object.extract().map(Self::Dense);
        }
        let (n_columns, row_starts, columns, values) = object.extract()?;
        Ok(Self::Sparse(n_columns, row_starts, columns, values))
    }
}

impl BorrowedMatrix<'_> {
    pub fn view(&self) -> PyResult<Features<'_>> {
        let (n_columns, row_starts, columns, values) = match self {
            Self::Dense(Either::First(array)) => return Ok(aligned_view(array)?.into()),
            Self::Dense(Either::Second(array)) => return Ok(aligned_view(array)?.into()),
            Self::Sparse(n_columns, row_starts, columns, values) => {
                (*n_columns, row_starts.indices()?, columns.indices()?, values)
            }
        };
        let values = match values {
            Either::First(array) => Values::F64(array.as_slice()?),
            Either::Second(array) => Values::F32(array.as_slice()?),
        };
        Ok(SparseView::new(n_columns, row_starts, columns, values).map_err(to_python)?.into())
    }

    pub fn to_matrix(&self) -> PyResult<Matrix> {
        let x = self.view()?;
        Ok(x.select_rows(&Vec::from_iter(0..x.n_rows())))
    }
}

impl BorrowedIndices<'_> {
    fn indices(&self) -> PyResult<Indices<'_>> {
        Ok(match self {
            Self::First(array) => Indices::I32(array.as_slice()?),
            Self::Second(array) => Indices::I64(array.as_slice()?),
        })
    }
}

impl BorrowedTargets<'_> {
    pub fn targets(&self) -> PyResult<Targets<'_>> {
        Ok(match self {
            Self::First(labels) => Targets::Classes(labels.as_slice()?),
            Self::Second(values) => Targets::Values(values.as_slice()?),
        })
    }
}

/// A novelty detector has none.
pub fn optional_targets<'a>(y: Option<&'a BorrowedTargets<'_>>) -> PyResult<Targets<'a>> {
    y.map_or(Ok(Targets::None), BorrowedTargets::targets)
}

pub fn optional_slice<'a>(
    array: Option<&'a PyReadonlyArray1<'_, f64>>,
) -> PyResult<Option<&'a [f64]>> {
    Ok(array.map(PyReadonlyArray1::as_slice).transpose()?)
}

/// Unlike `as_slice`, `as_array` takes alignment on trust.
pub fn aligned_view<'a, T: Element>(
    array: &'a PyReadonlyArray2<'_, T>,
) -> PyResult<ArrayView2<'a, T>> {
    if !array.is_aligned() {
        return Err(PyValueError::new_err("the array is not aligned in memory"));
    }
    Ok(array.as_array())
}

/// Copies weights, of which there may be gigabytes. Ctrl-C stops it, and a page of zeros is left
/// untouched, so that it takes no memory.
pub fn export_weights<'py>(
    py: Python<'py>,
    weights: ArrayView2<'_, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    const PAGE: usize = 4096 / size_of::<f64>();
    let Some(values) = weights.to_slice().or(weights.reversed_axes().to_slice()) else {
        return Ok(weights.to_pyarray(py));
    };
    let mut copy = vec![0.0; values.len()];
    for (from, to) in values.chunks(PAGE).zip(copy.chunks_mut(PAGE)) {
        py.check_signals()?;
        if from.iter().fold(0, |bits, value| bits | value.to_bits()) != 0 {
            to.copy_from_slice(from);
        }
    }
    let shape = weights.raw_dim().set_f(!weights.is_standard_layout());
    Ok(Array2::from_shape_vec(shape, copy).expect("the shape is the same").into_pyarray(py))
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
