//! The library's errors as Python's exceptions.

use std::any::Any;
use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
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

/// PyO3's own exception for a panic gets past `except Exception`, and can't leave a worker process.
pub fn panic_to_python(panic: Box<dyn Any + Send>) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    PyRuntimeError::new_err(format!(
        "{text}; unless another thread wrote to the input meanwhile, this is a bug in widestreet"
    ))
}

pub fn unknown(what: &str, name: &str) -> PyErr {
    PyValueError::new_err(format!("there is no {what} called {name:?}"))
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
