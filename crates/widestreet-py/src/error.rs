//! The library's errors as Python's exceptions.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use widestreet::Error;
use widestreet_io::model::{self, FileError};

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::CustomKernel(cause) | Error::CustomScore(cause) | Error::Partition(cause) => {
            match cause.downcast::<PyErr>() {
                Ok(raised) => *raised,
                Err(cause) => PyValueError::new_err(cause.to_string()),
            }
        }
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

pub fn format_error_to_python(error: model::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The system's refusals become `FileNotFoundError`, `PermissionError` and so on.
pub fn file_error_to_python(error: FileError) -> PyErr {
    match &error.cause {
        model::Error::Io(cause) => io::Error::new(cause.kind(), error.to_string()).into(),
        _ => PyValueError::new_err(error.to_string()),
    }
}
