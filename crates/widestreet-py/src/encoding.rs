//! How a pipeline turns the columns of a data frame into numbers.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use widestreet::{Cells, ColumnCode, MissingMarks, Prepared, Table, TextColumn, Unseen};
use widestreet_io::table::{Decimal, is_missing, read_number};

use crate::arrays::export_matrix;
use crate::error::to_python;
use crate::model::Model;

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

    /// The missing marks and the decimal mark of the file that trained `model`.
    #[staticmethod]
    fn marks_of(model: &Model) -> (Vec<String>, Option<char>) {
        let schema = model.0.schema();
        (schema.missing_marks.clone(), schema.text_format.as_ref().and_then(|it| it.decimal_mark))
    }

    /// The values that these marks make missing.
    #[staticmethod]
    fn numbers_among(missing_marks: Vec<String>) -> Vec<f64> {
        MissingMarks::new(&missing_marks).numbers().to_vec()
    }

    /// Takes named columns in the encoding's order. Text is read as the cells of a file are.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<(String, Column<'py>)>,
        missing_marks: Vec<String>,
        decimal_mark: Option<char>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<UnseenTuple>)> {
        let decimal = decimal_mark.and_then(Decimal::of);
        let columns = columns.into_iter().zip(self.0.columns());
        let columns = columns.map(|((name, column), code)| match column {
            Column::Numbers(numbers) => (name, Cells::Numbers(numbers.as_array().to_vec())),
            Column::Text(cells) => (name, Cells::Text(read_cells(&cells, code, decimal))),
        });
        let table = Table::from_columns(columns).map_err(to_python)?;
        let table = MissingMarks::new(&missing_marks).cleared(&table).unwrap_or(table);
        let (features, unseen) = py.detach(|| self.0.apply(&table)).map_err(to_python)?;
        let features = match features {
            Prepared::Owned(features) => features,
            Prepared::Borrowed(_) => table.into_parts().0,
        };
        let unseen = unseen.into_iter().map(|Unseen { column, categories }| (column, categories));
        Ok((export_matrix(py, features)?, unseen.collect()))
    }
}

/// The `cells` without marks such as `NA`, and with numbers in plain spelling.
fn read_cells(
    cells: &[Option<PyBackedStr>],
    code: &ColumnCode,
    decimal: Option<Decimal>,
) -> TextColumn {
    let cells = TextColumn::from_iter(cells.iter().map(|cell| cell.as_deref().map(str::trim)));
    cells.map(|cell| match code {
        ColumnCode::Category { names, .. } => {
            (!is_missing(cell) || names.iter().any(|name| name == cell)).then(|| cell.to_owned())
        }
        ColumnCode::Number { .. } if is_missing(cell) => None,
        ColumnCode::Number { .. } => {
            Some(read_number(cell, decimal).map_or_else(|_| cell.to_owned(), |it| it.to_string()))
        }
    })
}
