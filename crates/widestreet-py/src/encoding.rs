//! How a pipeline turns the columns of a data frame into numbers.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use widestreet::{Cells, ColumnCode, Prepared, Table, Unseen};
use widestreet_io::table::is_missing;

use crate::arrays::export_matrix;
use crate::error::to_python;

#[pyclass(frozen, module = "widestreet._native")]
pub struct Encoding(pub widestreet::Encoding);

/// A [`ColumnCode`]: what fills a gap among numbers, or the categories and what a gap sets.
#[derive(FromPyObject, IntoPyObject)]
enum Code {
    Number(f64),
    Category(Vec<String>, usize),
}

#[derive(FromPyObject)]
enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<Option<PyBackedStr>>),
}

/// The position of a column, and its unseen categories with their numbers of rows.
type UnseenTuple = (usize, Vec<(String, usize)>);

#[pymethods]
impl Encoding {
    #[new]
    fn new(codes: Vec<Code>) -> PyResult<Self> {
        let codes = codes.into_iter().map(|code| match code {
            Code::Number(fill) => ColumnCode::Number { fill },
            Code::Category(names, missing) => ColumnCode::Category { names, missing },
        });
        widestreet::Encoding::new(codes.collect()).map(Self).map_err(to_python)
    }

    fn codes(&self) -> Vec<Code> {
        let code = |code: &ColumnCode| match code.clone() {
            ColumnCode::Number { fill } => Code::Number(fill),
            ColumnCode::Category { names, missing } => Code::Category(names, missing),
        };
        self.0.columns().iter().map(code).collect()
    }

    /// Takes named columns in the encoding's order. Text is read as the cells of a file are.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<(String, Column<'py>)>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<UnseenTuple>)> {
        let columns = columns.into_iter().map(|(name, column)| match column {
            Column::Numbers(numbers) => (name, Cells::Numbers(numbers.as_array().to_vec())),
            Column::Text(cells) => {
                let trimmed = cells.iter().map(|cell| cell.as_deref().map(str::trim));
                (name, Cells::Text(trimmed.map(|it| it.filter(|it| !is_missing(it))).collect()))
            }
        });
        let table = Table::from_columns(columns).map_err(to_python)?;
        let (features, unseen) = py.detach(|| self.0.apply(&table)).map_err(to_python)?;
        let features = match features {
            Prepared::Owned(features) => features,
            Prepared::Borrowed(_) => table.into_parts().0,
        };
        let unseen = unseen.into_iter().map(|Unseen { column, categories }| (column, categories));
        Ok((export_matrix(py, features)?, unseen.collect()))
    }
}
