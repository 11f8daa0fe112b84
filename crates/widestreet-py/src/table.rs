//! The columns of a data frame as the library's table.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use widestreet::Cells;
use widestreet::data::{DateOrder, MissingMarks, Quoted, TextColumn, TextRole};
use widestreet::prepare::ColumnCode;
use widestreet_io::table::{Decimal, is_missing, read_number};

use crate::encoding::Encoding;
use crate::error::to_python;

const ORDERS: [(&str, DateOrder); 2] =
    [("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];

#[pyclass(frozen, module = "widestreet._native")]
pub struct Table(pub widestreet::Table);

#[derive(FromPyObject)]
enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<Option<PyBackedStr>>),
}

#[pymethods]
impl Table {
    /// Takes the name, the cells and the [kind](crate::encoding::kind) of each column. One of no
    /// kind holds numbers if all its cells do, and otherwise categories. Text is read as the cells
    /// of a file are, but that the categories of the `encoding` are never missing.
    #[new]
    #[pyo3(signature = (
        columns, *, date_order = None, encoding = None, missing_marks = Vec::new(), decimal_mark = None
    ))]
    fn new(
        columns: Vec<(String, Column<'_>, Option<String>)>,
        date_order: Option<&str>,
        encoding: Option<PyRef<'_, Encoding>>,
        missing_marks: Vec<String>,
        decimal_mark: Option<char>,
    ) -> PyResult<Self> {
        let (order, decimal) = (read_order(date_order)?, decimal_mark.and_then(Decimal::of));
        let codes = encoding.as_ref().map_or(&[][..], |encoding| encoding.0.columns());
        let columns = columns.into_iter().enumerate().map(|(position, (name, column, kind))| {
            let cells = match column {
                Column::Numbers(numbers) => Cells::Numbers(numbers.as_array().to_vec()),
                Column::Text(cells) => {
                    let cells = without_marks(&cells, codes.get(position));
                    match kind.as_deref() {
                        None => numbers_or_categories(cells),
                        Some("number") => Cells::Text(in_plain_spelling(&cells, decimal)),
                        Some("text") => Cells::Text(cells.with_role(TextRole::Words)),
                        Some("date") => Cells::Text(cells.with_role(TextRole::Dates(order))),
                        Some(_) => Cells::Text(cells),
                    }
                }
            };
            check_finite(&name, &cells).map(|()| (name, cells))
        });
        let columns: Vec<_> = columns.collect::<PyResult<_>>()?;
        let table = widestreet::Table::from_columns(columns).map_err(to_python)?;
        Ok(Self(MissingMarks::new(&missing_marks).cleared(&table).unwrap_or(table)))
    }
}

pub fn read_order(name: Option<&str>) -> PyResult<Option<DateOrder>> {
    let Some(name) = name else { return Ok(None) };
    match ORDERS.iter().find(|known| known.0 == name) {
        Some(&(_, order)) => Ok(Some(order)),
        None => Err(PyValueError::new_err(format!("{name:?} is no order of day and month"))),
    }
}

pub fn order_name(order: Option<DateOrder>) -> Option<&'static str> {
    ORDERS.iter().find(|known| Some(known.1) == order).map(|known| known.0)
}

/// A model would know only the column's position.
fn check_finite(name: &str, cells: &Cells) -> PyResult<()> {
    let Cells::Numbers(numbers) = cells else { return Ok(()) };
    let Some(row) = numbers.iter().position(|number| number.is_infinite()) else { return Ok(()) };
    Err(PyValueError::new_err(format!(
        "column {} has an infinity in row {row}; it must be a finite number or a gap",
        Quoted(name)
    )))
}

fn without_marks(cells: &[Option<PyBackedStr>], code: Option<&ColumnCode>) -> TextColumn {
    let is_category = |cell: &str| matches!(code, Some(ColumnCode::Category { names, .. }) if names.iter().any(|it| it == cell));
    let cells = TextColumn::from_iter(cells.iter().map(|cell| cell.as_deref().map(str::trim)));
    cells.map(|cell| (!is_missing(cell) || is_category(cell)).then(|| cell.to_owned()))
}

/// What is no number stays, for the library to name.
fn in_plain_spelling(cells: &TextColumn, decimal: Option<Decimal>) -> TextColumn {
    cells.map(|cell| {
        Some(read_number(cell, decimal).map_or_else(|_| cell.to_owned(), |it| it.to_string()))
    })
}

fn numbers_or_categories(cells: TextColumn) -> Cells {
    // An infinity is a number, to be refused as one.
    let read = |cell| read_number(cell, None).ok().or_else(|| str::parse(cell).ok());
    let numbers: Option<Vec<f64>> = cells.values().map(read).collect();
    match numbers {
        Some(all) => {
            Cells::Numbers(cells.codes().map(|it| it.map_or(f64::NAN, |it| all[it])).collect())
        }
        None => Cells::Text(cells),
    }
}
