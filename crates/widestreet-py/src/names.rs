//! Tables of what Python calls the library's choices.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// What `name` stands for in `table`.
pub fn named<N: PartialEq + std::fmt::Debug, T: Copy>(
    table: &[(N, T)],
    name: &N,
    what: &str,
) -> PyResult<T> {
    let found = table.iter().find(|entry| entry.0 == *name).map(|entry| entry.1);
    found.ok_or_else(|| unknown(what, &format!("{name:?}")))
}

/// The name of `value` in `table`, which lists every value.
pub fn name_of<N: Copy, T: PartialEq>(table: &[(N, T)], value: &T) -> N {
    table.iter().find(|entry| entry.1 == *value).expect("the table lists every value").0
}

pub fn unknown(what: &str, name: &str) -> PyErr {
    PyValueError::new_err(format!("there is no {what} called {name:?}"))
}
