//! The values at which a slice holds the columns that it doesn't vary.

use std::iter;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::dense::dense;
use crate::data::{Column, Matrix, Table};
use crate::error::{Error, Result, check_count};

/// A cut through a table's columns: one or two numeric ones are its axes, and the others keep a
/// typical value. Columns go by their position in the table.
#[derive(Clone, Debug)]
pub struct Slice<'a> {
    pub(super) table: &'a Table,
    numeric: Vec<usize>,
    /// Those of the numeric columns.
    cells: Array2<f64>,
    held: Vec<Held<'a>>,
}

/// The value that a column keeps. It is one that occurs, since a column of codes has none between.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held<'a> {
    /// The upper median, or NaN if every cell is missing.
    Number(f64),
    /// The mode, unless every cell is missing.
    Category(Option<&'a str>),
}

impl<'a> Slice<'a> {
    /// The model takes `n_columns`, at most 5,000, which a sparse table may fall short of or exceed.
    pub fn new(table: &'a Table, n_columns: usize) -> Result<Self> {
        if !table.numbers().is_sparse() || !table.text().is_empty() || table.names().is_some() {
            check_count("columns", n_columns, table.n_columns())?;
        }
        let cells = dense(table.numbers(), n_columns - table.text().len())?;
        if cells.is_empty() {
            return Err(Error::Empty("numeric column with rows to draw"));
        }
        let (mut numeric, mut held) = (Vec::new(), Vec::new());
        for position in 0..n_columns {
            if let Some(Column::Text(text)) =
                (position < table.n_columns()).then(|| table.column(position))
            {
                let mode = text.counts().into_iter().enumerate().max_by_key(|&(_, count)| count);
                held.push(Held::Category(mode.map(|(code, _)| text.value(code))));
            } else {
                let values = sorted(cells.column(numeric.len()));
                held.push(Held::Number(values.get(values.len() / 2).copied().unwrap_or(f64::NAN)));
                numeric.push(position);
            }
        }
        Ok(Self { table, numeric, cells, held })
    }

    /// The columns that can be axes, in increasing order.
    pub fn numeric_columns(&self) -> &[usize] {
        &self.numeric
    }

    /// The cells of a numeric column, with NaN where one is missing.
    pub fn values(&self, column: usize) -> Result<ArrayView1<'_, f64>> {
        Ok(self.cells.column(self.index(column)?))
    }

    /// For each column, the value that it keeps unless it is an axis.
    pub fn held(&self) -> &[Held<'a>] {
        &self.held
    }

    /// A row of the slice for each of `points`, which have a column for each of `axes`.
    pub fn table_at(&self, axes: &[usize], points: ArrayView2<f64>) -> Result<Table> {
        check_count("coordinates", axes.len(), points.ncols())?;
        let (mut medians, mut text) = (Vec::new(), Vec::new());
        for (position, &held) in self.held.iter().enumerate() {
            match held {
                Held::Number(median) => medians.push(median),
                Held::Category(mode) => {
                    text.push((position, iter::repeat_n(mode, points.nrows()).collect()));
                }
            }
        }
        let mut numbers =
            Array2::from_shape_fn((points.nrows(), medians.len()), |at| medians[at.1]);
        for (&column, values) in iter::zip(axes, points.columns()) {
            numbers.column_mut(self.index(column)?).assign(&values);
        }
        let table = Table::new(Matrix::Dense(numbers), text)?;
        match self.table.names() {
            Some(names) => table.with_names(names.to_vec()),
            None => Ok(table),
        }
    }

    /// Where a column is among the numeric ones.
    pub(super) fn index(&self, column: usize) -> Result<usize> {
        self.numeric.binary_search(&column).map_err(|_| Error::Setting {
            name: "an axis",
            requirement: "a numeric column",
            value: format!("column {column}"),
        })
    }
}

/// The values that aren't missing, in increasing order.
pub(super) fn sorted(values: ArrayView1<f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    values.sort_by(f64::total_cmp);
    values
}
